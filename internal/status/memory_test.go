package status

import (
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A step is recorded and may then fail, with no chance to correct the record.
func TestUnreadableTargetCountsTheLargerSideOfItsLastStep(t *testing.T) {
	for _, step := range []balancer.Step{{From: 3, To: 0}, {From: 5, To: 2}, {From: 2, To: 5}} {
		status := v1alpha1.TargetStatus{RequestedReplicas: int32(step.To)}
		rememberStep(&status.Memory, target.Step{Step: step, Size: step.To})
		if got, want := convert.LastSeenRequest(status), max(step.From, step.To); got != want {
			t.Errorf("after %d to %d it is frozen at %d, want %d", step.From, step.To, got, want)
		}
	}
}
