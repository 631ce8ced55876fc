package pool

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// A Deployment that is applied together with its Balancer creates its pods before they can be steered.
// If they find no node, an autoscaler would launch nodes of any kind for them, and then more for their moves.

// newborn is for how long such pods are steered again. An autoscaler has answered by then.
const newborn = 15 * time.Second

// bornTooSoon lists them.
func (p *planner) bornTooSoon() []*Replica {
	began := meta.FindStatusCondition(p.query.Balancer.Status.Conditions, v1alpha1.ConditionBalancing)
	if !p.query.Webhooks || began != nil && began.Status == metav1.ConditionTrue && p.Now.After(began.LastTransitionTime.Add(newborn)) {
		return nil
	}
	return p.where(func(r *Replica) bool {
		return r.Owner == p.newest.UID && r.Unschedulable > 0 && r.Ticket == "" && r.Pool == p.Rest() && p.Now.Before(time.Unix(r.Created, 0).Add(newborn))
	})
}

// steerNewborn evicts them, which is done only if the webhook is seen to steer their successors.
func (p *planner) steerNewborn() (done bool) {
	pods := p.bornTooSoon()
	if len(pods) == 0 || slices.Contains(p.orders.Barred, Evict) {
		return false
	}
	if !slices.Equal(p.Admitted, p.steering.Admitted) {
		// The webhook reads the stored status.
		p.Wake = p.Now
		return true
	}
	t := p.newTally()
	for _, r := range p.where(func(r *Replica) bool { return r.Standby == "" }) {
		t.add(r.Pool, r.Hash == p.newest.Hash, r.Cost, 1)
	}
	for _, r := range pods {
		if next := p.steering.next(t); next != p.Rest() && p.steering.wants(t, next) {
			t.add(r.Pool, true, r.Cost, -1)
			t.add(next, true, 0, 1)
			p.do(Action{Kind: Evict, Pod: r.Pod, Set: p.newest})
			p.remove(r)
			p.requested[next]++
			done = true
		}
	}
	return done
}
