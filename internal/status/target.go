package status

import (
	"cmp"
	"fmt"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func targetStatus(p *plan.Plan, i int, cause *v1alpha1.Cause) v1alpha1.TargetStatus {
	t, outcome, s := &p.Targets[i], &p.Decision.Targets[i], remembered(p, i)
	if s.EvacuatingReplicas > 0 {
		s.LeavingNodes = leavingNodes(t)
	}
	if polled := t.State.Polled; polled != nil {
		s.Polled = &v1alpha1.Cause{Reason: polled.Reason, Message: printable.Clip(polled.Message, 300)}
	}
	if t.Access != balancer.Managed {
		s.State, s.Reason, s.Message = troubledState(p, t)
		return s
	}
	if s.Blocked != nil {
		s.Blocked.Needed = outcome.Needed
	}
	if s.Blocked != nil && !returning(&s) {
		s.StuckReplicas = convert.Int32(outcome.Requested - outcome.Evacuating - outcome.Memory.Available - int64(s.Blocked.Awaited))
	}
	s.State, s.Reason, s.Message = managedState(p, i, &s)
	if s.Cause = cause; cause != nil && s.State != v1alpha1.TargetSteady {
		s.Reason, s.Message = cause.Reason, s.Message+": "+cause.Message
	}
	if s.EvacuatingReplicas > 0 && s.State != v1alpha1.TargetEvacuating {
		s.Message += "; " + describeEvacuation(&s)
	}
	s.Message = printable.Clip(s.Message, MostText)
	return s
}

func returning(s *v1alpha1.TargetStatus) bool {
	return s.Blocked != nil && s.Blocked.Phase == v1alpha1.ProbeReturning && s.Blocked.Needed
}

// managedState says how far a target that is simply managed has come.
func managedState(p *plan.Plan, i int, s *v1alpha1.TargetStatus) (state v1alpha1.TargetState, reason, message string) {
	switch t, outcome := &p.Snapshot.Targets[i], &p.Decision.Targets[i]; {
	case returning(s) && s.Blocked.FullAt > 0:
		return v1alpha1.TargetBlocked, "Returning", fmt.Sprintf("its nodes were full at %d servers, so it takes what it has room for: %d of %d requested are available",
			s.Blocked.FullAt, s.AvailableReplicas, s.RequestedReplicas)
	case returning(s):
		return v1alpha1.TargetBlocked, "Returning", fmt.Sprintf("replicas are returning: %d of %d requested are available", s.AvailableReplicas, s.RequestedReplicas)
	case s.Blocked != nil:
		return v1alpha1.TargetBlocked, cmp.Or(s.Blocked.Reason, string(balancer.StartupTimeout)), describeBlock(p, s)
	case max(t.Requested-t.Evacuating, outcome.Requested-outcome.Evacuating) > outcome.Due:
		return v1alpha1.TargetDraining, "AboveGoal", fmt.Sprintf("%d requested, goal %d", max(t.Requested, outcome.Requested), outcome.Due)
	case outcome.Available < outcome.Due:
		return v1alpha1.TargetFilling, "BelowGoal", fmt.Sprintf("%d of %d requested replicas available, goal %d", s.AvailableReplicas, s.RequestedReplicas, outcome.Due)
	case outcome.Retired && t.Exact:
		return v1alpha1.TargetDraining, "Pinned", fmt.Sprintf("%d pods may not be moved, and stay until they are replaced", s.OccupiedReplicas)
	case outcome.Retired:
		return v1alpha1.TargetDraining, "SessionsRunning", fmt.Sprintf("%d occupied servers stay until their sessions end", s.OccupiedReplicas)
	case s.EvacuatingReplicas > 0:
		return v1alpha1.TargetEvacuating, "NodesLeaving", describeEvacuation(s)
	case outcome.Due != outcome.Goal && p.Decision.WaitsForTurn:
		return v1alpha1.TargetWaiting, "OutOfTurn", fmt.Sprintf("stays at %d until the Balancer has a turn, goal %d", outcome.Due, outcome.Goal)
	case outcome.Due != outcome.Goal:
		return v1alpha1.TargetWaiting, "OutsideWindow", fmt.Sprintf("stays at %d until a window opens, goal %d", outcome.Due, outcome.Goal)
	}
	reason, message = priced(p, i)
	return v1alpha1.TargetSteady, reason, message
}

func describeBlock(p *plan.Plan, s *v1alpha1.TargetStatus) string {
	b := s.Blocked
	var next string
	switch {
	case b.Futile:
		next = "not probed, because replicas run without becoming ready wherever they start"
	case !b.Needed:
		next = "not probed while it would get no more"
	case p.Snapshot.Turn == balancer.OutOfTurn && p.Decision.Unplaced == 0:
		next = "the Balancers of BalancerPolicy " + p.Seen.Policy + " take turns to probe it"
	case b.ProbeUpSince != nil:
		next = "a probe is up, and replicas return at " + stamp(b.ProbeUpSince.Add(max(p.Snapshot.Fallback.ReturnAfter, spec.Seconds(s.Memory.ReturnAfterSeconds))))
	case b.Phase == v1alpha1.ProbeOpen:
		next = "new replicas try it first, and the next retry is at " + stamp(b.Until.Time)
	case b.Phase == v1alpha1.ProbeResting && b.BackedOff:
		next = "the cluster autoscaler is backing off, so the next retry is at " + stamp(b.Until.Time)
	case b.Phase == v1alpha1.ProbeResting:
		next = "next retry at " + stamp(b.Until.Time)
	default:
		next = fmt.Sprintf("retrying with %d probes until %s", b.Width, stamp(b.Until.Time))
	}
	if b.Awaited > 0 {
		next = fmt.Sprintf("%d more may still start; %s", b.Awaited, next)
	}
	return fmt.Sprintf("blocked since %s with %d available and %d stuck; %s", stamp(b.Since.Time), s.AvailableReplicas, s.StuckReplicas, next)
}

// troubledState is for a target that is not simply managed.
func troubledState(p *plan.Plan, t *plan.Target) (state v1alpha1.TargetState, reason, message string) {
	if state = v1alpha1.TargetUnknown; t.Access == balancer.Missing {
		state = v1alpha1.TargetMissing
	}
	// The API server's errors can be long, and a condition quotes several targets.
	return state, t.Trouble, printable.Clip(describeTrouble(p, t), 500)
}

func describeTrouble(p *plan.Plan, t *plan.Target) string {
	if t.Borrowed {
		return "waits until the size of " + objectOf(&p.Targets[t.Host]) + " can be set"
	}
	switch t.Trouble {
	case v1alpha1.ReasonNotFound:
		return t.Err.Error()
	case v1alpha1.ReasonUnreadable:
		return "cannot be read: " + t.Err.Error()
	case v1alpha1.ReasonUnwritable:
		if t.Failure.Err == nil {
			// This process has yet to try, so the last one's words stand.
			return t.Previous.Message
		}
		return "cannot be scaled: " + t.Failure.Err.Error()
	case v1alpha1.ReasonConflict:
		return describeRival(t)
	}
	return t.State.Unfit.Message
}

// describeRival names what else scales a target, and the remedy.
func describeRival(t *plan.Target) string {
	switch {
	case t.Holder != "":
		return fmt.Sprintf("the older Balancer %s also lists it and keeps it; remove it from one of the two", t.Holder)
	case t.Rewritten:
		return fmt.Sprintf("field manager %q keeps rewriting its replicas; take replicas out of what it applies, or have it ignore that field", t.Overwrites.Manager)
	}
	return t.State.Autoscaler
}

func describeConflict(t *plan.Target) string {
	return fmt.Sprintf("%s (%s): %s", t.Name, objectOf(t), describeRival(t))
}
