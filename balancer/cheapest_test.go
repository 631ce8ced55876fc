package balancer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// priced is a healthy target that runs some replicas.
func priced(name string, price float64, runs int64, changes ...func(*balancer.Target)) balancer.Target {
	t := balancer.Target{Name: name, Price: price, Weight: 1, Max: unlimited, Reading: balancer.Reading{Requested: runs, Existing: runs, Available: runs}}
	for _, change := range changes {
		change(&t)
	}
	return t
}

func cheapest(demand, spare int64, targets ...balancer.Target) balancer.Snapshot {
	return balancer.Snapshot{
		Policy: balancer.Cheapest, Demand: demand, Sizing: balancer.Sizing{Spare: balancer.Amount{Value: spare}, Max: unlimited}, Targets: targets,
		Easing: balancer.Easing{MaxSurge: percent(25)}, Fallback: &balancer.Fallback{Timeout: 3 * time.Minute, Probes: 1, Unschedulable: new(30 * time.Second)},
	}
}

// holds gives a target a record, which dates from some time ago.
func holds(usual, ago time.Duration) func(*balancer.Target) {
	return func(t *balancer.Target) {
		t.Memory.Record = balancer.Record{Usual: usual, Since: epoch.Add(-ago), Held: t.Available, Shown: t.Available}
	}
}

func TestCheapest(t *testing.T) {
	atMost := func(n int64) func(*balancer.Target) { return func(t *balancer.Target) { t.Max = n } }
	refused := func(t *balancer.Target) {
		t.Available, t.Free, t.Nodeless, t.Refused = 0, t.Requested, t.Requested, true
	}
	reclaimed := func(t *balancer.Target) {
		t.Evacuating, t.EvacuatingAvailable, t.Reclaimed = t.Requested, t.Requested, t.Requested
	}
	for name, c := range map[string]struct {
		snapshot         balancer.Snapshot
		goals, requested string
	}{
		"the lowest price, up to its maximum": {cheapest(12, 0, priced("a", 3, 0), priced("b", 1, 0, atMost(5)), priced("c", 2, 0)), "[0 5 7]", "[0 5 7]"},
		"equals with no record share evenly":  {cheapest(12, 0, priced("a", 1, 0), priced("b", 1, 0), priced("c", 1, 0), priced("d", 3, 0)), "[4 4 4 0]", "[4 4 4 0]"},
		"twice the life is eight times the share": {
			cheapest(18, 0, priced("a", 1, 1, holds(2*time.Hour, 0)), priced("b", 1, 1, holds(time.Hour, 0))), "[16 2]", "[16 2]",
		},
		"the spare covers any one loss": {
			cheapest(2, 1, priced("a", 1, 1, holds(9*time.Hour, 0)), priced("b", 1, 0), priced("c", 1, 0)), "[1 1 1]", "[1 1 1]",
		},
		"an uneven split stays":                {cheapest(12, 0, priced("a", 1, 8), priced("b", 1, 4)), "[8 4]", "[8 4]"},
		"a concentrated one is thinned":        {cheapest(12, 0, priced("a", 1, 12), priced("b", 1, 0)), "[9 3]", "[12 3]"},
		"a move that pays":                     {cheapest(12, 0, priced("a", 1.1, 12), priced("b", 1, 0)), "[0 12]", "[12 3]"},
		"one that does not":                    {cheapest(12, 0, priced("a", 1.04, 12), priced("b", 1, 0)), "[12 0]", "[12 0]"},
		"growth takes the lower price anyway":  {cheapest(14, 0, priced("a", 1.04, 12), priced("b", 1, 0)), "[12 2]", "[12 2]"},
		"a scale-in takes the higher":          {cheapest(10, 0, priced("a", 1.04, 12), priced("b", 1, 2)), "[8 2]", "[8 2]"},
		"only the part that pays moves":        {cheapest(12, 0, priced("a", 1.04, 12), priced("b", 1, 0), priced("c", 0.5, 0, atMost(2))), "[10 0 2]", "[12 0 2]"},
		"no move to what will not last":        {cheapest(12, 0, priced("a", 1.5, 12), priced("b", 1, 0, holds(time.Minute, 0))), "[12 0]", "[12 0]"},
		"until that has faded":                 {cheapest(12, 0, priced("a", 1.5, 12), priced("b", 1, 0, holds(time.Minute, 5*time.Minute))), "[0 12]", "[12 3]"},
		"a loss goes to an equal with room":    {cheapest(12, 0, priced("a", 1, 6, refused), priced("b", 1, 6), priced("c", 3, 0)), "[0 12 0]", "[6 12 0]"},
		"an unproven one has a dearer beside":  {cheapest(12, 0, priced("a", 1, 12, refused), priced("b", 1, 0, holds(time.Hour, 0)), priced("c", 3, 0)), "[0 12 0]", "[12 3 12]"},
		"and so has one that is being emptied": {cheapest(4, 0, priced("a", 1, 4, reclaimed), priced("c", 3, 0)), "[4 0]", "[5 4]"},
	} {
		var goals, requested []int64
		for _, at := range balancer.Decide(c.snapshot, epoch).Targets {
			goals, requested = append(goals, at.Goal), append(requested, at.Requested)
		}
		if fmt.Sprint(goals) != c.goals || fmt.Sprint(requested) != c.requested {
			t.Errorf("%s: want the goals %s and the requests %s, have %v and %v", name, c.goals, c.requested, goals, requested)
		}
	}
}

func TestOnlyWhatATargetTakesAwayCountsAgainstIt(t *testing.T) {
	for name, c := range map[string]struct {
		befall func(*balancer.Target)
		usual  time.Duration
		age    time.Duration
	}{
		"a crash":             {func(t *balancer.Target) { t.Available = 9 }, 5 * time.Hour, time.Hour},
		"a drain":             {func(t *balancer.Target) { t.Evacuating, t.EvacuatingAvailable = 10, 10 }, 5 * time.Hour, time.Hour},
		"no room for more":    {func(t *balancer.Target) { t.Requested, t.Refused = 12, true }, 5 * time.Hour, time.Hour},
		"a reclaim of a half": {func(t *balancer.Target) { t.Evacuating, t.EvacuatingAvailable, t.Reclaimed = 5, 5, 5 }, 270 * time.Minute, 30 * time.Minute},
		"the loss of all":     {func(t *balancer.Target) { t.Available, t.Refused = 0, true }, 4 * time.Hour, 0},
	} {
		r := balancer.Decide(cheapest(10, 0, priced("a", 1, 10, holds(5*time.Hour, time.Hour), c.befall)), epoch).Targets[0].Memory.Record
		if r.Usual != c.usual || epoch.Sub(r.Since) != c.age {
			t.Errorf("%s: want a usual time of %s and an age of %s, have %+v", name, c.usual, c.age, r)
		}
	}
}

func TestTargetsThatAreNeededOnlyTogetherAreProbed(t *testing.T) {
	blocked := func(t *balancer.Target) {
		t.Memory.Blocked = &balancer.Blocked{Since: epoch, Phase: balancer.Resting, Until: epoch.Add(time.Minute)}
	}
	d := balancer.Decide(cheapest(4, 0, priced("a", 1, 2), priced("b", 1, 0, blocked), priced("c", 1, 0, blocked), priced("d", 1, 2)), epoch)
	if b, c := d.Targets[1], d.Targets[2]; b.Requested != 1 || c.Requested != 1 {
		t.Errorf("want a probe in each, have %d and %d", b.Requested, c.Requested)
	}
}
