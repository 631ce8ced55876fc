package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

func TestPauseSurvivesASharedOutage(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellWithFallback(t, 20, a, b)
	s.spec.Paused, a.outage, b.outage = true, true, true
	s.run(30 * time.Second)
	s.expect(20, 20)
	a.heal()
	b.heal()
	s.reach(10*time.Second, 20, 0)
}

func TestScaleInSurvivesARefusedWrite(t *testing.T) {
	a, b := newModel("a", deployment, 4), newModel("b", deployment, 6)
	a.autoscaled, a.pin = true, 4
	s := tell(t, 10, a, b)
	s.step()
	s.spec.Demand, s.refusals = 5, 1
	s.step()
	s.expect(4, 6)
	s.restart()
	s.step()
	s.expect(4, 1)
}

func TestStartingReplicasStayOwedAfterARefusedWrite(t *testing.T) {
	a, b := pair(deployment, 0)
	a.max, a.startTime, b.startTime = 50, time.Hour, time.Hour
	s := tell(t, 100, a, b)
	s.step()
	s.spec.Demand, s.refusals = 50, 1
	s.step()
	s.restart()
	s.step()
	s.expect(50, 0)
}

func TestTargetThatRefusesEveryWriteStalls(t *testing.T) {
	for _, stubborn := range []int{0, 1} {
		a, b := pair(deployment, 10)
		s := tell(t, 10, b, a)
		s.spec.Easing.MaxUnavailable = count(2)
		s.targets[stubborn].unwritable = true
		s.run(10 * time.Second)
		s.mark()
		if s.until(2*time.Minute, func() bool { return s.is(ready) }) || !s.is(stalled) || s.writes > 0 {
			t.Fatalf("ready %t, stalled %t, %d writes", s.is(ready), s.is(stalled), s.writes)
		}
		said := s.statusOf(s.targets[stubborn]).Message
		s.restart()
		if s.run(time.Second); !s.is(stalled) || s.writes > 0 {
			t.Fatalf("after a restart: stalled %t, %d writes", s.is(stalled), s.writes)
		}
		if reason, says := s.condition(ready).Reason, s.statusOf(s.targets[stubborn]).Message; reason != v1alpha1.ReasonTargetUnwritable || says != said || said == "" {
			t.Errorf("after a restart the reason is %s, and the target's message went from %q to %q", reason, said, says)
		}
		s.prefer(a, b)
		if s.reach(time.Second, 0, 10); s.moves > 0 {
			t.Errorf("%d moves were reported", s.moves)
		}
		s.prefer(b, a)
		s.run(time.Minute)
		s.targets[stubborn].heal()
		s.reach(25*time.Second, 10, 0)
	}
}

func TestTargetThatIsRewrittenToNothingStalls(t *testing.T) {
	a, b := pair(deployment, 10)
	b.rewritten, b.startTime = true, 5*time.Second
	s := tell(t, 10, b, a)
	if s.until(3*time.Minute, func() bool { return s.is(ready) }) || !s.is(stalled) || s.moves > 0 {
		t.Errorf("ready %t, stalled %t, %d moves", s.is(ready), s.is(stalled), s.moves)
	}
}

func TestSwingingDemandHidesNoStall(t *testing.T) {
	for _, policy := range []balancer.Policy{balancer.Priority, balancer.DHondt} {
		a, b := pair(deployment, 12)
		b.capacity = 0
		s := tell(t, 12, b, a)
		s.spec.Policy = policy
		for i := range 20 {
			s.spec.Demand = 4 + 8*int64(i%2)
			if s.run(5 * time.Second); s.is(stalled) != (i >= 12) {
				t.Fatalf("stalled %t after %v", s.is(stalled), s.now.Sub(epoch))
			}
		}
	}
}

func TestBusyBalancerThatNeverSettlesIsNotStalled(t *testing.T) {
	a, b := pair(deployment, 10)
	a.startTime = 20 * time.Second
	s := tell(t, 20, a, b)
	for i := range 60 {
		s.spec.Demand += 2 - int64(i%2)*3
		if s.until(5*time.Second, func() bool { return s.is(stalled) }) {
			t.Fatal("stalled")
		}
	}
}

func TestPausedDeploymentsWithANewTemplateKeepTheCeiling(t *testing.T) {
	a, b := pair(deployment, 8)
	a.held, b.held = true, true
	s := tell(t, 8, b, a)
	s.lag = 0.5
	s.reach(time.Minute, 8, 0)
	s.expectBetween(8, 10)
}

func TestCapacityReturnsAsARoundEnds(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellWithFallback(t, 20, a, b)
	a.losePool()
	s.reach(10*time.Second, 1, 20)
	s.until(time.Minute, func() bool { return a.spec == 4 })
	// The round's probes come up before the controller has acted on their withdrawal.
	a.asleep = true
	s.until(time.Minute, func() bool { return a.spec == 1 })
	a.heal()
	s.run(3 * time.Second)
	a.asleep = false
	s.reach(20*time.Second, 20, 0)
}

// The rounding of a rollout's shrink differs with every size, and a quota hides the new pods from the status.
func TestEverySizeOfBrokenRolloutDrains(t *testing.T) {
	for size := int64(1); size <= 30; size++ {
		for variant := range 8 {
			t.Run(fmt.Sprint(size, "/", variant), func(t *testing.T) {
				a, b := pair(deployment, size)
				s := tell(t, size, a, b)
				s.spec.Easing.MaxSurge, s.lag, a.broken, b.startTime = count(1), 0.7, true, tick
				if variant&1 > 0 {
					a.quota = size
				}
				if variant&2 > 0 {
					s.spec.Fallback = &balancer.Fallback{Timeout: 4 * time.Second, Probes: 1}
				}
				a.startRollout(25 * int64(variant/4))
				s.run(10 * time.Second)
				a.max = 0
				s.reach(10*time.Minute, 0, size)
			})
		}
	}
}

func TestReplicasThatComeUpAfterTheirShrinkEarnNoCredit(t *testing.T) {
	a, b := pair(distributed, 4)
	s := tell(t, 8, a, b)
	s.step()
	a.asleep, s.spec.Demand = true, 4
	s.run(5 * time.Second)
	s.prefer(b, a)
	s.run(time.Second)
	s.prefer(a, b)
	a.asleep = false
	s.reach(10*time.Second, 4, 0)
	s.expectBetween(4, 9)
}

func TestSessionsLastSeenInAnUnreadableFleetEarnNoCredit(t *testing.T) {
	a, b, c := newModel("a", packed, 3), newModel("b", packed, 4), newModel("c", packed, 0)
	for range 3 {
		a.allocate()
	}
	s := tellOfFleets(t, 4, b, c, a)
	s.reach(2*time.Second, 4, 0, 3)
	a.unreadable, c.capacity = true, 0
	s.spec.Easing.MaxUnavailable = count(2)
	s.prefer(c, b, a)
	if s.run(time.Minute); b.spec != 4 {
		t.Errorf("b was shrunk to %d", b.spec)
	}
}
