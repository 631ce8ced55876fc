package cli

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// cautions lists what in a Deployment, and around it, matters to its Balancer.
func (a *app) cautions(ctx context.Context, u *unstructured.Unstructured, p preset) []string {
	var d appsv1.Deployment
	reader, err := a.targetReader()
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &d)
	}
	if err != nil {
		return []string{"the Deployment could not be checked: " + err.Error()}
	}
	found := templateCautions(&d, p)
	if why, err := pool.RunsOnce(ctx, reader, d.Namespace, target.ReadFacts(u)); err != nil {
		found = append(found, "could not tell whether the Deployment may run twice: "+err.Error())
	} else if why != "" {
		found = append(found, "the Deployment must not run twice, since "+why+". Its pods are steered when they start, and never moved")
	}
	budgets, err := kube.Budgets(ctx, reader.Client, d.Namespace)
	for _, budget := range budgets {
		if leavesNoSlack(budget.Spec, &d) {
			found = append(found, fmt.Sprintf("PodDisruptionBudget %s allows no eviction at the Deployment's size. "+
				"A move with no surge waits for ever, and Karpenter does not replace the nodes of its pods", budget.Name))
		}
	}
	if err != nil {
		found = append(found, "the PodDisruptionBudgets could not be checked: "+err.Error())
	}
	return found
}

func templateCautions(d *appsv1.Deployment, p preset) (found []string) {
	pod := d.Spec.Template.Spec.DeepCopy()
	affinity := ptr.Deref(pod.Affinity, corev1.Affinity{})
	required := affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
	if delete(pod.NodeSelector, corev1.LabelOSStable); required || len(pod.NodeSelector) > 0 {
		found = append(found, "the Deployment's own nodeSelector and node affinity hold in every pool; check that they admit both kinds of node")
	}
	if anti := affinity.PodAntiAffinity; anti != nil && len(anti.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		found = append(found, "the Deployment has a required anti-affinity, so a move needs a node to spare. With none, set policy.easing to maxSurge 0 and maxUnavailable 1")
	}
	if p.OnDemand.Key == "" && slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == p.Spot.Key || t.Key == "" }) {
		found = append(found, "the Deployment tolerates the spot nodes' taint, so give the on-demand overlay a nodeSelector")
	}
	return found
}

func leavesNoSlack(budget policyv1.PodDisruptionBudgetSpec, d *appsv1.Deployment) bool {
	size := int(ptr.Deref(d.Spec.Replicas, 1))
	scaled := func(amount *intstr.IntOrString) int { return kube.BudgetCount(amount, size) }
	return size > 0 && kube.BudgetCovers(budget, d.Spec.Template.Labels) &&
		(budget.MaxUnavailable != nil && scaled(budget.MaxUnavailable) == 0 || budget.MinAvailable != nil && scaled(budget.MinAvailable) >= size)
}
