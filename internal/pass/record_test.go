package pass

import (
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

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
