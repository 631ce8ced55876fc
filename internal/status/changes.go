package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// Changes tells of what has begun or ended between two stored statuses.
func Changes(p *plan.Plan, earlier, later *v1alpha1.Balancer) (events []Event) {
	for i := range p.Targets {
		t := &p.Targets[i]
		was, is := convert.Previous(earlier, t.Name), convert.Previous(later, t.Name)
		events = append(events, evacuationChange(t, &was, &is), releaseChange(t, &was, &is), drainChange(t, &was, &is),
			conflictChange(t, &was, &is), troubleChange(t, &was, &is), pollingChange(t, &was, &is))
	}
	before, after := earlier.Status.Conditions, later.Status.Conditions
	// A conflict is told of by its target, or else it is a stall.
	for _, conditionType := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionScalingLimited} {
		if meta.IsStatusConditionTrue(after, conditionType) && !meta.IsStatusConditionTrue(before, conditionType) {
			c := meta.FindStatusCondition(after, conditionType)
			events = append(events, warning(nil, c.Reason, c.Message))
		}
	}
	if meta.IsStatusConditionTrue(before, v1alpha1.ConditionStalled) && !meta.IsStatusConditionTrue(after, v1alpha1.ConditionStalled) {
		events = append(events, normal(nil, "StallEnded", "The Balancer is no longer stalled"))
	}
	was, is := meta.FindStatusCondition(before, v1alpha1.ConditionEvacuating), meta.FindStatusCondition(after, v1alpha1.ConditionEvacuating)
	if is != nil && is.Reason == v1alpha1.ReasonNodesForbidden && (was == nil || was.Reason != is.Reason) {
		events = append(events, warning(nil, is.Reason, is.Message))
	}
	if earlier.Status.DeferredReplicas == 0 && later.Status.DeferredReplicas > 0 {
		reason, message := deferred(p)
		events = append(events, normal(nil, reason, message))
	}
	if took, ended := MoveEnded(p, earlier); ended {
		events = append(events, normal(nil, v1alpha1.ReasonAtGoal, fmt.Sprintf("The move took %.1fs, and the total of %d is available", took.Seconds(), p.Decision.Total)))
	}
	return slices.DeleteFunc(events, func(e Event) bool { return e.Reason == "" })
}

// MoveEnded reports whether a plan ends a move that was under way in an earlier status, and how long that took.
func MoveEnded(p *plan.Plan, earlier *v1alpha1.Balancer) (took time.Duration, ended bool) {
	if move := earlier.Status.Progress; move != nil && move.Moving && p.Decision.Settled && p.Decision.Deferred == 0 {
		return p.Seen.Now.Sub(move.StartTime.Time), true
	}
	return 0, false
}

// The functions below return an empty event if there is nothing to tell.

// evacuationChange tells of a notice, and of a target's last evacuating replica.
func evacuationChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	isNew := func(node v1alpha1.LeavingNode) bool {
		return !slices.ContainsFunc(was.LeavingNodes, func(old v1alpha1.LeavingNode) bool { return old.Name == node.Name })
	}
	switch {
	case is.EvacuatingReplicas > was.EvacuatingReplicas && (len(is.LeavingNodes) == mostLeavingNodes || slices.ContainsFunc(is.LeavingNodes, isNew)):
		return normal(t, "Evacuating", t.Name+" has "+describeEvacuation(is))
	case is.EvacuatingReplicas == 0 && was.EvacuatingReplicas > 0:
		return normal(t, "Evacuated", t.Name+" no longer has a replica on a leaving node")
	}
	return Event{}
}

func releaseChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	switch {
	case is.RequestedReplicas == 0:
	case is.Release != nil && (was.Release == nil || !was.Release.StartTime.Equal(&is.Release.StartTime)):
		return normal(t, v1alpha1.ReasonReleasing, fmt.Sprintf("%s is rolling out version %.8s (%s)", t.Name, is.Version, is.Image))
	case is.Release == nil && was.Release != nil && is.AvailableReplicas > 0:
		return normal(t, "Released", fmt.Sprintf("%s runs version %.8s (%s)", t.Name, is.Version, is.Image))
	}
	return Event{}
}

func drainChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	switch {
	case was.DrainedBy == is.DrainedBy:
		return Event{}
	case is.DrainedBy != "":
		return normal(t, "DrainStarted", fmt.Sprintf("PoolDrain %s empties %s", is.DrainedBy, t.Name))
	}
	return normal(t, "DrainEnded", fmt.Sprintf("PoolDrain %s no longer empties %s", was.DrainedBy, t.Name))
}

func conflictChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	switch before, now := health.InConflict(was), health.InConflict(is); {
	case now && !before && !t.Borrowed:
		return warning(t, reasonScaledByAnother, describeConflict(t))
	case before && !now && is.Reason != v1alpha1.ReasonUnreadable:
		return normal(t, "ConflictEnded", "Nothing else scales "+t.Name+" any more")
	}
	return Event{}
}

func troubleChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	switch began := was.State != is.State; {
	case is.State == v1alpha1.TargetUnknown && is.Reason != v1alpha1.ReasonConflict && (began || health.UnknownReason(was) != health.UnknownReason(is)):
		return warning(t, health.UnknownReason(is), t.Name+": "+is.Message)
	case began && (is.State == v1alpha1.TargetBlocked || is.State == v1alpha1.TargetMissing):
		return warning(t, "Target"+string(is.State), t.Name+": "+is.Message)
	case was.Blocked != nil && is.Blocked == nil && is.State != v1alpha1.TargetMissing:
		return normal(t, "TargetUnblocked", fmt.Sprintf("%s is no longer blocked, with %d available", t.Name, is.AvailableReplicas))
	case was.Blocked != nil && is.Blocked != nil && was.Blocked.Phase != is.Blocked.Phase && is.Blocked.Phase == v1alpha1.ProbeReturning:
		return normal(t, "TargetReturning", "A probe has stayed up in "+t.Name+", so replicas return to it")
	}
	return Event{}
}

func pollingChange(t *plan.Target, was, is *v1alpha1.TargetStatus) Event {
	if is.Polled == nil || was.Polled != nil && was.Polled.Reason == is.Polled.Reason {
		return Event{}
	}
	return warning(t, "TargetPolled", t.Name+": "+is.Polled.Message)
}
