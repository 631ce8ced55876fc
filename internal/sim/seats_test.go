package sim_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// This is the part of the simulation in which game servers have seats for players.

// mostServers is more than any world has a use for.
const mostServers = 120

func isReserved(p pod) bool { return p.reserved }

// seat gives a Fleet's servers, and its template, that capacity.
func (m *model) seat(seats int64) *model {
	m.seats = seats
	for i := range m.pods {
		m.pods[i].seats = seats
	}
	m.publish()
	m.cached = m.live()
	return m
}

// sizeElaborately may bring a scale-in delay, and to Fleets a counter and reservations.
func (w *world) sizeElaborately() {
	s := &w.spec.Sizing
	if s.ScaleInDelay = pick(w.random, 0, 0, 6*time.Second); !s.Allocations {
		return
	}
	if s.ReservedIsSpare = w.random.IntN(2) == 0; w.random.IntN(4) > 0 {
		s.Unit, s.Spare = "players", count(pick[int64](w.random, 0, 7, 40, 60))
		for _, m := range w.targets {
			m.seat(pick[int64](w.random, 4, 10, 10, 30))
		}
	}
}

func playersComeAndGo(w *world, m *model) string {
	for i, p := range m.pods {
		// Now and then a Ready server has some left over.
		if p.occupied || p.ready && w.random.IntN(8) == 0 {
			m.pods[i].players = w.random.Int64N(p.seats + 1)
		}
	}
	return "players come and go in " + m.name
}

func reservations(w *world, m *model) string {
	m.byItself(func() {
		for i, p := range m.pods {
			if (p.reserved || p.ready && !p.occupied) && w.random.IntN(3) == 0 {
				m.pods[i].reserved, m.pods[i].occupied = !p.reserved, !p.reserved
			}
		}
	})
	return "reservations begin and end in " + m.name
}

// freeSeats is what the available servers among some pods have free.
func (w *world) freeSeats(pods []pod) (free int64) {
	for _, p := range pods {
		if p.available && (!p.reserved || w.spec.Sizing.ReservedIsSpare) {
			free += p.seats - p.players
		}
	}
	return free
}

// checkFreeSeats is called before a write, and what it returns after. With a maxUnavailable of 0, no write takes the free seats
// below the spare. As for the floor, the pass cannot answer for what has happened since it looked.
func (v *visit) checkFreeSeats(written *model) func() {
	lasting := func() int64 { return v.sum(func(m *model) int64 { return v.freeSeats(m.survivors()) }) }
	if total := v.stored.Status.DesiredReplicas; v.spec.Sizing.Unit != "" && total > mostServers {
		v.fail("seats", fmt.Sprint("the total has run away to ", total))
	}
	if v.spec.Sizing.Unit == "" || v.spec.Easing.MaxUnavailable.Value > 0 || v.is(v1alpha1.ConditionScalingLimited) {
		return func() {}
	}
	for i, m := range v.targets {
		if v.readings[i] != nil && (!slices.EqualFunc(v.views[i].pods, m.pods, alike) || v.views[i].object.Spec != m.spec) {
			return func() {}
		}
	}
	before := lasting()
	return func() {
		if after, spare := lasting(), v.spec.Sizing.Spare.Value; after < min(before, spare) {
			v.fail("seats", fmt.Sprintf("a write to %s takes the free seats from %d to %d, under %d", written.name, before, after, spare))
		}
	}
}

// keptForSeats is the most servers that may stay beyond the ceiling, because the spare needs their seats.
func (v *visit) keptForSeats(l limits) (kept int64) {
	if v.spec.Sizing.Unit == "" {
		return 0
	}
	for i := range v.targets {
		if v.readings[i] != nil {
			kept += min(v.readings[i].Reading.Available, max(v.targets[i].spec, v.occupied(i)))
		}
	}
	return max(kept-l.floor, 0)
}

// checkSeats requires of a world at rest that the spare is free, and that the policy could not have done with one server less.
func (w *world) checkSeats() {
	free, spare, l := w.sum(func(m *model) int64 { return w.freeSeats(m.pods) }), w.spec.Sizing.Spare.Value, w.limits()
	if free < spare && !w.is(v1alpha1.ConditionScalingLimited) {
		w.fail("seats", fmt.Sprintf("came to rest with %d free seats, for a spare of %d", free, spare))
	}
	if int64(*w.stored.Status.FreeCapacity) != free {
		w.fail("seats", fmt.Sprintf("%d seats are free, and %d are reported", free, *w.stored.Status.FreeCapacity))
	}
	needed := l.total <= w.spec.Sizing.Min || l.total == w.sum(func(m *model) int64 { return m.count(isOccupied) })
	for _, m := range w.targets {
		needed = needed || m.min > 0 || m.minPercent > 0 || m.maxPercent != nil ||
			slices.ContainsFunc(m.pods, func(p pod) bool { return !p.occupied && free-(p.seats-p.players) < spare })
	}
	if !needed {
		w.fail("seats", fmt.Sprintf("came to rest with %d free seats, a whole server more than the spare of %d", free, spare))
	}
}
