package budget

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// Room is how many of its ready pods may go now. It counts them itself, since the budget's status may still count some that have gone.
func (b Budget) Room(ctx context.Context, client dynamic.Interface, namespace string) (room int64, err error) {
	var status policyv1.PodDisruptionBudgetStatus
	// The controller may list budgets, and not get them.
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, b.Name).String()}
	err = kube.Each(ctx, client.Resource(source.Resource).Namespace(namespace), named, func(u *unstructured.Unstructured) {
		status = typed[policyv1.PodDisruptionBudget](u).Status
	})
	if err != nil {
		return 0, err
	}
	pods := client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace)
	err = kube.Each(ctx, pods, metav1.ListOptions{LabelSelector: b.Selector}, func(u *unstructured.Unstructured) {
		if _, going := status.DisruptedPods[u.GetName()]; !going && serves(typed[corev1.Pod](u)) {
			room++
		}
	})
	return room - int64(status.DesiredHealthy), err
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// typed cannot fail for what the API server stores.
func typed[T policyv1.PodDisruptionBudget | corev1.Pod](u *unstructured.Unstructured) *T {
	object := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, object)
	return object
}
