package pool

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/internal/nodes"
)

// A pod outlives its node by up to a minute, until Kubernetes collects it. No Service sends it requests, but its ReplicaSet still counts it.
//
// The node may register again in that minute. So the pod stays until a standby or a scout is available to take its place.

// isLost reports whether a node no longer exists, as far as the watch knows.
func (c *Census) isLost(ctx context.Context, name string) bool {
	node, err := c.store.Node(ctx, name)
	return name != "" && err == nil && node.Gone
}

// mayClash reports whether a pod's successor could be beside another pod whose node is away. Which zone that was in is no longer known.
func (p *planner) mayClash(victim *Replica) bool {
	return victim.Node != "" && p.some(func(r *Replica) bool { return r != victim && r.node.Gone }) &&
		len(p.setOf(victim).Rules.Rules().Apart) > 0
}

// separate deletes the standbys that the template's anti-affinity would have kept from where they are. The scheduler does not count a pod while its node is away.
func (p *planner) separate() (done bool) {
	for _, set := range p.active {
		rules := set.Rules.Rules()
		if len(rules.Apart) == 0 {
			continue
		}
		own := p.where(func(r *Replica) bool { return r.Owner == set.UID && r.located })
		clashes := func(standby *Replica) bool {
			return standby.Standby != "" && standby.Hash == set.Hash && slices.ContainsFunc(own, func(r *Replica) bool { return rules.Clash(r.node, standby.node) })
		}
		for _, r := range p.where(clashes) {
			p.delete(r)
			done = true
		}
		for _, r := range p.scouts {
			if clashes(r) {
				p.do(Action{Kind: Delete, Pod: r.Pod})
				p.gone[r], done = true, true
			}
		}
	}
	return done
}

// confirmLost asks the API server about a pod's node, since a watch cannot tell one that has gone from one that it has yet to see.
func (c *Client) confirmLost(ctx context.Context, pod Pod) error {
	_, err := ask(c, "node/"+pod.Node, func() (nodes.Node, error) { return nodes.Get(ctx, c.reader.Client, pod.Node) })
	if err == nil {
		return apierrors.NewConflict(pods.Resource.GroupResource(), pod.Name, fmt.Errorf("its node %s exists", pod.Node))
	} else if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// bury gives no grace period, since no kubelet would end it.
func (c *Client) bury(ctx context.Context, w *Workload, pod Pod) error {
	if err := c.confirmLost(ctx, pod); err != nil {
		return err
	}
	return c.pods(w).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
}
