package pool

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/internal/nodes"
)

// A pod outlives its node by up to a minute, until Kubernetes collects it. No Service sends it requests, but its
// ReplicaSet still counts it. Once it is deleted its successor is a missing replica, which starts wherever there is room.

// bury deletes the pods whose nodes have been deleted, but for those whose place a standby is about to take.
func (p *planner) bury() (done bool) {
	// The node's machine may still be running the pod.
	if p.Once != "" || slices.Contains(p.orders.Barred, Bury) {
		return false
	}
	dead := p.where(func(r *Replica) bool {
		return r.Standby == "" && r.Leaving && r.node.Gone && !p.orders.Pools[r.Pool].Frozen
	})
	for _, r := range p.unreplaced(dead) {
		p.do(Action{Kind: Bury, Pod: r.Pod})
		p.remove(r)
		p.moves.Requested[r.Pool]++
		done = true
	}
	return done
}

// bury asks the API server about the node, since a watch cannot tell one that has gone from one that it has yet to see.
func (c *Client) bury(ctx context.Context, w *Workload, pod Pod) error {
	_, err := ask(c, "node/"+pod.Node, func() (nodes.Node, error) { return nodes.Get(ctx, c.reader.Client, pod.Node) })
	if err == nil {
		return apierrors.NewConflict(pods.Resource.GroupResource(), pod.Name, fmt.Errorf("its node %s exists", pod.Node))
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return c.pods(w).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
}
