package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

const (
	reasonWaitingForWindow = "WaitingForWindow"
	reasonScaledByAnother  = "ScaledByAnother"
)

func conditions(p *plan.Plan, status *v1alpha1.BalancerStatus) []metav1.Condition {
	d := &p.Decision
	reason, message := waitingFor(p, status)
	message += draining(p)
	stalled, h := pastDeadline(p, message), holdupOf(p, status)
	if h.Reason != "" {
		reason, message = h.Reason, h.Message
	}
	message += p.Moves.Remarks
	if h.Stalled != "" {
		stalled = Condition(v1alpha1.ConditionStalled, true, h.Stalled, h.Message)
	}
	conditions := []metav1.Condition{
		balancing(p, status),
		Condition(v1alpha1.ConditionReady, d.Settled && h.Reason == "" && !p.Decision.WaitsForTurn, reason, message),
		// kstatus takes the first of Reconciling and Stalled that is True, so only one may be.
		Condition(v1alpha1.ConditionReconciling, (d.Memory.Progress != nil || h.Reason != "" || p.Decision.WaitsForTurn) && stalled.Status == metav1.ConditionFalse, reason, message),
		stalled,
		fallbackActive(p, status),
		scalingLimited(p),
		heldAtMinimum(p),
		conflict(p),
	}
	if p.Seen.Balancer.Spec.Evacuation != nil {
		conditions = append(conditions, evacuating(p, status))
	}
	return conditions
}

// waitingFor says in one sentence what stands between the Balancer and its goal.
func waitingFor(p *plan.Plan, status *v1alpha1.BalancerStatus) (reason, message string) {
	d := &p.Decision
	switch unknown := health.Targets(status, v1alpha1.TargetUnknown); {
	case d.Settled && d.Deferred > 0:
		reason, message = deferred(p)
		return reason, fmt.Sprintf("The total of %d is available, and %s", d.Total, message)
	case d.Settled:
		message = fmt.Sprintf("Every target is at its goal, and the total of %d is available", d.Total)
		if d.Refilling > 0 {
			message += ", except for the game servers that are starting as matches come and go"
		}
		return v1alpha1.ReasonAtGoal, join(message, health.Targets(status, v1alpha1.TargetMissing, v1alpha1.TargetUnknown))
	case d.Memory.Progress == nil:
		return "Paused", join("Moves are paused", health.Targets(status, v1alpha1.TargetFilling, v1alpha1.TargetDraining))
	case slices.ContainsFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Reason == v1alpha1.ReasonConflict }):
		return v1alpha1.ReasonConflict, "Waiting for " + unknown
	case unknown != "":
		first := slices.IndexFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.State == v1alpha1.TargetUnknown })
		return health.UnknownReason(&status.Targets[first]), "Waiting for " + unknown
	case d.Unplaced > 0:
		message = fmt.Sprintf("No working target has room for %d of %d replicas", d.Unplaced, d.Total)
		if d.Kept > 0 {
			message += fmt.Sprintf(", so they stay where they run (%s). Make room, or lower the demand", maximums(p))
		}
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

func deferred(p *plan.Plan) (reason, message string) {
	message = fmt.Sprintf("%d replicas wait to move until ", p.Decision.Deferred)
	switch {
	case p.Decision.WaitsForTurn:
		return v1alpha1.ReasonWaitingForTurn, message + "BalancerPolicy " + p.Seen.Policy + " gives them a turn"
	case p.Window.Until.IsZero():
		return reasonWaitingForWindow, message + "a window opens"
	}
	return reasonWaitingForWindow, message + "a window opens at " + stamp(p.Window.Until)
}

// draining names the targets that PoolDrains empty, after a sentence.
func draining(p *plan.Plan) string {
	var parts []string
	for i := range p.Targets {
		t := &p.Targets[i]
		if t.DrainedBy != "" {
			parts = append(parts, fmt.Sprintf("%s (PoolDrain %s)", t.Name, t.DrainedBy))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return ". Drained: " + strings.Join(parts, ", ")
}

func balancing(p *plan.Plan, status *v1alpha1.BalancerStatus) metav1.Condition {
	managed := 0
	for i := range p.Targets {
		t := &p.Targets[i]
		if t.Access == balancer.Managed {
			managed++
		}
	}
	message := join(fmt.Sprintf("%d of %d targets can be scaled", managed, len(p.Targets)), health.Targets(status, v1alpha1.TargetMissing, v1alpha1.TargetUnknown))
	for i := range status.Targets {
		if t := &status.Targets[i]; t.Polled != nil {
			message += fmt.Sprintf(". %s is polled: %s", t.Name, t.Polled.Message)
		}
	}
	if managed == 0 {
		return Condition(v1alpha1.ConditionBalancing, false, v1alpha1.ReasonNoTarget, message)
	}
	// The reason is the one that kubernetes/autoscaler's controller gives.
	return Condition(v1alpha1.ConditionBalancing, true, "Completed", message)
}

func pastDeadline(p *plan.Plan, waiting string) metav1.Condition {
	deadline := p.Snapshot.Easing.ProgressDeadline
	if !p.Decision.Stalled {
		return Condition(v1alpha1.ConditionStalled, false, "WithinDeadline", fmt.Sprintf("Nothing has waited for the progress deadline of %s", deadline))
	}
	return Condition(v1alpha1.ConditionStalled, true, room.PastDeadline, fmt.Sprintf("Nothing has advanced for %s. %s", deadline, waiting))
}

func fallbackActive(p *plan.Plan, status *v1alpha1.BalancerStatus) metav1.Condition {
	switch blocked := health.Targets(status, v1alpha1.TargetBlocked); {
	case p.Decision.Displaced > 0:
		return Condition(v1alpha1.ConditionFallbackActive, true, "TargetBlocked", join(displaced(p), blocked))
	case blocked != "":
		return Condition(v1alpha1.ConditionFallbackActive, false, "NothingDisplaced", join("No replica runs elsewhere", blocked))
	case p.Snapshot.Fallback == nil:
		return Condition(v1alpha1.ConditionFallbackActive, false, "NoFallbackPolicy", "spec.policy.fallback is not set")
	}
	return Condition(v1alpha1.ConditionFallbackActive, false, "NoTargetBlocked", "No target is blocked")
}

// displaced takes any replica that a target has yet to start for a substitute, so it never says that too many run.
func displaced(p *plan.Plan) string {
	d := &p.Decision
	running := d.Displaced
	for i := range d.Targets {
		running -= max(d.Targets[i].Due-d.Targets[i].Available, 0)
	}
	if running == d.Displaced {
		return fmt.Sprintf("%d replicas run elsewhere", running)
	}
	return fmt.Sprintf("%d replicas are placed elsewhere, and %d of them are available", d.Displaced, max(running, 0))
}

func conflict(p *plan.Plan) metav1.Condition {
	var conflicts []string
	for i := range p.Targets {
		t := &p.Targets[i]
		if t.InConflict() {
			conflicts = append(conflicts, describeConflict(t))
		}
	}
	if len(conflicts) == 0 {
		return Condition(v1alpha1.ConditionConflict, false, "NoConflict", "Nothing else scales the targets")
	}
	return Condition(v1alpha1.ConditionConflict, true, reasonScaledByAnother, strings.Join(conflicts, ". "))
}
