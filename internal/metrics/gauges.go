package metrics

import (
	"context"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

var (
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
	stateGauge       = gauge("state", "1, for the worst thing that is true of the Balancer.", "state")
	blindGauge       = gauge("nodes_unreadable", "1 while the Balancer asks for evacuation and the controller cannot watch nodes.")
	missingGauge     = gauge("target_missing", "1 while the target's object does not exist.", "target")
	releasingGauge   = gauge("target_releasing", "1 while the target rolls out a new pod template.", "target")
	conflictGauge    = gauge("target_conflict", "1 while something else also scales the target.", "target")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("evenkeel_"+name, help, append([]string{"namespace", "balancer"}, labels...), nil)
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
	status := &b.Status
	whole := labelled{out: out}.with("namespace", b.Namespace).with("balancer", b.Name)
	state, _ := health.Of(status, b.Spec.Paused)
	whole.with("state", string(state)).flag(stateGauge, true)
	whole.count(demandGauge, status.Demand)
	if status.FreeCapacity != nil {
		whole.count(freeGauge, *status.FreeCapacity)
	}
	whole.count(totalGauge, status.DesiredReplicas)
	whole.count(deferredGauge, status.DeferredReplicas)
	whole.with("direction", "up").flag(limitedGauge, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionScalingLimited))
	whole.with("direction", "down").flag(limitedGauge, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionHeldAtMinimum))
	for _, c := range status.Conditions {
		whole.with("type", c.Type).flag(conditionGauge, c.Status == metav1.ConditionTrue)
		if c.Type == v1alpha1.ConditionEvacuating {
			whole.flag(blindGauge, c.Reason == v1alpha1.ReasonNodesForbidden || c.Reason == v1alpha1.ReasonNodesUnreadable)
		}
	}
	// A series given twice would fail the scrape for every Balancer, and a status can be written by hand.
	seen := map[string]bool{}
	for i := range status.Targets {
		if t := &status.Targets[i]; !seen[t.Name] {
			seen[t.Name] = true
			collectTarget(t, whole.with("target", t.Name))
		}
	}
}

func collectTarget(t *v1alpha1.TargetStatus, target labelled) {
	target.count(goalGauge, t.GoalReplicas)
	target.count(requestedGauge, t.RequestedReplicas)
	target.count(availableGauge, t.AvailableReplicas)
	target.count(stuckGauge, t.StuckReplicas)
	target.count(evacuatingGauge, t.EvacuatingReplicas)
	for i, node := range t.LeavingNodes {
		if slices.IndexFunc(t.LeavingNodes, func(n v1alpha1.LeavingNode) bool { return n.Name == node.Name }) == i {
			target.with("node", node.Name).with("reason", node.Reason).count(leavingNodeGauge, node.Replicas)
		}
	}
	target.flag(drainedGauge, t.DrainedBy != "")
	target.flag(blockedGauge, t.Blocked != nil)
	target.flag(conflictGauge, health.InConflict(t))
	target.flag(missingGauge, t.State == v1alpha1.TargetMissing)
	target.flag(releasingGauge, t.Release != nil)
}

// labelled sends series that share their labels. A scrape holds all series at once, and the
// library's constant metrics would give each its own copy of the labels.
type labelled struct {
	out    chan<- prometheus.Metric
	labels []*dto.LabelPair
}

// with keeps the labels in order of their names, as the registry needs.
func (l labelled) with(name, value string) labelled {
	at, _ := slices.BinarySearchFunc(l.labels, name, func(p *dto.LabelPair, name string) int { return strings.Compare(p.GetName(), name) })
	return labelled{l.out, slices.Concat(l.labels[:at], []*dto.LabelPair{{Name: &name, Value: &value}}, l.labels[at:])}
}

// Most series are 0 or 1.
var zero, one = &dto.Gauge{Value: new(0.0)}, &dto.Gauge{Value: new(1.0)}

func (l labelled) flag(desc *prometheus.Desc, set bool) {
	if set {
		l.out <- series{desc, l.labels, one}
	} else {
		l.out <- series{desc, l.labels, zero}
	}
}

func (l labelled) count(desc *prometheus.Desc, n int32) {
	if n == 0 {
		l.flag(desc, false)
	} else {
		l.out <- series{desc, l.labels, &dto.Gauge{Value: new(float64(n))}}
	}
}

type series struct {
	desc   *prometheus.Desc
	labels []*dto.LabelPair
	value  *dto.Gauge
}

func (s series) Desc() *prometheus.Desc { return s.desc }

func (s series) Write(out *dto.Metric) error {
	out.Label, out.Gauge = s.labels, s.value
	return nil
}
