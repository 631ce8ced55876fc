package status

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
)

func scalingLimited(p *plan.Plan) metav1.Condition {
	d := &p.Decision
	message := fmt.Sprintf("%d asked, total %d", d.Asked, d.Total)
	switch rest := slices.IndexFunc(p.Snapshot.Targets, func(t balancer.Target) bool { return t.Overflow }); {
	case rest >= 0 && d.Targets[rest].Max > 0:
		message = fmt.Sprintf("No pool has room for %d of the %d pods, so those run as the template says", d.Targets[rest].Max, d.Total)
	case d.Total >= d.Asked:
		return Condition(v1alpha1.ConditionScalingLimited, false, "WithinMaximum", message)
	case d.Total >= d.Sized:
		return Condition(v1alpha1.ConditionScalingLimited, true, "TotalMaximum", fmt.Sprintf("%s: sizing.maxReplicas is %d", message, p.Snapshot.Sizing.Max))
	}
	return Condition(v1alpha1.ConditionScalingLimited, true, "TargetMaximums", message+": "+maximums(p))
}

func maximums(p *plan.Plan) string {
	var full []string
	for i := range p.Seen.Balancer.Spec.Targets {
		full = append(full, most(p, i))
	}
	return strings.Join(full, ", ")
}

func heldAtMinimum(p *plan.Plan) metav1.Condition {
	d := &p.Decision
	message := fmt.Sprintf("%d asked, total %d", d.Asked, d.Total)
	switch {
	case !d.Held:
		return Condition(v1alpha1.ConditionHeldAtMinimum, false, "AboveMinimum", message)
	case !d.DelayedUntil.IsZero() && p.Snapshot.Sizing.KeepsLeftovers:
		return Condition(v1alpha1.ConditionHeldAtMinimum, true, "ScaleInDelay", message+": servers that are left over stay while matches come and go")
	case !d.DelayedUntil.IsZero():
		return Condition(v1alpha1.ConditionHeldAtMinimum, true, "ScaleInDelay",
			fmt.Sprintf("%s until %s: sizing.scaleInDelaySeconds is %d", message, stamp(d.DelayedUntil), *p.Seen.Balancer.Spec.Sizing.ScaleInDelaySeconds))
	case d.Total <= d.Sized:
		return Condition(v1alpha1.ConditionHeldAtMinimum, true, "TotalMinimum", fmt.Sprintf("%s: sizing.minReplicas is %d", message, p.Snapshot.Sizing.Min))
	}
	var held []string
	for i, t := range p.Snapshot.Targets {
		if t.Min > 0 || t.MinPercent > 0 {
			held = append(held, least(p, i))
		}
	}
	return Condition(v1alpha1.ConditionHeldAtMinimum, true, "TargetMinimums", join(message, strings.Join(held, ", ")))
}

// most and least name the bound that applies to a target.
func most(p *plan.Plan, i int) string {
	switch t, at := &p.Snapshot.Targets[i], &p.Decision.Targets[i]; {
	case t.Weight == 0, t.Group > 0 && p.Snapshot.Groups[t.Group-1].Weight == 0:
		return fmt.Sprintf("the policy leaves %s out", t.Name)
	case at.Max < t.Max && t.MaxPercent != nil:
		return fmt.Sprintf("%s has maxPercent %d", t.Name, *t.MaxPercent)
	default:
		return fmt.Sprintf("%s has maxReplicas %d", t.Name, t.Max)
	}
}

func least(p *plan.Plan, i int) string {
	t := &p.Snapshot.Targets[i]
	if p.Decision.Targets[i].Min > t.Min || t.Min == 0 {
		return fmt.Sprintf("%s has minPercent %d", t.Name, t.MinPercent)
	}
	return fmt.Sprintf("%s has minReplicas %d", t.Name, t.Min)
}
