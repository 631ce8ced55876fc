package plan

import (
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

// steps is the decision's, in the targets' own terms.
func steps(p *Plan) (needed []target.Step) {
	all := slices.Clone(p.Decision.Steps)
	for i := range p.Snapshot.Targets {
		// A target's size may need a write that leaves its request as it is.
		if t, n := &p.Snapshot.Targets[i], p.Decision.Targets[i].Requested; n == t.Requested && t.Access <= balancer.OnTrial {
			all = append(all, balancer.Step{Target: i, From: n, To: n})
		}
	}
	for _, step := range all {
		if s := sized(p, step); s.Size != p.Targets[s.Target].State.Size {
			needed = append(needed, s)
		}
	}
	return slices.Insert(needed, Shrinks(needed), resize(p)...)
}

// Shrinks is how many of some steps come before the writes to the workload.
func Shrinks(steps []target.Step) int {
	if i := slices.IndexFunc(steps, func(s target.Step) bool { return s.To >= s.From }); i >= 0 {
		return i
	}
	return len(steps)
}

func sized(p *Plan, step balancer.Step) target.Step {
	outcome := p.Decision.Targets[step.Target]
	outcome.Requested = step.To
	return target.Step{Step: step, Size: p.Targets[step.Target].Found.SizeFor(outcome, p.Snapshot.Sizing)}
}

// spent counts the free game servers on leaving nodes whose replacements are Ready. They go before a match starts on one.
func spent(p *Plan, i int) int64 {
	if !p.Targets[i].State.Removable {
		return 0
	}
	return p.Decision.Targets[i].Spent
}

// rehearsal tries an unwritable target with a dry run. A real try would have
// to start a move, and take it back each time that the target refused.
func rehearsal(p *Plan, i int) *target.Step {
	t, outcome := &p.Targets[i], &p.Decision.Targets[i]
	if t.Trouble != v1alpha1.ReasonUnwritable || t.Borrowed {
		return nil
	}
	step := sized(p, balancer.Step{Target: i, From: outcome.Requested, To: outcome.Wanted})
	// Probes and replacements come on top of what is wanted, and a total that keeps capacity free changes once it thaws.
	if !t.Pool && step.Size == t.State.Size && outcome.Memory.Blocked == nil && outcome.Evacuating == 0 && p.Snapshot.Sizing.Unit == "" {
		return nil
	}
	step.DryRun = true
	return &step
}

// Acts reports whether the plan changes a target.
func (p *Plan) Acts() bool {
	return len(p.Steps)+len(p.Pools.Actions) > 0 || slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Spent > 0 })
}
