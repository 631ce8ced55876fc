package target

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A target's pods are read only for evacuation, or when there is a sign that its status leaves something out.

// surveyIfNeeded looks for evacuating and crashing replicas. It returns nil if there is no reason to.
func surveyIfNeeded(ctx context.Context, store Store, q Query, t *Scalable) (*Survey, error) {
	if !t.hasReplicas() {
		return nil, nil
	}
	if err := q.Hidden(q.Previous); err != nil {
		return nil, fmt.Errorf("the nodes of its evacuating replicas: %w", err)
	}
	suspect := spec.Fallback(q.Balancer) != nil && !t.Removable() && mayBeCrashing(t, q.Previous)
	needed := q.Previous.EvacuatingReplicas > 0 && q.Nodes != nil || asked(q) || suspect
	// While a watch fills, as at a start, every Balancer would list its pods for a notice that few have.
	if !needed && !judgesBlock(t, q) && (q.Nodes == nil || store.Filling(ctx, t)) {
		return nil, nil
	}

	s, err := surveyReplicas(ctx, store, q, t, suspect)
	if err != nil && !needed {
		// Its status holds for all that is known, so it must not be frozen. The watch that failed brings another pass.
		log.FromContext(ctx).Error(err, "Could not tell whether a target has replicas on leaving nodes", "target", t.String())
		return nil, nil
	}
	return s, err
}

func surveyReplicas(ctx context.Context, store Store, q Query, t *Scalable, crashes bool) (*Survey, error) {
	terms := Terms{
		Balancer: q.Balancer, Previous: q.Previous, Now: q.Now, MinReadySeconds: t.Object.MinReadySeconds, Notices: q.Notices,
		FindEvacuees: q.Nodes != nil || asked(q), FindCrashes: crashes,
	}
	replicas, err := t.adapter.replicas(t.Object, t.noting(store.Watched(ctx, t)))
	if err == nil && asked(q) {
		terms.Once, err = neverTwice(ctx, store, q.Balancer, t)
	}
	if err != nil {
		return nil, err
	}
	return NewSurvey(ctx, replicas, terms)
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

// mayBeCrashing reports whether a replica that looks available may only be between two crashes.
// A target that has just been blocked is also looked at, while the replicas that it lost are still there.
func mayBeCrashing(t *Scalable, previous *v1alpha1.TargetStatus) bool {
	memory, blocked := &previous.Memory, previous.Blocked != nil
	arrived := min(t.Reading.Available, t.Reading.Requested) > int64(previous.AvailableReplicas)
	return memory.StayUpSeconds > 0 || arrived && (memory.LostReplica || blocked) || blocked && memory.LostReplica
}
