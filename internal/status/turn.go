package status

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// NeededTurn is what a Balancer with some status asks of its policy.
// It does not depend on the turn that it has, which a pass may fail to read.
func NeededTurn(b *v1alpha1.Balancer, s *v1alpha1.BalancerStatus) *v1alpha1.NeededTurn {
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
	need.Moving = s.Progress != nil && s.Progress.Moving
	switch {
	case s.DeferredReplicas > 0:
		need.Reason = v1alpha1.TurnMove
	case blocked && s.Progress == nil:
		need.Reason = v1alpha1.TurnProbe
	}
	if (need.Moving || need.Reason == v1alpha1.TurnMove) && !blocked && !unpooled {
		need.MovesTo = lacking
	}
	return need
}
