package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim"
)

var usualRules = sim.Rules{Start: 2 * time.Minute, Tick: 30 * time.Second}

// onSpot has some zones at one price, and on demand at three times that.
func onSpot(demand, spare int64, zones ...string) *sim.Cluster {
	c := &sim.Cluster{Snapshot: balancer.Snapshot{
		Policy: balancer.Cheapest, Demand: demand, Sizing: balancer.Sizing{Spare: count(spare), Max: balancer.Unlimited},
		Easing:   balancer.Easing{MaxSurge: percent(25), ProgressDeadline: 10 * time.Minute},
		Fallback: &balancer.Fallback{Timeout: 3 * time.Minute, Unschedulable: new(30 * time.Second), Probes: 1, ReturnAfter: 30 * time.Second},
	}}
	for _, name := range zones {
		c.Targets = append(c.Targets, balancer.Target{Name: name, Price: 1, Weight: 1, Max: balancer.Unlimited})
	}
	c.Targets = append(c.Targets, balancer.Target{Name: "on-demand", Price: 3, Weight: 1, Max: balancer.Unlimited})
	return c
}

func sum(counts []int64) (n int64) {
	for _, count := range counts {
		n += count
	}
	return n
}

// ticks is what a replay has at each tick.
func ticks(t *testing.T, c *sim.Cluster, h sim.History, rules sim.Rules) (all []sim.Stretch) {
	t.Helper()
	if err := c.Replay(h, rules, sim.MostEffort, func(s sim.Stretch) {
		for at := s.From; at < s.To; at += rules.Tick {
			all = append(all, sim.Stretch{From: at, Running: slices.Clone(s.Running), Available: slices.Clone(s.Available)})
		}
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestReplayOfCheapestKeepsItsGuarantees(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		zones, rules := []string{"a", "b", "c", "d"}[:1+r.IntN(4)], usualRules
		h, demand, spare := sim.MadeUp(seed, 24*time.Hour, 4+r.Int64N(13), zones...), 1+r.Int64N(16), r.Int64N(3)
		total, c := demand+spare, onSpot(demand, spare, zones...)
		rules.Notice, c.Targets[0].Price = pick(r, 0, rules.Start), pick(r, 1, 1, 1.02, 2)
		played := ticks(t, c, h, rules)

		// Probes are outside the ceiling, and so are stuck replicas and what is about to be lost.
		surge := (total + 3) / 4
		ceiling := total + surge + max(surge, 4)*int64(len(zones))
		var short int
		for n, now := range played[1:] {
			before := played[n]
			var lost, doomed int64
			for i, name := range zones {
				for _, change := range h.Capacity[name] {
					if change.At == now.From {
						lost += max(before.Available[i]-change.Capacity, 0)
					} else if change.At > now.From && change.At <= now.From+rules.Notice {
						doomed += max(now.Running[i]-change.Capacity, 0)
					}
				}
			}
			if least := min(sum(before.Available)-lost, total-lost); sum(now.Available) < least || sum(now.Available)-doomed > ceiling {
				t.Fatalf("seed %d: a total of %d went from %v to %v", seed, total, before, now)
			}
			if now.From >= rules.Start && sum(now.Available) < demand {
				short++
			}
		}
		// A target that has never failed is taken at its word, which may cost a tick once.
		if rules.Notice > 0 && short > 2*len(zones) {
			t.Errorf("seed %d: short for %d ticks, though each loss had a notice", seed, short)
		}
	}
}

// A replay leaps over the ticks at which nothing can change. That also holds the decision to its word about when time changes it.
func TestReplayLeapsOverNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		h, rules := sim.MadeUp(seed, 24*time.Hour, 8, "a", "b", "c"), usualRules
		rules.Notice = time.Duration(seed%3) * time.Minute
		leaping := ticks(t, onSpot(int64(1+seed), int64(seed%2), "a", "b", "c"), h, rules)
		rules.Window = func(now time.Time) (bool, time.Time) { return true, now.Add(rules.Tick) }
		for n, stepping := range ticks(t, onSpot(int64(1+seed), int64(seed%2), "a", "b", "c"), h, rules) {
			if fmt.Sprint(stepping) != fmt.Sprint(leaping[n]) {
				t.Fatalf("seed %d: tick by tick it has %v, and in leaps %v", seed, stepping, leaping[n])
			}
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	zones := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i"}
	h := sim.MadeUp(1, 70*24*time.Hour, 16, zones...)
	for b.Loop() {
		if err := onSpot(12, 1, zones...).Replay(h, usualRules, sim.MostEffort, func(sim.Stretch) {}); err != nil {
			b.Fatal(err)
		}
	}
}
