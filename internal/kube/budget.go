package kube

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"
)

// Budgets lists a namespace's PodDisruptionBudgets. With an error it returns those that it has read.
func Budgets(ctx context.Context, client dynamic.Interface, namespace string) (all []policyv1.PodDisruptionBudget, err error) {
	budgets := client.Resource(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")).Namespace(namespace)
	err = Each(ctx, budgets, metav1.ListOptions{}, func(u *unstructured.Unstructured) {
		var budget policyv1.PodDisruptionBudget
		if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &budget) == nil {
			all = append(all, budget)
		}
	})
	return all, err
}

// BudgetCovers reports whether a budget selects the pods with these labels.
func BudgetCovers(budget policyv1.PodDisruptionBudgetSpec, pods labels.Set) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Selector)
	return err == nil && selector.Matches(pods)
}

// BudgetCount is one of a budget's amounts in pods. The disruption controller rounds percents up.
func BudgetCount(amount *intstr.IntOrString, expected int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, expected, true) // the API server admits none that is malformed
	return n
}
