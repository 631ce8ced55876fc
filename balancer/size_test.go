package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

func TestTotal(t *testing.T) {
	type sizing = balancer.Sizing
	open := place("a", 1, 0, unlimited)
	running := func(n, occupied int64) balancer.Target {
		t := open
		t.Requested, t.Available, t.Occupied = n, n, occupied
		return t
	}
	for _, test := range []struct {
		name          string
		s             balancer.Snapshot
		target        balancer.Target
		total         int64
		limited, held bool
	}{
		{"a count of spare", balancer.Snapshot{Demand: 10, Sizing: sizing{Spare: count(3), Max: unlimited}}, open, 13, false, false},
		{"a percent is of the total", balancer.Snapshot{Demand: 10, Sizing: sizing{Spare: percent(20), Max: unlimited}}, open, 13, false, false},
		{"a percent of no demand", balancer.Snapshot{Sizing: sizing{Spare: percent(20), Max: unlimited}}, open, 0, false, false},
		{"a percent of no allocations", balancer.Snapshot{Sizing: sizing{Allocations: true, Spare: percent(20), Max: unlimited}}, open, 1, false, false},
		{"allocations and claims", balancer.Snapshot{Demand: 99, Claims: 2, Sizing: sizing{Allocations: true, Spare: count(4), Max: unlimited}}, running(5, 3), 9, false, false},
		{"the least spare", balancer.Snapshot{Demand: 10, Sizing: sizing{Spare: percent(20), MinSpare: 5, Max: unlimited}}, open, 15, false, false},
		{"a percent above the least", balancer.Snapshot{Demand: 40, Sizing: sizing{Spare: percent(20), MinSpare: 5, Max: unlimited}}, open, 50, false, false},
		{"held at the minimum", balancer.Snapshot{Demand: 2, Sizing: sizing{Spare: count(5), Min: 10, Max: 50}}, open, 10, false, true},
		{"limited by the maximum", balancer.Snapshot{Demand: 48, Sizing: sizing{Spare: count(5), Min: 10, Max: 50}}, open, 50, true, false},
		{"exactly at both", balancer.Snapshot{Demand: 10, Sizing: sizing{Min: 10, Max: 10}}, open, 10, false, false},
		{"held by a target", balancer.Snapshot{Demand: 2, Sizing: sizing{Max: unlimited}}, place("a", 1, 4, 9), 4, false, true},
		{"limited by a target", balancer.Snapshot{Demand: 20, Sizing: sizing{Max: unlimited}}, place("a", 1, 4, 9), 9, true, false},
		{"a target cuts only the minimum", balancer.Snapshot{Demand: 5, Sizing: sizing{Min: 10, Max: unlimited}}, place("a", 1, 0, 8), 8, false, true},
		{"sessions are no minimum", balancer.Snapshot{Demand: 2, Sizing: sizing{Max: unlimited}}, running(6, 6), 6, false, false},
		{"OnScaleIn does not grow", balancer.Snapshot{Demand: 2, Sizing: sizing{Min: 10, MinOnScaleIn: true, Max: unlimited}}, running(4, 0), 4, false, true},
		{"OnScaleIn stops a shrink", balancer.Snapshot{Demand: 2, Sizing: sizing{Min: 10, MinOnScaleIn: true, Max: unlimited}}, running(30, 0), 10, false, true},
		{
			"OnScaleIn does not take a surge for growth",
			balancer.Snapshot{Demand: 2, Memory: &balancer.Memory{Total: 4}, Sizing: sizing{Min: 10, MinOnScaleIn: true, Max: unlimited}}, running(5, 0), 4, false, true,
		},
		{
			"a lower maximum does not wait for the delay",
			balancer.Snapshot{Demand: 5, Memory: &balancer.Memory{Total: 20}, Sizing: sizing{ScaleInDelay: time.Minute, Max: 8}}, running(20, 0), 8, false, true,
		},
		{"the most that can be asked", balancer.Snapshot{Demand: unlimited, Sizing: sizing{Spare: percent(99), Max: unlimited}}, open, unlimited, true, false},
	} {
		test.s.Targets = []balancer.Target{test.target}
		d := balancer.Decide(test.s, epoch)
		if limited := d.Total < d.Asked; d.Total != test.total || limited != test.limited || d.Held != test.held {
			t.Errorf("%s: total %d, limited %t, held %t; want %d, %t, %t", test.name, d.Total, limited, d.Held, test.total, test.limited, test.held)
		}
	}
}

func TestAdoptionTakesTheLargestDemandThatFits(t *testing.T) {
	for i, spare := range []balancer.Amount{count(0), count(5), percent(1), percent(20), percent(33), percent(99), percent(20), count(2)} {
		sizing := balancer.Sizing{Spare: spare, MinSpare: int64(i / 6 * 7), Max: unlimited}
		asked := func(demand int64) int64 {
			return balancer.Decide(balancer.Snapshot{Demand: demand, Sizing: sizing}, epoch).Asked
		}
		for running := range int64(300) {
			if demand := sizing.Adopt(running); demand > 0 && asked(demand) > running || asked(demand+1) <= running {
				t.Fatalf("spare %+v, %d running: adopted %d, which asks for %d", spare, running, demand, asked(demand))
			}
		}
	}
}

// A server in a Fleet with no practical limit holds 2,000,000,000, and the spare would be kept in servers for 10.
func TestCountsCannotRaiseATotalWithoutBound(t *testing.T) {
	small, vast := place("small", 2, 0, unlimited), place("vast", 1, 0, unlimited)
	small.Capacity = &balancer.Capacity{Size: 10, Fresh: 10}
	vast.Capacity, vast.Reading = &balancer.Capacity{Size: 2e9, Fresh: 2e9, Count: 2e9, InUse: 2e9}, balancer.Reading{Requested: 1, Available: 1, Occupied: 1}
	s := balancer.Snapshot{Sizing: balancer.Sizing{Allocations: true, Unit: "players", Spare: percent(20), Max: unlimited}, Targets: []balancer.Target{small, vast}}
	if total := balancer.Decide(s, epoch).Total; total != 26 {
		t.Errorf("total %d, want the one and a quarter of 100", total)
	}
}
