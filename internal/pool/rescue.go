package pool

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A new pod is steered to one pool, so that this pool's autoscaler is asked first. If the pod finds no node and the
// Deployment is short without it, a scout looks for room that another pool has now. A scout is a standby that may
// start in any pool, and that autoscalers pass over. It stands for as long as the pod waits, and takes that
// pod's place as soon as it has a node. If it finds none, another tries the nodes that are in no pool.
//
// Where there can be no extra pod, the waiting pod is deleted instead, and its successor may start in any pool.

// stranded lists the Deployment's pods that wait for a node in the one pool that they were steered to.
func (c *Census) stranded() []*Replica {
	if spec.Fallback(c.query.Balancer) == nil || c.blind {
		return nil
	}
	return c.where(func(r *Replica) bool { return r.Standby == "" && r.Unschedulable > 0 && r.Digest != "" && r.Span == "" })
}

// shortfall is how many pods the Deployment lacks on nodes that stay, given which are of no use. Nor is a release that has yet to work.
// What a move may take down is not missing. To find such a pod room where it came from would only undo the move.
func (c *Census) shortfall(useless func(*Replica) bool) int64 {
	short, b := c.Spec-int64(len(c.where(func(r *Replica) bool { return r.Node != "" && !r.Leaving && c.proven(r) && !useless(r) }))), c.query.Balancer
	if easing := spec.Easing(b); easing != nil && easing.MaxUnavailable != nil && b.Status.Progress != nil && b.Status.Progress.Moving {
		allowed, _ := intstr.GetScaledValueFromIntOrPercent(easing.MaxUnavailable, int(c.Spec), false) // the schema admits none that is malformed
		short -= int64(allowed)
	}
	return short
}

// lacksScouts reports whether new pods have to find room by themselves. Once they have, that lasts until all have a node.
func (c *Census) lacksScouts(already bool) bool {
	if already && (c.settling || c.rolling || slices.ContainsFunc(c.Replicas, func(r *Replica) bool { return r.Standby == "" && r.Node == "" })) {
		return true
	}
	return (c.Once != "" || c.Failure != "" || c.query.Cramped) && len(c.stranded()) > 0 && c.shortfall(func(*Replica) bool { return false }) > 0
}

// withoutScouts reports whether none can run, or they would take the quota that the Deployment's own pods need.
// A scout that was only refused is tried again, unless a successor of the stranded pods can look for room instead.
func (p *planner) withoutScouts(stranded []*Replica) bool {
	spans := func(r *Replica) bool { return !p.steering.anyPool(r.Pool, p.Spec, p.Status.AnyPool).Empty() }
	return p.Status.AnyPool != "" && (p.Once != "" || p.Failure != "" || p.query.Cramped && slices.ContainsFunc(stranded, spans))
}

// rescue hands in the scouts that have found room, and sends others. It reports whether it has handed any in.
func (p *planner) rescue() (done bool) {
	stranded := p.stranded()
	switch short := p.shortfall(func(r *Replica) bool { return r.Standby != "" && p.stuck(r) }); {
	case short <= 0, p.withoutScouts(stranded):
		stranded = nil
	case !p.rolling:
		stranded = stranded[:min(int64(len(stranded)), short)]
	}
	for _, set := range p.active {
		done = p.scout(set, slices.DeleteFunc(slices.Clone(stranded), func(r *Replica) bool { return r.Hash != set.Hash })) || done
	}
	return done
}

// party is some pools that one scout can try.
type party struct {
	pools []int
	span  overlay.Span
	// room is how many pods all of them can still take.
	room int64
}

// parties groups the pools that have room by their patch, and leaves out a group that has nothing new to offer.
func (p *planner) parties(stranded []*Replica) (parties []party) {
	if len(stranded) == 0 {
		return nil
	}
	room := slices.Clone(p.steering.most)
	for _, r := range p.where(func(r *Replica) bool { return r.Node != "" }) {
		room[r.Pool]--
	}
	open := slices.DeleteFunc(p.pools(), func(i int) bool { return room[i] <= 0 || p.orders.Pools[i].Frozen })
	slices.SortStableFunc(open, func(a, b int) int {
		return cmp.Or(first(!p.orders.Pools[a].Blocked, !p.orders.Pools[b].Blocked), cmp.Compare(p.steering.goals[b], p.steering.goals[a]))
	})
	for len(open) > 0 {
		pools := p.steering.alike(open[0], func(i int) bool { return slices.Contains(open, i) })
		open = slices.DeleteFunc(open, func(i int) bool { return slices.Contains(pools, i) })
		group := party{pools: pools, span: p.steering.span(pools), room: room[pools[0]]}
		for _, i := range pools {
			group.room = min(group.room, room[i])
		}
		if len(pools) > 1 || slices.ContainsFunc(stranded, func(r *Replica) bool { return r.Pool != pools[0] }) {
			parties = append(parties, group)
		}
	}
	if p.roomBeyond(room) && !slices.ContainsFunc(parties, p.hopeful) {
		parties = append(parties, party{pools: []int{p.Rest()}, span: overlay.Span{Beyond: true}, room: p.Spec})
	}
	return parties
}

// hopeful reports whether a party has yet to have a scout that finds no node.
func (p *planner) hopeful(group party) bool {
	return !slices.ContainsFunc(p.scouts, func(s *Replica) bool { return s.Span == group.span.String() && s.Unschedulable > 0 })
}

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

// scout sees to one ReplicaSet's scouts. Each party has one standing. Once one has found room in another pool, all the stranded pods get one.
func (p *planner) scout(set Set, stranded []*Replica) (handedIn bool) {
	parties := p.parties(stranded)
	standing, found, trying := make([]int, len(parties)), make([]bool, len(parties)), 0
	for _, s := range p.scouts {
		i := slices.IndexFunc(parties, func(party party) bool { return party.span.String() == s.Span })
		switch {
		case s.Hash != set.Hash:
		case i >= 0 && len(stranded) > 0 && s.Node != "" && parties[i].room > 0:
			found[i] = found[i] || s.Pool != stranded[0].Pool
			p.handIn(s, stranded[0])
			p.moves.Requested[s.Pool]++
			stranded, handedIn, parties[i].room = stranded[1:], true, parties[i].room-1
		case i >= 0 && s.Node == "" && s.Unschedulable == 0:
			standing[i], trying = standing[i]+1, trying+1
		case i >= 0 && s.Node == "" && standing[i] == 0 && !p.outdated(s):
			standing[i]++
		case s.Ready && p.needs(&s.Pod):
		default:
			p.do(Action{Kind: Delete, Pod: s.Pod})
		}
	}
	for i, party := range parties {
		wanted := min(1, len(stranded)) - standing[i]
		if found[i] && standing[i] == 0 {
			wanted = len(stranded) - trying
		}
		for range min(int64(wanted), party.room) {
			if p.mayCreate(Route{Span: party.span}) {
				a := p.newStandby(set, party.pools...)
				a.Span, a.Prompt = party.span, true
				p.do(a)
				trying++
			}
		}
	}
	return handedIn
}
