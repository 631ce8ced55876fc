package pool

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

// The cluster autoscaler first packs every pending pod onto the nodes that are on their way, and only then passes over those with a
// scale-up delay. So a scout that stood would push a real pod off those nodes, and that pod would get another node. A lookout
// stands in its place. Its priority is so low that the autoscaler ignores it. It is never handed in: once it has a node, scouts follow.

// lookoutPriority is just below the autoscaler's default cutoff for expendable pods.
const lookoutPriority = -11

// needsLookouts asks only once some scout has found no room.
func (c *Census) needsLookouts(ctx context.Context, store Store) bool {
	if !slices.ContainsFunc(c.scouts, func(r *Replica) bool { return r.Unschedulable > 0 }) {
		return false
	}
	words, _ := store.Words(ctx, c.Workload) // the supply may still tell
	return store.Supply(ctx).ClusterAutoscaler || slices.ContainsFunc(words, func(w target.Word) bool { return w.By == target.ClusterAutoscaler })
}

// refusedEverywhere reports whether no pool can start pods, and an autoscaler has said so of one. It may only be unable to
// tell which labels the nodes of an empty group would have, and would then launch one for a pod that is as its template says.
func (c *Census) refusedEverywhere() bool {
	return c.steering.stuck && slices.ContainsFunc(c.pools(), func(i int) bool {
		b := previous(c.query, i).Blocked
		return b != nil && b.Reason == string(balancer.Refused)
	})
}

// newborn is how long pods that were applied together with their Balancer are steered again. An autoscaler has answered by then.
const newborn = 15 * time.Second

// bornTooSoon lists the pods that find no node, and were created just before the Balancer could steer them.
// An autoscaler would launch nodes of any kind for them, and then more for their moves.
func (p *planner) bornTooSoon() []*Replica {
	began := meta.FindStatusCondition(p.query.Balancer.Status.Conditions, v1alpha1.ConditionBalancing)
	if !p.query.Webhooks || began == nil || p.Now.After(began.LastTransitionTime.Add(newborn)) || slices.Contains(p.orders.Barred, Evict) {
		return nil
	}
	return p.where(func(r *Replica) bool {
		return r.Standby == "" && r.Unschedulable > 0 && r.Ticket == "" && r.Pool == p.Rest() && p.Now.Before(time.Unix(r.Created, 0).Add(newborn))
	})
}

// steerNewborn evicts those pods, if the webhook is seen to steer their successors.
func (p *planner) steerNewborn() (done bool) {
	pods := p.bornTooSoon()
	if len(pods) == 0 {
		return false
	}
	t := p.tally(p.newest.Hash)
	for _, r := range pods {
		next := p.steering.next(t)
		if r.Hash != p.newest.Hash || next == p.Rest() || !p.steering.wants(t, next) || !p.steering.Admitted[next] {
			continue
		}
		t.add(r.Pool, true, r.Cost, -1)
		t.add(next, true, 0, 1)
		p.do(Action{Kind: Evict, Pod: r.Pod, Set: p.newest})
		p.remove(r)
		p.moves.Requested[next]++
		done = true
	}
	return done
}

// findAwaited picks the pods that each blocked pool's order still waits for: those that have come furthest.
func (p *planner) findAwaited() {
	for _, i := range p.pools() {
		n := p.orders.Pools[i].Awaited
		if n == 0 {
			continue
		}
		pods := p.where(func(r *Replica) bool { return r.Pool == i && !r.Available && !r.Leaving && !r.hopeless })
		slices.Reverse(pods)
		slices.SortStableFunc(pods, func(a, b *Replica) int { return first(a.Standby == "", b.Standby == "") })
		for _, r := range pods[:min(n, int64(len(pods)))] {
			p.awaited[r] = true
		}
	}
}
