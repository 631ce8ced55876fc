package budget

import (
	"context"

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
	var whole policyv1.PodDisruptionBudget
	// The controller may list budgets, and not get them.
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, b.Name).String()}
	err = kube.Each(ctx, client.Resource(source.Resource).Namespace(namespace), named, func(u *unstructured.Unstructured) {
		// What the API server stores fits the type.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &whole)
	})
	if err != nil {
		return 0, err
	}
	pods := client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace)
	err = kube.Each(ctx, pods, metav1.ListOptions{LabelSelector: b.Selector}, func(u *unstructured.Unstructured) {
		if _, going := whole.Status.DisruptedPods[u.GetName()]; !going && u.GetDeletionTimestamp() == nil && ready(u) {
			room++
		}
	})
	return room - int64(whole.Status.DesiredHealthy), err
}

func ready(pod *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(pod.Object, "status", "conditions")
	for _, condition := range conditions {
		if c, _ := condition.(map[string]any); c["type"] == string(corev1.PodReady) {
			return c["status"] == string(corev1.ConditionTrue)
		}
	}
	return false
}
