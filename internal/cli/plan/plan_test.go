package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// These starting points come only from a cluster. Each moves 40 replicas from a to b.
func TestLiveStartingPoints(t *testing.T) {
	now := time.Unix(1e9, 0)
	for name, c := range map[string]struct {
		change  func(w *World, a, b *balancer.Target)
		fewest  int64
		message string
	}{
		"a broken rollout": {func(w *World, a, _ *balancer.Target) {
			a.Available, a.Outdated, w.Failing = 30, 30, []string{"a"}
		}, 30, "Settles with 40 available."},
		"a shrink that has yet to show": {func(_ *World, a, _ *balancer.Target) {
			a.Existing, a.Available, a.Leaving, a.Stale = 50, 50, 10, true
		}, 40, "Settles with 40 available."},
		"a probe that must stay up": {func(w *World, _, b *balancer.Target) {
			w.Fallback = &balancer.Fallback{Timeout: time.Minute, Probes: 1, ReturnAfter: time.Hour}
			b.Reading = balancer.Reading{Requested: 1, Existing: 1, Available: 1}
			b.Memory.Blocked = &balancer.Blocked{Phase: balancer.Resting, Width: 1, UpSince: now}
		}, 40, "Settles with 40 available."},
		"a destination in conflict": {func(_ *World, a, b *balancer.Target) {
			a.Max, b.Access = 0, balancer.Frozen
		}, 40, "stall with 40 of 40 available: b cannot be scaled"},
		"a missing destination": {func(_ *World, a, b *balancer.Target) {
			a.Max, b.Access = 0, balancer.Missing
		}, 40, "stall with 40 of 40 available: b does not exist"},
		"occupied servers": {func(_ *World, a, _ *balancer.Target) { a.Occupied = 15 }, 40, "Settles with 40 available."},
	} {
		w := World{Cluster: sim.Cluster{Snapshot: balancer.Snapshot{
			Demand: 40,
			Sizing: balancer.Sizing{Max: balancer.Unlimited},
			Easing: balancer.Easing{MaxSurge: balancer.Amount{Value: 10}, ProgressDeadline: 10 * time.Minute},
			Targets: []balancer.Target{
				{Name: "a", Max: balancer.Unlimited, Weight: 1, Reading: balancer.Reading{Requested: 40, Existing: 40, Available: 40}},
				{Name: "b", Max: balancer.Unlimited, Weight: 2},
			},
		}}}
		c.change(&w, &w.Targets[0], &w.Targets[1])
		p := runAll(t.Context(), []*World{&w}, now)[0]
		if p.FewestAvailable != c.fewest || !strings.Contains(p.Message, c.message) || p.Outcome == Settles && p.Targets[0].Requested != w.Targets[0].Occupied {
			t.Errorf("%s: want %q, with %d available at the least, have %+v", name, c.message, c.fewest, p)
		}
	}
}

func TestLongPlansShareTheEffort(t *testing.T) {
	var worlds []*World
	for range 100 {
		w := &World{Cluster: sim.Cluster{Snapshot: balancer.Snapshot{
			Demand: 1e6, Sizing: balancer.Sizing{Max: balancer.Unlimited}, Easing: balancer.Easing{MaxSurge: balancer.Amount{Value: 1}},
			Targets: make([]balancer.Target, 100),
		}}}
		w.Targets[0].Max, w.Targets[0].Weight = balancer.Unlimited, 1
		w.Targets[1].Reading = balancer.Reading{Requested: 1e6, Existing: 1e6, Available: 1e6}
		worlds = append(worlds, w)
	}
	for _, p := range runAll(t.Context(), worlds, time.Unix(1e9, 0)) {
		if p.Outcome != Cut || p.Steps < 50 || p.Steps > 100 {
			t.Fatalf("want each cut after 50 to 100 steps, have %s after %d", p.Outcome, p.Steps)
		}
	}
	if p := runAll(t.Context(), worlds[:1], time.Unix(1e9, 0))[0]; p.Steps != mostDecisions {
		t.Errorf("one alone should get %d steps, and got %d", mostDecisions, p.Steps)
	}
}
