package spec

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies"
)

// MostTargets is the schema's limit on spec.targets.
const MostTargets = 100

// ImpliedPrefix begins the name of a target that spec.targets does not list: the workload, or a retired copy.
const ImpliedPrefix = "deployment/"

// Deployment is a reference to the Deployment of that name.
func Deployment(name string) v1alpha1.TargetReference {
	return v1alpha1.TargetReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
}

// IsDeployment reports whether a reference points to a Deployment.
func IsDeployment(ref v1alpha1.TargetReference) bool {
	return Fold(Kind(ref)) == Fold(Kind(Deployment("")))
}

// Implied reports whether a name is that of a target which spec.targets does not list.
func Implied(b *v1alpha1.Balancer, target string) bool {
	return b.Spec.WorkloadRef != nil && strings.HasPrefix(target, ImpliedPrefix)
}

// Targets is all that a Balancer scales, each with a reference. First come
// spec.targets. The workload and the retired copies follow, to be emptied, unless they are among those.
func Targets(b *v1alpha1.Balancer, retired []string) []v1alpha1.Target {
	if b.Spec.WorkloadRef == nil {
		return b.Spec.Targets
	}
	workload, targets := b.Spec.WorkloadRef.Name, slices.Clone(b.Spec.Targets)
	for i, t := range targets {
		if t.Overlay != nil {
			targets[i].ScaleTargetRef = Deployment(copies.Name(workload, t.Name))
		}
	}
	for _, name := range append([]string{workload}, retired...) {
		if !hasDeployment(targets, name) {
			targets = append(targets, v1alpha1.Target{Name: ImpliedPrefix + name, ScaleTargetRef: Deployment(name), MaxReplicas: new(int64(0))})
		}
	}
	return targets
}

func hasDeployment(targets []v1alpha1.Target, name string) bool {
	return slices.ContainsFunc(targets, func(t v1alpha1.Target) bool { return t.ScaleTargetRef.Name == name && IsDeployment(t.ScaleTargetRef) })
}

// Retired is the retired copies that the status names.
func Retired(b *v1alpha1.Balancer) []string {
	if b.Status.Workload == nil {
		return nil
	}
	return b.Status.Workload.Retired
}

// Unlisted picks the retired copies out of a workload's, as many as a status can hold.
func Unlisted(b *v1alpha1.Balancer, names []string) []string {
	listed := Targets(b, nil)
	names = slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return hasDeployment(listed, name) })
	if len(names) == 0 {
		return nil
	}
	return names[:min(len(names), MostTargets)]
}

// OverlayPath is where the overlay of the i-th target stands.
func OverlayPath(i int) *field.Path {
	return field.NewPath("spec", "targets").Index(i).Child("overlay")
}

// Recipe is what the copy for the i-th target is made of, at the workload's present version.
func Recipe(b *v1alpha1.Balancer, i int, workload *unstructured.Unstructured) copies.Recipe {
	t := b.Spec.Targets[i]
	return copies.Recipe{Workload: workload, Target: t.Name, Overlay: t.Overlay, Path: OverlayPath(i), Selector: b.Spec.Selector}
}
