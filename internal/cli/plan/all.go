package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// mostEffort bounds the work of all plans together, to about a second. A unit is one target in one decision.
const mostEffort = 1_000_000

// A whole pass costs this much for itself, for each pod and for each target.
const passEffort, podEffort, poolEffort = 50, 6, 50

// effortOf counts a write as ten units, since it is kept and printed. A decision over capacities tries many totals.
func effortOf(w *World, d *balancer.Decision) int {
	if w.pods != nil {
		return passEffort + podEffort*len(w.in.Workload.Pods) + poolEffort*len(w.Targets)
	}
	if w.Sizing.Unit != "" {
		return 40*len(w.Targets) + 10*len(d.Steps)
	}
	return len(w.Targets) + 10*len(d.Steps)
}

// Nested is a target that is a Balancer with a plan of its own.
type Nested struct {
	Target int
	World  *World
}

// runAll plans each world, and a nested Balancer with the demand that it is given in the end. The nesting must have no cycle.
func runAll(ctx context.Context, worlds []*World, now time.Time) []Plan {
	var order []*World // each comes before those that it scales
	var visit func(*World)
	visit = func(w *World) {
		if slices.Contains(order, w) {
			return
		}
		for _, n := range w.Nested {
			visit(n.World)
			w.startFrom(n)
		}
		order = slices.Insert(order, 0, w)
	}
	for _, w := range slices.Backward(worlds) {
		visit(w)
	}

	plans, effort := make([]Plan, len(worlds)), mostEffort
	for done, w := range order {
		plan, spent := run(ctx, *w, now, effort/(len(order)-done))
		plans[slices.Index(worlds, w)], effort = plan, effort-spent
		for _, n := range w.Nested {
			if inner := n.World; w.obstacle() == "" && inner.obstacle() == "" && !inner.Sizing.Allocations {
				inner.Demand, inner.Adopt = plan.Targets[n.Target].Requested, false
				inner.Notes = append(inner.Notes, fmt.Sprintf("Balancer %s sets the demand, in the end to %d.", w.Key, inner.Demand))
			}
		}
	}
	return plans
}

// startFrom makes a target stand as its own targets do, unless it is known to have replicas.
func (w *World) startFrom(n Nested) {
	t, inner := &w.Targets[n.Target], n.World
	available, requested := inner.Sums()
	works := slices.ContainsFunc(inner.Targets, func(t balancer.Target) bool { return inner.Starts(&t) })
	if !works || inner.obstacle() != "" {
		w.Failing = append(w.Failing, t.Name)
	}
	switch {
	case t.Existing == 0 && inner.Adopt:
		t.Requested = inner.Sizing.Adopt(requested)
	case t.Existing == 0:
		t.Requested = inner.Demand
	case works:
		return
	}
	available = min(available, t.Requested)
	t.Reading = balancer.Reading{Requested: t.Requested, Existing: t.Requested, Available: available, Free: t.Requested - available}
}
