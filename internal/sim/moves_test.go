package sim_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel/evenkeel/balancer"
)

var update = flag.Bool("update", false, "rewrite the golden transcripts")

// story is a scripted world, with the means to say what it should come to.
type story struct {
	*world
	t *testing.T
}

func tell(t *testing.T, demand int64, models ...*model) story {
	s := story{newWorld(demand, models...), t}
	s.transcript = &strings.Builder{}
	t.Cleanup(func() {
		if s.violation != nil {
			t.Error(s.violation)
		}
		if t.Failed() {
			t.Log("\n" + s.transcript.String())
		}
	})
	return s
}

func (s story) expect(sizes ...int64) {
	s.t.Helper()
	if got := s.sizes(); !slices.Equal(got, sizes) {
		s.t.Fatalf("requested %v, want %v", got, sizes)
	}
}

// reach runs until the targets request the given sizes and the Balancer is settled.
func (s story) reach(within time.Duration, sizes ...int64) {
	s.t.Helper()
	if !s.until(within, func() bool { return s.is(ready) && !s.refills() && slices.Equal(s.sizes(), sizes) }) {
		s.t.Fatalf("requested %v after %s, want to have settled at %v", s.sizes(), within, sizes)
	}
}

func (s story) expectBetween(fewest, most int64) {
	s.t.Helper()
	if s.fewest < fewest || s.most > most {
		s.t.Errorf("fewest available %d and most requested %d, want %d and %d", s.fewest, s.most, fewest, most)
	}
}

// golden compares the transcript, in which each target shows as available/requested.
func (s story) golden(name string) {
	s.t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		if err := os.WriteFile(path, []byte(s.transcript.String()), 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), s.transcript.String()); err != nil || diff != "" {
		s.t.Errorf("%s (-want +got; rewrite with -update): %v\n%s", path, err, diff)
	}
}

func pair(k kind, running int64) (a, b *model) {
	return newModel("a", k, running), newModel("b", k, 0)
}

func TestPrioritySwap(t *testing.T) {
	a, b := pair(deployment, 100)
	s := tell(t, 100, b, a)
	s.reach(11*time.Second, 100, 0)
	s.expectBetween(100, 125)
	s.golden("swap")
}

func TestMoveWithNoSurge(t *testing.T) {
	s := tell(t, 12, newModel("b", statefulSet, 0), newModel("a", deployment, 12))
	s.spec.Easing.MaxSurge, s.spec.Easing.MaxUnavailable = count(0), count(3)
	s.reach(11*time.Second, 12, 0)
	s.expectBetween(9, 12)
}

func TestBudgetsThatRoundToNothingAllowOne(t *testing.T) {
	a, b := pair(deployment, 3)
	s := tell(t, 3, b, a)
	s.spec.Easing.MaxSurge, s.spec.Easing.MaxUnavailable = count(0), percent(10)
	s.reach(9*time.Second, 3, 0)
	s.expectBetween(3, 4)
}

func TestMoveOutOfABrokenRollout(t *testing.T) {
	a, b := pair(deployment, 40)
	s := tell(t, 40, a, b)
	a.broken = true
	a.startRollout(25)
	s.run(5 * time.Second)
	s.prefer(b, a)
	s.note("a is stuck in a rollout; b first")
	s.mark()
	s.reach(20*time.Second, 0, 40)
	s.expectBetween(30, 60)
	s.golden("broken-rollout")
}

func TestStalledMoveKeepsTheOldReplicas(t *testing.T) {
	a, b := pair(deployment, 20)
	b.capacity = 0
	s := tell(t, 20, b, a)
	for i := range 10 {
		// Neither a restart in a nor an autoscaler's fidgeting advances the move, or hides that it is stalled.
		a.restartPod(i)
		s.run(4 * time.Second)
		s.spec.Demand = 20 + int64(i%2)
		s.run(4 * time.Second)
	}
	s.spec.Demand = 20
	s.run(time.Second)
	s.expect(5, 20)
	if !s.is(stalled) {
		t.Error("not stalled")
	}
	b.heal()
	s.reach(12*time.Second, 20, 0)
}

func TestDrainIntoAMissingTargetWaits(t *testing.T) {
	a, b := pair(deployment, 20)
	a.max, b.missing = 0, true
	s := tell(t, 20, a, b)
	s.spec.Easing.MaxUnavailable = count(5)
	s.run(61 * time.Second)
	s.expect(20, 0)
	if message := s.condition(stalled).Message; !s.is(stalled) || !strings.Contains(message, "room for 20 of 20") {
		t.Errorf("stalled %t: %s", s.is(stalled), message)
	}
	b.heal()
	s.reach(10*time.Second, 0, 20)
}

func TestUnreadableTargetIsFrozenAndEarnsNoCredit(t *testing.T) {
	a, b, c := newModel("a", deployment, 10), newModel("b", deployment, 10), newModel("c", deployment, 0)
	s := tell(t, 20, c, b, a)
	c.max, b.max = 0, 10
	s.step()
	c.max, b.max, a.unreadable = unlimited, unlimited, true
	s.run(time.Minute)
	s.expect(5, 10, 10)
	s.spec.Demand = 40
	s.step()
	s.expect(30, 10, 10)
}

func TestDemandIsNeverEased(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tell(t, 20, b, a)
	s.spec.Easing.MaxSurge = count(1)
	s.run(4 * time.Second)
	s.spec.Demand = 60
	s.step()
	if s.requested() != 61 {
		t.Fatalf("%d requested, want 60 and the surge", s.requested())
	}
	s.spec.Demand = 5
	s.step()
	if s.requested() > 6 {
		t.Fatalf("%d requested, want no more than 5 and the surge", s.requested())
	}
	s.reach(15*time.Second, 5, 0)
}

func TestFallInDemandTakesStartingReplicasAtOnce(t *testing.T) {
	a, b := pair(deployment, 0)
	a.max = 50
	s := tell(t, 100, a, b)
	s.step()
	s.spec.Demand = 50
	s.step()
	s.expect(50, 0)
}

func TestPauseHoldsAMoveWhileDemandSwings(t *testing.T) {
	a, b := pair(deployment, 100)
	s := tell(t, 100, b, a)
	s.run(3 * time.Second)
	s.spec.Paused = true
	s.run(10 * time.Second)
	s.expect(50, 75)
	for _, demand := range []int64{125, 7, 300, 1, 0, 33, 99, 101, 100} {
		s.spec.Demand = demand
		s.run(3 * time.Second)
		if b.spec*5 > s.requested()*2+5 || s.available() < demand {
			t.Fatalf("demand %d: %v requested and %d available, want shares of 2 to 3", demand, s.sizes(), s.available())
		}
	}
	s.expect(50, 75)
	s.spec.Paused = false
	s.reach(6*time.Second, 100, 0)
}

func TestPauseHoldsADrainAndReplicasPlacedDuringIt(t *testing.T) {
	a, b := pair(deployment, 0)
	s := tell(t, 0, a, b)
	s.spec.Paused = true
	s.step()
	s.spec.Demand = 10
	if s.step(); s.stored.Status.Progress == nil {
		t.Error("a resize during a pause is not reported as under way")
	}
	s.run(3 * time.Second)
	s.prefer(b, a)
	a.max = 0
	s.run(10 * time.Second)
	s.expect(10, 0)
}

// The weights would give the canary more than it has, but at one price it is to shrink, and cannot shed its unavailable replica.
func TestAMoveAtOnePriceGetsPastAReplicaThatCannotBeShed(t *testing.T) {
	a, b, c := newModel("a", canary, 13), newModel("b", deployment, 6), newModel("c", deployment, 0)
	s := tell(t, 18, a, b, c)
	s.spec.Priced, s.spec.Policy, s.spec.Easing.MaxSurge, a.weight = true, balancer.Webster, count(1), 100
	s.spec.Fallback = &balancer.Fallback{Timeout: time.Minute, Probes: 1, Unschedulable: new(2 * time.Second)}
	a.pods[0].spoilt = true
	a.run(epoch)
	s.until(30*time.Second, func() bool { return c.spec > 0 })
	if s.run(10 * time.Second); c.spec == 0 {
		t.Error("the move has not begun")
	}
}
