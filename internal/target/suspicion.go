package target

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A target's pods are read only for evacuation, or when there is a sign that its status leaves something out.

// schedulingTime is how long a target may be short before its pods are looked at. Most have a node by then.
const schedulingTime = time.Second

// surveyIfNeeded looks for evacuating and crashing replicas. It returns nil if there is no reason to.
func surveyIfNeeded(ctx context.Context, store Store, q Query, t *Scalable) (*Survey, error) {
	was := q.Previous.EvacuatingReplicas > 0
	if !t.HasReplicas() {
		return nil, nil
	}
	if was && q.NodesErr != nil && !apierrors.IsForbidden(q.NodesErr) {
		// To go on as if the notice were withdrawn would remove the replacements.
		return nil, fmt.Errorf("the nodes of its evacuating replicas: %w", q.NodesErr)
	}
	suspect := spec.Fallback(q.Balancer) != nil && !t.Removable() && mayBeCrashing(t, q.Previous)
	needed := was && q.Nodes != nil || asked(q) || suspect
	// While a watch fills, as at a start, every Balancer would list its pods for a notice that few have.
	if !needed && !judgesBlock(t, q) && (q.Nodes == nil || store.Filling(ctx, t)) {
		return nil, nil
	}

	s, err := t.Survey(store.Watched(ctx, t), q.Now)
	if err == nil && asked(q) {
		s.Once, err = neverTwice(ctx, store, q.Balancer, t)
	}
	if err == nil && (q.Nodes != nil || asked(q)) {
		err = s.FindEvacuating(ctx, q.Balancer, q.Notices, nil)
	}
	if err == nil && suspect {
		s.FindCrashing(q.Previous)
	}
	if err != nil && !needed {
		// Its status holds for all that is known, so it must not be frozen. The watch that failed brings another pass.
		log.FromContext(ctx).Error(err, "Could not tell whether a target has replicas on leaving nodes", "target", t.String())
		return nil, nil
	}
	return s, err
}

// neverTwice says why a target's pods must not run beside their replacements, or returns "".
func neverTwice(ctx context.Context, store Store, b *v1alpha1.Balancer, t *Scalable) (string, error) {
	why, err := store.RunsOnce(ctx, b.Namespace, t.Facts)
	eased := b.Spec.Policy != nil && b.Spec.Policy.Easing != nil
	if why == "" && t.adapter == &deployment && !eased && !t.Object.Rollout().Surges {
		return "its maxSurge is 0", err
	}
	return why, err
}

// judgesBlock reports whether the decision may ask if a target's stuck replicas run.
func judgesBlock(t *Scalable, q Query) bool {
	f, block, starting := spec.Fallback(q.Balancer), q.Previous.Blocked, q.Previous.Memory.Starting
	switch {
	case f == nil, t.Reading.Available >= t.Reading.Requested, q.Previous.State == v1alpha1.TargetUnknown:
		return false
	case block != nil:
		return block.Futile || !q.Now.Before(block.Until.Time)
	}
	timeout := f.StartupTimeoutSeconds
	for _, listed := range q.Balancer.Spec.Targets {
		if listed.ScaleTargetRef == q.Ref && listed.StartupTimeoutSeconds != nil {
			timeout = int64(*listed.StartupTimeoutSeconds)
		}
	}
	return len(starting) > 0 && !q.Now.Before(starting[0].Since.Add(spec.Seconds(timeout)))
}

// asked reports whether an eviction is in force.
func asked(q Query) bool {
	return q.Balancer.Spec.Evacuation != nil && slices.ContainsFunc(q.Balancer.Status.Evictions, func(e v1alpha1.Eviction) bool { return !evict.Lapsed(e, q.Now) })
}

// Evacuates reports whether any of a Balancer's replicas was evacuating at the last pass.
func Evacuates(b *v1alpha1.Balancer) bool {
	return slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 })
}

// mayBeCrashing reports whether a replica that looks available may only be between two crashes.
// A target that has just been blocked is also looked at, while the replicas that it lost are still there.
func mayBeCrashing(t *Scalable, previous *v1alpha1.TargetStatus) bool {
	memory, blocked := &previous.Memory, previous.Blocked != nil
	arrived := min(t.Reading.Available, t.Reading.Requested) > int64(previous.AvailableReplicas)
	return memory.StayUpSeconds > 0 || arrived && (memory.LostReplica || blocked) || blocked && memory.LostReplica
}

// checkScheduling looks for replicas that need not be waited for, or returns when to. If it cannot, the start-up timeout still applies.
func checkScheduling(ctx context.Context, store Store, q Query, t *Scalable, brief bool) (wake time.Time) {
	f, starting := spec.Fallback(q.Balancer), q.Previous.Memory.Starting
	since, supply := q.Now, func() nodes.Supply { return store.Supply(ctx) }
	switch block := q.Previous.Blocked; {
	case t.Reading.Available >= t.Reading.Requested:
		return time.Time{}
	case t.Reading.Play.Digest != 0 && block == nil:
		// Servers keep coming up, even in a pool that is full, so the time that it has been short says nothing.
	case block != nil && block.ProbeTaken && t.Removable():
		// Only the next probe can tell a match that has ended from a pool that has gone.
	case brief && block != nil && block.Phase != v1alpha1.ProbeResting:
	case Evacuates(q.Balancer) && len(starting) == 0:
		// With no fallback, nothing says since when it has been short.
		since = q.Now.Add(-time.Minute)
	case Evacuates(q.Balancer):
		since = starting[0].Since.Time
	case f == nil || f.UnschedulableTimeoutSeconds == nil && t.Reading.Play.Digest == 0:
		return time.Time{}
	case Rests(block):
		supply = func() nodes.Supply { return nodes.Supply{} }
	case block != nil:
	case len(starting) == 0:
		return time.Time{}
	default:
		since = starting[0].Since.Time
		if due := since.Add(min(schedulingTime, spec.Seconds(*f.UnschedulableTimeoutSeconds))); q.Now.Before(due) {
			return due
		}
	}
	wake, err := t.FindHopeless(ctx, store, supply, since, q.Now)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not tell whether a target's replicas will get nodes", "target", t.String())
	}
	return wake
}
