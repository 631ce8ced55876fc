package status

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// longestSelector is the most that the status's schema lets a target remember.
const longestSelector = 1024

// remembered is a target's entry with all that the next pass needs, and nothing in words.
func remembered(p *plan.Plan, i int) v1alpha1.TargetStatus {
	t, outcome := &p.Targets[i], &p.Decision.Targets[i]
	s := v1alpha1.TargetStatus{
		Name: t.Name, Group: spec.GroupOf(p.Seen.Balancer, t.Name), DrainedBy: t.DrainedBy, Overwrites: t.Overwrites, Release: t.Rollout.Release,
		RequestedReplicas: convert.Int32(outcome.Requested), OccupiedReplicas: convert.Int32(outcome.Occupied),
	}
	convert.RememberTarget(&s, outcome.Memory)
	m, last, state := &s.Memory, &t.Previous.Memory, &t.State
	selector := state.Selector
	switch m.Object = t.Key; {
	case t.Found != nil:
		m.UID, m.Generation, m.SpecReplicas, m.HasPods = state.UID, state.Generation, convert.Int32(state.Size), state.HasPods
		if s.Version, s.Image = state.Facts.Template, printable.Clip(state.Facts.Image, 300); state.Overlay != "" {
			m.Overlay, m.Template = state.Overlay, state.Facts.Template
		}
	case t.Access == balancer.Frozen:
		m.UID, m.Generation, m.SpecReplicas, m.HasPods = last.UID, last.Generation, last.SpecReplicas, last.HasPods
		s.Version, s.Image, selector = t.Previous.Version, t.Previous.Image, last.Selector
	}
	if spec.HoldFor(p.Seen.Balancer) > 0 && len(selector) <= longestSelector {
		m.Selector = selector
	}
	if p.Snapshot.Fallback != nil {
		m.StayUpSeconds, m.LostReplica = crashes(t)
	}
	return s
}

// crashes is what tells the next pass that a replica which looks available may only be between two crashes.
func crashes(t *plan.Target) (stayUpSeconds int32, lostReplica bool) {
	was, r := &t.Previous, &t.State.Reading
	if t.Found == nil {
		return was.Memory.StayUpSeconds, was.Memory.LostReplica
	}
	lost := r.Available < int64(was.AvailableReplicas) || was.Memory.LostReplica && was.Blocked == nil
	return convert.Int32(int64(t.State.StayUp.Seconds())), lost && r.Available < r.Requested
}

// rememberStep leaves what the next pass needs, whether or not the step is then taken.
func rememberStep(memory *v1alpha1.TargetMemory, step target.Step) {
	memory.SpecReplicas = convert.Int32(step.Size)
	memory.Generation++
	if step.To < step.From {
		memory.ShrinkingFrom = convert.Int32(step.From)
	}
}

// Abandoned corrects a recorded status for the steps that were given up. The first may have been sent, and have got no answer.
func Abandoned(recorded *v1alpha1.BalancerStatus, left []target.Step, unanswered bool) v1alpha1.BalancerStatus {
	status := *recorded.DeepCopy()
	for i, step := range left {
		// A raise with no answer may have happened, and must stay counted toward the ceiling.
		if i > 0 || step.To < step.From || !unanswered {
			status.Targets[step.Target].RequestedReplicas = convert.Int32(step.From)
		}
	}
	return status
}
