package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// tellOnSpot has the settings that the manual gives for spot nodes, but for the wait before a return.
func tellOnSpot(t *testing.T, demand int64, models ...*model) story {
	s := tell(t, demand, models...)
	s.spec.Evacuates, s.spec.Easing.ProgressDeadline = true, 10*time.Minute
	s.spec.Fallback = &balancer.Fallback{Timeout: 3 * time.Minute, Probes: 1, Unschedulable: new(5 * time.Second)}
	s.step()
	return s
}

var kindsOnNodes = map[string]kind{
	"Deployment": deployment, "StatefulSet": statefulSet, "custom": custom, "canary": canary, "Packed": packed, "Distributed": distributed,
}

func TestReclaimWithNoticeLosesNothing(t *testing.T) {
	for name, k := range kindsOnNodes {
		for _, elsewhere := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				a, b := pair(k, 20)
				s := tellOnSpot(t, 20, a, b)
				if s.spec.Elsewhere = elsewhere; elsewhere {
					s.spec.Fallback.Unschedulable = nil
				}
				a.warn(poolSize, tainted)
				s.note("every node of a has a notice")
				s.run(15 * time.Second)
				if left := a.count(isScheduled); left > 0 {
					t.Errorf("%d replicas are still on the nodes when they go", left)
				}
				s.reclaim(a)
				a.capacity = 0
				s.note("the nodes are gone")
				s.reach(time.Second, 1, 20)
				s.run(time.Minute)
				a.heal()
				s.note("the pool is back")
				s.reach(30*time.Second, 20, 0)
				if s.expectBetween(20, 60); k == deployment && !elsewhere {
					s.golden("reclaim")
				}
			})
		}
	}
}

func TestNodesThatGoEarlyLeaveTheReplacementsAlone(t *testing.T) {
	for _, fallback := range []bool{true, false} {
		a, b := pair(deployment, 20)
		b.startTime = 30 * time.Second
		s := tellOnSpot(t, 20, a, b)
		if s.spec.Elsewhere = true; !fallback {
			s.spec.Fallback = nil
		}
		a.warn(poolSize, tainted)
		s.run(15 * time.Second)
		s.reclaim(a)
		a.capacity = 0
		if s.run(16 * time.Second); s.available() != 20 || b.created != 20 {
			t.Errorf("fallback %t: %d available after one start, of %d created", fallback, s.available(), b.created)
		}
	}
}

func TestStatusThatStillCountsReclaimedPodsRemovesNoReplacement(t *testing.T) {
	for name, k := range kindsOnNodes {
		for _, nodes := range []int{2, poolSize} {
			t.Run(name, func(t *testing.T) {
				a, b := pair(k, 20)
				s := tellOnSpot(t, 20, a, b)
				s.spec.Elsewhere = true
				a.warn(nodes, preempted)
				replaced := a.count(a.leaving)
				s.reach(5*time.Second, 20, replaced)
				a.mute, a.capacity, a.quota = true, 20-replaced, 20-replaced
				s.reclaim(a)
				s.run(time.Minute)
				s.expectBetween(20, 20+replaced)
			})
		}
	}
}

func TestDrainOfALoneReplica(t *testing.T) {
	for name, k := range kindsOnNodes {
		t.Run(name, func(t *testing.T) {
			a := newModel("a", k, 1)
			s := tell(t, 1, a)
			s.spec.Evacuates = true
			a.warn(1, tainted)
			if !s.until(10*time.Second, func() bool { s.drain(a, 1); return !slices.ContainsFunc(a.pods, a.leaving) }) {
				t.Fatal("the drain hangs")
			}
			s.reach(5*time.Second, 1)
			s.expectBetween(1, 2)
		})
	}
}

func TestWithdrawnNoticeLeavesNoSurplus(t *testing.T) {
	for _, after := range []time.Duration{time.Second, 4 * time.Second, time.Minute} {
		for _, elsewhere := range []bool{false, true} {
			a, b := pair(deployment, 20)
			s := tellOnSpot(t, 20, a, b)
			s.spec.Elsewhere, s.spec.Fallback.ReturnAfter = elsewhere, time.Hour
			a.warn(1, advised)
			s.run(after)
			a.heal()
			s.reach(2*time.Second, 20, 0)
			if s.expectBetween(20, 25); s.statusOf(a).Blocked != nil || s.is(v1alpha1.ConditionEvacuating) {
				t.Errorf("after %s the status still says %+v", after, s.statusOf(a))
			}
		}
	}
}

func TestNoticeThatStaysCostsOnlyTheReplacements(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellOnSpot(t, 20, a, b)
	a.warn(1, advised)
	s.reach(3*time.Second, 25, 0)
	s.run(time.Second)
	writes := s.writes + s.statusWrites
	if s.run(time.Hour); s.writes+s.statusWrites != writes || s.statusOf(a).State != v1alpha1.TargetEvacuating || s.statusOf(a).EvacuatingReplicas != 5 {
		t.Errorf("%d more writes, and the status says %+v", s.writes+s.statusWrites-writes, s.statusOf(a))
	}

	s.spec.Demand = 12
	s.run(5 * time.Second)
	if left := a.count(a.leaving); s.available() != 12+left {
		t.Errorf("%d available for a total of 12, with %d evacuating", s.available(), left)
	}
	s.mark()
	s.prefer(b, a)
	s.reach(20*time.Second, 0, 12)
	s.expectBetween(12, 20)
}

func TestReplacementsStayWithinTheMaximum(t *testing.T) {
	a, b := pair(deployment, 20)
	a.max = 22
	s := tellOnSpot(t, 20, a, b)
	a.warn(1, tainted)
	s.reach(3*time.Second, 22, 3)
	s.reclaim(a)
	s.reach(10*time.Second, 20, 0)
	s.expectBetween(20, 25)
}

func TestReplacementsThatLandOnLeavingNodesComeToAnEnd(t *testing.T) {
	a, b := pair(deployment, 4)
	s := tellOnSpot(t, 4, a, b)
	a.warn(poolSize, preempted)
	s.reach(5*time.Second, 12, 4)
	s.mark()
	if s.run(time.Hour); s.writes > 0 {
		t.Errorf("%d more writes", s.writes)
	}
}

func TestNoticeThatAdmitsPodsStartsNoCircle(t *testing.T) {
	for name, begin := range map[string]struct {
		kind  kind
		fault func(s story, a, b *model)
	}{
		"replicas that never start": {deployment, func(s story, a, _ *model) {
			s.spec.Elsewhere, a.outage, a.notices[1] = true, true, preempted
		}},
		"a drained Fleet with nowhere to go": {packed, func(s story, a, b *model) {
			a.warn(poolSize, preempted)
			b.capacity = 0
			s.run(10 * time.Second)
			a.max = 0
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := pair(begin.kind, 8)
			s := tell(t, 8, a, b)
			s.spec.Evacuates, s.spec.Easing.MaxSurge = true, percent(100)
			begin.fault(s, a, b)
			s.run(time.Minute)
			s.mark()
			if s.run(time.Minute); s.writes > 0 {
				t.Errorf("%d more writes", s.writes)
			}
		})
	}
}

func TestPauseServesAnEvacuationAndReturnsToItsSplit(t *testing.T) {
	a, b := newModel("a", deployment, 8), newModel("b", deployment, 12)
	s := tell(t, 20, a, b)
	s.spec.Paused, s.spec.Evacuates = true, true
	s.step()
	b.warn(1, advised)
	s.run(5 * time.Second)
	s.expect(8, 15)
	s.reclaim(b)
	s.run(5 * time.Second)
	s.expect(8, 12)
	s.expectBetween(20, 23)
}

// A budget of maxUnavailable: 1 allows an eviction only while everything that is requested is available.
func TestProbeMakesWayForADrain(t *testing.T) {
	for name, phase := range map[string]time.Duration{"between rounds": 10 * time.Second, "in a round": 187 * time.Second} {
		t.Run(name, func(t *testing.T) {
			a, b := pair(deployment, 8)
			s := tellOnSpot(t, 8, a, b)
			s.budgeted = true
			a.losePool()
			s.run(phase)
			s.mark()
			b.warn(1, cordoned)
			if !s.until(10*time.Second, func() bool { s.drain(b, s.requested()-1); return !slices.ContainsFunc(b.pods, b.leaving) }) {
				t.Fatalf("the drain hangs at %v", s.sizes())
			}
			s.reach(2*time.Second, 0, 8)
			s.expectBetween(8, 12)
		})
	}
}

func TestFreeServersAreDeletedOnceReplaced(t *testing.T) {
	a, b := pair(packed, 8)
	s := tellOnSpot(t, 8, a, b)
	s.spec.Sizing = balancer.Sizing{Allocations: true, Spare: count(7)}
	a.allocate()
	s.reach(5*time.Second, 8, 0)
	s.mark()
	a.warn(2, tainted)
	s.run(time.Second)
	doomed := a.count(a.leaving)
	if s.expect(8+doomed, 0); doomed == 0 {
		t.Fatal("a server was deleted ahead of its replacement")
	}
	s.run(10 * time.Second)
	if s.expect(8, 0); a.count(a.leaving) > 0 || a.count(isOccupied) != 1 {
		t.Errorf("%d free servers are left on the nodes, and %d sessions", a.count(a.leaving), a.count(isOccupied))
	}
	s.expectBetween(8, 8+doomed)
}

func TestDeletedServersJustifyNoDeletionInAnotherFleet(t *testing.T) {
	a, b := newModel("a", packed, 8), newModel("b", packed, 8)
	s := tell(t, 16, a, b)
	s.spec.Paused, s.spec.Evacuates = true, true
	s.step()
	b.warn(2, tainted)
	if !s.until(5*time.Second, func() bool { return b.count(b.leaving) == 0 }) {
		t.Fatal("the replaced servers are not deleted")
	}
	b.mute, a.capacity = true, 8
	a.warn(2, tainted)
	s.run(5 * time.Second)
	if left := a.count(a.leaving); left != 4 {
		t.Errorf("%d of the 4 servers that have no replacement are left", left)
	}
}

func TestTargetThatRefusesItsReplacementsLeavesThemElsewhere(t *testing.T) {
	a, b := pair(deployment, 20)
	b.startTime = 30 * time.Second
	s := tellOnSpot(t, 20, a, b)
	a.unwritable = true
	a.warn(1, tainted)
	if s.run(time.Minute); s.writes != 1 || s.available() != 25 {
		t.Errorf("%d writes, and %d available", s.writes, s.available())
	}
}

func TestWithoutTheGrantItSaysSoAndCarriesOn(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tellOnSpot(t, 20, a, b)
	s.nodesDenied = true
	a.warn(1, tainted)
	s.spec.Demand = 24
	s.reach(3*time.Second, 24, 0)
	if c := s.condition(v1alpha1.ConditionEvacuating); c.Reason != "NodesForbidden" {
		t.Errorf("the condition is %+v", c)
	}
}
