package pools_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func (w *world) violate(guarantee, format string, args ...any) {
	if w.violation == nil {
		w.violation = fmt.Errorf("%s: %s", guarantee, fmt.Sprintf(format, args...))
		w.note("%v", w.violation)
	}
}

// budgets are the Balancer's.
func (w *world) budgets() (surge, unavailable int64) {
	if e := w.stored.Spec.Policy.Easing; e != nil {
		return int64(e.MaxSurge.IntValue()), int64(e.MaxUnavailable.IntValue())
	}
	return (w.size + 3) / 4, 0
}

// unmoved reports whether the Deployment may have no extra pod.
func (w *world) unmoved() bool { return w.once || w.surge == 0 && w.stored.Spec.Policy.Easing == nil }

func isGuarded(p *pod) bool { return p.guarded && p.Standby == "" }

// noPoolIsOpen reports whether every pool is blocked, or has a maximum of 0.
func (w *world) noPoolIsOpen() bool {
	return !slices.ContainsFunc(w.stored.Spec.Targets, func(t v1alpha1.Target) bool {
		return ptr.Deref(t.MaxReplicas, 1) > 0 && !slices.ContainsFunc(w.stored.Status.Targets, func(s v1alpha1.TargetStatus) bool { return s.Name == t.Name && s.Blocked != nil })
	})
}

// checkAction is called before the write.
func (w *world) checkAction(a pool.Action, p *pod) {
	switch {
	case w.unmoved() && (a.Kind == pool.Create || a.Kind == pool.Evict):
		w.violate("once", "a pod was moved")
	case (a.Kind == pool.Create || a.Kind == pool.Evict) && w.stored.Status.BalancerPolicy != "" && w.turn == nil && w.whole():
		w.violate("turn", "a pod was moved, or a pool probed, with no turn")
	case a.Kind == pool.Delete && p.Standby == "" && p.Node != "":
		w.violate("deletion", "%s has served, or may only be slow", p.Name)
	case a.Kind == pool.Bury && (p.Standby == "" || !w.deaths[p.Node].deleted):
		w.violate("deletion", "%s may still be running, or would be if its node came back", p.Name)
	case a.Kind == pool.HandIn && p.Role == pool.Lookout:
		w.violate("hand-in", "%s has a lookout's priority", p.Name)
	case a.Kind == pool.HandIn && p.Role == pool.Rover && !w.available(p):
		w.violate("hand-in", "%s is not available", p.Name)
	case a.Kind == pool.HandIn && p.Span != "":
		if p.Node == "" {
			w.violate("hand-in", "the scout %s has no node", p.Name)
		}
		if slices.Equal(p.selects, []string{general}) && w.noPoolIsOpen() {
			// As any pod that no pool can start, it runs as its template says.
			return
		}
		for _, t := range w.stored.Spec.Targets {
			if in := func(o *pod) bool {
				return o != p && o.UID != a.Victim && o.Node != "" && o.Label == t.Name && o.Span == ""
			}; t.Overlay != nil && strings.HasPrefix(p.Node, kindOf(t.Overlay.NodeSelector)+"/") && t.MaxReplicas != nil && w.count(in) >= *t.MaxReplicas {
				w.violate("maximum", "the scout %s takes %s past its maximum", p.Name, t.Name)
			}
		}
	case a.Kind == pool.HandIn && !w.available(p):
		w.violate("hand-in", "%s is not available", p.Name)
	case a.Kind == pool.HandIn && a.Set.UID == w.template.UID && w.rolling() && w.count(func(p *pod) bool { return p.Owner == a.Set.UID && p.Ready }) >= a.Set.Size:
		w.violate("hand-in", "%s gives the new ReplicaSet of a rollout more ready pods than its size", p.Name)
	case a.Kind == pool.Create && (a.Span.Empty() || a.Role == pool.Rover):
		w.checkCeiling(a.Overlay)
	}
}

// leastRound is how many probes a round may have, however small the surge.
const leastRound = 4

// checkCeiling is called before a standby is created in a pool. In trouble, each pool may be tried
// for every replica and have a round of probes, and a standby that has to go no longer counts.
func (w *world) checkCeiling(in *overlay.Pool) {
	most, _ := w.budgets()
	counts := func(p *pod) bool { return p.Standby != "" && p.Span == "" }
	if w.troubled || w.evacuates() {
		most = max(most, leastRound) + max(w.size, w.count(func(p *pod) bool { return p.Standby == "" }))
		counts = func(p *pod) bool {
			return p.Standby != "" && p.Span == "" && p.Label == ptr.Deref(in, overlay.Pool{}).Label && w.stays(p)
		}
	}
	if standbys := w.count(counts); standbys >= most {
		w.violate("ceiling", "%d standbys, where %d are allowed", standbys+1, most)
	}
}

// whole reports whether all the Deployment's pods serve, on nodes that stay.
func (w *world) whole() bool {
	return !w.rolling() && !w.evacuates() && w.count(func(p *pod) bool { return p.Standby == "" }) == w.size &&
		w.count(func(p *pod) bool { return p.Standby == "" && w.available(p) && w.stays(p) }) == w.size
}

// asked is the most that a Balancer which sets the size may run.
func (w *world) asked() int64 {
	if s := w.stored.Spec; s.Replicas != nil && slices.ContainsFunc(s.Targets, func(t v1alpha1.Target) bool { return !spec.Emptied(&t) }) {
		return int64(*s.Replicas)
	}
	return 0
}

// checkSize is called before the write. The pools' maximums keep the size from growing, and never cut it.
func (w *world) checkSize(size int64) {
	asked := w.asked()
	if least := max(asked-w.split(asked)[""], min(w.size, w.leastAsked, asked)); w.stored.Spec.Replicas == nil || size < least || size > asked {
		w.violate("size", "the Deployment was scaled from %d to %d", w.size, size)
	}
}

// evacuates reports whether replacements may be wanted, which no surge limits.
func (w *world) evacuates() bool {
	return slices.ContainsFunc(w.stored.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 })
}

// standsInTheWay reports whether a standby has what one of the Deployment's pods needs: the last of the quota, or a node of the kind that it has long waited for.
func (w *world) standsInTheWay(standby *pod) bool {
	return standby.Standby != "" && (strings.Contains(w.failure, "quota") || w.count(func(p *pod) bool {
		waited := p.Standby == "" && p.Unschedulable > 0 && w.now.Sub(time.Unix(p.Unschedulable, 0)) >= 2*time.Minute
		return waited && slices.ContainsFunc(p.selects, func(kind string) bool { return strings.HasPrefix(standby.Node, kind) })
	}) > 0)
}

// checkFloor is called after the write.
func (w *world) checkFloor(before int64) {
	_, unavailable := w.budgets()
	if w.rolling() {
		unavailable = max(unavailable, w.unavailable)
	}
	if after := w.serving(anyPod); after < min(before, w.size-unavailable) {
		w.violate("floor", "%d serve, and %d did", after, before)
	}
}

func (w *world) checkStatus() {
	if i := slices.IndexFunc(w.stored.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Blocked != nil }); i >= 0 && !w.troubled {
		w.violate("blame", "%s is blocked, though it has always had nodes", w.stored.Status.Targets[i].Name)
	}
}

// split is how many of a total each pool should have, by its name. Those that no pool has room for are under "".
func (w *world) split(total int64) map[string]int64 {
	p, policy := w.stored.Spec.Policy, balancer.DHondt
	var bounds []balancer.Target
	for _, t := range w.stored.Spec.Targets {
		bound := balancer.Target{Name: t.Name, Max: plenty, Weight: p.Proportions.TargetProportions[t.Name]}
		if p.PolicyName != v1alpha1.PolicyProportional {
			policy, bound.Weight = balancer.Priority, int64(plenty-slices.Index(p.Priorities.TargetOrder, t.Name))
		}
		if t.MaxReplicas != nil {
			bound.Max = *t.MaxReplicas
		}
		bounds = append(bounds, bound)
	}
	goals, placed := oracle.Place(policy, nil, bounds, total)
	split := map[string]int64{"": total - placed}
	for i, goal := range goals {
		split[bounds[i].Name] = goal
	}
	return split
}

// unrest says what keeps the world from its goal, which includes that each smaller size would leave its own split.
func (w *world) unrest() error {
	own := w.owned(w.template)
	switch {
	case int64(len(w.pods)) != w.size || int64(len(own)) != w.size || w.count(w.available) != w.size:
		return fmt.Errorf("rest: %d pods, of which %d are the newest ReplicaSet's", len(w.pods), len(own))
	case w.stored.Spec.Replicas != nil && int64(*w.stored.Spec.Replicas) != w.size:
		return fmt.Errorf("size: it is %d", w.size)
	case !meta.IsStatusConditionTrue(w.stored.Status.Conditions, v1alpha1.ConditionReady):
		return fmt.Errorf("rest: it is not Ready: %v", meta.FindStatusCondition(w.stored.Status.Conditions, v1alpha1.ConditionReady))
	case slices.ContainsFunc(w.stored.Status.Incidents, func(i v1alpha1.Incident) bool { return i.Ongoing }):
		return fmt.Errorf("incident: it goes on: %+v", w.stored.Status.Incidents)
	case slices.ContainsFunc(own, func(p *pod) bool { return p.Users != 0 }):
		if i := slices.IndexFunc(own, func(p *pod) bool { return p.Cost != p.Users }); i >= 0 {
			return fmt.Errorf("costs: %s has %d, beside those of the user", own[i].Name, own[i].Cost)
		}
		return nil
	case w.unmoved():
		return nil
	}
	for removed := range own {
		left := w.split(w.size - int64(removed))
		for _, p := range own[removed:] {
			if left[p.Label]--; left[p.Label] < 0 {
				return fmt.Errorf("split: at a size of %d, %q has too many", len(own)-removed, p.Label)
			}
		}
	}
	return nil
}
