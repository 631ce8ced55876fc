package targets

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

var fleetKind = schema.GroupKind{Group: "agones.dev", Kind: "Fleet"}

// A Fleet is read from its game servers. Its status is rolled up late, has no
// generation, and cannot say which claim a server went to.
var fleet = adapter{
	trim: func(u *unstructured.Unstructured, o *workload.Object) {
		overflow, _, _ := unstructured.NestedMap(u.Object, "spec", "allocationOverflow")
		o.Overflow = len(overflow) > 0
		o.Distributed = text(u, "spec", "scheduling") == "Distributed"
		o.Surge = rolloutSurge(u)
	},
	members: func(workload.Object) memberKind { return gameServers },
	read:    readFleet,
}

func readFleet(o workload.Object, servers []workload.Member) (r balancer.Reading) {
	var newest workload.Member
	for _, s := range servers {
		if !s.Gone && (s.Created > newest.Created || s.Created == newest.Created && s.Set > newest.Set) {
			newest = s
		}
	}
	var scheduled int64
	for _, s := range servers {
		switch {
		case s.Gone:
			continue
		case s.Occupied:
			r.Occupied++
		case s.Set != newest.Set:
			r.Outdated++
		}
		if s.Scheduled || s.Ready {
			scheduled++
		}
	}
	r.Existing, r.Available = count(servers)
	r.Requested = max(o.Spec, r.Occupied)
	switch {
	case r.Outdated > 0:
		r.Leaving = max(r.Existing-max(rolloutSize(o), r.Occupied), 0)
	case o.Distributed:
		// The oldest go first, ready or not.
		r.Leaving = max(r.Existing-r.Requested, 0)
	default:
		// Packed removes the unscheduled first. After them the emptiest node goes, ready or not.
		r.Free, r.Leaving = max(r.Requested-scheduled, 0), max(scheduled-r.Requested, 0)
	}
	return r
}

// SpecFor is the value to write for a decision's outcome. A Fleet that should
// hold no free server is written as its minimum, so that Agones does not
// replace a session that ends. With allocationOverflow that would tell games to
// wind down, so there it is done only to a Fleet that is being drained.
func (t *Target) SpecFor(o balancer.Outcome, minimum int64) int64 {
	if o.Requested > t.Reading.Occupied || t.Object.Overflow && !o.Retired {
		return o.Requested
	}
	return min(minimum, o.Requested)
}
