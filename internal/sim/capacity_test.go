package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

func tellOfSeats(t *testing.T, spare int64, models ...*model) story {
	s := tellOfFleets(t, spare, models...)
	s.spec.Sizing.Unit = "players"
	return s
}

// smallAndLarge is two empty Fleets, of servers for 10 and for 100.
func smallAndLarge() (small, large *model) {
	small, large = pair(packed, 0)
	return small.seat(10), large.seat(100)
}

// fill allocates a server, and seats that many players on it.
func (m *model) fill(players int64) {
	for i, p := range m.pods {
		if p.ready && !p.occupied {
			m.pods[i].occupied, m.pods[i].players = true, players
			return
		}
	}
}

// keepingFree runs the story until the Fleets have those sizes, and requires that many free seats all the while.
func (s story) keepingFree(least int64, sizes ...int64) {
	s.t.Helper()
	s.until(2*time.Minute, func() bool {
		if free := s.sum(func(m *model) int64 { return s.freeSeats(m.pods) }); free < least {
			s.t.Fatalf("%d seats are free, under %d", free, least)
		}
		return false
	})
	s.expect(sizes...)
}

func TestFreeSeatsMoveBetweenServersOfDifferentSizes(t *testing.T) {
	for _, surge := range []balancer.Amount{percent(25), count(1), count(0)} {
		for _, delay := range []time.Duration{0, time.Hour} {
			small, large := smallAndLarge()
			s := tellOfSeats(t, 200, small, large)
			s.spec.Easing.MaxSurge, s.spec.Sizing.ScaleInDelay = surge, delay
			s.reach(5*time.Second, 20, 0)
			s.prefer(large, small)
			s.keepingFree(200, 0, 2)
			s.prefer(small, large)
			s.keepingFree(200, 20, 0)
			if small.created != 40 || large.created != 2 {
				t.Errorf("surge %+v, delay %s: %d small and %d large servers were started", surge, delay, small.created, large.created)
			}
		}
	}
}

func TestSeatsSwap(t *testing.T) {
	small, large := smallAndLarge()
	s := tellOfSeats(t, 200, small, large)
	s.reach(5*time.Second, 20, 0)
	small.fill(10)
	small.fill(4)
	s.note("14 players in two servers of a")
	s.reach(5*time.Second, 22, 0)
	s.prefer(large, small)
	s.note("b first, whose servers hold 100")
	s.keepingFree(200, 2, 2)
	s.golden("seats-swap")
}

func TestFallbackMakesUpTheSeats(t *testing.T) {
	small, large := smallAndLarge()
	large.capacity = 0
	s := tellOfSeats(t, 200, large, small)
	s.spec.Fallback = &balancer.Fallback{Timeout: 6 * time.Second, Probes: 1}
	s.reach(15*time.Second, 1, 20)
	s.run(3 * time.Second)
	large.heal()
	s.keepingFree(200, 2, 0)
}

func TestSeatsOnALeavingNodeAreReplaced(t *testing.T) {
	_, large := smallAndLarge()
	s := tellOfSeats(t, 50, large)
	s.spec.Evacuates = true
	s.reach(5*time.Second, 1)
	s.run(3 * time.Second)
	large.fill(20)
	s.keepingFree(50, 1)
	large.warn(1, tainted)
	s.keepingFree(50, 2)
}

func TestAPauseOrAWindowKeepsTheSmallServers(t *testing.T) {
	for _, hold := range []func(*wishes){
		func(w *wishes) { w.Paused = true },
		func(w *wishes) { w.Window = atNoon },
	} {
		small, large := smallAndLarge()
		s := tellOfSeats(t, 200, small, large)
		s.reach(5*time.Second, 20, 0)
		s.run(3 * time.Second)
		hold(&s.spec)
		s.prefer(large, small)
		s.keepingFree(200, 20, 0)
		s.spec.Sizing.Spare = count(250)
		s.run(10 * time.Second)
		if s.spec.Paused {
			s.keepingFree(250, 25, 0)
		} else {
			s.keepingFree(250, 20, 1)
		}
	}
}

func TestAPauseInMidMoveStartsNothing(t *testing.T) {
	for _, toLarge := range []bool{true, false} {
		small, large := smallAndLarge()
		from, to := large, small
		if toLarge {
			from, to = small, large
		}
		s := tellOfSeats(t, 200, from, to)
		s.spec.Easing.MaxSurge = count(1)
		s.run(10 * time.Second)
		s.prefer(to, from)
		s.run(tick)
		s.spec.Paused = true
		s.mark()
		sizes := s.sizes()
		s.run(time.Minute)
		if now := s.sizes(); now[0] == 0 || now[0] > sizes[0] || now[1] > sizes[1] || s.freeSeats(from.pods)+s.freeSeats(to.pods) < 200 {
			t.Errorf("paused at %v, and now at %v\n%s", sizes, now, s.transcript)
		}
	}
}

func TestAFleetWithoutTheKeyIsNamedAndPassedOver(t *testing.T) {
	a, b := pair(packed, 3)
	s := tellOfSeats(t, 25, a, b.seat(10))
	s.run(5 * time.Second)
	s.expect(3, 3)
	if status := s.statusOf(a); status.State != v1alpha1.TargetUnknown || !strings.Contains(status.Message, `Fleet a has no counter "players"`) {
		t.Errorf("the status is %+v", status)
	}
	if reason := s.condition(ready).Reason; reason != v1alpha1.ReasonTargetUnfit {
		t.Errorf("Ready has the reason %s", reason)
	}
}

func TestCountsAloneAreWrittenTwiceAMinute(t *testing.T) {
	_, large := smallAndLarge()
	s := tellOfSeats(t, 10, large)
	s.reach(5*time.Second, 1)
	s.run(3 * time.Second)
	large.fill(0)
	s.run(time.Minute)
	s.mark()
	before := s.statusWrites
	s.until(5*time.Minute, func() bool {
		large.pods[0].players = (large.pods[0].players + 7) % 89
		return false
	})
	if writes := s.statusWrites - before; writes > 11 || s.writes > 0 {
		t.Errorf("600 changes of a count caused %d status writes and %d others", writes, s.writes)
	}
	if s.run(31 * time.Second); int64(s.stored.Status.Demand) != large.pods[0].players {
		t.Errorf("%d play, and the status says %d", large.pods[0].players, s.stored.Status.Demand)
	}
}

// Each new server is Reserved for 5 s while it registers with a matchmaker.
func TestRegisteringServersArePartOfTheBuffer(t *testing.T) {
	for _, unit := range []string{"", "players"} {
		a := newModel("a", packed, 0).seat(1)
		s := tellOfFleets(t, 1, a)
		s.spec.Sizing.Unit, s.spec.Sizing.ReservedIsSpare = unit, true
		s.until(time.Minute, func() bool {
			for i, p := range a.pods {
				registering := p.ready && p.age < a.startTime+5*time.Second
				a.pods[i].reserved, a.pods[i].occupied = registering, registering
			}
			return false
		})
		if s.expect(1); a.created != 1 {
			t.Errorf("%d servers were started for a buffer of 1", a.created)
		}
	}
}
