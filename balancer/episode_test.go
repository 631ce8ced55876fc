package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// midDrain has three of four replicas on a cordoned node, and their replacements requested a minute ago.
func midDrain() balancer.Snapshot {
	only := place("only", 1, 0, unlimited)
	only.Reading = balancer.Reading{Requested: 7, Existing: 7, Pods: 7, Available: 4, Free: 3, Evacuating: 3, EvacuatingAvailable: 3}
	only.Memory.Evacuating = 3
	return balancer.Snapshot{
		Demand: 4, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25), ProgressDeadline: time.Hour}, Targets: []balancer.Target{only},
		Memory: &balancer.Memory{Total: 4, Surplus: 3, Evacuation: &balancer.Evacuation{Since: epoch.Add(-time.Minute)}},
	}
}

func TestAnEvictionWaitsOnlyForReplacements(t *testing.T) {
	type change func(*balancer.Target, *balancer.Evacuation)
	longUnready := func(t *balancer.Target, e *balancer.Evacuation) { t.Available, t.Bystanders.Older, e.Short = 3, 1, 1 }
	for name, c := range map[string]struct {
		change          change
		lacking, coming int64
	}{
		"nothing else is wrong":        {func(*balancer.Target, *balancer.Evacuation) {}, 3, 3},
		"a pod was unready before":     {longUnready, 3, 3},
		"a pod has fallen out since":   {func(t *balancer.Target, _ *balancer.Evacuation) { t.Available, t.Bystanders.Fallen = 3, 1 }, 3, 3},
		"a rollout's surge is unready": {func(t *balancer.Target, e *balancer.Evacuation) { t.Existing, t.Bystanders.Older, e.OnTop = 8, 1, 1 }, 3, 3},
		"it is left of a scale-up": {func(t *balancer.Target, e *balancer.Evacuation) {
			t.Existing, t.Bystanders.Older, e.Short = 8, 1, 2
		}, 3, 3},
		"the replacements have no room": {func(t *balancer.Target, e *balancer.Evacuation) {
			longUnready(t, e)
			t.Nodeless, t.Refused = 3, true
		}, 3, 0},
	} {
		s := midDrain()
		c.change(&s.Targets[0], s.Memory.Evacuation)
		if d := balancer.Decide(s, epoch); d.Lacking != c.lacking || d.Coming != c.coming {
			t.Errorf("%s: have %d lacking and %d coming, want %d and %d", name, d.Lacking, d.Coming, c.lacking, c.coming)
		}
	}
}

// Spot has no nodes, and one unready pod has blocked the only other target.
func TestReplacementsGoWhereTheEvacuatingServe(t *testing.T) {
	for name, c := range map[string]struct {
		blockedAfter      time.Duration
		requested, coming int64
	}{
		"it was blocked before":           {-time.Hour, 7, 3},
		"too soon for a replacement":      {29 * time.Second, 7, 3},
		"its replacements have timed out": {30 * time.Second, 4, 0},
	} {
		s, spot := midDrain(), place("spot", 2, 0, unlimited)
		s.Fallback, s.Memory.Evacuation.Short = &balancer.Fallback{Timeout: 30 * time.Second, Probes: 1}, 1
		block := balancer.Blocked{Since: s.Memory.Evacuation.Since.Add(c.blockedAfter), Verdict: balancer.StartupTimeout, Phase: balancer.Resting, Until: epoch.Add(time.Minute)}
		only := &s.Targets[0]
		only.Requested, only.Existing, only.Available, only.Free, only.Bystanders.Older = 4, 4, 3, 1, 1
		only.Memory.Blocked, spot.Memory.Blocked = &block, &block
		s.Targets = append(s.Targets, spot)
		if d := balancer.Decide(s, epoch); d.Targets[0].Requested != c.requested || d.Coming != c.coming {
			t.Errorf("%s: have %d requested and %d coming, want %d and %d", name, d.Targets[0].Requested, d.Coming, c.requested, c.coming)
		}
	}
}

func TestEvictionsQueueWhileAQuotaHasRoomForOne(t *testing.T) {
	type moment struct {
		second int
		pods   int64
		queued bool
	}
	for name, moments := range map[string][]moment{
		"room for one":          {{0, 5, true}, {100, 5, true}, {101, 4, true}, {130, 4, true}, {131, 5, true}},
		"the room is taken":     {{0, 5, true}, {10, 4, true}, {40, 4, false}},
		"no room":               {{0, 4, true}, {2, 4, false}},
		"the watch lags behind": {{0, 4, true}, {1, 5, true}, {60, 5, true}},
	} {
		s := midDrain()
		for _, m := range moments {
			only, now := &s.Targets[0], epoch.Add(time.Duration(m.second)*time.Second)
			only.Existing, only.Pods, only.Refused, only.Nodeless, only.Uncreated = m.pods, m.pods, true, 7-m.pods, 7-m.pods
			d := balancer.Decide(s, now)
			if s.Memory = &d.Memory; d.Queued != m.queued || m.queued && m.pods == 4 && d.Wake.Sub(now) > 30*time.Second {
				t.Errorf("%s, after %d s: queued is %t, with a wake after %s", name, m.second, d.Queued, d.Wake.Sub(now))
			}
		}
	}
}
