package targets

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

var deployment = adapter{
	trim: func(u *unstructured.Unstructured, o *workload.Object) {
		o.Selector, o.Surge, o.Updated = podSelector(u), rolloutSurge(u), number(u, "status", "updatedReplicas")
		o.Planned = o.Available + number(u, "status", "unavailableReplicas")
		o.Stale = number(u, "status", "observedGeneration") < o.Generation
		o.Failure = text(condition(u, "ReplicaFailure"), "message")
	},
	members: func(workload.Object) memberKind { return noMembers },
	read:    readDeployment,
}

func readDeployment(o workload.Object, _ []workload.Member) balancer.Reading {
	r := balancer.Reading{
		Requested: o.Spec, Existing: o.Existing, Available: o.Available,
		Outdated: max(o.Existing-o.Updated, 0), Stale: o.Stale,
	}
	if r.Outdated == 0 {
		// One ReplicaSet removes unready pods first, but does not tell ready from available.
		r.Free, r.Leaving = max(o.Spec-o.Ready, 0), max(o.Ready-o.Spec, 0)
		return r
	}
	// Several ReplicaSets shrink in proportion, whatever their health, so nothing is free.
	size := max(o.Existing, o.Planned)
	r.Leaving = max(size-rolloutSize(o), 0)
	// A percent surge steps down with the size and takes one more pod along. Rounding
	// puts both losses on the healthy ReplicaSet when that is nearly all of the Deployment.
	if o.Surge.Type == intstr.String && o.Spec > 0 && size > o.Spec &&
		float64(o.Available)/float64(o.Spec)+float64(o.Available)/float64(size) >= 1.5 {
		r.Overshoot = 1
	}
	// For the same reason, any pod that is ready but not yet available may stay in place of an available one.
	r.Overshoot += max(min(o.Ready-o.Available, size-o.Spec), 0)
	return r
}
