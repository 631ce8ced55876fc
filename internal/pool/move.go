package pool

import (
	"cmp"
	"slices"

	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/order"
)

// move brings each pool to its order, outside a rollout. A pool grows by standbys. It shrinks by
// losing its standbys, by a standby of another pool taking a pod's place, or else by evictions.
func (p *planner) move() {
	surplus := p.surplus()
	serving, kept := p.count(func(r *Replica) bool { return r.Available }), 0
	for _, r := range p.where(func(r *Replica) bool { return r.Standby != "" && surplus[r] }) {
		if r.Available {
			if serving <= p.Spec {
				// The Deployment is short without it.
				delete(surplus, r)
				kept++
				continue
			}
			serving--
		}
		p.delete(r)
	}

	heirs := p.succession(p.newest)
	heirs.dismiss()
	standbys := p.where(func(r *Replica) bool { return r.Standby != "" && r.Available && !r.Leaving && !p.gone[r] })
	slices.SortStableFunc(standbys, func(a, b *Replica) int {
		return order.Last(p.orders.Pools[a.Pool].Blocked, p.orders.Pools[b.Pool].Blocked)
	})
	standbys = heirs.handIn(standbys, p.victims(p.newest, func(r *Replica) bool { return surplus[r] || p.stuck(r) || r.Unschedulable > 0 }))
	// One that has to leave may stay for long, as under a budget. It still does better than a pod that gets no node.
	leaving := p.where(func(r *Replica) bool { return r.Standby != "" && r.Available && r.Leaving && !p.gone[r] })
	heirs.handIn(leaving, p.victims(p.newest, func(r *Replica) bool { return r.Unschedulable > 0 && p.stuck(r) }))

	// What is left of the surplus counts toward the ceiling until it has gone, and then its successors do.
	left := p.where(func(r *Replica) bool { return surplus[r] && !p.gone[r] && !r.Leaving && !p.stuck(r) })
	evicted := p.evict(left[min(len(standbys), len(left)):])
	t, taken := p.tally(p.newest.Hash), max(int64(len(left)+kept)-p.orders.Slack, evicted)
	for r := range p.gone {
		if surplus[r] {
			t.add(r.Pool, r.Hash == p.newest.Hash, r.Cost, -1)
		}
	}
	pools := p.pools()
	if p.orders.Rationed {
		slices.SortStableFunc(pools, p.byNeed)
	}
	for _, i := range pools {
		o := p.orders.Pools[i]
		lack := o.Staying - p.count(func(r *Replica) bool { return r.Pool == i && !r.Leaving })
		if o.Frozen || lack <= 0 || p.wouldLinger() {
			continue
		}
		if !o.Blocked {
			lack, taken = max(lack-taken, 0), max(taken-lack, 0)
		}
		wanted := false
		for range min(lack, mostActions) {
			wanted = p.create(t, p.newest, i) || wanted
		}
		if p.orders.Rationed && wanted {
			p.ration(i)
			return
		}
	}
}

// evict removes surplus pods, if the move may dip. One whose successor would be steered to the same pool stays, or this would never end.
func (p *planner) evict(surplus []*Replica) (evicted int64) {
	if !p.orders.Dips || slices.Contains(p.orders.Barred, Evict) {
		return 0
	}
	t := p.tally(p.newest.Hash)
	for r := range p.gone {
		if r.Standby == "" {
			t.add(r.Pool, true, r.Cost, -1)
		}
	}
	for _, r := range slices.DeleteFunc(slices.Clone(surplus), p.pins) {
		t.add(r.Pool, true, r.Cost, -1)
		next := p.steering.next(t)
		if t.add(next, true, 0, 1); next != r.Pool {
			p.do(Action{Kind: Evict, Pod: r.Pod, Set: p.newest})
			p.remove(r)
			evicted++
		}
	}
	return evicted
}

// wouldLinger reports whether a standby would have to wait for its hand-in, beside an HPA that would count it meanwhile.
func (p *planner) wouldLinger() bool {
	return p.query.Brief && !p.some(func(r *Replica) bool { return r.Leaving }) &&
		p.some(func(r *Replica) bool { return r.Standby == "" && !r.Ready && !p.stuck(r) })
}

// surplus picks the pods that each pool has beyond its order.
func (p *planner) surplus() map[*Replica]bool {
	surplus, heirs, asked := map[*Replica]bool{}, p.succession(p.newest), p.asksEverywhere()
	for _, i := range p.pools() {
		o := p.orders.Pools[i]
		if o.Frozen {
			continue
		}
		staying := p.where(func(r *Replica) bool { return r.Pool == i && !r.Leaving })
		slices.SortStableFunc(staying, func(a, b *Replica) int {
			return cmp.Or(order.Last(a.Available, b.Available), order.First(p.stuck(a), p.stuck(b)), order.Last(p.pins(a), p.pins(b)), p.worth(a)-p.worth(b),
				p.Refusals[a.UID].count-p.Refusals[b.UID].count, order.First(heirs.replaces(a), heirs.replaces(b)))
		})
		for _, r := range staying[:max(int64(len(staying))-o.Staying, 0)] {
			surplus[r] = true
		}
		for _, r := range staying {
			if r.Standby != "" && (o.Futile && !r.Ready || asked && r.Node == "") {
				surplus[r] = true
			}
		}
		leaving := p.where(func(r *Replica) bool { return r.Pool == i && r.Leaving })
		slices.SortFunc(leaving, func(a, b *Replica) int {
			return cmp.Or(order.First(heirs.replaces(a), heirs.replaces(b)), evict.Compare(a.evacuee, b.evacuee))
		})
		spent := int64(len(leaving)) - o.Leaving
		for _, r := range leaving {
			if r.Standby != "" && !r.Available || r.Standby == "" && !r.evacuee.Serves {
				surplus[r] = true
			} else if spent > 0 && (r.Standby != "" || !p.pins(r)) {
				surplus[r], spent = true, spent-1
			}
		}
	}
	return surplus
}

// worth ranks a standby below the Deployment's own pods, but for two that are still starting. In a blocked pool it is the better
// probe, since the Deployment does not wait for it. And one that has a node may be ahead of the successor of an evicted pod.
func (p *planner) worth(r *Replica) int {
	switch {
	case r.Standby == "":
		return 0
	case !r.Available && (p.orders.Pools[r.Pool].Blocked || r.Node != "" && !p.orders.Dips):
		return 1
	}
	return -1
}

// victims lists the pods that a ReplicaSet can be made to remove, in turn. It removes those that have come
// least far, whatever their cost. So the list ends before the first of those that is not expendable.
func (p *planner) victims(set Set, expendable func(*Replica) bool) (victims []*Replica) {
	own := p.where(func(r *Replica) bool { return r.Owner == set.UID && !p.gone[r] })
	slices.SortStableFunc(own, func(a, b *Replica) int {
		return cmp.Or(cmp.Compare(a.stage(), b.stage()), order.First(expendable(a), expendable(b)))
	})
	if i := slices.IndexFunc(own, func(r *Replica) bool { return !expendable(r) }); i >= 0 {
		return own[:i]
	}
	return own
}

// roll sees to the standbys during a rollout. Moves and probes wait for its end. A pod that is leaving,
// or is stuck on its node, still gets a replacement from its own ReplicaSet.
func (p *planner) roll() (done bool) {
	if !p.rolling {
		return false
	}
	for _, set := range p.Sets {
		if set.Owner == p.UID && set.Size > 0 {
			p.replace(set)
		}
	}
	return true
}

func (p *planner) replace(set Set) {
	failing := func(r *Replica) bool {
		return r.Leaving && p.proven(r) || r.Node != "" && p.overdue(r) && (!r.WasReady || !r.protected)
	}
	wanting := p.where(func(r *Replica) bool { return r.Owner == set.UID && failing(r) })
	standbys := p.where(func(r *Replica) bool { return r.Standby != "" && r.Hash == set.Hash })
	victims := p.victims(set, func(r *Replica) bool { return !r.Ready || failing(r) && !r.protected })
	if set.UID == p.newest.UID {
		// The Deployment's controller would spend an extra available replica of the newest ReplicaSet on the rollout too.
		victims = slices.DeleteFunc(victims, func(r *Replica) bool {
			return r.Ready || !slices.ContainsFunc(wanting, func(w *Replica) bool { return !w.Ready })
		})
	}
	spare := p.succession(set).handIn(slices.DeleteFunc(slices.Clone(standbys), func(r *Replica) bool { return !r.Available || r.Leaving }), victims)
	// A ReplicaSet is short only while its pods are refused, perhaps for the quota that its standbys use.
	missing := int(set.Size) - len(p.where(func(r *Replica) bool { return r.Owner == set.UID }))
	for _, r := range spare[:min(max(missing, 0), len(spare))] {
		p.handIn(r, nil)
	}
	// A release that fits no node blocks every pool, though the pods that have to leave would fit.
	leaves := slices.ContainsFunc(wanting, func(r *Replica) bool { return r.Leaving })
	lastResort := func(pool int) bool {
		return leaves && p.orders.Pools[pool].Blocked && (p.steering.stuck || p.steering.shut[pool] && p.steering.goals[pool] > 0)
	}
	for _, r := range slices.Backward(standbys) {
		sound := r.Available && !r.Leaving
		switch wanted := len(wanting) > 0; {
		case p.gone[r]:
		case wanted && (sound || !r.Leaving && (!p.stuck(r) || lastResort(r.Pool)) && p.Failure == ""):
		case r.Available && p.needs(&r.Pod):
		default:
			p.delete(r)
			continue
		}
		if sound || !r.Available {
			wanting = wanting[min(1, len(wanting)):]
		}
	}
	t := p.tally(set.Hash)
	for _, r := range wanting {
		t.add(r.Pool, true, r.Cost, -1)
		pool := p.steering.next(t)
		if open := !p.steering.shut[pool] && !p.orders.Pools[pool].Blocked; (open || r.Leaving && lastResort(pool)) && p.Failure == "" {
			p.create(t, set, pool)
		}
	}
}
