package targets

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// scalable serves every other kind with /scale. Its size and selector come from that subresource.
var scalable = adapter{
	trim: func(u *unstructured.Unstructured, o *workload.Object) {
		_, available, _ := unstructured.NestedInt64(u.Object, "status", "availableReplicas")
		_, ready, _ := unstructured.NestedInt64(u.Object, "status", "readyReplicas")
		delayed := number(u, "spec", "minReadySeconds") > 0
		o.Counted = available || ready || delayed
		// Many kinds omit a count of 0, so ready stands in only where it cannot run ahead of available.
		if !available && !delayed {
			o.Available = o.Ready
		}
		o.Failure = text(condition(u, "ReplicaFailure"), "message")
	},
	members: func(o workload.Object) memberKind {
		if o.Counted || o.Selector == "" {
			return noMembers
		}
		return pods
	},
	read: readScalable,
}

// Nothing is known of the order in which the kind removes replicas, so any may be an available one.
func readScalable(o workload.Object, members []workload.Member) balancer.Reading {
	r := balancer.Reading{Requested: o.Spec, Existing: o.Existing, Available: o.Available, Stale: o.Stale}
	if len(members) > 0 {
		r.Existing, r.Available = count(members)
	}
	r.Leaving = max(max(r.Existing, r.Available)-o.Spec, 0)
	return r
}
