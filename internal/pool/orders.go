package pool

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/balancer"
)

// orders is what the decision wants of a workload.
type orders struct {
	// Pools is by target.
	Pools []poolOrder
	// Size is what the Deployment's size should come to. With Gradual it gets there only as the pools gain or lose pods, and is never above Total.
	Size, Total int64
	Gradual     bool
	// Slack is how far the decision leaves the requests below the ceiling.
	Slack int64
	// Whole is set if the total is available, Dips if the floor is below it, and AtRest if no move is advancing or waits for its turn.
	Whole, Dips, AtRest bool
	// Rationed is set during an evacuation for which a standby has been refused, as under a quota.
	Rationed bool
	// Barred has the kinds of write that have just failed. No pod is created or evicted while that kind is among them.
	Barred []Kind
}

// poolOrder is what the decision wants of one pool.
type poolOrder struct {
	// Staying and Leaving are how many pods it is to keep on nodes that stay, and on those that leave. Aim is what it is heading for.
	Staying, Leaving, Aim int64
	// Awaited is how many pods that are not available it still waits for, though it is blocked.
	Awaited int64
	// Futile is set if its pods run and are unready, as they are in every pool. No standby can help there.
	Blocked, Frozen, Futile bool
	// Timeout is how long a pod may take to start.
	Timeout time.Duration
}

func (c *Census) ordersOf(s *balancer.Snapshot, g *balancer.Goals) orders {
	o := orders{
		Pools: make([]poolOrder, len(s.Targets)), Size: g.Total, Total: g.Total, Gradual: !c.alone(s), Slack: g.Ceiling,
		Whole: g.Available >= g.Total, Dips: g.Floor < g.Total, AtRest: g.AtRest && !g.WaitsForTurn, Rationed: g.Rationed,
	}
	for kind, f := range c.failures {
		if c.Now.Before(f.RetryAt) {
			o.Barred = append(o.Barred, kind)
		}
	}
	for i := range g.Orders {
		o.Slack = max(o.Slack-g.Orders[i].Next, 0)
	}
	var aims int64
	for _, i := range c.pools() {
		t, given := &s.Targets[i], &g.Orders[i]
		aims += given.Aim
		o.Pools[i] = poolOrder{
			Staying: given.Next - given.Kept, Leaving: given.Kept - given.Spent, Aim: given.Aim, Awaited: ptr.Deref(given.Blocked, balancer.Blocked{}).Awaited,
			Blocked: given.Blocked != nil, Frozen: t.Access == balancer.Frozen, Futile: given.Futile,
			Timeout: ptr.Deref(t.Timeout, ptr.Deref(s.Fallback, balancer.Fallback{}).Timeout),
		}
	}
	switch {
	case c.Status.Follows, o.Pools[c.Rest()].Frozen:
		o.Size, o.Gradual = c.Spec, false
	case o.Gradual:
		o.Size = min(aims, g.Total)
	}
	return o
}
