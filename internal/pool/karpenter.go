package pool

import (
	"context"
	"fmt"

	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// findSpare picks a pod that gets a standby and stays, if a PodDisruptionBudget keeps Karpenter from a drifted node. That one
// standby gives the budget room, and Karpenter then replaces the nodes at its own pace. To move the pods without it would
// churn: nothing keeps their replacements off the drifted nodes.
func (c *Census) findSpare(ctx context.Context) map[string]string {
	q := c.query
	tight, found := budget.Tight(c.budgets, c.Spec)
	if !found || tight.Slack(c.Spec) < 0 || c.Once != "" || c.rolling || q.Nodes == nil || q.Brief {
		return nil
	}
	var name string
	for _, r := range c.where(func(r *Replica) bool { return r.Ready && r.Standby == "" && !r.protected }) {
		// The survey reports a node that cannot be looked up.
		node, _ := q.Node(ctx, r.Node)
		if _, goes := r.Judge(q.Balancer, q.Notices, node, q.Now); node.Drifted() && !goes && (name == "" || r.Name < name) {
			name = r.Name
		}
	}
	if name == "" {
		return nil
	}
	return map[string]string{name: fmt.Sprintf("drifted, and PodDisruptionBudget %s needs a pod to spare", tight.Name)}
}

// roving is the pools in which a new standby may start, if it is the first for a pod that Karpenter is losing to an interruption.
// Karpenter tries them in their order within one batch. To be refused in one pool and then ask the next would take two, of up to 10 s each.
func (p *planner) roving(pool int) (pools []int, span overlay.Span) {
	interrupted := p.where(func(r *Replica) bool { return r.Leaving && r.evacuee.Notice.Karpenter && r.evacuee.Notice.Reclaim })
	if len(interrupted) == 0 || pool == p.Rest() || p.blind || spec.Fallback(p.query.Balancer) == nil || p.orders.Pools[pool].Blocked {
		return nil, overlay.Span{}
	}
	standbys := len(p.where(func(r *Replica) bool { return r.Standby != "" && !r.Leaving && !p.gone[r] }))
	pools = p.steering.alike(pool, func(i int) bool {
		return p.steering.most[i] >= p.Spec && !p.orders.Pools[i].Blocked && !p.orders.Pools[i].Frozen
	})
	// Among several other pools, only the decision could tell which comes next.
	if len(pools) != 2 || standbys+p.rovers >= len(interrupted) {
		return nil, overlay.Span{}
	}
	p.rovers++
	return pools, p.steering.span(pools)
}
