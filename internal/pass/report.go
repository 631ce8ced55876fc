package pass

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// status describes the decision, and holds its memory.
func (p *pass) status(ctx context.Context) v1alpha1.BalancerStatus {
	status := p.baseStatus()
	status.Demand = convert.Int32(p.decision.Demand)
	convert.Remember(&status, p.decision.Memory)
	p.describeWindow(&status)
	p.describeCapacity(&status)
	status.Targets = make([]v1alpha1.TargetStatus, len(p.observed))
	var existing, available int64
	for i := range p.observed {
		status.Targets[i] = p.targetStatus(ctx, i)
		existing += p.snapshot.Targets[i].Existing
		available += int64(status.Targets[i].AvailableReplicas)
	}
	status.Replicas, status.AvailableReplicas = convert.Int32(existing), convert.Int32(available)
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
	if selector, ok := validate.Selector(p.b); ok && (p.b.Spec.Selector != nil || p.b.Spec.WorkloadRef == nil) {
		status.Selector = selector
	} else if p.workload != nil {
		status.Selector = p.workload.Object.Selector
	}
	if len(status.Selector) > validate.LongestSelector {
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
			Name: o.Name, State: v1alpha1.TargetSteady, GoalReplicas: convert.Int32(t.Requested),
			RequestedReplicas: convert.Int32(t.Requested), AvailableReplicas: convert.Int32(min(t.Available, t.Requested)),
			Memory: v1alpha1.TargetMemory{Object: o.key},
		}
		if o.access != balancer.Managed {
			o.describeTrouble(&entry)
		}
		status.Targets = append(status.Targets, entry)
		running += t.Requested
	}
	status.DesiredReplicas = convert.Int32(running)

	message := fmt.Sprintf("spec.replicas is absent, and is adopted once every target has been read; waiting for %s: %s", awaited.Name, awaited.trouble.Message)
	p.setConditions(&status, idle("AwaitingTargets", message, p.waitingSince(p.b.CreationTimestamp.Time))...)
	return p.record(ctx, status, false)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
