package pool

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// A pod outlives its node by up to a minute, until Kubernetes collects it. No Service sends it requests, but its
// ReplicaSet still counts it. Once it has left the ReplicaSet, its successor is a missing replica, which starts wherever there is room.
//
// The node may register again in that minute. So a pod that is ready is only detached from its ReplicaSet. It stays
// until a successor is available, and is handed back if its node returns before that. It counts in no pool meanwhile.

// lost reports whether a node no longer exists, as far as the watch knows.
func lost(ctx context.Context, store Store, name string) bool {
	node, err := store.Node(ctx, name)
	return name != "" && err == nil && node.Gone
}

// writeOff takes the pods whose nodes have been deleted from their ReplicaSets, but for those whose place a standby is about to take.
func (p *planner) writeOff() (done bool) {
	// The node's machine may still be running the pod.
	if p.Once != "" {
		return false
	}
	for _, r := range p.unreplaced(func(r *Replica) bool { return r.Leaving && r.node.Gone && !p.orders.Pools[r.Pool].Frozen }) {
		switch {
		case !r.Ready && !slices.Contains(p.orders.Barred, Bury):
			p.do(Action{Kind: Bury, Pod: r.Pod})
		case r.Ready && !slices.Contains(p.orders.Barred, Detach) && p.mayGo(r):
			p.do(Action{Kind: Consult, Pod: r.Pod, Victim: r.UID, Stays: true})
			p.do(Action{Kind: Detach, Pod: r.Pod, Victim: r.UID})
		default:
			continue
		}
		p.remove(r)
		p.moves.Requested[r.Pool]++
		done = true
	}
	return done
}

// recall keeps a detached pod for each successor that is not yet available, and deletes the others. It reports whether it has handed any back.
func (p *planner) recall() (done bool) {
	for _, set := range p.active {
		detached := slices.DeleteFunc(slices.Clone(p.detached), func(r *Replica) bool { return r.Hash != set.Hash })
		if len(detached) == 0 {
			continue
		}
		slices.SortStableFunc(detached, func(a, b *Replica) int { return first(!a.lost, !b.lost) })
		missing := int(set.Size) - len(p.where(func(r *Replica) bool { return r.Owner == set.UID }))
		awaited := missing + len(p.where(func(r *Replica) bool { return r.Owner == set.UID && r.newcomer() }))
		victims := p.victims(set, func(r *Replica) bool { return r.newcomer() && p.mayGo(r) })
		for i, r := range detached {
			switch {
			case i >= awaited:
				p.clear(r.Pod)
				continue
			case !r.lost && i < missing:
				p.handIn(r, nil)
			case !r.lost && len(victims) > 0:
				p.handIn(r, victims[0])
				p.moves.Requested[r.Pool]++
				victims = victims[1:]
			default:
				continue
			}
			done = true
		}
	}
	return done
}

// newcomer reports whether a pod has yet to become available for the first time.
func (r *Replica) newcomer() bool { return !r.WasReady || r.Ready && !r.Available && !r.Leaving }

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

// detach needs room in the quota for one successor. A ReplicaSet that is refused all its pods backs off, and nothing can nudge it.
func (c *Client) detach(ctx context.Context, w *Workload, pod Pod) error {
	if err := c.confirmLost(ctx, pod); err != nil {
		return err
	}
	if _, err := c.rehearsePlain(ctx, w); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("its successor would be refused: %w", err)
	}
	return c.patch(ctx, w, pod, metadata{Owners: controlledBy("Deployment", w.Name, w.UID), Labels: values(labels.Set{overlay.StandbyLabel: Detached})})
}

// bury gives no grace period, since no kubelet would end it.
func (c *Client) bury(ctx context.Context, w *Workload, pod Pod) error {
	if err := c.confirmLost(ctx, pod); err != nil {
		return err
	}
	return c.pods(w).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
}
