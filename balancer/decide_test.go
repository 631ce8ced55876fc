package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// A pool's pods stay if its Deployment cannot bear the shrink just now.
func TestAReplicaThatIsToBeWithdrawnKeepsItsTimer(t *testing.T) {
	spot, since := place("spot", 1, 0, unlimited), epoch.Add(-time.Second)
	spot.Reading = balancer.Reading{Requested: 5, Existing: 5, Available: 4, Free: 1}
	spot.Memory.Starting = []balancer.Batch{{Replicas: 1, Since: since}}
	d := balancer.Decide(balancer.Snapshot{
		Demand: 4, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25), ProgressDeadline: time.Hour},
		Fallback: &balancer.Fallback{Timeout: time.Minute}, Targets: []balancer.Target{spot}, Memory: &balancer.Memory{Total: 4},
	}, epoch)
	if d.Targets[0].Requested != 4 || !d.Wake.Equal(since.Add(time.Minute)) {
		t.Errorf("have %d requested and a wake after %s, want 4 and 59s", d.Targets[0].Requested, d.Wake.Sub(epoch))
	}
}

// All are drained but one that is blocked, and a drained one in its group runs more than the group's base.
func TestTheTotalIsRequestedThoughAGroupsBaseIsUsedUp(t *testing.T) {
	blocked, other, sibling := place("blocked", 4, 0, unlimited), place("other", 1, 0, 10), place("sibling", 1, 0, unlimited)
	blocked.Group, sibling.Group, other.Drained, sibling.Drained = 1, 1, true, true
	blocked.Memory.Blocked = &balancer.Blocked{Phase: balancer.Resting, Until: epoch.Add(time.Minute)}
	other.Reading, sibling.Reading = balancer.Reading{Requested: 10, Existing: 10, Available: 10}, balancer.Reading{Requested: 6, Existing: 6, Available: 6}
	d := balancer.Decide(balancer.Snapshot{
		Demand: 18, Policy: balancer.DHondt, Groups: []balancer.Group{{Base: 3, Policy: balancer.DHondt}}, Sizing: balancer.Sizing{Max: unlimited},
		Fallback: &balancer.Fallback{Timeout: time.Minute}, Targets: []balancer.Target{blocked, other, sibling}, Memory: &balancer.Memory{Total: 18},
	}, epoch)
	if d.Total != 18 || d.Targets[0].Requested != 2 {
		t.Errorf("have %d asked of the blocked target for a total of %d, want 2 and 18", d.Targets[0].Requested, d.Total)
	}
}
