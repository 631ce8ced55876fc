package sim_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

func TestHowLongALostPoolIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(story, *model)
		verdict balancer.Verdict
		wait    time.Duration
	}{
		"no word":               {func(story, *model) {}, balancer.UnschedulableTimeout, 5 * time.Second},
		"a promise":             {func(_ story, m *model) { m.autoscaler = promise }, balancer.StartupTimeout, 3 * time.Minute},
		"a refusal":             {func(_ story, m *model) { m.autoscaler = refusal }, balancer.Refused, time.Second},
		"a timeout of its own":  {func(_ story, m *model) { m.autoscaler, m.timeout = promise, new(15*time.Minute) }, balancer.StartupTimeout, 15 * time.Minute},
		"a node, but no start":  {func(_ story, m *model) { m.capacity, m.broken = 20, true }, balancer.StartupTimeout, 3 * time.Minute},
		"only the start-up one": {func(s story, m *model) { m.autoscaler, s.spec.Fallback.Unschedulable = refusal, nil }, balancer.StartupTimeout, 3 * time.Minute},
	} {
		for _, k := range []kind{deployment, statefulSet, custom, packed} {
			t.Run(name, func(t *testing.T) {
				a, b := pair(k, 20)
				s := tellOnSpot(t, 20, a, b)
				a.losePool()
				c.prepare(s, a)
				if s.until(c.wait-tick, func() bool { return b.spec > 0 }) {
					t.Fatal("it was given up too early")
				}
				if s.run(2*time.Second + b.startTime + tick); s.available() != 20 || s.statusOf(a).Blocked.Reason != string(c.verdict) {
					t.Errorf("%d available, and the status says %+v", s.available(), s.statusOf(a).Blocked)
				}
			})
		}
	}
}

func TestThreeEmptyPoolsCostThreeShortTimeouts(t *testing.T) {
	a, b, c, d := newModel("a", deployment, 0), newModel("b", deployment, 0), newModel("c", deployment, 0), newModel("d", deployment, 0)
	a.capacity, b.capacity, c.capacity = 0, 0, 0
	s := tellOnSpot(t, 20, a, b, c, d)
	s.reach(3*5*time.Second+d.startTime+time.Second, 1, 1, 1, 20)
}

func TestNoProbeBetweenRounds(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellOnSpot(t, 20, a, b)
	s.spec.Fallback.Probes = 0
	a.losePool()
	s.reach(10*time.Second, 0, 20)
	s.mark()
	a.heal()
	if s.run(170 * time.Second); s.writes > 0 {
		t.Fatalf("%d writes before the first round", s.writes)
	}
	s.reach(time.Minute, 20, 0)
	s.expectBetween(20, 25)
}

func TestFlappingCapacityStopsCausingOutages(t *testing.T) {
	outages := func(most time.Duration) (early, late int) {
		a, b := pair(deployment, 20)
		s := tellOnSpot(t, 20, a, b)
		s.spec.Fallback.MaxReturnAfter = most
		for round := range 20 {
			s.mark()
			a.losePool()
			s.run(30 * time.Second)
			if s.fewest < 20 && round < 10 {
				early++
			} else if s.fewest < 20 {
				late++
			}
			a.heal()
			s.run(time.Minute)
		}
		s.reach(2*time.Minute, 20, 0)

		// After a long peace the wait starts afresh.
		s.run(most + time.Second)
		a.losePool()
		s.run(30 * time.Second)
		a.heal()
		s.reach(20*time.Second, 20, 0)
		return early, late
	}
	if early, late := outages(0); early != 10 || late != 10 {
		t.Errorf("with a fixed wait: %d and then %d outages, want one for each loss", early, late)
	}
	// The first loss, and those after waits of 0, 5, 10, 20 and 40 s.
	if early, late := outages(time.Hour); early != 6 || late != 0 {
		t.Errorf("with a growing wait: %d and then %d outages, want 6 and none", early, late)
	}
}

func TestReadyBetweenCrashesIsNoRecovery(t *testing.T) {
	for _, k := range []kind{deployment, statefulSet, custom} {
		for _, probes := range []int64{0, 1} {
			a, b := pair(k, 0)
			a.crashing = true
			s := tell(t, 4, a, b)
			s.spec.Fallback = &balancer.Fallback{Timeout: 3 * time.Minute, Probes: probes}
			if !s.until(190*time.Second, func() bool { return b.spec == 4 }) {
				t.Fatal("no fallback near the timeout")
			}
			if s.until(2*time.Hour, func() bool { return b.spec < 4 }) {
				t.Fatal("a healthy replica was removed")
			}
			a.heal()
			s.reach(35*time.Minute, 4, 0)
		}
	}
}

func TestOneCrashIsNoAlarm(t *testing.T) {
	a, b := pair(deployment, 4)
	s := tellWithFallback(t, 4, a, b)
	a.restartPod(0)
	a.pods[0].crashes++
	s.expectNoBlock(func() {})
	s.expect(4, 0)
}
