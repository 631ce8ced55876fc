package plan

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// The decision treats a pool like any target. But its steps are only orders, which the Deployment may not be able to bear just now.

// Pools is the plan for a workload's pods. It is empty if the Balancer has no workloadRef.
type Pools struct {
	pool.Moves
	// Steps say what the actions do to each pool. They are not taken themselves.
	Steps []target.Step
	// Failures has the runs of failed writes, of the kinds that are still wanted.
	Failures map[pool.Kind]observe.Failure
}

// withPools is the snapshot with what the workload adds to it.
func withPools(seen *observe.Observation, s balancer.Snapshot) balancer.Snapshot {
	c := seen.Census
	if s.Targets[c.Rest()].Overflow = seen.Follows(); seen.Follows() {
		s.Demand = c.Spec
	}
	s.Unassigned = c.Spec
	for i := range s.Targets {
		if seen.Targets[i].Pool {
			s.Unassigned = max(s.Unassigned-s.Targets[i].Requested, 0)
		}
	}
	if s.Memory != nil && !mixed(seen) {
		// The Deployment sees to a scale-in itself, so none is ever owed.
		s.Memory.Surplus = balancer.Unlimited
	}
	return s
}

// notePods brings the notes on a workload's pods up to date.
func notePods(c *pool.Census, notes observe.Notes) observe.Notes {
	notes.Pools = c.Notes
	if notes.Freed(c.Workload) {
		notes = notes.WithoutRefusal()
	}
	notes.PodCount = len(c.Pods)
	return notes
}

// mixed reports whether the Balancer has targets that are not pools.
func mixed(seen *observe.Observation) bool {
	return slices.ContainsFunc(seen.Targets, func(t observe.Target) bool { return !t.Pool })
}

// unpinnedIfTooMany lets go of the pods that may not be moved, if they alone are more than the total. A scale-in is no move.
func unpinnedIfTooMany(seen *observe.Observation, s balancer.Snapshot) balancer.Snapshot {
	free, pinned := s, int64(0)
	free.Targets = slices.Clone(s.Targets)
	for i := range free.Targets {
		if t := &free.Targets[i]; seen.Targets[i].Pool {
			pinned, t.Occupied = pinned+t.Occupied, 0
		}
	}
	if pinned > 0 && balancer.Decide(free, seen.Now).Total < pinned {
		return free
	}
	return s
}

func orders(p *Plan) pool.Orders {
	c, d := p.Seen.Census, &p.Decision
	o := pool.Orders{
		Pools: make([]pool.Order, len(p.Targets)), Size: d.Total, Total: d.Total, Gradual: mixed(p.Seen),
		Whole: d.Available >= d.Total, Dips: d.Floor < d.Total, AtRest: (d.Memory.Progress == nil || d.Stalled) && !p.WaitsForTurn(),
		Rationed: d.Memory.Evacuation != nil && d.Memory.Evacuation.Rationed,
	}
	for kind, f := range p.Notes.Pods {
		if p.Seen.Now.Before(f.RetryAt) {
			o.Barred = append(o.Barred, kind)
		}
	}
	var aims, requested int64
	for i, outcome := range d.Targets {
		requested += outcome.Requested
		if t := &p.Snapshot.Targets[i]; p.Targets[i].Pool {
			o.Pools[i], aims = pool.Order{
				Staying: outcome.Requested - outcome.Evacuating, Leaving: outcome.Evacuating - outcome.Spent, Aim: outcome.Aim,
				Awaited: ptr.Deref(outcome.Memory.Blocked, balancer.Blocked{}).Awaited,
				Blocked: outcome.Memory.Blocked != nil, Frozen: t.Access == balancer.Frozen, Futile: outcome.Futile,
				Timeout: ptr.Deref(t.Timeout, ptr.Deref(p.Snapshot.Fallback, balancer.Fallback{}).Timeout),
			}, aims+outcome.Aim
		}
	}
	switch o.Slack = max(d.Ceiling-requested, 0); {
	case p.Seen.Follows(), p.Targets[c.Rest()].Access == balancer.Frozen:
		o.Size, o.Gradual = c.Spec, false
	case o.Gradual:
		o.Size = min(aims, d.Total)
	}
	return o
}

// planPools returns the writes to the workload, and the decision as they carry it out.
func planPools(p *Plan) (Pools, balancer.Decision) {
	c, d, o := p.Seen.Census, p.Decision, orders(p)
	pools := Pools{Moves: pool.Plan(c, o)}
	pools.Failures = maps.Clone(p.Notes.Pods)
	maps.DeleteFunc(pools.Failures, func(kind pool.Kind, _ observe.Failure) bool {
		return !slices.Contains(o.Barred, kind) && !slices.ContainsFunc(pools.Actions, func(a pool.Action) bool { return a.Kind == kind })
	})
	for _, f := range pools.Failures {
		pools.Wake = pace.Earliest(pools.Wake, pace.Ahead(f.RetryAt, p.Seen.Now))
	}

	d.Targets, d.Steps = slices.Clone(d.Targets), nil
	reasons, withheld := map[int]balancer.Reason{}, pools.Withheld
	for _, step := range p.Decision.Steps {
		if p.Targets[step.Target].Pool {
			reasons[step.Target] = step.Reason
			continue
		}
		if cut := min(step.To-step.From, withheld); cut > 0 && step.Reason == balancer.Move {
			step.To, withheld, d.Targets[step.Target].Requested = step.To-cut, withheld-cut, step.To-cut
		}
		if step.To != step.From {
			d.Steps = append(d.Steps, step)
		}
	}
	d.Memory.Surplus = -d.Total
	// The pods to come were counted where they will be steered, so that changes only for a new hedge.
	keepsHedge := c.Expects() && !slices.ContainsFunc(d.Targets, func(t balancer.Outcome) bool { return t.Memory.Sure > 0 })
	for i := range d.Targets {
		if outcome, t := &d.Targets[i], &p.Snapshot.Targets[i]; p.Targets[i].Pool {
			step := balancer.Step{Target: i, From: t.Requested, To: pools.Requested[i]}
			if (step.To > step.From) == (outcome.Requested > step.From) {
				step.Reason = reasons[i]
			}
			if step.To != step.From && pools.Size == c.Spec {
				pools.Steps = append(pools.Steps, target.Step{Step: step})
			}
			m := &outcome.Memory
			if keepsHedge {
				m.Sure = t.Memory.Sure
			}
			outcome.Requested, outcome.Evacuating, outcome.Spent = step.To, min(outcome.Evacuating, step.To), 0
			m.Available, m.Starting, m.CreditLimit = min(outcome.Available, step.To-min(m.Serving, step.To)), nil, nil
		}
		d.Memory.Surplus += d.Targets[i].Requested
	}
	if d.Memory.Surplus = max(d.Memory.Surplus, 0); c.Status.Hold == v1alpha1.HoldRollout {
		// The Deployment's own deadline applies to its rollout.
		d.Memory.Progress, d.Stalled = nil, false
		for i := range d.Targets {
			d.Targets[i].Memory.IdleSince = time.Time{}
		}
	}
	return pools, d
}

// resize is the step that sets the workload's size, if that is to change. It is taken through the rest, whose object the workload is.
func resize(p *Plan) []target.Step {
	c := p.Seen.Census
	if c == nil || p.Pools.Size == c.Spec {
		return nil
	}
	n := p.Decision.Targets[c.Rest()].Requested
	return []target.Step{{Step: balancer.Step{Target: c.Rest(), From: n, To: n, Reason: balancer.Resize}, Size: p.Pools.Size}}
}
