package balancer

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// market is the policy Cheapest, for one decision.
type market struct {
	key string
	// spare is how many replicas can be lost with the demand still served.
	spare int64
	// tiers has the targets of each price, the cheapest first.
	tiers  [][]int
	offers []offer
	now    time.Time
}

// offer is one target in a market.
type offer struct {
	name         string
	price        float64
	base, weight int64
	// runs is how many replicas it has or is starting, and start how long one may take.
	runs  int64
	start time.Duration
	Record
}

// UnitPrice is the price of a replica or, with a Sizing.Unit, of one of the units that it holds.
func (t *Target) UnitPrice() float64 {
	if t.Capacity == nil {
		return t.Price
	}
	return t.Price / float64(max(t.Capacity.Size, 1))
}

// steepness is the power of its life that gives a target's weight. One that holds twice as long gets eight times the replicas:
// a loss that the spare does not cover is a shortfall whatever its size, so each further target in use adds to their number.
const steepness = 3

func newMarket(s *Snapshot, targets []standing, now time.Time) *market {
	m := &market{key: s.Key, now: now, offers: make([]offer, len(targets))}
	if !s.Sizing.Allocations {
		m.spare = s.Sizing.spareFor(s.Demand)
	}
	var order []int
	for i := range targets {
		t := &targets[i]
		if m.offers[i] = (offer{name: t.Name, price: t.UnitPrice(), base: t.Base, runs: t.running(), start: t.timeout(s.Fallback), Record: t.record}); t.Weight > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.offers[a].price, m.offers[b].price) })
	for len(order) > 0 {
		n, longest := 0, time.Duration(0)
		for ; n < len(order) && m.offers[order[n]].price == m.offers[order[0]].price; n++ {
			longest = max(longest, m.offers[order[n]].life())
		}
		for _, i := range order[:n] {
			m.offers[i].weight = max(int64(Unlimited*math.Pow(float64(m.offers[i].life())/float64(longest), steepness)), 1)
		}
		m.tiers, order = append(m.tiers, order[:n]), order[n:]
	}
	return m
}

// pays says from when it pays to move a replica here from one price, if ever. Both are paid for until the new one is available.
func (o *offer) pays(price float64) (from time.Time, ever bool) {
	if o.weight == 0 || price <= o.price {
		return from, false
	}
	evens := o.start.Seconds() * o.price / (price - o.price)
	return o.expects(time.Duration(min(evens, horizon.Seconds())) * time.Second), evens <= horizon.Seconds()
}

// wake is when a further move comes to pay.
func (m *market) wake() (first time.Time) {
	for _, tier := range m.tiers {
		if !slices.ContainsFunc(tier, func(i int) bool { return m.offers[i].runs > 0 }) {
			continue
		}
		for i := range m.offers {
			if from, ever := m.offers[i].pays(m.offers[tier[0]].price); ever && from.After(m.now) {
				first = earliest(first, from)
			}
		}
	}
	return first
}

// place keeps replicas where they run unless a move pays, puts the rest at the lowest price, and thins out what is too concentrated.
func (m *market) place(seats []seat, total int64) []seat {
	left := topUp(seats, total, func(i int) int64 { return min(m.offers[i].base, seats[i].room) })
	least := slices.Clone(seats)
	for _, tier := range m.tiers {
		staying := left
		for i := range m.offers {
			if from, ever := m.offers[i].pays(m.offers[tier[0]].price); ever && !from.After(m.now) {
				staying -= max(seats[i].room-seats[i].count, 0)
			}
		}
		left -= m.add(seats, tier, staying, func(i int) int64 { return min(m.offers[i].runs, seats[i].room) })
	}
	for _, tier := range m.tiers {
		left -= m.add(seats, tier, left, func(i int) int64 { return seats[i].room })
		m.thin(seats, least, tier)
	}
	return seats
}

func (m *market) placeOne(seats []seat, total int64, target int) int64 {
	return m.place(seats, total)[target].count
}

// add shares up to so many more replicas among a tier, and returns how many it has room for. If the spare can cover the loss of any one target, it is kept so.
func (m *market) add(seats []seat, tier []int, more int64, room func(int) int64) (added int64) {
	if more <= 0 {
		return 0
	}
	parties := make([]party, len(tier))
	var held, covered int64
	for n, i := range tier {
		parties[n] = party{seat: seat{seats[i].count, room(i)}, name: m.offers[i].name, weight: m.offers[i].weight}
		held, covered = held+seats[i].count, covered+clamp(m.spare, seats[i].count, room(i))-seats[i].count
	}
	for n := range parties {
		if covered >= more {
			parties[n].room = min(parties[n].room, m.spare)
		}
	}
	apportion(Webster, m.key, parties, held+more)
	for n, i := range tier {
		added, seats[i].count = added+parties[n].count-seats[i].count, parties[n].count
	}
	return added
}

// thin takes from a target what it has beyond one and a half times its due, and beyond an even share.
func (m *market) thin(seats, least []seat, tier []int) {
	if len(tier) == 1 {
		return
	}
	var sum, more, open, over int64
	for _, i := range tier {
		sum, more, open = sum+seats[i].count, more+seats[i].count-least[i].count, open+min(seats[i].room, 1)
	}
	due := slices.Clone(least)
	m.add(due, tier, more, func(i int) int64 { return seats[i].room })
	for _, i := range tier {
		most := max(due[i].count+due[i].count/2, ceilDiv(sum, max(open, 1)))
		if 0 < due[i].count && due[i].count <= m.spare {
			most = min(most, m.spare)
		}
		n := max(seats[i].count-most, 0)
		seats[i].count, over = seats[i].count-n, over+n
	}
	m.add(seats, tier, over, func(i int) int64 { return due[i].count })
}
