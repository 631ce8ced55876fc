package sim_test

import (
	"testing"
	"time"
)

// dip takes the demand down and back while the target's status stands still. Its controller sees the dip, or does not.
func (s story) dip(m *model, to int64, seen bool) {
	demand := s.spec.Demand
	m.mute, m.asleep, s.spec.Demand = true, !seen, to
	s.step()
	s.spec.Demand = demand
	s.step()
	m.asleep = false
}

func TestDipThatNobodySawCostsNoTime(t *testing.T) {
	for _, k := range []kind{deployment, statefulSet, custom, opaque, canary, packed} {
		a, b := pair(k, 20)
		s := tell(t, 20, a, b)
		s.dip(a, 12, false)
		a.mute = false
		s.reach(2*time.Second, 20, 0)
		s.prefer(b, a)
		s.reach(11*time.Second, 0, 20)
		s.expectBetween(20, 25)
	}
}

func TestDipThatTheStatusHidesEarnsNoCredit(t *testing.T) {
	for _, k := range []kind{deployment, statefulSet, custom, canary, packed} {
		a, b := pair(k, 20)
		a.startTime = time.Hour
		s := tell(t, 20, a, b)
		s.dip(a, 12, true)
		s.run(5 * time.Minute)
		if counted := s.stored.Status.AvailableReplicas; counted != 12 {
			t.Errorf("kind %d: %d count, and 12 serve", k, counted)
		}
	}
}

func TestWatchThatIsBehindEarnsAFleetNoCredit(t *testing.T) {
	a := newModel("a", distributed, 0)
	s := tell(t, 0, a)
	s.step()
	a.mute, s.spec.Demand = true, 6
	s.run(5 * time.Second)
	late := *a
	late.publish()
	for _, demand := range []int64{2, 6} {
		s.spec.Demand, a.startTime = demand, 3*time.Second
		s.run(time.Second)
	}
	a.status = late.status
	s.step()
	if counted := s.stored.Status.AvailableReplicas; counted != 2 {
		t.Errorf("%d count, and 2 serve", counted)
	}
}

func TestDoubtOutlastsALaggingReplicaSetController(t *testing.T) {
	a, b := pair(deployment, 20)
	s := tell(t, 20, a, b)
	a.asleep, s.spec.Demand = true, 12
	s.step()
	a.delegate()
	s.spec.Demand = 20
	s.step()
	a.delegate()
	s.prefer(b, a)
	s.run(10 * time.Minute)
	s.expect(20, 5)
	a.asleep = false
	s.reach(15*time.Second, 0, 20)
}

func TestStatefulSetThatIsSlowToStop(t *testing.T) {
	a, b := newModel("a", statefulSet, 8), newModel("b", deployment, 0)
	a.grace = 150 * time.Second
	s := tell(t, 8, b, a)
	s.reach(11*time.Second, 8, 0)
	s.prefer(a, b)
	s.reach(170*time.Second, 0, 8)
	s.expectBetween(8, 10)
}

func TestTerminatingPodsDoNotHoldUpAScaleIn(t *testing.T) {
	// A custom kind may remove any replica, so there a shrink is at once only when all are available.
	for k, demands := range map[kind][]int64{statefulSet: {4, 8, 3, 7, 2}, custom: {6, 4, 2}} {
		a := newModel("a", k, 8)
		a.grace = 12 * time.Second
		s := tell(t, 8, a)
		for _, demand := range demands {
			s.spec.Demand = demand
			s.run(time.Second)
			s.expect(demand)
		}
		s.reach(time.Second, 2)
	}
}

func TestCanariesAreNoShrink(t *testing.T) {
	for _, broken := range []bool{false, true} {
		a, b := newModel("a", canary, 12), newModel("b", deployment, 0)
		a.broken = broken
		a.startRollout(0)
		s := tell(t, 12, a, b)
		s.run(5 * time.Second)
		s.reach(tick, 12, 0)
		if s.prefer(b, a); broken {
			// Until the progress deadline its canaries may only be slow, and the ceiling holds.
			s.run(54 * time.Second)
			s.expectBetween(12, 15)
		}
		s.reach(time.Minute, 0, 12)
		s.expectBetween(12, 16)
	}
}

// The status stays from before a raise, a shrink and a second raise, and catches up while the shrink is still in flight.
func TestStatusFromBeforeADipDoesNotEndTheDoubt(t *testing.T) {
	a, b := newModel("a", deployment, 6), newModel("b", deployment, 2)
	b.min, a.startTime, a.mute = 2, tick, true
	s := tell(t, 16, a, b)
	s.run(2 * time.Second)
	a.asleep = true
	for _, demand := range []int64{8, 16} {
		s.spec.Demand = demand
		s.step()
		a.delegate()
		s.run(time.Second)
	}
	a.mute = false
	if s.run(time.Minute); s.statusOf(a).AvailableReplicas != 6 {
		t.Errorf("%d count, and only 6 will stay", s.statusOf(a).AvailableReplicas)
	}
}

func TestDipByAnotherEarnsNoCredit(t *testing.T) {
	for _, k := range []kind{deployment, statefulSet, custom, packed} {
		a := newModel("a", k, 10)
		s := tell(t, 10, a)
		s.step()
		a.mute, a.startTime = true, time.Hour
		a.byItself(func() {
			a.scale(4, "another")
			a.sync()
			a.scale(10, "another")
		})
		if s.run(time.Minute); s.statusOf(a).AvailableReplicas != 4 {
			t.Errorf("kind %d: %d count, and 4 serve", k, s.statusOf(a).AvailableReplicas)
		}
	}
}

// A ReplicaSet picks pods that are not ready. They become ready before they are deleted, and its status counts them.
func TestPodsThatArePickedForDeletionEarnNoCredit(t *testing.T) {
	for _, raised := range []bool{false, true} {
		a, b := newModel("a", deployment, 3), newModel("b", deployment, 7)
		s := tell(t, 40, a, b)
		s.run(time.Second)
		a.asleep, s.spec.Demand = true, 10
		s.step()
		s.expect(6, 7)
		a.delegate()
		a.doom()
		for i := 3; i < 6; i++ {
			a.pods[i].age = -time.Hour
		}
		if raised {
			s.spec.Easing.MaxSurge = count(6)
			s.step()
			a.delegate()
		}
		if s.run(time.Minute); s.statusOf(a).AvailableReplicas != 3 || b.spec != 7 {
			t.Errorf("raised %t: %d count and b has %d, but only 3 will stay", raised, s.statusOf(a).AvailableReplicas, b.spec)
		}
	}
}
