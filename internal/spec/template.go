package spec

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// FromTemplate is the Balancer that a template gives a Deployment. It shares the template's fields.
func FromTemplate(namespace, deployment string, t v1alpha1.TemplateSpec) *v1alpha1.Balancer {
	return &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: deployment}, Spec: v1alpha1.BalancerSpec{
		WorkloadRef: new(v1alpha1.WorkloadReference(Deployment(deployment))), Targets: t.Targets, Policy: t.Policy, Evacuation: t.Evacuation, Paused: t.Paused,
	}}
}

// Encode is a spec as JSON, which is the same for an empty list and an absent one.
func Encode[S v1alpha1.TemplateSpec | v1alpha1.BalancerSpec](s S) string {
	text, err := json.Marshal(s)
	utilruntime.Must(err) // its patches were decoded from JSON
	return string(text)
}

// Owner is the reference to the BalancerPolicy that controls an object, or nil. Anyone who may write the object can set that.
func Owner(o metav1.Object) *metav1.OwnerReference {
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil && ref.Kind == "BalancerPolicy" && ref.APIVersion == v1alpha1.GroupVersion.String() {
		return ref
	}
	return nil
}

// PolicyOf names the BalancerPolicy in whose turns a Balancer moves, or returns "".
func PolicyOf(b *v1alpha1.Balancer) string {
	if ref := Owner(b); ref != nil && b.Status.BalancerPolicy == "" {
		// The status of a new one says so a moment later.
		return ref.Name
	}
	return b.Status.BalancerPolicy
}
