package pool

import (
	"cmp"
	"slices"

	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// party is some pools that one scout can try.
type party struct {
	pools []int
	span  overlay.Span
	// key is the span as its scouts have it.
	key string
	// room is how many pods all of them can still take.
	room int64
}

func newParty(pools []int, span overlay.Span, room int64) party {
	return party{pools: pools, span: span, key: span.String(), room: room}
}

// adds reports whether a scout could find a pod more than has been tried. For one that still has its node, that is
// the room which preemption makes, that of the pools which there is no time to ask, and in a rollout that of the pools which only the new pods have blocked.
func (p *planner) adds(group party, r *Replica) bool {
	if r.located {
		return r.Outranks || p.rolling || p.rushed(r) && (len(group.pools) > 1 || r.Pool != group.pools[0])
	}
	return len(group.pools) > 1 || r.Pool != group.pools[0]
}

// parties groups the pools that have room by their patch, and leaves out a group that has nothing new to offer.
func (p *planner) parties(stranded []*Replica) (parties []party) {
	if len(stranded) == 0 {
		return nil
	}
	room := slices.Clone(p.steering.most)
	for _, r := range slices.Concat(p.settled, p.where(func(r *Replica) bool { return r.Node != "" && !slices.Contains(stranded, r) })) {
		room[r.Pool]--
	}
	open := slices.DeleteFunc(p.pools(), func(i int) bool { return room[i] <= 0 || p.orders.Pools[i].Frozen || p.watched(i) })
	slices.SortStableFunc(open, func(a, b int) int {
		return cmp.Or(order.Last(p.orders.Pools[a].Blocked, p.orders.Pools[b].Blocked), cmp.Compare(p.steering.goals[b], p.steering.goals[a]))
	})
	for len(open) > 0 {
		pools := p.steering.alike(open[0], func(i int) bool { return slices.Contains(open, i) })
		open = slices.DeleteFunc(open, func(i int) bool { return slices.Contains(pools, i) })
		group := newParty(pools, p.steering.span(pools), room[pools[0]])
		for _, i := range pools {
			group.room = min(group.room, room[i])
		}
		if slices.ContainsFunc(stranded, func(r *Replica) bool { return p.adds(group, r) }) {
			parties = append(parties, group)
		}
	}
	if !slices.ContainsFunc(parties, p.hopeful) && p.roomBeyond(room) {
		parties = append(parties, newParty([]int{p.Rest()}, overlay.Span{Beyond: true}, p.Spec))
	}
	return parties
}

// hopeful reports whether a party has yet to have a scout that finds no node.
func (p *planner) hopeful(group party) bool {
	return !slices.ContainsFunc(p.scouts, func(s *Replica) bool { return s.Span == group.key && s.foundNone() && !s.Nominated })
}

// foundNone reports whether a scout shows that there is no room. A lookout is there only because an earlier one did.
func (r *Replica) foundNone() bool { return r.Unschedulable > 0 || r.Role == Lookout && r.Node == "" }

// roomBeyond reports whether some node is in no pool, so that a pod might start there as its template says. That pod must not land in a pool that is full.
func (p *planner) roomBeyond(room []int64) (found bool) {
	tolerates, pools := p.tolerates(), p.pools()
	for _, n := range p.nodes() {
		if !n.Admits(tolerates) {
			continue
		}
		holders := slices.DeleteFunc(slices.Clone(pools), func(i int) bool { return i == p.Rest() || !p.holds(i, n) })
		if len(holders) > 0 && !p.steering.stuck && !slices.ContainsFunc(holders, func(i int) bool { return room[i] > 0 }) {
			return false
		}
		found = found || len(holders) == 0
	}
	return found
}
