package pass

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func (p *pass) targetStatus(ctx context.Context, i int) v1alpha1.TargetStatus {
	o, t, outcome := p.observed[i], p.snapshot.Targets[i], p.decision.Targets[i]
	s := v1alpha1.TargetStatus{
		Name: o.Name, Group: spec.GroupOf(p.b, o.Name), DrainedBy: o.drainedBy,
		RequestedReplicas: convert.Int32(outcome.Requested), OccupiedReplicas: convert.Int32(t.Occupied), Overwrites: o.overwrites,
	}
	convert.RememberTarget(&s, outcome.Memory)
	s.Memory.Object = o.key
	switch {
	case o.found != nil:
		object := o.found.Object
		s.Memory.UID, s.Memory.Generation, s.Memory.SpecReplicas = object.UID, object.Generation, convert.Int32(object.Spec)
		s.Memory.HasPods = o.found.HasPods
	case o.access == balancer.Frozen:
		last := o.previous.Memory
		s.Memory.UID, s.Memory.Generation, s.Memory.SpecReplicas = last.UID, last.Generation, last.SpecReplicas
		s.Memory.HasPods = last.HasPods
	}
	o.describeVersion(&s)
	if p.snapshot.Fallback != nil {
		o.rememberCrashes(&s.Memory)
	}
	if s.EvacuatingReplicas > 0 {
		s.LeavingNodes = o.leavingNodes()
	}
	if o.access != balancer.Managed {
		o.describeTrouble(&s)
		return s
	}
	s.Cause = p.cause(ctx, o, &s)
	p.describeState(&s, &t, &outcome)
	return s
}

// describeState says how far a target that is simply managed has come.
func (p *pass) describeState(s *v1alpha1.TargetStatus, t *balancer.Target, outcome *balancer.Outcome) {
	switch {
	case s.Blocked != nil && s.Blocked.Phase == v1alpha1.ProbeReturning && outcome.Probed:
		s.State, s.Reason = v1alpha1.TargetBlocked, "Returning"
		s.Message = fmt.Sprintf("replicas are returning: %d of %d requested are available", s.AvailableReplicas, s.RequestedReplicas)
	case s.Blocked != nil:
		s.State, s.StuckReplicas = v1alpha1.TargetBlocked, convert.Int32(outcome.Requested-outcome.Evacuating-outcome.Memory.Available)
		s.Reason, s.Message = cmp.Or(s.Blocked.Reason, string(balancer.StartupTimeout)), p.describeBlock(s, outcome.Probed)
	case max(t.Requested-t.Evacuating, outcome.Requested-outcome.Evacuating) > outcome.Due:
		s.State, s.Reason = v1alpha1.TargetDraining, "AboveGoal"
		s.Message = fmt.Sprintf("%d requested, goal %d", max(t.Requested, outcome.Requested), outcome.Due)
	case outcome.Available < outcome.Due:
		s.State, s.Reason = v1alpha1.TargetFilling, "BelowGoal"
		s.Message = fmt.Sprintf("%d of %d requested replicas available, goal %d", s.AvailableReplicas, s.RequestedReplicas, outcome.Due)
	case outcome.Retired:
		s.State, s.Reason = v1alpha1.TargetDraining, "SessionsRunning"
		s.Message = fmt.Sprintf("%d occupied servers stay until their sessions end", s.OccupiedReplicas)
	case s.EvacuatingReplicas > 0:
		s.State, s.Reason, s.Message = v1alpha1.TargetEvacuating, "NodesLeaving", describeEvacuation(s)
	case outcome.Due != outcome.Goal:
		s.State, s.Reason = v1alpha1.TargetWaiting, "OutsideWindow"
		s.Message = fmt.Sprintf("stays at %d until a window opens, goal %d", outcome.Due, outcome.Goal)
	default:
		s.State = v1alpha1.TargetSteady
	}
	if s.Cause != nil && s.State != v1alpha1.TargetSteady {
		s.Reason, s.Message = s.Cause.Reason, s.Message+": "+s.Cause.Message
	}
	if s.EvacuatingReplicas > 0 && s.State != v1alpha1.TargetEvacuating {
		s.Message += "; " + describeEvacuation(s)
	}
	s.Message = printable.Clip(s.Message, MostText)
}

// describeTrouble fills in the state of a target that is not simply managed.
func (o *observed) describeTrouble(s *v1alpha1.TargetStatus) {
	s.State, s.Reason, s.Message = v1alpha1.TargetUnknown, o.trouble.Reason, printable.Clip(o.trouble.Message, 500)
	if o.access == balancer.Missing {
		s.State = v1alpha1.TargetMissing
	}
}

func (p *pass) describeBlock(s *v1alpha1.TargetStatus, probed bool) string {
	b := s.Blocked
	var next string
	switch {
	case !probed:
		next = "not probed while it would get no more"
	case b.ProbeUpSince != nil:
		next = "a probe is up, and replicas return at " + stamp(b.ProbeUpSince.Add(max(p.snapshot.Fallback.ReturnAfter, spec.Seconds(s.Memory.ReturnAfterSeconds))))
	case b.Phase == v1alpha1.ProbeResting:
		next = "next retry at " + stamp(b.Until.Time)
	default:
		next = fmt.Sprintf("retrying with %d probes until %s", b.Width, stamp(b.Until.Time))
	}
	return fmt.Sprintf("blocked since %s with %d available and %d stuck; %s", stamp(b.Since.Time), s.AvailableReplicas, s.StuckReplicas, next)
}
