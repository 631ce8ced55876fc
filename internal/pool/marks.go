package pool

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// Anyone who may label a pod can give it a pool's marks, so they count only where its node bears them out.

// schedulingTime is how long a new pod that is in no pool is given to get a node, on which it may join one.
const schedulingTime = 5 * time.Second

// locate looks up each pod's node. Without the right to read nodes, marks are believed.
func (c *Census) locate(ctx context.Context) error {
	// No node has the empty name, so this only tells whether they can be read.
	_, err := c.store.Node(ctx, "")
	if c.blind = err != nil; errors.Is(err, watch.ErrNotSynced) {
		return err
	}
	for _, r := range slices.Concat(c.Replicas, c.scouts) {
		if r.Node != "" && !c.blind {
			r.node, err = c.store.Node(ctx, r.Node)
			r.located = err == nil && !r.node.Gone
		}
	}
	return nil
}

// join puts each pod that has landed outside the pool of its marks in the one where it runs. So it does with pods that have no
// marks, but the rest keeps as many as no pool has room for: first those that would take a pool past its goal.
func (c *Census) join() {
	var strays []*Replica
	for _, r := range slices.Concat(c.Replicas, c.scouts) {
		switch elsewhere := r.located && !c.holds(r.Pool, r.node); {
		case r.Span != "" && r.located, r.Standby == "" && elsewhere:
			r.Pool = c.fit(r)
			r.joins = r.Standby == "" && (r.Pool != c.Rest() || r.Span != "")
		case elsewhere:
			// Something has rewritten the standby's selector. Handed in, it would only be moved again.
			r.Ready = false
		case r.Standby == "" && r.Pool == c.Rest():
			strays = append(strays, r)
		}
	}
	t, fits := c.tally(c.newest.Hash), map[*Replica]int{}
	// A standby that is to replace a pool's pod must not push another pod into that pool, or the move would never end.
	t.all[c.Rest()] -= c.count(func(r *Replica) bool { return r.Pool == c.Rest() && r.Standby != "" })
	for _, r := range strays {
		if r.untried() && c.waitUntil(time.Unix(r.Created, 0).Add(schedulingTime)) {
			c.settling = true
		}
		fits[r] = c.fit(r)
	}
	for _, needed := range []bool{true, false} {
		for _, r := range strays {
			pool := fits[r]
			if r.Pool == pool {
				continue
			}
			tries := t.all[pool] == 0 && slices.Contains(c.query.Trying, c.Overlays[pool].Label)
			if tries || t.all[c.Rest()] > c.steering.goals[c.Rest()] && (!needed || t.all[pool] < c.steering.goals[pool]) {
				t.add(r.Pool, false, 0, -1)
				t.add(pool, false, 0, 1)
				r.Pool, r.joins = pool, true
			}
		}
	}
}

// fit is the pool that a pod could join, or the rest. It must have that pool's patch, and run on one of its nodes.
func (c *Census) fit(r *Replica) int {
	var given overlay.Pool
	if r.Digest != "" || r.Node == "" {
		i := slices.IndexFunc(c.Overlays, func(o *overlay.Pool) bool { return o != nil && o.Digest == r.Digest })
		if i < 0 {
			return c.Rest()
		}
		if given = *c.Overlays[i]; !r.located || r.Span == "" && c.holds(i, r.node) {
			return i
		}
	}
	best, most := c.Rest(), -1
	for i, o := range c.Overlays {
		if !c.Admitted[i] || !o.SamePatch(given) {
			continue
		}
		if selector, specificity := o.Nodes(); r.node.Matches(selector) && specificity > most {
			best, most = i, specificity
		}
	}
	return best
}
