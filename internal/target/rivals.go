package target

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Autoscaler names an autoscaler that scales the referenced object, and says
// what to do about it. It returns "" if there is none, or none can be read:
// one that goes unseen here is still caught by its writes.
func (r Reader) Autoscaler(ctx context.Context, namespace string, ref v1alpha1.TargetReference) string {
	for _, source := range append([]watch.Source[string]{hpas}, adapterFor(spec.Kind(ref)).autoscalers...) {
		if found, _ := watch.Read(ctx, r.Session, r.Client, source, namespace, spec.Identity(ref)); len(found) > 0 {
			return slices.Min(found)
		}
	}
	return ""
}

var hpas = watch.Source[string]{
	Query: watch.Query{Purpose: "rivals", Resource: autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")},
	Trim:  trimHPA,
}

func trimHPA(u *unstructured.Unstructured) (rival, target string) {
	rival = "HorizontalPodAutoscaler " + u.GetName()
	if i := slices.IndexFunc(u.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == "ScaledObject" }); i >= 0 {
		rival = fmt.Sprintf("KEDA ScaledObject %s (through %s)", u.GetOwnerReferences()[i].Name, rival)
	}
	return rival + " also scales it; point its scaleTargetRef at the Balancer, or delete it", spec.Identity(v1alpha1.TargetReference{
		APIVersion: text(u, "spec", "scaleTargetRef", "apiVersion"),
		Kind:       text(u, "spec", "scaleTargetRef", "kind"),
		Name:       text(u, "spec", "scaleTargetRef", "name"),
	})
}
