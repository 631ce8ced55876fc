package pool

import (
	"context"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/target"
)

// The cluster autoscaler first packs every pending pod onto the nodes that are on their way, and only then passes over those with a
// scale-up delay. So a scout that stood would push a real pod off those nodes, and that pod would get another node. A lookout
// stands in its place. Its priority is so low that the autoscaler ignores it. It is never handed in: once it has a node, scouts follow.

// lookoutPriority is just below the autoscaler's default cutoff for expendable pods.
const lookoutPriority = -11

// besideAutoscaler reports whether the cluster autoscaler runs. It asks only once some pod has found no node.
func (c *Census) besideAutoscaler(ctx context.Context) bool {
	waits := func(r *Replica) bool { return r.Unschedulable > 0 }
	if !slices.ContainsFunc(c.scouts, waits) && len(c.stranded()) == 0 && (!target.Evacuates(c.query.Balancer) || !c.some(waits)) {
		return false
	}
	words, _ := c.store.Words(ctx, c.Workload) // the supply may still tell
	// The supply is read whatever the words say, so that a node that arrives brings a pass.
	supply := c.store.Supply(ctx)
	return target.NewOutlook(words, func() nodes.Supply { return supply }).Runs(target.ClusterAutoscaler)
}

// watched reports whether a pool needs no scout beside the cluster autoscaler, because one of the Deployment's pods waits for it.
// That pod takes any room there. A scout would only take it from the pod, on the nodes that were launched for that.
func (c *Census) watched(pool int) bool {
	return c.autoscaler && c.some(func(r *Replica) bool { return r.Pool == pool && r.Standby == "" && r.strict() && r.Unschedulable > 0 })
}

// intrudes reports whether a lookout has only got to such a pool's new node before that pod. Scouts that followed would take the pod's room.
func (c *Census) intrudes(scout *Replica) bool {
	return scout.Role == Lookout && scout.Node != "" && c.watched(scout.Pool)
}

// refusedEverywhere reports whether no pool can start pods, and an autoscaler has said so of one. It may only be unable to
// tell which labels the nodes of an empty group would have, and would then launch one for a pod that is as its template says.
func (c *Census) refusedEverywhere() bool {
	return c.steering.stuck && slices.ContainsFunc(c.pools(), func(i int) bool {
		b := c.previous(i).Blocked
		return b != nil && b.Reason == string(balancer.Refused)
	})
}

// asksEverywhere reports whether the Deployment's own pods wait for a node of any kind. A standby beside them would get a node of its own.
func (c *Census) asksEverywhere() bool {
	return c.Status.AnyPool == v1alpha1.AnyPoolForRoom && c.refusedEverywhere() &&
		c.some(func(r *Replica) bool { return r.Standby == "" && r.Node == "" })
}
