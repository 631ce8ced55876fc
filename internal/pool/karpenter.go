package pool

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/internal/kube/budget"
)

// findSpare picks a pod that gets a standby and stays, if a PodDisruptionBudget keeps Karpenter from a drifted node. That one
// standby gives the budget room, and Karpenter then replaces the nodes at its own pace. To move the pods without it would
// churn: nothing keeps their replacements off the drifted nodes.
func (c *Census) findSpare(ctx context.Context, q Query) map[string]string {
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

// shield keeps Karpenter from launching a second node for a pod whose eviction is held. It provides for every pod on a node
// that it drains, though the standby has taken the room that it made, unless the pod is marked not to be disrupted. An eviction
// that it has begun goes on all the same. The mark is a duration, so it ends with the hold even if the controller is gone.
func (p *planner) shield() {
	if p.Once != "" || slices.Contains(p.orders.Barred, Shield) {
		return
	}
	for _, r := range p.where(func(r *Replica) bool { return r.Leaving && r.Available && !r.Shielded && !p.gone[r] }) {
		if e := r.evacuee; e.Notice.Karpenter && e.Entry >= 0 && p.Now.Before(e.Until) {
			p.do(Action{Kind: Shield, Pod: r.Pod, For: e.Until.Sub(time.Unix(r.StartTime, 0))})
		}
	}
}
