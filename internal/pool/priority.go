package pool

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// A standby in a full pool would preempt other workloads' pods, for a move that nobody needs just now. Admission takes
// a pod's preemptionPolicy only from its PriorityClass. So a standby gets a class of the same value that never preempts.

// highestPriority is the most that a class may have, but for the system's own two.
const highestPriority = 1_000_000_000

// disarm leaves a pod of priority 0 as it is, since the pods that make room for others have a lower one on purpose.
// It does the same without the right to create classes.
func (c *Client) disarm(ctx context.Context, w *Workload, pod *unstructured.Unstructured) error {
	class, _, _ := unstructured.NestedString(pod.Object, "spec", "priorityClassName")
	if class == "" && !slices.ContainsFunc(w.Pods, func(p Pod) bool { return p.Outranks }) {
		return nil
	}
	return c.rank(pod, "class like "+class, func() (string, error) { return c.meekClass(ctx, w, pod) })
}

// rank gives a pod the class that one question of the pass names, if it names any.
func (c *Client) rank(pod *unstructured.Unstructured, question string, find func() (string, error)) error {
	meek, err := ask(c, question, find)
	if meek == "" {
		return err
	}
	unstructured.RemoveNestedField(pod.Object, "spec", "priority")
	unstructured.RemoveNestedField(pod.Object, "spec", "preemptionPolicy")
	return unstructured.SetNestedField(pod.Object, meek, "spec", "priorityClassName")
}

// meekClass learns a pod's priority from a dry run. It names the class to give it, or returns "".
func (c *Client) meekClass(ctx context.Context, w *Workload, pod *unstructured.Unstructured) (string, error) {
	admitted, err := c.pods(w).Create(ctx, pod, dryRun)
	if err != nil {
		return "", err
	}
	priority, _, _ := unstructured.NestedInt64(admitted.Object, "spec", "priority")
	policy, _, _ := unstructured.NestedString(admitted.Object, "spec", "preemptionPolicy")
	if priority <= 0 || priority > highestPriority || policy == string(corev1.PreemptNever) {
		return "", nil
	}
	return c.ensureClass(ctx, fmt.Sprint("evenkeel-standby-", priority), int32(priority))
}

// ensureClass creates one that never preempts, and returns its name. That is "" without the right to.
func (c *Client) ensureClass(ctx context.Context, name string, priority int32) (string, error) {
	class := &schedulingv1.PriorityClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: schedulingv1.SchemeGroupVersion.String(), Kind: "PriorityClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/managed-by": kube.FieldManager}},
		Value:      priority, PreemptionPolicy: new(corev1.PreemptNever), Description: "For the pods that Evenkeel starts, which must preempt no others.",
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(class)
	if err == nil {
		classes := c.reader.Client.Resource(schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"))
		_, err = classes.Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{FieldManager: kube.FieldManager})
	}
	if apierrors.IsForbidden(err) {
		return "", nil
	} else if err = client.IgnoreAlreadyExists(err); err != nil {
		return "", err
	}
	return class.Name, nil
}
