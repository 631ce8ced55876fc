package target

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout is where a workload stands with its pod template, by its own account.
type Rollout struct {
	// Size is how many replicas it asks for. Outdated ones are of an earlier template, and Available ones of any.
	Size, Outdated, Available int64
	// Stale is set while the counts are for an earlier generation, and Paused while a new template is held back.
	Stale, Paused bool
	// Surges is set if it may run more replicas than its size while it rolls out.
	Surges bool
}

// UnderWay reports whether replicas of an earlier template remain.
func (r Rollout) UnderWay() bool { return r.Outdated > 0 }

// Short reports whether fewer replicas are available than it asks for.
func (r Rollout) Short() bool { return r.Available < r.Size }

// RolloutOf reads the rollout of a whole Deployment.
func RolloutOf(u *unstructured.Unstructured) Rollout {
	o, _ := deployment.object(u)
	return o.Rollout()
}

// Rollout is where the object stands with its pod template.
func (o *Object) Rollout() Rollout {
	return Rollout{
		Size: o.Spec, Outdated: max(o.Existing-o.Updated, 0), Available: o.Available,
		Stale: o.Stale, Paused: o.Paused, Surges: RolloutSize(Object{Spec: 1, Surge: o.Surge}) > 1,
	}
}

// Surges reports whether a Deployment's own rollouts may run more replicas than its size.
func Surges(u *unstructured.Unstructured) bool { return RolloutOf(u).Surges }

// RolloutSize is how many replicas a rollout may run at once.
func RolloutSize(o Object) int64 {
	if o.Spec == 0 {
		return 0
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&o.Surge, int(o.Spec), true) // 0 if malformed
	return o.Spec + int64(surge)
}

// rolloutSurge is a workload's own maxSurge, which both Deployments and Fleets default to 25%.
func rolloutSurge(u *unstructured.Unstructured) intstr.IntOrString {
	if text(u, "spec", "strategy", "type") == "Recreate" {
		return intstr.FromInt32(0)
	}
	return amount(u, "25%", "spec", "strategy", "rollingUpdate", "maxSurge")
}
