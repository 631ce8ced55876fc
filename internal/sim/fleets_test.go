package sim_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

func tellOfFleets(t *testing.T, spare int64, models ...*model) story {
	s := tell(t, 0, models...)
	s.spec.Sizing.Allocations, s.spec.Sizing.Spare = true, count(spare)
	return s
}

func TestFleetSwapMovesOnlyFreeServers(t *testing.T) {
	for _, k := range []kind{packed, distributed} {
		a, b := pair(k, 4)
		s := tellOfFleets(t, 4, a, b)
		for range 3 {
			a.allocate()
		}
		s.reach(3*time.Second, 7, 0)
		s.mark()
		s.prefer(b, a)
		s.note("b first, with three sessions in a")
		s.reach(10*time.Second, 3, 4)
		s.expectBetween(7, 9)
		created := a.created
		for range 3 {
			a.endSession()
			s.note("a session ends")
			a.sync()
			s.run(2 * time.Second)
		}
		if s.expect(0, 4); a.created != created {
			t.Errorf("%d servers were created in the old Fleet", a.created-created)
		}
		s.golden("fleet-swap")
	}
}

func TestPercentUnavailableSparesTheFreeServers(t *testing.T) {
	a, b := pair(packed, 100)
	for range 96 {
		a.allocate()
	}
	s := tellOfFleets(t, 4, b, a)
	s.spec.Easing.MaxSurge, s.spec.Easing.MaxUnavailable = count(0), percent(25)
	s.reach(15*time.Second, 4, 96)
	s.expectBetween(99, 100)
}

func TestBlockedFleet(t *testing.T) {
	// A Distributed Fleet would shed its Ready servers first, so it keeps its stuck ones.
	for k, kept := range map[kind]int64{packed: 4, distributed: 10} {
		a, b := pair(k, 3)
		a.capacity = 3
		s := tellOfFleets(t, 10, a, b)
		s.spec.Fallback = &balancer.Fallback{Timeout: 6 * time.Second, Probes: 1}
		s.reach(10*time.Second, kept, 7)
		s.mark()
		s.run(5 * time.Minute)
		s.expectBetween(10, 17)
	}
}

func TestClaimsStartOneServerEach(t *testing.T) {
	for _, claims := range []int64{1, 50} {
		a, b := pair(packed, 0)
		s := tellOfFleets(t, 0, a, b)
		s.lag, s.trouble = 0.5, 0.2
		s.claims, s.unserved = claims, claims
		s.until(time.Minute, func() bool { return s.unserved == 0 && a.spec == 0 })
		if served := a.count(isOccupied); served != claims {
			t.Fatalf("%d of %d claims served", served, claims)
		}
		for range claims {
			a.endSession()
			s.step()
		}
		if s.reach(10*time.Second, 0, 0); a.created != claims {
			t.Errorf("%d servers were started for %d claims", a.created, claims)
		}
	}
}

func TestEndedSessionSparesAClaimsStartingServer(t *testing.T) {
	a := newModel("a", distributed, 1)
	a.allocate()
	a.startTime = 5 * time.Second
	s := tellOfFleets(t, 0, a)
	s.claims, s.unserved = 2, 1
	s.run(3 * time.Second)
	a.endSession()
	a.sync()
	if !s.until(3*time.Second, func() bool { return s.unserved == 0 }) {
		t.Fatal("the claim's server had to start again")
	}
	s.reach(2*time.Second, 1)
}
