package pass

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// MostText keeps a message within what an event can carry.
const MostText = 1000

const (
	reasonWaitingForWindow = "WaitingForWindow"
	reasonUnwritable       = "Unwritable"
	reasonDeadline         = "ProgressDeadlineExceeded"
	reasonScaledByAnother  = "ScaledByAnother"
)

// Condition builds a condition, with a message that is safe to show and to store.
func Condition(conditionType string, holds bool, reason, message string) metav1.Condition {
	c := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: printable.Clip(message, MostText)}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// setConditions completes a status.
func (p *pass) setConditions(status *v1alpha1.BalancerStatus, conditions ...metav1.Condition) {
	for _, c := range conditions {
		c.ObservedGeneration = p.b.Generation
		meta.SetStatusCondition(&status.Conditions, c)
	}
	if meta.FindStatusCondition(conditions, v1alpha1.ConditionEvacuating) == nil {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionEvacuating)
	}
	state, _ := health.Of(status, p.b.Spec.Paused)
	status.State, status.Placement = string(state), health.Placement(status)
}

// idle is every condition of a Balancer on which no decision is made. Only the raised ones are True.
func idle(reason, message string, raised ...string) (conditions []metav1.Condition) {
	for _, conditionType := range []string{
		v1alpha1.ConditionBalancing, v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled,
		v1alpha1.ConditionFallbackActive, v1alpha1.ConditionScalingLimited, v1alpha1.ConditionHeldAtMinimum, v1alpha1.ConditionConflict,
	} {
		conditions = append(conditions, Condition(conditionType, slices.Contains(raised, conditionType), reason, message))
	}
	return conditions
}

func (p *pass) conditions(status *v1alpha1.BalancerStatus) []metav1.Condition {
	d := &p.decision
	reason, message := p.waitingFor(status)
	message += p.draining()
	stalled, h := p.stalled(message), p.holdup(status)
	if h.reason != "" {
		reason, message = h.reason, h.message
	}
	if h.stalled != "" {
		stalled = Condition(v1alpha1.ConditionStalled, true, h.stalled, h.message)
	}
	conditions := []metav1.Condition{
		p.balancing(status),
		Condition(v1alpha1.ConditionReady, d.Settled && h.reason == "", reason, message),
		// kstatus takes the first of Reconciling and Stalled that is True, so only one may be.
		Condition(v1alpha1.ConditionReconciling, (d.Memory.Progress != nil || h.reason != "") && stalled.Status == metav1.ConditionFalse, reason, message),
		stalled,
		p.fallbackActive(status),
		p.scalingLimited(),
		p.heldAtMinimum(),
		p.conflict(),
	}
	if p.b.Spec.Evacuation != nil {
		conditions = append(conditions, p.evacuating(status))
	}
	return conditions
}

// waitingFor says in one sentence what stands between the Balancer and its goal.
func (p *pass) waitingFor(status *v1alpha1.BalancerStatus) (reason, message string) {
	d := &p.decision
	switch unknown := health.Targets(status, v1alpha1.TargetUnknown); {
	case d.Settled && d.Deferred > 0:
		return reasonWaitingForWindow, fmt.Sprintf("The total of %d is available, and %s", d.Total, p.deferred()) + p.heldRelease()
	case d.Settled:
		message = fmt.Sprintf("Every target is at its goal, and the total of %d is available", d.Total)
		return "AtGoal", join(message, health.Targets(status, v1alpha1.TargetMissing, v1alpha1.TargetUnknown)) + p.heldRelease()
	case d.Memory.Progress == nil:
		return "Paused", join("Moves are paused", health.Targets(status, v1alpha1.TargetFilling, v1alpha1.TargetDraining))
	case slices.ContainsFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Reason == v1alpha1.ReasonConflict }):
		return v1alpha1.ReasonConflict, "Waiting for " + unknown
	case unknown != "":
		return v1alpha1.ReasonTargetUnknown, "Waiting for " + unknown
	case d.Unplaced > 0:
		message = fmt.Sprintf("No working target has room for %d of %d replicas", d.Unplaced, d.Total)
		return v1alpha1.ReasonNoRoom, join(message, health.Targets(status, v1alpha1.TargetBlocked, v1alpha1.TargetMissing))
	case slices.ContainsFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 }):
		reason = "Evacuating"
	case d.Memory.Progress.Moving:
		reason = v1alpha1.ReasonMoving
	default:
		reason = "Scaling"
	}
	return reason, "Waiting for " + cmp.Or(health.Targets(status, v1alpha1.TargetFilling), health.Targets(status, v1alpha1.TargetDraining, v1alpha1.TargetBlocked))
}

func (p *pass) balancing(status *v1alpha1.BalancerStatus) metav1.Condition {
	managed := 0
	for _, o := range p.observed {
		if o.access == balancer.Managed {
			managed++
		}
	}
	message := join(fmt.Sprintf("%d of %d targets can be scaled", managed, len(p.observed)), health.Targets(status, v1alpha1.TargetMissing, v1alpha1.TargetUnknown))
	if managed == 0 {
		return Condition(v1alpha1.ConditionBalancing, false, "NoTarget", message)
	}
	// The reason is the one that kubernetes/autoscaler's controller gives.
	return Condition(v1alpha1.ConditionBalancing, true, "Completed", message)
}

func (p *pass) stalled(waiting string) metav1.Condition {
	deadline := p.snapshot.Easing.ProgressDeadline
	if !p.decision.Stalled {
		return Condition(v1alpha1.ConditionStalled, false, "WithinDeadline", fmt.Sprintf("Nothing has waited for the progress deadline of %s", deadline))
	}
	return Condition(v1alpha1.ConditionStalled, true, reasonDeadline, fmt.Sprintf("Nothing has advanced for %s. %s", deadline, waiting))
}

func (p *pass) fallbackActive(status *v1alpha1.BalancerStatus) metav1.Condition {
	switch blocked := health.Targets(status, v1alpha1.TargetBlocked); {
	case p.decision.Displaced > 0:
		return Condition(v1alpha1.ConditionFallbackActive, true, "TargetBlocked", join(p.displaced(), blocked))
	case blocked != "":
		return Condition(v1alpha1.ConditionFallbackActive, false, "NothingDisplaced", join("No replica runs elsewhere", blocked))
	case p.snapshot.Fallback == nil:
		return Condition(v1alpha1.ConditionFallbackActive, false, "NoFallbackPolicy", "spec.policy.fallback is not set")
	}
	return Condition(v1alpha1.ConditionFallbackActive, false, "NoTargetBlocked", "No target is blocked")
}

// displaced takes any replica that a target has yet to start for a substitute, so it never says that too many run.
func (p *pass) displaced() string {
	d := &p.decision
	running := d.Displaced
	for i := range d.Targets {
		running -= max(d.Targets[i].Due-d.Targets[i].Available, 0)
	}
	if running == d.Displaced {
		return fmt.Sprintf("%d replicas run elsewhere", running)
	}
	return fmt.Sprintf("%d replicas are placed elsewhere, and %d of them are available", d.Displaced, max(running, 0))
}

func (p *pass) scalingLimited() metav1.Condition {
	d := &p.decision
	message := fmt.Sprintf("%d asked, total %d", d.Asked, d.Total)
	switch {
	case d.Total >= d.Asked:
		return Condition(v1alpha1.ConditionScalingLimited, false, "WithinMaximum", message)
	case d.Total >= d.Sized:
		return Condition(v1alpha1.ConditionScalingLimited, true, "TotalMaximum", fmt.Sprintf("%s: sizing.maxReplicas is %d", message, p.snapshot.Sizing.Max))
	}
	var full []string
	for i := range p.b.Spec.Targets {
		full = append(full, p.most(i))
	}
	return Condition(v1alpha1.ConditionScalingLimited, true, "TargetMaximums", message+": "+strings.Join(full, ", "))
}

func (p *pass) heldAtMinimum() metav1.Condition {
	d := &p.decision
	message := fmt.Sprintf("%d asked, total %d", d.Asked, d.Total)
	switch {
	case !d.Held:
		return Condition(v1alpha1.ConditionHeldAtMinimum, false, "AboveMinimum", message)
	case !d.DelayedUntil.IsZero():
		return Condition(v1alpha1.ConditionHeldAtMinimum, true, "ScaleInDelay",
			fmt.Sprintf("%s until %s: sizing.scaleInDelaySeconds is %d", message, stamp(d.DelayedUntil), p.b.Spec.Sizing.ScaleInDelaySeconds))
	case d.Total <= d.Sized:
		return Condition(v1alpha1.ConditionHeldAtMinimum, true, "TotalMinimum", fmt.Sprintf("%s: sizing.minReplicas is %d", message, p.snapshot.Sizing.Min))
	}
	var held []string
	for i, t := range p.snapshot.Targets {
		if t.Min > 0 || t.MinPercent > 0 {
			held = append(held, p.least(i))
		}
	}
	return Condition(v1alpha1.ConditionHeldAtMinimum, true, "TargetMinimums", join(message, strings.Join(held, ", ")))
}

func (p *pass) conflict() metav1.Condition {
	var conflicts []string
	for _, o := range p.observed {
		if o.conflict != "" {
			conflicts = append(conflicts, o.describeConflict())
		}
	}
	if len(conflicts) == 0 {
		return Condition(v1alpha1.ConditionConflict, false, "NoConflict", "Nothing else scales the targets")
	}
	return Condition(v1alpha1.ConditionConflict, true, reasonScaledByAnother, strings.Join(conflicts, ". "))
}

func (o *observed) describeConflict() string {
	return fmt.Sprintf("%s (%s %s): %s", o.Name, o.ScaleTargetRef.Kind, o.ScaleTargetRef.Name, o.conflict)
}

func join(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}
