package metrics

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// gauge is read off the cached objects at each scrape, so it takes no memory in between and goes away with its object.
type gauge[T subject] struct {
	name, help string
	read       func(*T, report)
}

type subject interface {
	v1alpha1.Balancer | v1alpha1.BalancerPolicy
}

// report adds a series. It has the labels that name its object beside those that are given.
type report func(value float64, more ...label)

type label struct{ name, value string }

var gauges = []gauge[v1alpha1.Balancer]{
	{"state", "1, for the worst thing that is true of the Balancer.", func(b *v1alpha1.Balancer, add report) {
		state, _ := health.Of(&b.Status, b.Spec.Paused)
		add(1, label{"state", string(state)})
	}},
	{"made_by_policy", "1, for the BalancerPolicy that made the Balancer.", func(b *v1alpha1.Balancer, add report) {
		if b.Status.BalancerPolicy != "" {
			add(1, label{"policy", b.Status.BalancerPolicy})
		}
	}},
	{"demand_replicas", "The demand. With Counter or List it is in the units of the key.", func(b *v1alpha1.Balancer, add report) { add(float64(b.Status.Demand)) }},
	{"total_replicas", "The total: the demand after sizing and the targets' bounds.", func(b *v1alpha1.Balancer, add report) { add(float64(b.Status.DesiredReplicas)) }},
	{"deferred_replicas", "Replicas that wait for a window or a turn to move.", func(b *v1alpha1.Balancer, add report) { add(float64(b.Status.DeferredReplicas)) }},
	{"free_capacity", "How much more the available game servers can hold, with a demand of Counter or List.", func(b *v1alpha1.Balancer, add report) {
		if b.Status.FreeCapacity != nil {
			add(float64(*b.Status.FreeCapacity))
		}
	}},
	{"hourly_cost", "What the replicas cost an hour where they are at present, and what the total would on the dearest target.", func(b *v1alpha1.Balancer, add report) { hourly(b.Status.Cost, add) }},
	{"condition", "1 while the condition is True.", func(b *v1alpha1.Balancer, add report) {
		for _, c := range b.Status.Conditions {
			add(flag[float64](c.Status == metav1.ConditionTrue), label{"type", c.Type})
		}
	}},
	{"limited", "1 while a maximum keeps the total from going up, or a minimum from going down.", func(b *v1alpha1.Balancer, add report) {
		add(flag[float64](meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionScalingLimited)), label{"direction", "up"})
		add(flag[float64](meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionHeldAtMinimum)), label{"direction", "down"})
	}},
	{"nodes_unreadable", "1 while the Balancer asks for evacuation and the controller cannot watch nodes.", func(b *v1alpha1.Balancer, add report) {
		if c := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionEvacuating); c != nil {
			add(flag[float64](c.Reason == v1alpha1.ReasonNodesForbidden || c.Reason == v1alpha1.ReasonNodesUnreadable))
		}
	}},
	ofTargets("goal_replicas", "Replicas that the policy places on the target.", func(t *target) int32 { return t.GoalReplicas }),
	ofTargets("requested_replicas", "Replicas requested of the target.", func(t *target) int32 { return t.RequestedReplicas }),
	ofTargets("available_replicas", "Requested replicas that are available.", func(t *target) int32 { return t.AvailableReplicas }),
	ofTargets("stuck_replicas", "Requested replicas of a blocked target that are not available.", func(t *target) int32 { return t.StuckReplicas }),
	ofTargets("evacuating_replicas", "Replicas of the target that are on leaving nodes.", func(t *target) int32 { return t.EvacuatingReplicas }),
	ofTargets("drained", "1 while a PoolDrain empties the target.", func(t *target) int32 { return flag[int32](t.DrainedBy != "") }),
	ofTargets("blocked", "1 while the target is blocked.", func(t *target) int32 { return flag[int32](t.Blocked != nil) }),
	ofTargets("missing", "1 while the target's object does not exist.", func(t *target) int32 { return flag[int32](t.State == v1alpha1.TargetMissing) }),
	ofTargets("releasing", "1 while the target rolls out a new pod template.", func(t *target) int32 { return flag[int32](t.Release != nil) }),
	ofTargets("conflict", "1 while something else also scales the target.", func(t *target) int32 { return flag[int32](health.InConflict(t)) }),
	{"target_leaving_node_replicas", "Replicas of the target on one leaving node, for its first 8 such nodes.", func(b *v1alpha1.Balancer, add report) {
		eachTarget(b, func(t *target) {
			for i, node := range t.LeavingNodes {
				if !slices.ContainsFunc(t.LeavingNodes[:i], func(n v1alpha1.LeavingNode) bool { return n.Name == node.Name }) {
					add(float64(node.Replicas), label{"target", t.Name}, label{"node", node.Name}, label{"reason", node.Reason})
				}
			}
		})
	}},
}

func hourly(c *v1alpha1.Cost, add report) {
	if c != nil {
		add(cost.Float(c.Hourly), label{"at", "present"})
		add(cost.Float(c.DearestHourly), label{"at", "dearest"})
	}
}

type target = v1alpha1.TargetStatus

func ofTargets(name, help string, value func(*target) int32) gauge[v1alpha1.Balancer] {
	return gauge[v1alpha1.Balancer]{"target_" + name, help, func(b *v1alpha1.Balancer, add report) {
		eachTarget(b, func(t *target) { add(float64(value(t)), label{"target", t.Name}) })
	}}
}

// eachTarget visits a name once. A series given twice is an error to Prometheus, and a status can be written by hand.
func eachTarget(b *v1alpha1.Balancer, visit func(*target)) {
	seen := map[string]bool{}
	for i := range b.Status.Targets {
		if t := &b.Status.Targets[i]; !seen[t.Name] {
			seen[t.Name] = true
			visit(t)
		}
	}
}

func flag[N int32 | float64](set bool) N {
	if set {
		return 1
	}
	return 0
}
