package status

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// NeededTurn is what a Balancer with some status asks of its policy, or nil if it has none. held is the turn that it has, or nil.
func NeededTurn(b *v1alpha1.Balancer, s *v1alpha1.BalancerStatus, held *v1alpha1.Turn) *v1alpha1.NeededTurn {
	if spec.PolicyOf(b) == "" {
		return nil
	}
	need := &v1alpha1.NeededTurn{}
	if s.Workload == nil || s.Workload.Hold != "" {
		return need
	}
	var lacking []string
	var unpooled bool
	for _, t := range s.Targets {
		unpooled = unpooled || spec.Implied(b, t.Name) && t.AvailableReplicas > t.GoalReplicas
		if t.GoalReplicas > t.AvailableReplicas {
			lacking = append(lacking, t.Name)
		}
		if t.Blocked != nil && t.Blocked.Needed {
			need.BlockedPools, need.ProbeUp = append(need.BlockedPools, t.Name), need.ProbeUp || t.Blocked.ProbeUpSince != nil
		}
	}
	blocked := len(need.BlockedPools) > 0
	// A fallback is a move too, and needs no turn. So only a move that began in one is seen through.
	moving := held != nil && s.Progress != nil && s.Progress.Moving && (held.Reason != v1alpha1.TurnProbe || !blocked)
	switch {
	case moving, s.DeferredReplicas > 0:
		if need.Reason = v1alpha1.TurnMove; !blocked && !unpooled {
			need.MovesTo = lacking
		}
	case blocked && (held != nil || s.Progress == nil):
		need.Reason = v1alpha1.TurnProbe
	}
	return need
}
