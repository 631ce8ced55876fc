package pool

import (
	"slices"
	"time"
)

// A standby that no order asks for is deleted, unless it serves and the Deployment is short without it.

// yieldAfter is how long a pod of the Deployment may lack a node before a standby that serves gives way. An autoscaler takes about half of that.
const yieldAfter = 2 * time.Minute

// wait does nothing while the Deployment's own controllers are at work. Otherwise it clears away the standbys that are of no more use.
func (p *planner) wait() (done bool) {
	if p.settling {
		return true
	}
	for _, pod := range p.leftovers {
		if pod.Rejected && p.waitUntil(time.Unix(pod.Created, 0).Add(shunFor)) {
			// It is the evidence against its node.
			continue
		}
		if !pod.Ready || pod.Ended || !p.needs(&pod) {
			p.clear(pod)
		} else if !slices.ContainsFunc(p.orders.Pools, func(o poolOrder) bool { return o.Blocked || o.Leaving > 0 }) {
			// It counts toward the ceiling of a move, though not against a substitute or a replacement.
			p.orders.Slack--
		}
	}
	return false
}

// clear deletes a standby that counts in no pool.
func (p *planner) clear(pod Pod) {
	if !pod.lost {
		p.do(Action{Kind: Delete, Pod: pod})
	} else if !slices.Contains(p.orders.Barred, Bury) {
		p.do(Action{Kind: Bury, Pod: pod})
	}
}

// needs reports whether a standby that serves must stay, because the Deployment lacks an available pod. A budget may have let an eviction
// through on its account. It gives way only where it may be what keeps one of the Deployment's pods from a node, or from the quota.
func (p *planner) needs(standby *Pod) bool {
	// A rollout counts on an old pod that is ready and not yet available to go first. Its cost may make an available one go instead.
	lacking := len(p.where(func(r *Replica) bool { return r.Standby == "" && r.Hash != p.newest.Hash && r.Ready && !r.Available }))
	// A pod whose eviction waits may be let through at any moment, on this standby's account.
	stays := func(r *Replica) bool { return r.Standby == "" && r.Available && (!r.Leaving || r.evacuee.Entry < 0) }
	lacking += max(int(p.Spec)-len(p.where(stays)), 0)
	switch {
	case lacking == 0 || p.OutOfQuota && !p.bridges(standby):
		return false
	case standby.lost || !standby.Ready:
		// It may soon serve, but must not take the place of one that does.
		return true
	}
	for _, r := range p.where(func(r *Replica) bool { return r.Standby == "" && r.Unschedulable > 0 }) {
		if r.Pool != p.Rest() && r.Span == "" && r.Label != standby.Label && len(p.newest.Rules) == 0 {
			continue
		}
		if !p.waitUntil(time.Unix(r.Unschedulable, 0).Add(yieldAfter)) {
			return false
		}
	}
	if len(p.needed) < lacking {
		p.needed[standby.UID] = true
	}
	return p.needed[standby.UID]
}

// bridges reports whether a standby serves only until a pod of its own template, which is starting, does.
func (p *planner) bridges(standby *Pod) bool {
	return p.some(func(r *Replica) bool {
		return r.Standby == "" && r.Hash == standby.Hash && !r.WasReady && r.Unschedulable == 0 && !r.Failing && p.inTime(r)
	})
}

// inTime reports whether a new pod still has time to start.
func (p *planner) inTime(r *Replica) bool {
	return p.waitUntil(time.Unix(r.Created+1, 0).Add(p.orders.Pools[r.Pool].Timeout))
}
