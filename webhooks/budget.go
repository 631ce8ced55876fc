package webhooks

import (
	"context"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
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
	budgets := v.reader.Client.Resource(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")).Namespace(b.Namespace)
	// This is only for a warning, so those that could be read will do.
	_ = kube.Each(ctx, budgets, metav1.ListOptions{}, func(u *unstructured.Unstructured) {
		var budget policyv1.PodDisruptionBudget
		if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &budget) == nil && usedUp(budget.Spec, int(max(s.Demand, 1)), int(s.Fallback.Probes)) {
			atRisk = append(atRisk, budget)
		}
	})
	return atRisk
}

// usedUp reckons as the disruption controller does: it expects every requested replica, and rounds percents up.
func usedUp(budget policyv1.PodDisruptionBudgetSpec, available, probes int) bool {
	scaled := func(amount *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(amount, available+probes, true) // the API server admits none that is malformed
		return n
	}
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
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(pods) {
			warnings = append(warnings, fmt.Sprintf("while it is blocked, its pending probe uses up PodDisruptionBudget %s and stops every drain; "+
				"set spec.evacuation, or policy.fallback.probeReplicas: 0", budget.Name))
		}
	}
	return warnings
}
