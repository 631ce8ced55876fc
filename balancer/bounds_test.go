package balancer_test

import (
	"slices"
	"testing"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// Whoever else sets the total cannot be told that it does not fit the bounds.
func TestOverflow(t *testing.T) {
	for _, test := range []struct {
		name  string
		a, b  balancer.Target
		total int64
		want  []int64
	}{
		{"all fit", place("a", 2, 0, 4), place("b", 1, 0, 4), 6, []int64{4, 2, 0}},
		{"more than the maximums", place("a", 2, 0, 4), place("b", 1, 0, 4), 11, []int64{4, 4, 3}},
		{"no room at all", place("a", 2, 0, 0), place("b", 1, 0, 0), 3, []int64{0, 0, 3}},
		{"fewer than the minimums", place("a", 1, 2, 4), place("b", 2, 2, 4), 3, []int64{2, 1, 0}},
		{"none", place("a", 2, 2, 4), place("b", 1, 2, 4), 0, []int64{0, 0, 0}},
	} {
		targets := []balancer.Target{test.a, test.b, {Name: "rest", Overflow: true}}
		if got := goals(balancer.Priority, "", test.total, targets...); !slices.Equal(got, test.want) {
			t.Errorf("%s: want the goals %v, have %v", test.name, test.want, got)
		}
		s := balancer.Snapshot{Demand: 100, Policy: balancer.Priority, Sizing: balancer.Sizing{Max: unlimited}, Targets: targets}
		if got := balancer.Split(s, test.total, epoch); !slices.Equal(got, test.want) {
			t.Errorf("%s: want the split %v, have %v", test.name, test.want, got)
		}
	}
}

// 20 replicas run on a, and b has room for 4.
func TestBoundsNeverCutWhatRuns(t *testing.T) {
	for _, test := range []struct {
		name        string
		edit        func(s *balancer.Snapshot, a, b *balancer.Target)
		total, kept int64
	}{
		{"a maximum of 0", func(_ *balancer.Snapshot, a, _ *balancer.Target) { a.Max = 0 }, 20, 16},
		{"a lower maximum", func(_ *balancer.Snapshot, a, _ *balancer.Target) { a.Max = 2 }, 20, 14},
		{"a percent", func(_ *balancer.Snapshot, a, _ *balancer.Target) { a.MaxPercent = new(int64(0)) }, 20, 16},
		{"left out of the policy", func(_ *balancer.Snapshot, a, _ *balancer.Target) { a.Weight = 0 }, 20, 16},
		{"its group left out", func(s *balancer.Snapshot, a, _ *balancer.Target) {
			s.Groups, a.Group = []balancer.Group{{Name: "g"}}, 1
		}, 20, 16},
		{"left out while paused", func(s *balancer.Snapshot, a, _ *balancer.Target) { s.Paused, a.Weight = true, 0 }, 20, 16},
		{"left out beside a maximum of 0", func(_ *balancer.Snapshot, a, b *balancer.Target) { a.Weight, b.Max = 0, 0 }, 20, 20},
		{"a new Balancer", func(s *balancer.Snapshot, a, _ *balancer.Target) { s.Memory, a.Max = nil, 0 }, 20, 16},
		{"more demand adds none", func(s *balancer.Snapshot, a, _ *balancer.Target) { s.Demand, a.Max = 30, 0 }, 20, 16},
		{"less demand cuts", func(s *balancer.Snapshot, a, _ *balancer.Target) { s.Demand, a.Max = 10, 0 }, 10, 6},
		{"the total's maximum cuts", func(s *balancer.Snapshot, a, _ *balancer.Target) { s.Sizing.Max, a.Max = 3, 0 }, 3, 0},
		{"every maximum at 0 cuts", func(_ *balancer.Snapshot, a, b *balancer.Target) { a.Max, b.Max = 0, 0 }, 0, 0},
	} {
		c := sim.Cluster{Snapshot: balancer.Snapshot{
			Demand: 20, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25)}, Memory: &balancer.Memory{Total: 20},
			Targets: []balancer.Target{place("a", 2, 0, unlimited), place("b", 1, 0, 4)},
		}}
		c.Targets[0].Reading = balancer.Reading{Requested: 20, Existing: 20, Available: 20}
		test.edit(&c.Snapshot, &c.Targets[0], &c.Targets[1])
		for range 5 {
			d := c.Decide(epoch)
			for _, step := range d.Steps {
				sim.Scale(&c.Targets[step.Target], step.To)
			}
			if available, _ := c.Sums(); d.Total != test.total || d.Kept != test.kept || available < test.total {
				t.Fatalf("%s: total %d with %d kept and %d available, want %d with %d kept", test.name, d.Total, d.Kept, available, test.total, test.kept)
			}
			c.StartReplicas()
		}
		if _, requested := c.Sums(); requested != test.total {
			t.Errorf("%s: %d are requested in the end, want %d", test.name, requested, test.total)
		}
	}
}
