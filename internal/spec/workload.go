package spec

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// MostTargets is the schema's limit on spec.targets.
const MostTargets = 100

// ImpliedPrefix begins the name of a target that spec.targets does not list: the rest of the workload, or a retired copy.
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

// IsPool reports whether a target is some of the workload's pods. The workload itself, if it is listed, is the pool with an empty overlay.
func IsPool(b *v1alpha1.Balancer, t v1alpha1.Target) bool {
	return b.Spec.WorkloadRef != nil && (t.Overlay != nil || t.ScaleTargetRef.Name == b.Spec.WorkloadRef.Name && IsDeployment(t.ScaleTargetRef))
}

// IsRest reports whether a target is the workload's pods that are in none of the listed pools.
func IsRest(b *v1alpha1.Balancer, t v1alpha1.Target) bool { return Implied(b, t.Name) && IsPool(b, t) }

// TargetKey identifies what a target points to, within its Balancer.
func TargetKey(b *v1alpha1.Balancer, t v1alpha1.Target) string {
	if IsPool(b, t) && !Implied(b, t.Name) {
		return "pool/" + t.Name
	}
	return Identity(t.ScaleTargetRef)
}

// Targets is all that a Balancer scales, each with a reference, which for a pool is the workload.
// First come spec.targets. The rest of the workload and the retired copies follow, to be emptied.
func Targets(b *v1alpha1.Balancer, retired []string) []v1alpha1.Target {
	if b.Spec.WorkloadRef == nil {
		return b.Spec.Targets
	}
	workload, targets := b.Spec.WorkloadRef.Name, slices.Clone(b.Spec.Targets)
	for i, t := range targets {
		if t.Overlay != nil {
			targets[i].ScaleTargetRef = Deployment(workload)
		}
	}
	for _, name := range append([]string{workload}, Unlisted(b, retired)...) {
		targets = append(targets, v1alpha1.Target{Name: ImpliedPrefix + name, ScaleTargetRef: Deployment(name), MaxReplicas: new(int64(0))})
	}
	return targets
}

// Retired is the retired copies that the status names.
func Retired(b *v1alpha1.Balancer) []string {
	if b.Status.Workload == nil {
		return nil
	}
	return b.Status.Workload.Retired
}

// Unlisted picks the copies that are not targets of their own, as many as a status can hold.
func Unlisted(b *v1alpha1.Balancer, copies []string) (names []string) {
	for _, name := range slices.Sorted(slices.Values(copies)) {
		listed := func(t v1alpha1.Target) bool { return t.ScaleTargetRef.Name == name && IsDeployment(t.ScaleTargetRef) }
		if len(names) < MostTargets && !slices.ContainsFunc(b.Spec.Targets, listed) {
			names = append(names, name)
		}
	}
	return names
}

// MayFollow reports whether the spec leaves the size to the workload. An autoscaler on the Balancer, or a retired copy, overrules that.
func MayFollow(b *v1alpha1.Balancer) bool {
	return b.Spec.Replicas == nil && b.Spec.Sizing == nil && OnlyPools(b)
}

// OnlyPools reports whether every listed target is some of the workload's pods.
func OnlyPools(b *v1alpha1.Balancer) bool {
	return b.Spec.WorkloadRef != nil && !slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return !IsPool(b, t) })
}

// Follows reports whether the demand is the workload's own size, going by the status.
func Follows(b *v1alpha1.Balancer) bool {
	return MayFollow(b) && (b.Status.Workload == nil || b.Status.Workload.Follows)
}

// OverlayPath is where the overlay of the i-th target stands.
func OverlayPath(i int) *field.Path {
	return field.NewPath("spec", "targets").Index(i).Child("overlay")
}

// Pool is what makes a pod one of the i-th listed target's.
func Pool(b *v1alpha1.Balancer, i int) overlay.Pool {
	t := b.Spec.Targets[i]
	return overlay.New(t.Name, t.Overlay, OverlayPath(i), b.Spec.Selector)
}
