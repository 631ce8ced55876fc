package metrics

import (
	"context"
	"errors"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

var (
	demandGauge      = gauge("demand_replicas", "The demand. With Counter or List it is in the units of the key.")
	freeGauge        = gauge("free_capacity", "How much more the available game servers can hold, with a demand of Counter or List.")
	totalGauge       = gauge("total_replicas", "The total: the demand after sizing and the targets' bounds.")
	conditionGauge   = gauge("condition", "1 while the condition is True.")
	limitedGauge     = gauge("limited", "1 while a maximum keeps the total from going up, or a minimum from going down.")
	goalGauge        = gauge("target_goal_replicas", "Replicas that the policy places on the target.")
	requestedGauge   = gauge("target_requested_replicas", "Replicas requested of the target.")
	availableGauge   = gauge("target_available_replicas", "Requested replicas that are available.")
	stuckGauge       = gauge("target_stuck_replicas", "Requested replicas of a blocked target that are not available.")
	evacuatingGauge  = gauge("target_evacuating_replicas", "Replicas of the target that are on leaving nodes.")
	leavingNodeGauge = gauge("target_leaving_node_replicas", "Replicas of the target on one leaving node, for its first 8 such nodes.")
	deferredGauge    = gauge("deferred_replicas", "Replicas that wait for a window to move.")
	drainedGauge     = gauge("target_drained", "1 while a PoolDrain empties the target.")
	blockedGauge     = gauge("target_blocked", "1 while the target is blocked.")
	stateGauge       = gauge("state", "1, for the worst thing that is true of the Balancer.")
	blindGauge       = gauge("nodes_unreadable", "1 while the Balancer asks for evacuation and the controller cannot watch nodes.")
	missingGauge     = gauge("target_missing", "1 while the target's object does not exist.")
	releasingGauge   = gauge("target_releasing", "1 while the target rolls out a new pod template.")
	conflictGauge    = gauge("target_conflict", "1 while something else also scales the target.")
)

// family names a gauge.
type family struct{ name, help string }

func gauge(name, help string) *family { return &family{"evenkeel_" + name, help} }

// withStatuses is a registry that also reads the gauges off the cached statuses at each scrape, so they take no memory in
// between and go away with their object. It is no collector, since a registry gives each of a collector's series a message
// of its own and keeps more beside, which for 10,000 Balancers is over 100 MiB. A standby reports none.
type withStatuses struct {
	metrics.RegistererGatherer
	cache   client.Reader
	elected <-chan struct{}
}

func (r withStatuses) Gather() ([]*dto.MetricFamily, error) {
	families, err := r.RegistererGatherer.Gather()
	select {
	case <-r.elected:
	default:
		return families, err
	}
	var list v1alpha1.BalancerList
	err = errors.Join(err, r.cache.List(context.Background(), &list, client.UnsafeDisableDeepCopy))
	for f, series := range collected(list.Items...).series {
		families = append(families, &dto.MetricFamily{Name: &f.name, Help: &f.help, Type: dto.MetricType_GAUGE.Enum(), Metric: series})
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
	return families, err
}

func collected(balancers ...v1alpha1.Balancer) *scrape {
	s := &scrape{series: map[*family][]*dto.Metric{}, pairs: map[[2]string]*dto.LabelPair{}}
	for i := range balancers {
		collect(&balancers[i], s)
	}
	return s
}

func collect(b *v1alpha1.Balancer, s *scrape) {
	status := &b.Status
	whole := (&labelled{scrape: s}).with("namespace", b.Namespace).with("balancer", b.Name)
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
	// A series given twice is an error to Prometheus, and a status can be written by hand.
	seen := map[string]bool{}
	for i := range status.Targets {
		if t := &status.Targets[i]; !seen[t.Name] {
			seen[t.Name] = true
			collectTarget(t, whole.with("target", t.Name))
		}
	}
}

func collectTarget(t *v1alpha1.TargetStatus, target *labelled) {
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
