package scale

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

// The target is blocked, has one new pod, and has had crashes, so that a pod counts only after 130 s. Its deadline is 60 s.
func TestWhenARolloutIsOverdue(t *testing.T) {
	for name, c := range map[string]struct {
		up   func(second int) bool
		want int
	}{
		"a pod that never starts":   {func(int) bool { return false }, 60},
		"a pod that has to stay up": {func(second int) bool { return second >= 50 }, 50 + 60 + 130},
		"a pod that comes and goes": {func(second int) bool { return second%20 == 5 }, 5 + 60 + 130},
	} {
		release, have := &v1alpha1.Release{}, -1
		for second := 0; second < 600 && have < 0; second++ {
			o := &room.Target{
				Previous: v1alpha1.TargetStatus{Blocked: &v1alpha1.Blocked{}},
				State:    target.State{Size: 1, Facts: target.Facts{DeadlineSeconds: 60}, StayUp: 130 * time.Second},
			}
			if c.up(second) {
				o.State.Rollout.Available = 1
			}
			timed := timeRollout(o, *release, time.Unix(int64(second), 0))
			if release = timed.Release; timed.Overdue {
				have = second
			}
		}
		if have != c.want {
			t.Errorf("%s: overdue after %d s, want %d", name, have, c.want)
		}
	}
}
