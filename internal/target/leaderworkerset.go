package target

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
)

// A LeaderWorkerSet's replica is a group of pods. Only readyReplicas, which is
// omitted at 0, says how many groups serve: /scale selects the leaders, and
// those can be Ready with no workers. A StatefulSet runs the leaders, so the
// highest groups go first, and a group counts as ready while its leader terminates.
var leaderWorkerSet = adapter{
	needsStatus: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		o.Counted, o.Available = true, o.Ready
		o.Whole = !o.Stale && !o.Silent && text(condition(u, "Available"), "status") == "True"
		o.Surge = amount(u, "0", "spec", "rolloutStrategy", "rollingUpdateConfiguration", "maxSurge")
	},
	members:  podsWhileReady,
	read:     readLeaderWorkerSet,
	replicas: allPods,
	look: func(o Object, list Lister, _ time.Time) (int64, error) {
		if o.Selector == "" {
			return 0, errNoMembers
		}
		leaders, err := list(Pods)
		r := readLeaderWorkerSet(o, leaders)
		return max(r.Available-r.Leaving, 0), err
	},
}

func readLeaderWorkerSet(o Object, leaders []Member) balancer.Reading {
	r, size := reported(o), o.Spec
	if r.Outdated > 0 {
		size = RolloutSize(o)
	}
	n := byOrdinal(leaders, 0, size)
	r.Available, r.Leaving, r.Free = min(o.Ready, n.staying+n.above), n.above, n.costless(o)
	if !o.Whole {
		// The groups that the status counts may be just those that are going.
		r.Available = max(min(r.Available, o.Ready-n.terminating), 0)
	} else if r.Available >= n.staying {
		r.Leaving = r.Available - n.staying
	}
	return r
}
