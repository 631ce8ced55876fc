package target

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A target's pods are read only when there is a sign that its status leaves something out.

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
	threatened := q.Nodes != nil && (t.Removable() || q.Nodes.Threatens(t.Object.Selector) || was)
	suspect := spec.Fallback(q.Balancer) != nil && !t.Removable() && mayBeCrashing(t, q.Previous)
	if !threatened && !suspect {
		return nil, nil
	}

	s, err := t.Survey(store.Watched(ctx, t), q.Now)
	if err == nil && threatened {
		err = s.FindEvacuating(q.Balancer.Spec.Evacuation, func(name string) (nodes.Node, error) { return q.Nodes.Node(ctx, name) })
	}
	if err == nil && suspect {
		s.FindCrashing(q.Previous)
	}
	return s, err
}

// mayBeCrashing reports whether a replica that looks available may only be between two crashes.
// A target that has just been blocked is also looked at, while the replicas that it lost are still there.
func mayBeCrashing(t *Scalable, previous *v1alpha1.TargetStatus) bool {
	memory, blocked := &previous.Memory, previous.Blocked != nil
	arrived := min(t.Reading.Available, t.Reading.Requested) > int64(previous.AvailableReplicas)
	return memory.StayUpSeconds > 0 || arrived && (memory.LostReplica || blocked) || blocked && memory.LostReplica
}

// checkScheduling looks for replicas that need not be waited for, or returns when to. If it cannot, the start-up timeout still applies.
func checkScheduling(ctx context.Context, store Store, q Query, t *Scalable) (wake time.Time) {
	f, starting := spec.Fallback(q.Balancer), q.Previous.Memory.Starting
	since := q.Now
	switch block := q.Previous.Blocked; {
	case f == nil || t.Reading.Available >= t.Reading.Requested:
		return time.Time{}
	case q.Autoscaled && block != nil && block.Phase == v1alpha1.ProbeRetrying:
	case f.UnschedulableTimeoutSeconds == nil || len(starting) == 0:
		return time.Time{}
	default:
		since = starting[0].Since.Time
		if due := since.Add(min(schedulingTime, spec.Seconds(*f.UnschedulableTimeoutSeconds))); q.Now.Before(due) {
			return due
		}
	}
	words := func() ([]Word, error) { return store.Words(ctx, t) }
	if err := t.FindHopeless(store.Watched(ctx, t), words, since); err != nil {
		log.FromContext(ctx).Error(err, "Could not tell whether a target's replicas will get nodes", "target", t.String())
	}
	return time.Time{}
}
