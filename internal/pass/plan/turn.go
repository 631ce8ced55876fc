package plan

import (
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// inTurn is the snapshot of a policy's Balancer, given the turn that it has or nil.
func inTurn(s balancer.Snapshot, turn *v1alpha1.Turn) balancer.Snapshot {
	if turn == nil {
		s.Turn = balancer.OutOfTurn
		return s
	}
	if turn.Reason == v1alpha1.TurnTrial {
		// No pod stops for the sake of one that may never start.
		s.Turn, s.Easing.MaxUnavailable = balancer.MinimumsOnly, balancer.Amount{}
	}
	s.Targets = slices.Clone(s.Targets)
	for i := range s.Targets {
		t := &s.Targets[i]
		switch named, block := slices.Contains(turn.Pools, t.Name), t.Memory.Blocked; {
		case turn.Reason == v1alpha1.TurnReturn && named && block != nil && block.Since.Before(turn.Since.Time):
			t.Memory.Blocked = nil
		case turn.Reason != v1alpha1.TurnTrial:
		case named && block == nil:
			t.Min, t.Max, t.MinPercent, t.MaxPercent = 1, 1, 0, nil
		case named:
			// It is probed as any other. A minimum would keep a pod pending, which holds an HPA back.
			t.Min, t.Max, t.MinPercent, t.MaxPercent = 0, 1, 0, nil
		default:
			t.Min, t.MinPercent = 0, 0
		}
	}
	return s
}
