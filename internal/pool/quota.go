package pool

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/order"
)

// A standby uses the namespace's quota, even while it has no node. So one that only waits gives way to any pod that is needed more.

// findStarved looks for workloads of other kinds that lack quota, while a probe may stand. Only their events tell.
func (c *Census) findStarved(ctx context.Context) {
	if !slices.ContainsFunc(c.query.Balancer.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Blocked != nil }) {
		return
	}
	// A watch that does not work brings another pass once it does.
	words, _ := c.store.Words(ctx, c.Workload)
	own := owners(c.UID, c.Sets)
	for _, w := range words {
		if at := time.Unix(w.At, 0); w.OutOfQuota && at.After(c.Starved) && !slices.Contains(own, w.About) {
			c.Starved = at
		}
	}
}

// makeWay leaves the namespace's quota to another workload that lacks it, as far as the standbys only stand and wait.
// That ends after a while, since the quota may be for something else.
func (p *planner) makeWay() {
	if p.some(func(r *Replica) bool { return r.Leaving }) || !p.waitUntil(p.Starved.Add(yieldAfter)) {
		return
	}
	p.orders.Barred = append(slices.Clip(p.orders.Barred), Create)
	for _, r := range p.where(func(r *Replica) bool { return r.Standby != "" && !r.Ready && (r.Node == "" || p.stuck(r)) }) {
		p.delete(r)
	}
}

// yield gives way to a ReplicaSet that cannot create its pods, which may be for want of the quota that the standbys use.
func (p *planner) yield() (done bool) {
	if p.makeWay(); len(p.removed) > 0 {
		return true
	}
	if p.Failure == "" || p.rolling {
		return false
	}
	room := p.Spec - p.owned()
	for _, r := range p.where(func(r *Replica) bool { return r.Standby != "" }) {
		if room <= 0 {
			break
		}
		if room--; r.Available {
			p.handIn(r, nil)
		} else {
			p.delete(r)
		}
	}
	return p.Spec > p.owned()
}

// nudge wakes a ReplicaSet that a quota has refused, once a dry run has passed. Its own wait doubles with
// every change to one of its pods, Evenkeel's included, and room in the quota does not end it.
func (p *planner) nudge() {
	passed := func(r Rehearsal) bool { return r.Err == nil && r.at.Equal(p.Now) }
	if !p.OutOfQuota || !slices.ContainsFunc(slices.Collect(maps.Values(p.Rehearsals)), passed) {
		return
	}
	for _, set := range p.active {
		own := p.where(func(r *Replica) bool { return r.Owner == set.UID })
		if n := len(own); n > 0 && int64(n) < set.Size && !p.gone[own[n-1]] {
			p.do(Action{Kind: Nudge, Pod: own[n-1].Pod})
		}
	}
}

// findJam looks for a rollout's pod that has no node, though its pool has had its time and no other is about to be tried.
// A standby, or a pod that is exiting and is not overdue, shows that the quota has room beside it.
func (p *planner) findJam() {
	waits := func(r *Replica) bool {
		return r.Standby == "" && r.Unschedulable > 0 && p.steering.shut[r.Pool] && !p.gone[r]
	}
	p.jammed = p.rolling && !p.settling && p.some(waits) && !slices.ContainsFunc(p.Pods, func(pod Pod) bool {
		return pod.Terminating && p.waitUntil(time.Unix(pod.ExitBy+1, 0)) || pod.Standby != "" && !pod.Gone
	})
}

// byNeed orders the pools by their right to a scarce quota: those that work first, and then those that replace leaving pods.
func (p *planner) byNeed(a, b int) int {
	replaces := func(pool int) bool {
		return p.some(func(r *Replica) bool { return r.Pool == pool && r.Leaving })
	}
	return cmp.Or(order.Last(p.orders.Pools[a].Blocked, p.orders.Pools[b].Blocked), order.First(replaces(a), replaces(b)))
}

// ration takes the quota for one pool's standbys from those that have no node, and less right to it.
func (p *planner) ration(pool int) {
	for _, r := range p.where(func(r *Replica) bool {
		return r.Standby != "" && r.Unschedulable > 0 && !p.gone[r] && p.byNeed(pool, r.Pool) < 0
	}) {
		p.delete(r)
	}
}
