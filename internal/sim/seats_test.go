package sim_test

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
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
	m.played += int64(len(m.pods)) * m.seats
	return "players come and go in " + m.name
}

func reservations(w *world, m *model) string {
	m.byItself(func() {
		for i, p := range m.pods {
			if (p.reserved || p.ready && !p.occupied) && w.random.IntN(3) == 0 {
				m.pods[i].reserved, m.pods[i].occupied = !p.reserved, !p.reserved
				m.played++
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
		spare := v.spec.Sizing.Spare.Value
		for i, m := range v.targets {
			spare -= v.refilling(i) * m.seats
		}
		if after := lasting(); after < min(before, spare) {
			v.fail("seats", fmt.Sprintf("a write to %s takes the free seats from %d to %d, under %d", written.name, before, after, spare))
		}
	}
}

// keptForSeats is the most servers that may stay beyond the ceiling, because the spare needs their seats.
func (v *visit) keptForSeats(l oracle.Limits) (kept int64) {
	if v.spec.Sizing.Unit == "" {
		return 0
	}
	for i := range v.targets {
		if v.readings[i] != nil {
			kept += min(v.readings[i].Reading.Available, max(v.targets[i].spec, v.occupied(i))) + v.refilling(i)
		}
	}
	return max(kept-l.Floor, 0)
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
	needed := l.Total <= w.spec.Sizing.Min || l.Total == w.sum(func(m *model) int64 { return m.count(isOccupied) })
	for _, m := range w.targets {
		needed = needed || m.min > 0 || m.minPercent > 0 || m.maxPercent != nil ||
			slices.ContainsFunc(m.pods, func(p pod) bool { return !p.occupied && free-(p.seats-p.players) < spare })
	}
	if !needed {
		w.fail("seats", fmt.Sprintf("came to rest with %d free seats, a whole server more than the spare of %d", free, spare))
	}
}

// seatsOf is the least and the most that a new server brings.
func (s *sight) seatsOf() span {
	seats := span{low: unlimited}
	for i, m := range s.targets {
		if s.readable[i] && m.seats > 0 {
			seats = span{min(seats.low, m.seats), max(seats.high, m.seats)}
		}
	}
	return seats
}

// placed is where some servers go, or nil unless the policy alone decides that.
func (s *sight) placed(servers int64) []int64 {
	if s.spec.Paused || s.spec.Window.Start != "" || s.drawsLots() {
		return nil
	}
	for i, m := range s.targets {
		for _, status := range []v1alpha1.TargetStatus{s.statusOf(m), s.latest(i)} {
			if !s.readable[i] || status.Blocked != nil || status.State == v1alpha1.TargetUnknown || status.EvacuatingReplicas > 0 {
				return nil
			}
		}
	}
	if l := oracle.At(&s.wishes, servers); l.Homeless == 0 {
		return l.Goals
	}
	return nil
}

// beyond is the most servers that bounds, a pause or a target that cannot be written may add to some, and unread how many cannot be seen.
func (s *sight) beyond(servers int64) (added, unread int64) {
	added = max(oracle.At(&s.wishes, servers).Total-servers, 0)
	for i, m := range s.targets {
		last := convert.LastSeenRequest(s.statusOf(m))
		if !s.readable[i] && !s.gone[i] {
			unread += last - s.wishes.Targets[i].Occupied
		}
		if s.spec.Paused || s.latest(i).State == v1alpha1.TargetUnknown {
			added += max(s.requests[i], s.wishes.Targets[i].Occupied, last, int64(ptr.Deref(s.latest(i).Memory.PausedReplicas, 0)))
		}
	}
	return added, unread
}

// free is how many seats some servers would have free, and worst a figure that no more of them fall below.
// Servers that a maximum has no room for, or that a minimum adds, are reckoned as the smallest.
func (s *sight) free(servers int64) (free span, worst int64) {
	seats, goals := s.seatsOf(), s.placed(servers)
	var vacant, taken, exact int64
	for i, m := range s.targets {
		var idle []int64
		for _, p := range s.pods[i] {
			switch leaving := s.spec.Evacuates && !s.nodesDenied && p.scheduled && m.notices[p.node] != staying; {
			case !s.readable[i], leaving, p.reserved && !s.spec.Sizing.ReservedIsSpare:
			case p.occupied:
				vacant += p.seats - p.players
			default:
				idle, taken = append(idle, p.seats-p.players), taken+max(seats.low-(p.seats-p.players), 0)
			}
		}
		if goals != nil {
			// Any of a Fleet's idle servers may go, so the fullest are taken to stay.
			slices.Sort(idle)
			for n := range goals[i] - s.wishes.Targets[i].Occupied {
				exact += append(idle, m.seats)[min(int(n), len(idle))] - seats.low
			}
		}
	}
	added, unread := s.beyond(servers)
	smallest := vacant + (servers-s.sessions)*seats.low
	if worst = smallest - taken - unread*seats.low; goals != nil {
		return span{smallest + exact, smallest + exact}, worst
	}
	return span{worst, smallest + (servers+added-s.sessions)*max(seats.high-seats.low, 0)}, worst
}

// size is what a scale-in delay remembers of some replicas: their number, or with a counter their seats.
func (s *sight) size(servers int64) span {
	if s.spec.Sizing.Unit == "" {
		return span{servers, servers}
	}
	seats := s.seatsOf()
	size := servers * seats.low
	if goals := s.placed(servers); goals != nil {
		for i, m := range s.targets {
			size += goals[i] * (m.seats - seats.low)
		}
		return span{size, size}
	}
	added, unread := s.beyond(servers)
	return span{size - (unread+s.sessions)*seats.low, size + (servers+added)*max(seats.high-seats.low, 0)}
}
