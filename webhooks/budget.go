package webhooks

import (
	"context"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
)

// budgetsAtRisk lists the PodDisruptionBudgets that one blocked target's probes would use up,
// unless the Balancer withdraws those for a drain. Which pods each one covers is left to the caller.
func (v *validator) budgetsAtRisk(ctx context.Context, b *v1alpha1.Balancer) (atRisk []policyv1.PodDisruptionBudget) {
	s := convert.Snapshot(b)
	if e := b.Spec.Evacuation; s.Fallback == nil || s.Fallback.Probes == 0 || e != nil && ptr.Deref(e.Cordon, true) {
		return nil
	}
	// This is only for a warning, so those that could be read will do.
	budgets, _ := kube.Budgets(ctx, v.reader.Client, b.Namespace)
	return slices.DeleteFunc(budgets, func(budget policyv1.PodDisruptionBudget) bool {
		return !usedUp(budget.Spec, int(max(s.Demand, 1)), int(s.Fallback.Probes))
	})
}

// usedUp reckons as the disruption controller does: it expects every requested replica.
func usedUp(budget policyv1.PodDisruptionBudgetSpec, available, probes int) bool {
	scaled := func(amount *intstr.IntOrString) int { return kube.BudgetCount(amount, available+probes) }
	switch {
	case budget.MaxUnavailable != nil:
		// One that allows nothing anyway is not the probes' doing.
		return scaled(budget.MaxUnavailable) > 0 && scaled(budget.MaxUnavailable) <= probes
	case budget.MinAvailable != nil && budget.MinAvailable.Type == intstr.String:
		return scaled(budget.MinAvailable) >= available
	}
	return false
}

func budgetWarnings(atRisk []policyv1.PodDisruptionBudget, pods labels.Set) (warnings []string) {
	for _, budget := range atRisk {
		if kube.BudgetCovers(budget.Spec, pods) {
			warnings = append(warnings, fmt.Sprintf("while it is blocked, its pending probe uses up PodDisruptionBudget %s and stops every drain; "+
				"set spec.evacuation, or policy.fallback.probeReplicas: 0", budget.Name))
		}
	}
	return warnings
}
