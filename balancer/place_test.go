package balancer_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
)

const unlimited = balancer.Unlimited

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func percent(n int64) balancer.Amount { return balancer.Amount{Value: n, Percent: true} }
func count(n int64) balancer.Amount   { return balancer.Amount{Value: n} }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func goals(policy balancer.Policy, key string, total int64, targets ...balancer.Target) (goals []int64) {
	d := balancer.Decide(balancer.Snapshot{Key: key, Demand: total, Policy: policy, Sizing: balancer.Sizing{Max: unlimited}, Targets: targets}, epoch)
	for _, t := range d.Targets {
		goals = append(goals, t.Goal)
	}
	return goals
}

func place(name string, weight, least, most int64) balancer.Target {
	return balancer.Target{Name: name, Weight: weight, Min: least, Max: most}
}

func TestPlacement(t *testing.T) {
	type targets = []balancer.Target
	for _, test := range []struct {
		name    string
		policy  balancer.Policy
		total   int64
		targets targets
		want    []int64
	}{
		{"priority spills over a maximum", balancer.Priority, 100, targets{place("a", 2, 0, 80), place("b", 1, 0, unlimited)}, []int64{80, 20}},
		{"minimums come first", balancer.Priority, 10, targets{place("a", 2, 0, unlimited), place("b", 1, 3, unlimited)}, []int64{7, 3}},
		{"minimums may pass the total", balancer.Priority, 2, targets{place("a", 2, 4, 9), place("b", 1, 3, 9)}, []int64{4, 3}},
		{"a target left out gets its minimum", balancer.Priority, 10, targets{place("a", 1, 0, 5), place("b", 0, 2, unlimited)}, []int64{5, 2}},
		{"a tie goes to the first name", balancer.DHondt, 3, targets{place("b", 1, 0, unlimited), place("a", 1, 0, unlimited)}, []int64{1, 2}},
		{"D'Hondt leans to the heavy", balancer.DHondt, 4, targets{place("a", 85, 0, unlimited), place("b", 15, 0, unlimited)}, []int64{4, 0}},
		{"Webster rounds to the nearest", balancer.Webster, 4, targets{place("a", 85, 0, unlimited), place("b", 15, 0, unlimited)}, []int64{3, 1}},
		{"a full target's share goes to the rest", balancer.DHondt, 100, targets{place("a", 8, 0, 10), place("b", 1, 0, unlimited), place("c", 2, 0, unlimited)}, []int64{10, 30, 60}},
		{"the largest total, by priority", balancer.Priority, unlimited, targets{place("a", 2, 0, 7), place("b", 1, 0, unlimited)}, []int64{7, unlimited - 7}},
		{"the largest total, by D'Hondt", balancer.DHondt, unlimited, targets{place("a", 1, 0, unlimited), place("b", 1, 0, unlimited)}, []int64{1 << 30, 1<<30 - 1}},
		{"the largest total on the least weight", balancer.Webster, unlimited, targets{place("a", 1, 0, unlimited), place("b", unlimited, 0, 1)}, []int64{unlimited - 1, 1}},
		{"the largest weights", balancer.DHondt, unlimited, targets{place("a", unlimited-1, 0, unlimited), place("b", unlimited, 0, unlimited)}, []int64{1<<30 - 1, 1 << 30}},
	} {
		if got := goals(test.policy, "", test.total, test.targets...); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

// TestPlacementProperties compares with handing out one replica at a time, and checks that a larger total shrinks no goal.
func TestPlacementProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		policy, total := balancer.Policy(r.IntN(3)), r.Int64N(300)
		targets := make([]balancer.Target, 1+r.IntN(6))
		for i, rank := range r.Perm(len(targets)) {
			least, weight := pick(r, 0, 0, r.Int64N(50)), int64(rank)
			switch policy {
			case balancer.DHondt:
				weight = pick(r, r.Int64N(4), r.Int64N(100), r.Int64N(unlimited))
			case balancer.Webster:
				// Weights that cannot tie, since the reference does not draw lots.
				weight = (2*r.Int64N(50) + 1) << rank
			case balancer.Priority, balancer.Cheapest:
			}
			targets[i] = place(fmt.Sprint("t", 9-i), weight, least, pick(r, unlimited, least+r.Int64N(100)))
		}
		got, next := goals(policy, "", total, targets...), goals(policy, "", total+1, targets...)
		if want, _ := oracle.Place(policy, nil, targets, total); !slices.Equal(got, want) {
			t.Fatalf("policy %d, total %d, %+v: got %v, want %v", policy, total, targets, got, want)
		}
		for i := range got {
			if next[i] < got[i] {
				t.Fatalf("policy %d, %+v: %v at %d, but %v at one more", policy, targets, got, total, next)
			}
		}
	}
}

func TestWebsterSpreadsSmallBalancers(t *testing.T) {
	zones := []balancer.Target{place("a", 1, 0, unlimited), place("b", 1, 0, unlimited), place("c", 1, 0, unlimited)}
	var favoured [3]int
	for i := range 900 {
		key := fmt.Sprint("default/web-", i)
		first := slices.Index(goals(balancer.Webster, key, 1, zones...), 1)
		favoured[first]++
		if again := slices.Index(goals(balancer.Webster, key, 1, zones[2], zones[1], zones[0]), 1); again != 2-first {
			t.Fatalf("%s: the favourite depends on the order of the targets", key)
		}
	}
	if slices.Min(favoured[:]) < 250 {
		t.Errorf("900 Balancers of one replica chose the zones %v times", favoured)
	}
}

// TestPlacementMatchesUpstream replays placements computed by the kubernetes/autoscaler Balancer.
func TestPlacementMatchesUpstream(t *testing.T) {
	data, err := os.ReadFile("testdata/upstream/placements.json")
	var cases []struct {
		v1alpha1.BalancerSpec
		Want     map[string]int64
		Unplaced int64
	}
	if err := errors.Join(err, json.Unmarshal(data, &cases)); err != nil || len(cases) != 500 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for i, c := range cases {
		s := convert.Snapshot(&v1alpha1.Balancer{Spec: c.BalancerSpec})
		d, got := balancer.Decide(s, epoch), map[string]int64{}
		for j, target := range s.Targets {
			got[target.Name] = d.Targets[j].Goal
		}
		if unplaced := max(d.Asked-d.Total, 0); !maps.Equal(got, c.Want) || unplaced != c.Unplaced {
			t.Errorf("case %d: got %v and %d unplaced, want %v and %d", i, got, unplaced, c.Want, c.Unplaced)
		}
	}
}

// BenchmarkDecide is one decision in the middle of a move over 100 targets.
func BenchmarkDecide(b *testing.B) {
	for policy, name := range []string{"Priority", "DHondt", "Webster"} {
		for _, total := range []int64{1000, 1_000_000, unlimited} {
			s := balancer.Snapshot{
				Key: "default/web", Demand: total, Policy: balancer.Policy(policy), Sizing: balancer.Sizing{Max: unlimited},
				Easing: balancer.Easing{MaxSurge: percent(25)}, Fallback: &balancer.Fallback{Timeout: 3 * time.Minute, Probes: 1},
			}
			for i := range int64(100) {
				t := place(fmt.Sprint("zone-", i), 1+i*37%100, 0, total/20)
				t.Requested, t.Existing, t.Available = total/90, total/90, total/90
				s.Targets = append(s.Targets, t)
			}
			b.Run(fmt.Sprint(name, "/", total), func(b *testing.B) {
				for b.Loop() {
					balancer.Decide(s, epoch)
				}
			})
		}
	}
}
