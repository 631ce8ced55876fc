package balancer_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// The total is compared with a record of every demand. It may fall late only while the demand falls in more steps than are remembered.
func TestDelayIsTheHighestAskedFor(t *testing.T) {
	const delay = 100
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		s := balancer.Snapshot{
			Sizing:  balancer.Sizing{Max: unlimited, ScaleInDelay: delay * time.Second},
			Targets: []balancer.Target{place("a", 1, 0, unlimited)},
		}
		gliding, late := seed%2 == 0, 0
		if gliding {
			late = delay / 4
		}
		var demands []int64
		highest := func(seconds int) (n int64) {
			for _, demand := range demands[max(len(demands)-1-seconds, 0):] {
				n = max(n, demand)
			}
			return n
		}
		var d balancer.Decision
		for second := range 600 {
			before, now := s.Demand, epoch.Add(time.Duration(second)*time.Second)
			if r.IntN(200) == 0 || !gliding && r.IntN(10) == 0 {
				s.Demand = r.Int64N(500)
			} else if gliding {
				s.Demand = max(s.Demand-r.Int64N(3), 0)
			}
			// As in the controller, time alone brings a decision only when one was asked for.
			if demands = append(demands, s.Demand); second == 0 || s.Demand != before || !d.Wake.IsZero() && !now.Before(d.Wake) {
				d = balancer.Decide(s, now)
				s.Memory = &d.Memory
			}
			if d.Total < highest(delay) || d.Total > highest(delay+late) {
				t.Fatalf("seed %d, second %d: total %d, and the highest demand was %d", seed, second, d.Total, highest(delay))
			}
		}
	}
}

func TestDelayHoldsATotalThatAPercentLimits(t *testing.T) {
	snapshot := balancer.Snapshot{Demand: 29, Sizing: balancer.Sizing{Max: unlimited, ScaleInDelay: time.Minute}}
	snapshot.Targets = []balancer.Target{place("a", 2, 0, unlimited), place("b", 1, 0, 8)}
	snapshot.Targets[0].MaxPercent = new(int64(60))
	for range 5 {
		d := balancer.Decide(snapshot, epoch)
		if snapshot.Demand, snapshot.Memory = 4, &d.Memory; d.Total != 25 {
			t.Fatalf("the total is %d, want 25", d.Total)
		}
	}
}
