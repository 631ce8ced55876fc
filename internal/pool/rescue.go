package pool

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/internal/spec"
)

// A new pod is steered to one pool, so that this pool's autoscaler is asked first. If the pod finds no node and the
// Deployment is short without it, a scout looks for room that another pool has now. A scout is a standby that may
// start in any pool, and that autoscalers pass over. It stands for as long as the pod waits, and takes that
// pod's place as soon as it has a node. If it finds none, another tries the nodes that are in no pool.
//
// Scouts also stand in for a pod whose node has gone. And they are the last resort of a drain, once no pool has found a node for a replacement.
//
// Where there can be no extra pod, the waiting pod is deleted instead, and its successor may start in any pool.

// stranded lists the Deployment's pods that wait for a node in the one pool that they were steered to.
func (c *Census) stranded() []*Replica {
	if spec.Fallback(c.query.Balancer) == nil || c.blind {
		return nil
	}
	return c.where(func(r *Replica) bool { return r.Standby == "" && r.Unschedulable > 0 && r.strict() })
}

// shortfall is how many pods the Deployment lacks on nodes that stay, given which are of no use. Nor is a release that has yet to work.
// What a move may take down is not missing. To find such a pod room where it came from would only undo the move.
func (c *Census) shortfall(useless func(*Replica) bool) int64 {
	short, b := c.Spec-c.count(func(r *Replica) bool { return r.Node != "" && !r.Leaving && c.proven(r) && !useless(r) }), c.query.Balancer
	if easing := spec.Easing(b); easing != nil && easing.MaxUnavailable != nil && b.Status.Progress != nil && b.Status.Progress.Moving {
		allowed, _ := intstr.GetScaledValueFromIntOrPercent(easing.MaxUnavailable, int(c.Spec), false) // the schema admits none that is malformed
		short -= int64(allowed)
	}
	return short
}

// lacksScouts reports whether new pods have to find room by themselves. Once they have, that lasts until all have a node.
func (c *Census) lacksScouts(already bool) bool {
	if already && (c.settling || c.rolling || c.some(func(r *Replica) bool { return r.Standby == "" && r.Node == "" })) {
		return true
	}
	return (c.Once != "" || c.Failure != "" || c.query.cramped || c.refusedEverywhere()) && len(c.stranded()) > 0 && c.shortfall(func(*Replica) bool { return false }) > 0
}

// withoutScouts reports whether none can run, or they would take the quota that the Deployment's own pods need.
// A scout that was only refused is tried again, unless a successor of the stranded pods can look for room instead.
func (p *planner) withoutScouts(stranded []*Replica) bool {
	spans := func(r *Replica) bool { return !p.steering.anyPool(r.Pool, p.Spec, p.Status.AnyPool).Empty() }
	return p.Status.AnyPool != "" && (p.Once != "" || p.Failure != "" || p.query.cramped && slices.ContainsFunc(stranded, spans))
}

// unsaved lists a ReplicaSet's leaving pods whose standbys have found no node. One whose node has gone is missing already.
// Any other counts only if it is rushed, or while its eviction waits in vain, since every pool is blocked or has a standby with no node.
func (p *planner) unsaved(set Set) []*Replica {
	waits := p.where(func(r *Replica) bool { return r.Standby != "" && r.Unschedulable > 0 })
	if len(waits) == 0 || p.blind || spec.Fallback(p.query.Balancer) == nil {
		return nil
	}
	inVain := !slices.ContainsFunc(p.pools(), func(pool int) bool {
		return p.steering.most[pool] > 0 && !p.orders.Pools[pool].Blocked && !slices.ContainsFunc(waits, func(r *Replica) bool { return r.Pool == pool })
	})
	held := func(r *Replica) bool {
		return r.Ready && !r.protected && r.evacuee.Entry >= 0 && !r.evacuee.Released && p.Now.Before(r.evacuee.Until)
	}
	return p.succession(set).unreplaced(func(r *Replica) bool {
		return r.Leaving && (r.node.Gone || (inVain && held(r) || p.rushed(r)) && p.givesUp(r))
	})
}

// A pod is rushed for the last leastRush of its time, or for as long as it took to start and rushMargin more.
const leastRush, rushMargin = 30 * time.Second, 5 * time.Second

// rushed reports whether a leaving pod can wait no longer for a new node, so that its replacement must start on one that runs.
// That is at once for a notice of 30 s. Under Karpenter a rover sees to it.
func (p *planner) rushed(r *Replica) bool {
	e := r.evacuee
	if !r.Leaving || !r.Ready || r.protected || e.Released || e.Notice.Karpenter || e.Entry < 0 && !e.Notice.Certain() {
		return false
	}
	ends := e.Until
	if began := p.query.Balancer.Status.Evacuation; e.Entry < 0 && began != nil {
		ends = e.Notice.Deadline(began.Since.Time, r.Grace)
	}
	start := time.Duration(max(r.ReadySince-max(r.StartTime, r.Created), 0)+p.MinReadySeconds) * time.Second
	return !p.waitUntil(ends.Add(-max(start+rushMargin, leastRush))) && (e.Notice.Certain() || p.Now.Before(ends))
}

// givesUp reports whether a hand-in can make a ReplicaSet remove a pod that is leaving. It would first remove
// any that has come less far. And the Deployment's controller would spend a hand-in to the newest on its rollout.
func (c *Census) givesUp(pod *Replica) bool {
	return (!c.rolling || pod.Owner != c.newest.UID) && !c.some(func(r *Replica) bool { return r.Owner == pod.Owner && r.stage() < pod.stage() })
}

// rescue hands in the scouts that have found room, and sends others. It reports whether it has handed any in.
func (p *planner) rescue() (done bool) {
	stranded := p.stranded()
	switch short := p.shortfall(func(r *Replica) bool { return r.Standby != "" && p.stuck(r) }); {
	case short <= 0, p.withoutScouts(stranded):
		stranded = nil
	case !p.rolling:
		stranded = stranded[:min(int64(len(stranded)), short)]
	}
	for _, set := range p.active {
		pods := slices.DeleteFunc(slices.Clone(stranded), func(r *Replica) bool { return r.Hash != set.Hash })
		if len(pods) == 0 {
			pods = p.unsaved(set)
		}
		done = p.scout(set, pods) || done
	}
	return done
}
