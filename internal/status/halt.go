package status

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// With no decision, a status says why. It keeps its memory for the next.

// haltConditions gives every condition the halt's reason. Only the raised ones are True.
func haltConditions(p *plan.Plan) (conditions []metav1.Condition) {
	raised := []string{v1alpha1.ConditionReconciling}
	switch {
	case p.Halt == v1alpha1.ReasonWorkloadHeld:
		raised = []string{v1alpha1.ConditionStalled, v1alpha1.ConditionConflict}
	case p.Overdue, p.Halt == v1alpha1.ReasonUndecodable, p.Halt == v1alpha1.ReasonInvalidSpec, p.Halt == v1alpha1.ReasonCycle:
		raised = []string{v1alpha1.ConditionStalled}
	}
	message := describeHalt(p)
	for _, conditionType := range []string{
		v1alpha1.ConditionBalancing, v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled,
		v1alpha1.ConditionFallbackActive, v1alpha1.ConditionScalingLimited, v1alpha1.ConditionHeldAtMinimum, v1alpha1.ConditionConflict,
	} {
		conditions = append(conditions, Condition(conditionType, slices.Contains(raised, conditionType), p.Halt, message))
	}
	return conditions
}

func describeHalt(p *plan.Plan) string {
	switch seen := p.Seen; p.Halt {
	case v1alpha1.ReasonUndecodable:
		return stored.Problem(seen.Balancer)
	case v1alpha1.ReasonInvalidSpec:
		return seen.Invalid.ToAggregate().Error()
	case v1alpha1.ReasonCycle:
		return validate.DescribeCycle(seen.Cycle)
	case v1alpha1.ReasonWorkloadNotFound, v1alpha1.ReasonWorkloadUnreadable:
		return "spec.workloadRef: " + seen.WorkloadErr.Error()
	case v1alpha1.ReasonWorkloadHeld:
		return fmt.Sprintf("spec.workloadRef: the older Balancer %s also has Deployment %s, and keeps it; remove it from one of the two", seen.Holder, seen.Balancer.Spec.WorkloadRef.Name)
	}
	awaited := p.Awaited()
	return fmt.Sprintf("spec.replicas is absent, and is adopted once every target has been read; waiting for %s: %s", awaited.Name, describeTrouble(p, awaited))
}

// halted shows the targets as they stand, while spec.replicas cannot be adopted.
func halted(status v1alpha1.BalancerStatus, p *plan.Plan) v1alpha1.BalancerStatus {
	if p.Halt != v1alpha1.ReasonAwaitingTargets {
		return status
	}
	status.Targets = nil
	var running int64
	for i := range p.Targets {
		t, now := &p.Targets[i], &p.Snapshot.Targets[i]
		entry := v1alpha1.TargetStatus{
			Name: t.Name, State: v1alpha1.TargetSteady, GoalReplicas: convert.Int32(now.Requested),
			RequestedReplicas: convert.Int32(now.Requested), AvailableReplicas: convert.Int32(min(now.Available, now.Requested)),
			Memory: v1alpha1.TargetMemory{Object: t.Key},
		}
		if t.Access != balancer.Managed {
			entry.State, entry.Reason, entry.Message = troubledState(p, t)
		}
		status.Targets, running = append(status.Targets, entry), running+now.Requested
	}
	status.DesiredReplicas = convert.Int32(running)
	return status
}
