package target

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// schedulingTime is how long a target may be short before its pods are looked at. Most have a node by then.
const schedulingTime = time.Second

// Probing reports whether a blocked target is being tried.
func Probing(block *v1alpha1.Blocked) bool {
	return block != nil && block.Phase != v1alpha1.ProbeResting
}

// checkScheduling looks for replicas that need not be waited for, or returns when to. If it cannot, the start-up timeout still applies.
func checkScheduling(ctx context.Context, store Store, q Query, t *Scalable, brief bool) (wake time.Time) {
	f, block, starting := spec.Fallback(q.Balancer), q.Previous.Blocked, q.Previous.Memory.Starting
	since := q.Now
	switch {
	case t.Reading.Available >= t.Reading.Requested:
		return time.Time{}
	case t.adapter.churns != nil && t.adapter.churns(t.Reading, block), brief && Probing(block):
	case Evacuates(q.Balancer) && len(starting) == 0:
		// With no fallback, nothing says since when it has been short.
		since = q.Now.Add(-time.Minute)
	case Evacuates(q.Balancer):
		since = starting[0].Since.Time
	case f == nil || f.UnschedulableTimeoutSeconds == nil:
		return time.Time{}
	case block != nil:
	case len(starting) == 0:
		return time.Time{}
	default:
		since = starting[0].Since.Time
		if due := since.Add(min(schedulingTime, spec.Seconds(*f.UnschedulableTimeoutSeconds))); q.Now.Before(due) {
			return due
		}
	}
	wake, err := findHopeless(ctx, store, q, t, since)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not tell whether a target's replicas will get nodes", "target", t.String())
	}
	return wake
}

// findHopeless puts in the reading what gives no reason to wait for the whole start-up timeout: a refusal, or a pod that has
// no node and no promise of one. The target has been short since the given time. It returns when time alone changes that.
func findHopeless(ctx context.Context, store Store, q Query, t *Scalable, since time.Time) (time.Time, error) {
	r, missing := &t.Reading, max(t.Reading.Requested-t.Reading.Existing, 0)
	if r.Stale {
		missing = 0
	}
	if missing > 0 && t.Object.Failure != "" || slices.ContainsFunc(t.Members, func(m Member) bool { return m.Refused && !m.Gone }) {
		r.Refused, r.Nodeless, r.Uncreated = true, max(missing, 1), missing
		return time.Time{}, nil
	}
	if !t.hasReplicas() {
		return time.Time{}, nil
	}
	find := t.adapter.replicas
	if t.adapter.pods != nil {
		find = t.adapter.pods
	}
	pods, err := find(t.Object, store.Watched(ctx, t))
	if err != nil || !slices.ContainsFunc(pods, Member.Nodeless) && missing == 0 {
		return time.Time{}, err
	}
	words, err := store.Words(ctx, t)
	if err != nil {
		return time.Time{}, err
	}
	block := q.Previous.Blocked
	outlook := NewOutlook(words, func() nodes.Supply {
		// Only the next probe can tell a match that has ended from a pool that has gone.
		if Rests(q.Balancer, block) && (!block.ProbeTaken || !t.Removable()) {
			return nodes.Supply{}
		}
		return store.Supply(ctx)
	})
	p := outlook.Prospects(pods, q.Now)
	if w := outlook.latest[subject{t.Object.UID, Nobody}]; missing > 0 && w.At >= since.Unix() {
		p.Refusal, p.Nodeless, r.Uncreated = w.Refusal, p.Nodeless+missing, missing
	}
	t.refusal = p.Refusal
	p.Amend(r)
	return p.Wake, nil
}

// Rests reports whether a blocked target waits for none of its replicas. A refusal of its probe still matters, but no node that is on its way.
func Rests(b *v1alpha1.Balancer, block *v1alpha1.Blocked) bool {
	return block != nil && block.Phase == v1alpha1.ProbeResting && block.Awaited == 0 && !Evacuates(b)
}

// Supply starts the watches that it needs.
func (r Reader) Supply(ctx context.Context) nodes.Supply { return nodes.Supplies(ctx, r.Session) }
