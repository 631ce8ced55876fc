package pass

import (
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
)

// A step is recorded and may then fail, with no chance to correct the record.
func TestUnreadableTargetCountsTheLargerSideOfItsLastStep(t *testing.T) {
	for _, step := range []balancer.Step{{From: 3, To: 0}, {From: 5, To: 2}, {From: 2, To: 5}} {
		status := v1alpha1.TargetStatus{RequestedReplicas: int32(step.To)}
		Write{Step: step, Replicas: step.To}.note(&status.Memory)
		if got, want := convert.LastSeenRequest(status), max(step.From, step.To); got != want {
			t.Errorf("after %d to %d it is frozen at %d, want %d", step.From, step.To, got, want)
		}
	}
}

func TestOnlyNewReplicasThatAreStartingCanWait(t *testing.T) {
	starting := v1alpha1.BalancerStatus{Replicas: 4, AvailableReplicas: 4, Progress: &v1alpha1.Progress{Remaining: 2}}
	for name, c := range map[string]struct {
		change func(stored, status *v1alpha1.BalancerStatus)
		waits  bool
	}{
		"created":   {func(_, s *v1alpha1.BalancerStatus) { s.Replicas = 6 }, true},
		"removed":   {func(_, s *v1alpha1.BalancerStatus) { s.Replicas = 3 }, false},
		"available": {func(_, s *v1alpha1.BalancerStatus) { s.Replicas, s.AvailableReplicas = 6, 5 }, false},
		"at rest":   {func(stored, s *v1alpha1.BalancerStatus) { s.Replicas, s.Progress, stored.Progress = 6, nil, nil }, false},
	} {
		stored, status := starting, starting
		if c.change(&stored, &status); onlyRecounted(status, &stored) != c.waits {
			t.Errorf("%s: want waits=%t", name, c.waits)
		}
	}
}
