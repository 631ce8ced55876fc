// Package sim is a simulated cluster, in which the controller's own decision can be played with no API server.
//
// A Cluster keeps counts, so that a million replicas cost no more than one. A Deployment keeps the pods of a workload, for
// whole passes. This package's tests also have models with controllers that lag and faults, and hold the counts to those.
package sim

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// Cluster is one Balancer and its targets. No status lags, and every requested replica
// can be available by the next decision, except in a failing target.
type Cluster struct {
	balancer.Snapshot
	// Failing names the targets that start no further replica.
	Failing []string
}

// Starts reports whether a target starts the replicas that are requested of it.
func (c *Cluster) Starts(t *balancer.Target) bool {
	return t.Access == balancer.Managed && !slices.Contains(c.Failing, t.Name)
}

// Empty takes away all of a target's replicas, and whatever they held.
func Empty(t *balancer.Target) {
	if t.Reading = (balancer.Reading{Requested: t.Requested, Existing: t.Requested, Free: t.Requested}); t.Capacity != nil {
		t.Capacity = &balancer.Capacity{Size: t.Capacity.Size, Fresh: t.Capacity.Fresh}
	}
}

// Starve leaves a target with no node for any further replica.
func (c *Cluster) Starve(t *balancer.Target) {
	// Any time before the request: the wait then counts from that.
	t.Unschedulable = time.Unix(0, 0)
	c.Failing = append(c.Failing, t.Name)
}

// Warn puts up to n of a target's available replicas on leaving nodes.
func Warn(t *balancer.Target, n int64) {
	t.Evacuating = max(min(n, t.Available-t.Occupied), 0)
	t.EvacuatingAvailable, t.Reclaimed = t.Evacuating, min(t.Reclaimed, t.Evacuating)
}

// Reclaim is Warn for nodes that the cloud takes away.
func Reclaim(t *balancer.Target, n int64) {
	t.Reclaimed = n
	Warn(t, n)
}

// EndNodes takes away the evacuating replicas, and reports whether there were any.
func (c *Cluster) EndNodes() (ended bool) {
	for i := range c.Targets {
		t := &c.Targets[i]
		ended = ended || t.Evacuating > 0
		t.Available, t.Free = t.Available-t.Evacuating, t.Free+t.Evacuating
		Warn(t, 0)
	}
	return ended
}

// CatchUp lets earlier shrinks finish, since the model's statuses never lag. Matches hold still, so no game server is left over.
func (c *Cluster) CatchUp() {
	c.Sizing.KeepsLeftovers = false
	for i := range c.Targets {
		t := &c.Targets[i]
		t.Available = max(t.Occupied, min(t.Available-t.Leaving, t.Requested))
		t.Existing, t.Leaving, t.Stale, t.Memory.CreditLimit = t.Requested, 0, false, nil
		t.Play, t.Memory.Play = balancer.Play{}, balancer.PlayMemory{}
		Warn(t, t.Evacuating)
	}
}

// Decide makes the next decision, and keeps its memory. The steps are left to the caller.
func (c *Cluster) Decide(now time.Time) balancer.Decision {
	d := balancer.Decide(c.Snapshot, now)
	c.Memory = &d.Memory
	for i := range c.Targets {
		c.Targets[i].Memory = d.Targets[i].Memory
	}
	return d
}

// Scale charges a shrink as the decision does: the free replicas go, then available ones, and the evacuating last.
func Scale(t *balancer.Target, to int64) {
	removed := t.Requested - to
	t.Available = max(t.Available-max(removed-t.Free, 0), t.Occupied)
	t.Requested, t.Existing, t.Free = to, to, max(t.Free-removed, 0)
	if Warn(t, t.Evacuating); t.Available == t.Occupied {
		t.Free = to - t.Occupied
	}
}

// StartReplicas makes the requested replicas available, and reports whether any was not.
func (c *Cluster) StartReplicas() (started bool) {
	for i := range c.Targets {
		t := &c.Targets[i]
		if c.Starts(t) {
			started = started || t.Available < t.Requested
			evacuating := t.Evacuating
			t.Reading = balancer.Reading{Requested: t.Requested, Existing: t.Requested, Available: t.Requested, Occupied: t.Occupied, Reserved: t.Reserved, Reclaimed: t.Reclaimed}
			Warn(t, evacuating)
		}
	}
	return started
}

// TimerRunning reports whether a target is yet to be blocked, or returned to.
// Retries do not count: in a failing target they go on for ever.
func (c *Cluster) TimerRunning() bool {
	return slices.ContainsFunc(c.Targets, func(t balancer.Target) bool {
		m := t.Memory
		return t.Access == balancer.Managed && (len(m.Starting) > 0 || m.Blocked != nil && !m.Blocked.UpSince.IsZero())
	})
}

// Sums counts the replicas of all targets.
func (c *Cluster) Sums() (available, requested int64) {
	for _, t := range c.Targets {
		available += t.Available
		requested += t.Requested
	}
	return available, requested
}
