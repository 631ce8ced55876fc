package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// Ten replicas are on a leaving node, and there is room for four of their replacements.
func TestReplacementsWithNoRoom(t *testing.T) {
	for name, c := range map[string]struct {
		change            func(s *balancer.Snapshot, t *balancer.Target)
		requested, coming int64
	}{
		"they are taken back":                       {func(*balancer.Snapshot, *balancer.Target) {}, 14, 4},
		"not before an autoscaler has had its turn": {func(_ *balancer.Snapshot, t *balancer.Target) { t.Unschedulable = epoch.Add(-29 * time.Second) }, 20, 10},
		"at once after a refusal":                   {func(_ *balancer.Snapshot, t *balancer.Target) { t.Unschedulable, t.Refused = time.Time{}, true }, 14, 4},
		"not if nodes are promised":                 {func(_ *balancer.Snapshot, t *balancer.Target) { t.Unschedulable, t.Nodeless = time.Time{}, 0 }, 20, 10},
		"not if no budget counts them":              {func(_ *balancer.Snapshot, t *balancer.Target) { t.Budgeted = false }, 20, 4},
		"not in a reclaim":                          {func(_ *balancer.Snapshot, t *balancer.Target) { t.Reclaimed = 10 }, 20, 4},
		"not while another target may take them": {func(s *balancer.Snapshot, _ *balancer.Target) {
			s.Fallback, s.Targets = &balancer.Fallback{Timeout: time.Hour}, append(s.Targets, place("other", 1, 0, unlimited))
		}, 20, 10},
		"they stay taken back": {func(_ *balancer.Snapshot, t *balancer.Target) {
			t.Requested, t.Existing, t.Free, t.Nodeless, t.Memory.CrowdedUntil = 14, 14, 4, 0, epoch.Add(time.Second)
		}, 14, 4},
		"until the next try": {func(_ *balancer.Snapshot, t *balancer.Target) {
			t.Requested, t.Existing, t.Free, t.Nodeless, t.Memory.CrowdedUntil = 14, 14, 4, 0, epoch
		}, 20, 10},
		"substitutes stay": {func(s *balancer.Snapshot, t *balancer.Target) {
			t.Reading = balancer.Reading{Requested: 10, Existing: 10, Free: 10, Nodeless: 10, Refused: true}
			other := place("other", 1, 0, unlimited)
			other.Reading, other.Memory.Blocked = balancer.Reading{Requested: 10, Existing: 10, Evacuating: 2}, &balancer.Blocked{Verdict: balancer.StartupTimeout, Phase: balancer.Resting, Until: epoch.Add(time.Hour)}
			s.Fallback, s.Targets = &balancer.Fallback{Timeout: time.Hour}, append(s.Targets, other)
		}, 8, 0},
		"none are requested during a rollout": {func(_ *balancer.Snapshot, t *balancer.Target) {
			t.Reading = balancer.Reading{Requested: 10, Existing: 11, Available: 10, Outdated: 10, Divided: true, Evacuating: 3, EvacuatingAvailable: 3}
		}, 10, 0},
		"the total stays requested": {func(_ *balancer.Snapshot, t *balancer.Target) {
			t.Reading = balancer.Reading{Requested: 11, Existing: 11, Available: 7, Free: 4, Evacuating: 3, EvacuatingAvailable: 3, Nodeless: 4, Refused: true}
		}, 10, 0},
	} {
		s := balancer.Snapshot{
			Demand: 10, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25)},
			Targets: []balancer.Target{place("only", 2, 0, unlimited)}, Memory: &balancer.Memory{Total: 10, Surplus: 10},
		}
		only := &s.Targets[0]
		only.Budgeted, only.Memory.Evacuating = true, 10
		only.Reading = balancer.Reading{
			Requested: 20, Existing: 20, Available: 10, Free: 10, Evacuating: 10, EvacuatingAvailable: 10, Nodeless: 6, Unschedulable: epoch.Add(-30 * time.Second),
		}
		c.change(&s, only)
		if d := balancer.Decide(s, epoch); d.Targets[0].Requested != c.requested || d.Coming != c.coming {
			t.Errorf("%s: have %d requested and %d coming, want %d and %d", name, d.Targets[0].Requested, d.Coming, c.requested, c.coming)
		}
	}
}

func TestOnlyAReclaimCountsAgainstATarget(t *testing.T) {
	for _, reclaimed := range []int64{0, 2} {
		spot := place("spot", 2, 0, unlimited)
		spot.Reading = balancer.Reading{Requested: 4, Existing: 4, Available: 4, Evacuating: 2, EvacuatingAvailable: 2, Reclaimed: reclaimed}
		spot.Memory = balancer.TargetMemory{Goal: 4, Available: 4, ReturnAfter: time.Minute, Returned: epoch.Add(-time.Minute)}
		d := balancer.Decide(balancer.Snapshot{
			Demand: 4, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25)}, ReplaceElsewhere: true,
			Fallback: &balancer.Fallback{Timeout: time.Minute, ReturnAfter: time.Minute, MaxReturnAfter: time.Hour},
			Targets:  []balancer.Target{spot, place("on-demand", 1, 0, unlimited)}, Memory: &balancer.Memory{Total: 4},
		}, epoch)
		m, counted := d.Targets[0].Memory, reclaimed > 0
		if (m.Blocked != nil) != counted || (m.ReturnAfter > time.Minute) != counted || d.Targets[1].Requested != reclaimed || d.Coming != 2 {
			t.Errorf("%d reclaimed: have the block %+v, a wait of %s, %d on demand and %d coming", reclaimed, m.Blocked, m.ReturnAfter, d.Targets[1].Requested, d.Coming)
		}
	}
}
