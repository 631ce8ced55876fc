package controllers

import (
	"context"
	"errors"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pass"
)

var (
	scaleWrites = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_scale_writes_total", Help: "Writes to targets' /scale, by result: success, conflict or error.",
	}, []string{"namespace", "balancer", "result"})
	statusFailures = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_status_write_failures_total", Help: "Writes of a Balancer's status that failed, other than for a stale read. No target is scaled until one succeeds.",
	}, []string{"namespace", "balancer"})
	moveDuration = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evenkeel_move_duration_seconds", Help: "Time from the start of a move until every target is at its goal.",
		Buckets: []float64{5, 15, 30, 60, 120, 300, 600, 1800, 3600},
	}, []string{"namespace", "balancer"})
	claimWait = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evenkeel_claim_wait_seconds", Help: "Time from the creation of a ReplicaClaim until it is Bound.",
		Buckets: []float64{1, 2, 5, 10, 20, 30, 60, 120, 300},
	}, []string{"namespace", "balancer"})

	demandGauge      = gauge("demand_replicas", "The demand. With Counter or List it is in the units of the key.")
	freeGauge        = gauge("free_capacity", "How much more the available game servers can hold, with a demand of Counter or List.")
	totalGauge       = gauge("total_replicas", "The total: the demand after sizing and the targets' bounds.")
	conditionGauge   = gauge("condition", "1 while the condition is True.", "type")
	limitedGauge     = gauge("limited", "1 while a maximum keeps the total from going up, or a minimum from going down.", "direction")
	goalGauge        = gauge("target_goal_replicas", "Replicas that the policy places on the target.", "target")
	requestedGauge   = gauge("target_requested_replicas", "Replicas requested of the target.", "target")
	availableGauge   = gauge("target_available_replicas", "Requested replicas that are available.", "target")
	stuckGauge       = gauge("target_stuck_replicas", "Requested replicas of a blocked target that are not available.", "target")
	evacuatingGauge  = gauge("target_evacuating_replicas", "Replicas of the target that are on leaving nodes.", "target")
	leavingNodeGauge = gauge("target_leaving_node_replicas", "Replicas of the target on one leaving node, for its first 8 such nodes.", "target", "node", "reason")
	deferredGauge    = gauge("deferred_replicas", "Replicas that wait for a window to move.")
	drainedGauge     = gauge("target_drained", "1 while a PoolDrain empties the target.", "target")
	blockedGauge     = gauge("target_blocked", "1 while the target is blocked.", "target")
	conflictGauge    = gauge("target_conflict", "1 while something else also scales the target.", "target")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("evenkeel_"+name, help, append([]string{"namespace", "balancer"}, labels...), nil)
}

func registerMetrics(mgr manager.Manager) error {
	return errors.Join(
		metrics.Registry.Register(scaleWrites),
		metrics.Registry.Register(statusFailures),
		metrics.Registry.Register(moveDuration),
		metrics.Registry.Register(claimWait),
		metrics.Registry.Register(statusCollector{mgr.GetCache(), mgr.Elected()}),
	)
}

func countWrite(key client.ObjectKey, err error) {
	result := "success"
	if apierrors.IsConflict(err) {
		result = "conflict"
	} else if err != nil {
		result = "error"
	}
	scaleWrites.WithLabelValues(key.Namespace, key.Name, result).Inc()
}

func forgetMetrics(key client.ObjectKey) {
	for _, result := range []string{"success", "conflict", "error"} {
		scaleWrites.DeleteLabelValues(key.Namespace, key.Name, result)
	}
	statusFailures.DeleteLabelValues(key.Namespace, key.Name)
	moveDuration.DeleteLabelValues(key.Namespace, key.Name)
	claimWait.DeleteLabelValues(key.Namespace, key.Name)
}

// statusCollector reads the gauges off the cached statuses at each scrape, so
// they take no memory and go away with their object. A standby reports none.
type statusCollector struct {
	cache   client.Reader
	elected <-chan struct{}
}

// Describe leaves the collector unchecked, since its series vary.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	select {
	case <-c.elected:
	default:
		return
	}
	var list v1alpha1.BalancerList
	if err := c.cache.List(context.Background(), &list, client.UnsafeDisableDeepCopy); err != nil {
		out <- prometheus.NewInvalidMetric(totalGauge, err)
	}
	for i := range list.Items {
		collect(&list.Items[i], out)
	}
}

func collect(b *v1alpha1.Balancer, out chan<- prometheus.Metric) {
	count := func(desc *prometheus.Desc, n int32, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), append([]string{b.Namespace, b.Name}, labels...)...)
	}
	flag := func(desc *prometheus.Desc, set bool, label string) {
		if set {
			count(desc, 1, label)
		} else {
			count(desc, 0, label)
		}
	}
	status := &b.Status
	count(demandGauge, status.Demand)
	if status.FreeCapacity != nil {
		count(freeGauge, *status.FreeCapacity)
	}
	count(totalGauge, status.DesiredReplicas)
	count(deferredGauge, status.DeferredReplicas)
	flag(limitedGauge, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionScalingLimited), "up")
	flag(limitedGauge, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionHeldAtMinimum), "down")
	for _, c := range status.Conditions {
		flag(conditionGauge, c.Status == metav1.ConditionTrue, c.Type)
	}
	// A series given twice would fail the scrape for every Balancer, and a status can be written by hand.
	seen := map[string]bool{}
	for _, t := range status.Targets {
		if seen[t.Name] {
			continue
		}
		seen[t.Name] = true
		count(goalGauge, t.GoalReplicas, t.Name)
		count(requestedGauge, t.RequestedReplicas, t.Name)
		count(availableGauge, t.AvailableReplicas, t.Name)
		count(stuckGauge, t.StuckReplicas, t.Name)
		count(evacuatingGauge, t.EvacuatingReplicas, t.Name)
		for i, node := range t.LeavingNodes {
			if slices.IndexFunc(t.LeavingNodes, func(n v1alpha1.LeavingNode) bool { return n.Name == node.Name }) == i {
				count(leavingNodeGauge, node.Replicas, t.Name, node.Name, node.Reason)
			}
		}
		flag(drainedGauge, t.DrainedBy != "", t.Name)
		flag(blockedGauge, t.Blocked != nil, t.Name)
		flag(conflictGauge, t.Reason == pass.ReasonConflict || t.Overwrites != nil && t.Overwrites.ConflictUntil != nil, t.Name)
	}
}
