package cli

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/internal/kube/budget"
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
	why, err := reader.RunsOnce(ctx, d.Namespace, target.ReadFacts(u))
	if err != nil {
		found = append(found, "could not tell whether the Deployment may run twice: "+err.Error())
	} else if why != "" {
		found = append(found, "the Deployment must not run twice, since "+why+". Its pods are steered when they start. None is moved, and no eviction waits")
	}
	if why == "" && !target.Surges(u) {
		found = append(found, "the Deployment has maxSurge 0, so it gets no extra pod. Its pods are steered when they start. None is moved, and no eviction waits, unless you add policy.easing")
	}
	budgets, err := budget.List(ctx, nil, reader.Client, d.Namespace)
	size := int64(ptr.Deref(d.Spec.Replicas, 1))
	if tight, is := budget.Tight(budget.Covering(budgets, labels.Set(d.Spec.Template.Labels).String()), size); is {
		effect := "Karpenter does not consolidate the nodes of its pods, and needs a spare pod to patch them"
		if why != "" || tight.Slack(size) < 0 {
			effect = "It stops drains, and Karpenter does not patch the nodes of its pods"
		}
		found = append(found, fmt.Sprintf("PodDisruptionBudget %s allows no eviction at the Deployment's size. %s. Give it room for one, as with maxUnavailable: 1", tight.Name, effect))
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
	if delete(pod.NodeSelector, corev1.LabelOSStable); p.Spot.Key != "" && (required || len(pod.NodeSelector) > 0) {
		found = append(found, "the Deployment's own nodeSelector and node affinity hold in every pool; check that they admit both kinds of node")
	}
	if anti := affinity.PodAntiAffinity; anti != nil && len(anti.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		found = append(found, "the Deployment has a required anti-affinity, so a move needs a node to spare. With none, set policy.easing to maxSurge 0 and maxUnavailable 1")
	}
	if p.Spot.Key != "" && p.OnDemand.Key == "" && slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == p.Taint.Key || t.Key == "" }) {
		found = append(found, "the Deployment tolerates the spot nodes' taint, so give the on-demand overlay a nodeSelector")
	}
	return found
}
