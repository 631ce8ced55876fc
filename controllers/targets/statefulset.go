package targets

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

var statefulSet = adapter{
	trim: func(u *unstructured.Unstructured, o *workload.Object) {
		o.Selector, o.Updated = podSelector(u), number(u, "status", "updatedReplicas")
		o.Stale = number(u, "status", "observedGeneration") < o.Generation
		o.FirstOrdinal = number(u, "spec", "ordinals", "start")
	},
	members: func(o workload.Object) memberKind {
		if partlyReady(o) {
			return pods
		}
		return noMembers
	},
	read: readStatefulSet,
}

// partlyReady is the one case in which the counts do not say which ordinals are ready.
func partlyReady(o workload.Object) bool {
	return o.Ready > 0 && o.Available < max(o.Spec, o.Existing)
}

// A StatefulSet removes its highest ordinals, whatever their health.
func readStatefulSet(o workload.Object, members []workload.Member) balancer.Reading {
	r := balancer.Reading{
		Requested: o.Spec, Existing: o.Existing, Available: o.Available,
		Outdated: max(o.Existing-o.Updated, 0), Stale: o.Stale,
	}
	if !partlyReady(o) {
		r.Leaving = max(o.Available-o.Spec, 0)
		return r
	}
	var staying, top int64
	for _, pod := range members {
		ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndex(pod.Name, "-")+1:], 10, 64)
		if place := ordinal - o.FirstOrdinal; err == nil && pod.Ready && !pod.Gone && place >= 0 && place < o.Spec {
			staying++
			top = max(top, place+1)
		}
	}
	// A ready pod that the status counts and the list lacks is leaving, or may hold any ordinal.
	if r.Leaving = max(o.Ready-staying, 0); r.Leaving == 0 {
		r.Free = o.Spec - top
	}
	return r
}
