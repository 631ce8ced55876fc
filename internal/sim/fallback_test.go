package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

func tellWithFallback(t *testing.T, demand int64, models ...*model) story {
	s := tell(t, demand, models...)
	s.spec.Fallback = &balancer.Fallback{Timeout: 6 * time.Second, Probes: 1}
	s.step()
	return s
}

func (s story) expectNoBlock(each func()) {
	s.t.Helper()
	if s.until(time.Minute, func() bool {
		each()
		return slices.ContainsFunc(s.targets, func(m *model) bool { return s.statusOf(m).Blocked != nil })
	}) {
		s.t.Fatal("a target was blocked")
	}
}

func TestLostPool(t *testing.T) {
	a, b := pair(deployment, 40)
	s := tellWithFallback(t, 40, a, b)
	a.losePool()
	s.note("a loses its pool")
	if s.run(8500 * time.Millisecond); s.available() != 40 {
		t.Errorf("%d available after the timeout and a start", s.available())
	}
	s.reach(time.Second, 1, 40)
	s.mark()
	s.run(40 * time.Second)
	a.heal()
	s.note("the pool is back")
	s.reach(25*time.Second, 40, 0)
	s.expectBetween(40, 50)
	s.golden("lost-pool")
}

func TestMoveToAnEmptyPoolShrinksToTheProbe(t *testing.T) {
	a, b := pair(deployment, 40)
	b.capacity = 0
	s := tellWithFallback(t, 40, b, a)
	s.reach(7*time.Second, 1, 40)
	b.heal()
	s.reach(25*time.Second, 40, 0)
	s.expectBetween(40, 50)
}

func TestEveryCauseFallsBackAndSparesTheHealthy(t *testing.T) {
	for name, fault := range map[string]func(*model){
		"unschedulable": func(m *model) { m.capacity = 10 },
		"never ready":   func(m *model) { m.broken = true },
		"never created": func(m *model) { m.quota = 10 },
	} {
		for _, policy := range []balancer.Policy{balancer.Priority, balancer.DHondt} {
			t.Run(name, func(t *testing.T) {
				a, b := pair(deployment, 10)
				fault(a)
				s := tellWithFallback(t, 30, a, b)
				s.spec.Policy = policy
				s.reach(9*time.Second, 11, 20)
				s.expectBetween(10, 50)
			})
		}
	}
}

func TestNodeThatSwallowsPods(t *testing.T) {
	for _, surge := range []balancer.Amount{percent(25), count(1)} {
		a, b := pair(deployment, 20)
		b.swallows = 3
		s := tell(t, 20, b, a)
		s.spec.Easing.MaxSurge, s.spec.Fallback = surge, &balancer.Fallback{Timeout: 4 * time.Second, Probes: 1}
		s.reach(75*time.Second, 20, 0)
		s.expectBetween(20, 25)
		if surge.Percent {
			s.golden("bad-node")
		}
	}
}

func TestSmallPoolDoesNotOscillate(t *testing.T) {
	a, b := pair(deployment, 0)
	a.capacity = 15
	s := tellWithFallback(t, 40, a, b)
	s.reach(9*time.Second, 16, 25)
	s.mark()
	if s.until(10*time.Minute, func() bool { return b.spec != 25 || !s.is(ready) }) {
		t.Fatalf("left 15 and 25: %v", s.sizes())
	}
	// Pauses grow to ten timeouts, and a round takes two writes.
	if s.expectBetween(40, 50); s.writes > 26 {
		t.Errorf("%d writes in ten minutes", s.writes)
	}
}

func TestFlappingCapacityCausesNoReturn(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellWithFallback(t, 20, a, b)
	s.spec.Fallback.ReturnAfter = 15 * time.Second
	a.losePool()
	s.reach(10*time.Second, 1, 20)
	for range 20 {
		a.heal()
		if s.until(14*time.Second, func() bool { return b.spec < 20 }) {
			t.Fatal("replicas returned")
		}
		a.losePool()
		s.run(2 * time.Second)
	}
	a.heal()
	s.reach(35*time.Second, 20, 0)
}

func TestNoFalseAlarm(t *testing.T) {
	t.Run("growing demand", func(t *testing.T) {
		a, b := pair(deployment, 10)
		s := tellWithFallback(t, 10, a, b)
		s.expectNoBlock(func() { s.spec.Demand += 2 })
	})
	t.Run("a long rollout", func(t *testing.T) {
		a, b := pair(deployment, 40)
		a.startTime, a.capacity = 5*time.Second, 40
		s := tellWithFallback(t, 40, a, b)
		a.startRollout(25)
		s.expectNoBlock(func() {})
		if a.rolling || s.fewest != 30 {
			t.Errorf("rolling %t, fewest %d: the rollout did not run as scripted", a.rolling, s.fewest)
		}
	})
	t.Run("a restart", func(t *testing.T) {
		a, b := pair(deployment, 10)
		s := tellWithFallback(t, 10, a, b)
		a.restartPod(3)
		s.expectNoBlock(func() {})
	})
}

func TestTrickleIsStillShort(t *testing.T) {
	a, b := pair(deployment, 0)
	a.capacity = 1
	s := tellWithFallback(t, 20, a, b)
	s.run(3 * time.Second)
	a.capacity++
	s.run(6 * time.Second)
	if s.available() < 20 {
		t.Errorf("%d available", s.available())
	}
}

func TestSharedOutageWithdrawsNothing(t *testing.T) {
	a, b := newModel("a", deployment, 30), newModel("b", deployment, 10)
	a.max = 30
	s := tellWithFallback(t, 40, a, b)
	s.spec.Fallback.ReturnAfter = time.Hour
	a.outage, b.outage = true, true
	if s.until(5*time.Minute, func() bool { return a.spec < 30 || b.spec < 10 }) {
		t.Fatalf("withdrew to %v", s.sizes())
	}
	a.heal()
	b.heal()
	s.reach(5*time.Second, 30, 10)
}

func TestSlowStarterKeepsItsReplicas(t *testing.T) {
	a, b := pair(deployment, 0)
	a.startTime, b.startTime = 7*time.Second, 5*time.Second
	s := tellWithFallback(t, 20, a, b)
	s.spec.Fallback.ReturnAfter = time.Hour
	s.reach(9*time.Second, 20, 0)
	if a.created != 20 {
		t.Errorf("a created %d pods", a.created)
	}
}

func TestReturnIsInFullSteps(t *testing.T) {
	a, b := pair(deployment, 1000)
	s := tellWithFallback(t, 1000, a, b)
	a.losePool()
	s.reach(10*time.Second, 1, 1000)
	// A node autoscaler adds room for just the pending pods, and takes two seconds over it.
	rounds := 0
	for ; b.spec > 0 && rounds < 100; rounds++ {
		a.capacity = a.spec
		s.run(4500 * time.Millisecond)
	}
	// The probe comes back first, and the rest 250 at a time.
	if rounds != 5 {
		t.Errorf("%d rounds", rounds)
	}
}

func TestChain(t *testing.T) {
	a, b, c := newModel("a", deployment, 20), newModel("b", deployment, 0), newModel("c", deployment, 0)
	s := tellWithFallback(t, 20, a, b, c)
	a.losePool()
	b.losePool()
	s.run(15 * time.Second)
	s.reach(10*time.Second, 1, 1, 20)
	s.mark()
	b.heal()
	s.reach(time.Minute, 1, 20, 0)
	a.heal()
	s.reach(time.Minute, 20, 0, 0)
	s.expectBetween(20, 30)
}

func TestEveryTargetBlocked(t *testing.T) {
	a, b := pair(deployment, 0)
	a.capacity, b.capacity = 0, 0
	s := tellWithFallback(t, 20, a, b)
	s.run(time.Minute)
	s.expect(20, 20)
	s.spec.Demand = 30
	s.step()
	s.expect(30, 20)
	b.heal()
	s.run(15 * time.Second)
	s.reach(time.Minute, 1, 30)
	s.spec.Demand = 0
	s.reach(time.Second, 0, 0)
}

func TestMinimumOnABlockedTarget(t *testing.T) {
	a, b := pair(deployment, 20)
	a.min = 8
	s := tellWithFallback(t, 20, a, b)
	a.losePool()
	s.reach(10*time.Second, 8, 20)
}

func TestDrainIntoABlockedTargetWaits(t *testing.T) {
	a, b := pair(deployment, 20)
	a.max, b.capacity = 0, 0
	s := tellWithFallback(t, 20, a, b)
	s.run(70 * time.Second)
	if !s.is(stalled) || a.spec != 20 {
		t.Fatalf("stalled %t at %v", s.is(stalled), s.sizes())
	}
	b.heal()
	s.reach(30*time.Second, 0, 20)
	s.expectBetween(20, 25)
}

func TestPauseServesFallbackAndReturnsToItsSplit(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellWithFallback(t, 20, a, b)
	s.spec.Paused = true
	a.losePool()
	s.reach(10*time.Second, 1, 20)
	s.mark()
	a.heal()
	s.reach(20*time.Second, 20, 0)
	s.expectBetween(20, 25)
}

func TestPauseDuringAFallbackHoldsTheReturn(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellWithFallback(t, 20, a, b)
	a.losePool()
	s.reach(10*time.Second, 1, 20)
	s.spec.Paused = true
	a.heal()
	s.run(5 * time.Minute)
	s.expect(0, 20)
	s.spec.Paused = false
	s.reach(20*time.Second, 20, 0)
}

func TestZeroTimeoutDoesNotSpin(t *testing.T) {
	a, b := newModel("a", deployment, 0), newModel("b", deployment, 20)
	a.capacity = 0
	s := tell(t, 20, a, b)
	s.spec.Fallback = &balancer.Fallback{Probes: 1}
	if s.run(time.Minute); s.writes > 12 {
		t.Errorf("%d writes in a minute", s.writes)
	}
}
