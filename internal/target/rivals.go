package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Rival is an autoscaler that scales an object, and what to do about that if the object is a target. It is empty for none.
type Rival struct {
	Name, Remedy string
	// ByMemory is set for an HPA on memory. More pods do not lower each one's use, so it multiplies the demand by the pods that it sees.
	ByMemory bool
}

// Exists reports whether there is one.
func (r Rival) Exists() bool { return r.Name != "" }

func (r Rival) String() string {
	if !r.Exists() {
		return ""
	}
	return r.Name + " also scales it; " + r.Remedy
}

// OfWorkload is String for the rival of a Balancer's workload. Where there are only pools, it is the Balancer that should give way.
func (r Rival) OfWorkload(b *v1alpha1.Balancer) string {
	if spec.OnlyPools(b) {
		r.Remedy = "leave it on the Deployment. The Balancer follows once it has no replicas, no sizing and no autoscaler of its own"
	}
	return r.String()
}

// Autoscaler names an autoscaler that scales the referenced object, and says what to do about it. It returns "" if there is none.
func (r Reader) Autoscaler(ctx context.Context, namespace string, ref v1alpha1.TargetReference) string {
	return r.Rival(ctx, namespace, ref).String()
}

// Rival finds none if none can be read: one that goes unseen here is still caught by its writes.
func (r Reader) Rival(ctx context.Context, namespace string, ref v1alpha1.TargetReference) Rival {
	for _, source := range append([]watch.Source[Rival]{hpas}, adapterFor(ref).autoscalers...) {
		if found, _ := watch.Read(ctx, r.Session, r.Client, source, namespace, spec.Identity(ref)); len(found) > 0 {
			return slices.MinFunc(found, func(a, b Rival) int { return strings.Compare(a.Name, b.Name) })
		}
	}
	return Rival{}
}

var hpas = watch.Source[Rival]{
	Query: watch.Query{Purpose: "rivals", Resource: autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")},
	Trim:  trimHPA,
}

func trimHPA(u *unstructured.Unstructured) (rival Rival, target string) {
	rival = Rival{Name: "HorizontalPodAutoscaler " + u.GetName(), Remedy: "point its scaleTargetRef at the Balancer, or delete it"}
	rival.ByMemory = slices.ContainsFunc(items(u, "spec", "metrics"), func(metric *unstructured.Unstructured) bool {
		return cmp.Or(text(metric, "resource", "name"), text(metric, "containerResource", "name")) == string(corev1.ResourceMemory)
	})
	if i := slices.IndexFunc(u.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == "ScaledObject" }); i >= 0 {
		rival.Name = fmt.Sprintf("KEDA ScaledObject %s (through %s)", kube.Start(u.GetOwnerReferences()[i].Name), rival.Name)
		rival.Remedy += ". A Balancer has no pod template, so first give the triggers their own credentials: identityOwner: workload would no longer use the pods' identity, and FromEnv settings would be empty"
	}
	return rival, spec.Identity(v1alpha1.TargetReference{
		APIVersion: text(u, "spec", "scaleTargetRef", "apiVersion"),
		Kind:       text(u, "spec", "scaleTargetRef", "kind"),
		Name:       text(u, "spec", "scaleTargetRef", "name"),
	})
}
