// Package status puts a plan into words: a Balancer's status, with its conditions and messages, and its events.
package status

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Build is the status that records a plan. b is the Balancer as it is stored, and causes has one for each of the plan's targets.
func Build(b *v1alpha1.Balancer, p *plan.Plan, causes []*v1alpha1.Cause) v1alpha1.BalancerStatus {
	status := fromSpec(b, p)
	if p.Halt != "" {
		return finish(b, p, halted(status, p), haltConditions(p))
	}
	d := &p.Decision
	convert.Remember(&status, d.Memory)
	status.Demand, status.DeferredReplicas = convert.Int32(d.Demand), convert.Int32(d.Deferred)
	if status.NextWindowTime = nil; d.Deferred > 0 && !p.Window.Open && !p.Window.Until.IsZero() {
		status.NextWindowTime = new(metav1.NewTime(p.Window.Until))
	}
	if status.FreeCapacity = nil; p.Snapshot.Sizing.Unit != "" {
		status.FreeCapacity = new(convert.Int32(d.Free))
	}
	status.Targets, status.Evictions = make([]v1alpha1.TargetStatus, len(p.Targets)), p.Evictions.Entries
	var existing, available int64
	for i := range p.Targets {
		status.Targets[i] = targetStatus(p, i, causes[i])
		existing += p.Snapshot.Targets[i].Existing
		available += int64(status.Targets[i].AvailableReplicas)
	}
	for _, step := range p.Moves.Steps {
		rememberStep(&status.Targets[step.Target].Memory, step)
	}
	status.Replicas, status.AvailableReplicas = convert.Int32(existing), convert.Int32(available)
	status.Cost = cost.Of(b.Spec.Targets, &status)
	return finish(b, p, status, conditions(p, &status))
}

// fromSpec is the stored status, with the fields that need no decision brought up to date.
func fromSpec(b *v1alpha1.Balancer, p *plan.Plan) v1alpha1.BalancerStatus {
	status := b.Status
	if status.ObservedGeneration = b.Generation; p.Halt == v1alpha1.ReasonUndecodable {
		return status
	}
	if !spec.Adopts(b) || p.Seen.Follows() {
		status.ScaleReplicas = b.Spec.Replicas
	}
	if p.Seen.WorkloadStatus != nil {
		status.Workload = p.Seen.WorkloadStatus
	} else if b.Spec.WorkloadRef == nil || p.Halt == v1alpha1.ReasonWorkloadHeld {
		status.Workload = nil
	}
	if selector, ok := validate.Selector(b); ok && (b.Spec.Selector != nil || b.Spec.WorkloadRef == nil) {
		status.Selector = selector
	} else if b.Spec.WorkloadRef != nil && p.Seen.Obstacle == "" {
		status.Selector = p.Seen.Workload.Selector
	}
	if len(status.Selector) > validate.LongestSelector {
		status.Selector = ""
	}
	return status
}

// finish sets the conditions, and what sums them up.
func finish(b *v1alpha1.Balancer, p *plan.Plan, status v1alpha1.BalancerStatus, conditions []metav1.Condition) v1alpha1.BalancerStatus {
	status.Conditions = slices.Clone(status.Conditions)
	for _, c := range conditions {
		c.ObservedGeneration = b.Generation
		meta.SetStatusCondition(&status.Conditions, c)
	}
	if meta.FindStatusCondition(conditions, v1alpha1.ConditionEvacuating) == nil {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionEvacuating)
	}
	state, _ := health.Of(&status, b.Spec.Paused)
	status.State, status.Placement, status.Incidents = string(state), health.Placement(&status), incidents(p, &status)
	if status.NeededTurn = nil; spec.PolicyOf(b) != "" {
		status.NeededTurn = NeededTurn(b, &status)
	}
	return status
}

// MostText keeps a message within what an event can carry.
const MostText = 1000

// Condition builds a condition, with a message that is safe to show and to store.
func Condition(conditionType string, holds bool, reason, message string) metav1.Condition {
	c := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: printable.Clip(message, MostText)}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func join(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}
