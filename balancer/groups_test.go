package balancer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
)

func TestBase(t *testing.T) {
	onDemand, spot := place("on-demand", 1, 0, unlimited), place("spot", 1, 0, unlimited)
	onDemand.Base = 10
	for total, want := range map[int64]int64{0: 0, 4: 4, 10: 10, 20: 15, 30: 20, 40: 25} {
		if got := goals(balancer.DHondt, "", total, onDemand, spot); !slices.Equal(got, []int64{want, total - want}) {
			t.Errorf("a total of %d: got %v, want %d on the base's target", total, got, want)
		}
	}
}

func within(t balancer.Target, least, most int64) balancer.Target {
	t.MinPercent, t.MaxPercent = least, &most
	return t
}

func TestPercents(t *testing.T) {
	type targets = []balancer.Target
	spot, other := place("spot", 2, 0, unlimited), place("other", 1, 0, unlimited)
	for _, test := range []struct {
		name    string
		total   int64
		targets targets
		want    []int64
	}{
		{"a maximum rounds down", 11, targets{within(spot, 0, 60), other}, []int64{6, 5}},
		{"a minimum rounds up", 11, targets{spot, within(other, 10, 100)}, []int64{9, 2}},
		{"the tighter maximum applies", 100, targets{within(place("spot", 2, 0, 20), 0, 60), other}, []int64{20, 80}},
		{"the tighter minimum applies", 100, targets{spot, within(place("other", 1, 30, unlimited), 10, 100)}, []int64{70, 30}},
		{"a minimum outranks a maximum that is rounded below it", 11, targets{within(spot, 50, 50), other}, []int64{6, 5}},
		{"maxReplicas 0 drains whatever the percent", 10, targets{within(place("spot", 2, 0, 0), 50, 100), other}, []int64{0, 10}},
		{"rounding alone does not lower the total", 11, targets{within(spot, 0, 50), within(other, 0, 50)}, []int64{6, 5}},
		{"the largest fraction is rounded up", 3, targets{within(spot, 0, 40), within(other, 0, 60)}, []int64{1, 2}},
		{"a single replica has room", 1, targets{within(spot, 0, 50), within(other, 0, 50)}, []int64{1, 0}},
		{"too little room is not made up", 11, targets{within(spot, 0, 60), place("other", 1, 0, 4)}, []int64{6, 4}},
		{"the largest total", unlimited, targets{within(spot, 0, 50), other}, []int64{1<<30 - 1, 1 << 30}},
		// The manual's example of a goal that falls as the total rises.
		{"two minimums at 10", 10, targets{spot, within(other, 10, 100), within(place("third", 0, 0, unlimited), 10, 100)}, []int64{8, 1, 1}},
		{"two minimums at 11", 11, targets{spot, within(other, 10, 100), within(place("third", 0, 0, unlimited), 10, 100)}, []int64{7, 2, 2}},
	} {
		if got := goals(balancer.Priority, "", test.total, test.targets...); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

// randomPlacement has groups and bases, and percents if asked. No two weights or bases can tie by Webster's divisors or by priority.
func randomPlacement(r *rand.Rand, percents bool) balancer.Snapshot {
	s := balancer.Snapshot{Demand: r.Int64N(200), Policy: balancer.Policy(r.IntN(3)), Sizing: balancer.Sizing{Max: unlimited}}
	ranks := r.Perm(11)
	standing := func(policy balancer.Policy) (weight, base int64) {
		rank := ranks[0]
		switch ranks = ranks[1:]; policy {
		case balancer.Priority:
			return int64(rank), 0
		case balancer.Webster:
			return pick[int64](r, 0, 1, 3, 5, 7) << rank, pick[int64](r, 0, 0, 1, 3) << rank
		default:
			return r.Int64N(5), pick(r, 0, 0, r.Int64N(40))
		}
	}
	policies := []balancer.Policy{s.Policy}
	for i := range r.IntN(4) {
		g := balancer.Group{Name: fmt.Sprint("g", i), Policy: balancer.Policy(r.IntN(3))}
		g.Weight, g.Base = standing(s.Policy)
		s.Groups, policies = append(s.Groups, g), append(policies, g.Policy)
	}
	for i := range 1 + r.IntN(8) {
		least := pick(r, 0, 0, r.Int64N(20))
		t := place(fmt.Sprint("t", 9-i), 0, least, pick(r, unlimited, least+r.Int64N(60)))
		t.Group = r.IntN(len(policies))
		if t.Weight, t.Base = standing(policies[t.Group]); percents && r.IntN(2) == 0 {
			t = within(t, pick(r, 0, r.Int64N(30)), 30+r.Int64N(71))
		}
		s.Targets = append(s.Targets, t)
	}
	return s
}

func goalsOf(s balancer.Snapshot) (goals []int64) {
	for _, t := range balancer.Decide(s, epoch).Targets {
		goals = append(goals, t.Goal)
	}
	return goals
}

// TestGroupedPlacementProperties compares with handing out one replica at a time, and checks that without percents a larger total shrinks no goal.
func TestGroupedPlacementProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for i := range 10000 {
		percents := i%2 == 0
		s := randomPlacement(r, percents)
		got := goalsOf(s)
		if want := oracle.At(&s, s.Demand).Goals; !slices.Equal(got, want) {
			t.Fatalf("%+v: got %v, want %v", s, got, want)
		}
		s.Demand++
		for j, next := range goalsOf(s) {
			if next < got[j] && !percents {
				t.Fatalf("%+v: target %d falls to %d from %v", s, j, next, got)
			}
		}
	}
}

// BenchmarkDecideGroups is one decision in the middle of a move over 100 targets in 10 groups.
func BenchmarkDecideGroups(b *testing.B) {
	for policy, name := range []string{"Priority", "DHondt", "Webster"} {
		for _, state := range []string{"Moving", "ZoneLost", "OutsideWindow"} {
			for _, total := range []int64{1000, 1_000_000} {
				s := balancer.Snapshot{
					Key: "default/web", Demand: total, Policy: balancer.Policy(max(policy, 1)), Sizing: balancer.Sizing{Max: unlimited},
					Easing: balancer.Easing{MaxSurge: percent(25)}, Fallback: &balancer.Fallback{Timeout: 3 * time.Minute, Probes: 1},
					OutsideWindow: state == "OutsideWindow",
				}
				for i := range int64(10) {
					s.Groups = append(s.Groups, balancer.Group{Name: fmt.Sprint("zone-", i), Weight: 1 + i%3, Base: i, Policy: balancer.Policy(policy)})
				}
				for i := range int64(100) {
					t := within(place(fmt.Sprint("pool-", i), 1+i*37%100, 0, unlimited), 0, 5)
					t.Group, t.Requested, t.Existing, t.Available = int(1+i/10), total/90, total/90, total/90
					if state == "ZoneLost" && i < 10 {
						t.Available, t.Memory.Blocked = 0, &balancer.Blocked{Phase: balancer.Resting, Until: epoch.Add(time.Minute)}
					}
					s.Targets = append(s.Targets, t)
				}
				b.Run(fmt.Sprint(name, "/", state, "/", total), func(b *testing.B) {
					for b.Loop() {
						balancer.Decide(s, epoch)
					}
				})
			}
		}
	}
}

func TestReplicasThatWaitForAWindowLeaveNoneOfTheTotalOut(t *testing.T) {
	member := func(name string, weight, runs int64) balancer.Target {
		return balancer.Target{Name: name, Group: 1, Weight: weight, Max: unlimited, Reading: balancer.Reading{Requested: runs, Existing: runs, Available: runs}}
	}
	d := balancer.Decide(balancer.Snapshot{
		Demand: 11, Policy: balancer.Webster, Sizing: balancer.Sizing{Max: unlimited}, OutsideWindow: true, Memory: &balancer.Memory{Total: 11},
		Groups: []balancer.Group{{Name: "g", Base: 10, Policy: balancer.Webster}}, Targets: []balancer.Target{member("a", 4, 3), member("b", 6, 7)},
	}, epoch)
	if a, b := d.Targets[0].Requested, d.Targets[1].Requested; d.Total != 11 || a != 4 || b != 7 {
		t.Errorf("want 4 and 7 of 11, have %d and %d of %d", a, b, d.Total)
	}
}
