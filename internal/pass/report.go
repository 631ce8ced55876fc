package pass

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/stored"
)

// status describes the decision, and holds its memory.
func (p *pass) status(ctx context.Context) v1alpha1.BalancerStatus {
	status := p.baseStatus()
	status.Demand = spec.Int32(p.decision.Demand)
	spec.Remember(&status, p.decision.Memory)
	p.describeWindow(&status)
	p.describeCapacity(&status)
	status.Targets = make([]v1alpha1.TargetStatus, len(p.observed))
	var existing, available int64
	for i := range p.observed {
		status.Targets[i] = p.targetStatus(ctx, i)
		existing += p.snapshot.Targets[i].Existing
		available += int64(status.Targets[i].AvailableReplicas)
	}
	status.Replicas, status.AvailableReplicas = spec.Int32(existing), spec.Int32(available)
	p.setConditions(&status, p.conditions(&status)...)
	return status
}

// baseStatus is the stored status, with the fields that come straight from the spec brought up to date.
func (p *pass) baseStatus() v1alpha1.BalancerStatus {
	status := p.b.Status
	status.Conditions = slices.Clone(status.Conditions)
	status.ObservedGeneration = p.b.Generation
	if stored.Problem(p.b) != "" {
		return status
	}
	if !spec.Adopts(p.b) {
		status.ScaleReplicas = p.b.Spec.Replicas
	}
	status.Workload = p.planned
	if selector, ok := spec.Selector(p.b); ok && (p.b.Spec.Selector != nil || p.b.Spec.WorkloadRef == nil) {
		status.Selector = selector
	} else if p.workload != nil {
		status.Selector = p.workload.Object.Selector
	}
	if len(status.Selector) > spec.LongestSelector {
		status.Selector = ""
	}
	return status
}

// refuse reports a spec that cannot be acted on.
func (p *pass) refuse(ctx context.Context, reason, message string) error {
	return p.suspend(ctx, reason, message, v1alpha1.ConditionStalled)
}

// suspend reports why no decision is made. The memory in the status is kept for the next.
func (p *pass) suspend(ctx context.Context, reason, message string, raised ...string) error {
	status := p.baseStatus()
	p.setConditions(&status, idle(reason, message, raised...)...)
	return p.record(ctx, status, false)
}

// await reports the target without which spec.replicas cannot be adopted.
func (p *pass) await(ctx context.Context, awaited *observed) error {
	status := p.baseStatus()
	status.Targets = nil
	var running int64
	for i, o := range p.observed {
		t := p.snapshot.Targets[i]
		entry := v1alpha1.TargetStatus{
			Name: o.Name, State: v1alpha1.TargetSteady, GoalReplicas: spec.Int32(t.Requested),
			RequestedReplicas: spec.Int32(t.Requested), AvailableReplicas: spec.Int32(min(t.Available, t.Requested)),
			Memory: v1alpha1.TargetMemory{Object: o.key},
		}
		o.describeTrouble(&entry)
		status.Targets = append(status.Targets, entry)
		running += t.Requested
	}
	status.DesiredReplicas = spec.Int32(running)

	message := fmt.Sprintf("spec.replicas is absent, and is adopted once every target has been read; waiting for %s: %s", awaited.Name, awaited.trouble.Message)
	p.setConditions(&status, idle("AwaitingTargets", message, p.waitingSince(p.b.CreationTimestamp.Time))...)
	return p.record(ctx, status, false)
}

func (p *pass) targetStatus(ctx context.Context, i int) v1alpha1.TargetStatus {
	o, t, outcome := p.observed[i], p.snapshot.Targets[i], p.decision.Targets[i]
	s := v1alpha1.TargetStatus{
		Name: o.Name, Group: spec.GroupOf(p.b, o.Name), DrainedBy: o.drainedBy,
		RequestedReplicas: spec.Int32(outcome.Requested), OccupiedReplicas: spec.Int32(t.Occupied), Overwrites: o.overwrites,
	}
	spec.RememberTarget(&s, outcome.Memory)
	s.Memory.Object = o.key
	switch {
	case o.found != nil:
		object := o.found.Object
		s.Memory.UID, s.Memory.Generation, s.Memory.SpecReplicas = object.UID, object.Generation, spec.Int32(object.Spec)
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
	if o.describeTrouble(&s) {
		return s
	}

	s.Cause = p.cause(ctx, o, &s)
	switch {
	case s.Blocked != nil && s.Blocked.Phase == v1alpha1.ProbeReturning && outcome.Probed:
		s.State, s.Reason = v1alpha1.TargetBlocked, "Returning"
		s.Message = fmt.Sprintf("replicas are returning: %d of %d requested are available", s.AvailableReplicas, s.RequestedReplicas)
	case s.Blocked != nil:
		s.State, s.StuckReplicas = v1alpha1.TargetBlocked, spec.Int32(outcome.Requested-outcome.Evacuating-outcome.Memory.Available)
		s.Reason, s.Message = cmp.Or(s.Blocked.Reason, string(balancer.StartupTimeout)), p.describeBlock(&s, outcome.Probed)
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
		s.State, s.Reason, s.Message = v1alpha1.TargetEvacuating, "NodesLeaving", describeEvacuation(&s)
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
		s.Message += "; " + describeEvacuation(&s)
	}
	s.Message = printable.Clip(s.Message, MostText)
	return s
}

// describeTrouble fills in the state of a target that is not simply managed, and reports whether it is one.
func (o *observed) describeTrouble(s *v1alpha1.TargetStatus) bool {
	if o.access == balancer.Managed {
		return false
	}
	s.State, s.Reason, s.Message = v1alpha1.TargetUnknown, o.trouble.Reason, printable.Clip(o.trouble.Message, 500)
	if o.access == balancer.Missing {
		s.State = v1alpha1.TargetMissing
	}
	return true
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

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
