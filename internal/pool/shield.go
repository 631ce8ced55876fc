package pool

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// Either autoscaler provides for every pod on a node that it drains, though the pod's standby has taken the room that was meant
// for it. A shield keeps it from launching a node for that pod. The shield is a duration, so it ends even if the controller is gone.
//
// The cluster autoscaler would still set room aside for the pod, find the next node needed, and not look at that again for
// 5 minutes. It sets none aside for a pod whose source is not the API server. A kubelet ignores that annotation, and sets its own.
const configSource, ownSource = "kubernetes.io/config.source", "evenkeel"

// scaleDownTime is how long the cluster autoscaler takes to give up a drain, with a margin.
const scaleDownTime = 3 * time.Minute

// shield marks a pod as not to be disrupted for Karpenter, which goes on with an eviction that it has begun. To the
// cluster autoscaler the pod is too young to scale up for. That looks at it before the first eviction.
func (p *planner) shield() {
	if slices.Contains(p.orders.Barred, Shield) {
		return
	}
	for _, r := range p.where(func(r *Replica) bool { return (r.Leaving && p.Once == "" || r.Disowned) && !p.gone[r] }) {
		switch e := r.evacuee; {
		case r.Disowned && (!r.Leaving || !e.Notice.ScaleDown):
			p.do(unshield(r.Pod))
		case e.Notice.Karpenter && r.Available && !r.Shielded && e.Entry >= 0 && p.Now.Before(e.Until):
			lasts := e.Until.Sub(time.Unix(r.StartTime, 0)).String()
			p.do(Action{Kind: Shield, Pod: r.Pod, Shield: values(labels.Set{doNotDisrupt: lasts, shieldAnnotation: lasts})})
		case e.Notice.ScaleDown && !r.Disowned:
			p.do(Action{Kind: Shield, Pod: r.Pod, Shield: values(labels.Set{scaleUpDelay: r.ageAt(p.Now.Add(scaleDownTime)), configSource: ownSource})})
		}
	}
	p.shieldStandbys()
}

func (r *Replica) ageAt(t time.Time) string {
	return t.Sub(time.Unix(r.Created, 0)).Round(time.Second).String()
}

// handOver is how long before and after a hold's end the standbys that have no node are shielded.
const handOver = 3 * time.Second

// shieldStandbys is for a hold that runs out. For a moment the evicted pods' successors then wait beside
// the standbys, and the cluster autoscaler, which from 1.35 on looks at once, would launch nodes for both.
func (p *planner) shieldStandbys() {
	var ends time.Time
	for _, r := range p.where(func(r *Replica) bool { return r.Leaving && r.evacuee.Entry >= 0 }) {
		ends = pace.Earliest(ends, pace.Ahead(r.evacuee.Until, p.Now))
	}
	if !p.autoscaler || ends.IsZero() || p.waitUntil(ends.Add(-handOver)) {
		return
	}
	for _, r := range p.where(func(r *Replica) bool { return r.Standby != "" && r.Unschedulable > 0 && !r.Delayed && !p.gone[r] }) {
		p.do(Action{Kind: Shield, Pod: r.Pod, Shield: values(labels.Set{scaleUpDelay: r.ageAt(ends.Add(handOver))})})
	}
}

// unshield takes off the one part of a shield that does not end by itself.
func unshield(pod Pod) Action {
	return Action{Kind: Shield, Pod: pod, Shield: map[string]*string{configSource: nil}}
}

// TakeShield changes a pod to what the watch would show after a Shield action.
func (p *Pod) TakeShield(a Action) {
	p.Delayed = p.Delayed || a.Shield[scaleUpDelay] != nil
	p.Shielded, p.Disowned = p.Shielded || a.Shield[doNotDisrupt] != nil, a.Shield[configSource] != nil
}
