package pool

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/order"
)

// Pods that each fail after a second would never wait for a whole timeout. So a pool's wait outlasts its pods, until one becomes available.

const (
	// waitOutlasts is how long a wait goes on while its pool has no pod that is starting. It is longer than any pause between two standbys.
	waitOutlasts = 3 * time.Minute
	// A scale-in or a drain can take a pod that is starting. leastVanished in a row are no accident.
	leastVanished = 3
)

// Waits has one for each overlay and template that is waited for.
type Waits map[[2]string]waiting

// waiting is since when no pod has become available in a pool, and when one was last seen to be starting.
type waiting struct {
	since, seen time.Time
	// first is the pod that was then waited for longest. vanished is how many before it have gone.
	first    types.UID
	vanished int
}

func (c *Census) waitKey(pool int) (key [2]string) {
	if o := c.overlay(pool); o != nil {
		key = [2]string{o.Digest, c.newest.Hash}
	}
	return key
}

// waitedFor says since when each replica has been waited for. One whose wait is not the pool's fault has always just begun.
func (c *Census) waitedFor(pool int, replicas []*Replica) []balancer.Batch {
	blameless, waited := balancer.Batch{Replicas: c.missing[pool], Since: c.Now.Add(time.Second)}, []*Replica{}
	w, goesOn := c.query.Waits[c.waitKey(pool)]
	goesOn = goesOn && c.Now.Before(w.seen.Add(waitOutlasts))
	for _, r := range replicas {
		switch {
		case r.Available, r.Leaving:
			goesOn = goesOn && r.ReadySince+c.MinReadySeconds < w.since.Unix()-1
		case pool == c.Rest(), r.Node != "" && !c.proven(r), r.protected && r.WasReady:
			blameless.Replicas, goesOn = blameless.Replicas+1, false
		default:
			waited = append(waited, r)
		}
	}
	slices.SortFunc(waited, func(a, b *Replica) int {
		return cmp.Or(a.waitingSince().Compare(b.waitingSince()), strings.Compare(a.Name, b.Name))
	})
	batches := make([]balancer.Batch, len(waited))
	for i, r := range waited {
		batches[i] = balancer.Batch{Replicas: 1, Since: r.waitingSince()}
	}
	if len(waited) > 0 {
		if !goesOn {
			w = waiting{since: batches[0].Since}
		} else if !slices.ContainsFunc(replicas, func(r *Replica) bool { return r.UID == w.first }) {
			w.vanished++
		}
		if w.seen, w.first, goesOn = c.Now, waited[0].UID, true; w.vanished >= leastVanished {
			batches[0].Since = pace.Earliest(w.since, batches[0].Since)
		}
	}
	if goesOn {
		if c.Waits == nil {
			c.Waits = Waits{}
		}
		c.Waits[c.waitKey(pool)] = w
	}
	return append(batches, blameless)
}

// waitingSince is rounded up, since a pod's times are cut to the second. Being ready between two crashes ends no wait.
func (r *Replica) waitingSince() time.Time {
	if !r.WasReady || r.crashing {
		return time.Unix(r.Created+1, 0)
	}
	return time.Unix(max(r.Created, r.ReadySince)+1, 0)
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
		slices.SortStableFunc(pods, func(a, b *Replica) int { return order.First(a.Standby == "", b.Standby == "") })
		for _, r := range pods[:min(n, int64(len(pods)))] {
			p.awaited[r] = true
		}
	}
}
