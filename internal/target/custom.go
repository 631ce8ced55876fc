package target

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
)

// custom serves every other kind with /scale. Its size and selector come from that subresource.
var custom = adapter{
	trim: func(u *unstructured.Unstructured, o *Object) {
		available := has(u, "status", "availableReplicas")
		o.Counted = available || has(u, "status", "readyReplicas") || o.MinReadySeconds > 0
		// Many kinds omit a count of 0, so ready stands in only where it cannot run ahead of available.
		if !available && o.MinReadySeconds == 0 {
			o.Available = o.Ready
		}
		if !has(u, "status", "updatedReplicas") {
			o.Updated = balancer.Unlimited // no rollout can be seen
		}
	},
	members:  podsOfCustom,
	read:     readCustom,
	look:     lookAtCustom,
	replicas: allPods,
}

// podsOfCustom asks for the pods if there is no count, or to see whether a surplus is only terminating.
func podsOfCustom(o Object) *Members {
	if o.Selector != "" && (!o.Counted || surplus(o, max(o.Existing, o.Available)) > 0) {
		return Pods
	}
	return nil
}

// Nothing is known of the order in which the kind removes replicas, so any may be an available one.
func readCustom(o Object, pods []Member) balancer.Reading {
	r := reported(o)
	switch existing, ready := count(pods); {
	case len(pods) == 0:
	case o.Counted:
		r.Existing, r.Available = min(r.Existing, existing), min(r.Available, ready)
	default:
		r.Existing, r.Available = existing, ready
	}
	if r.Leaving = surplus(o, max(r.Existing, r.Available)); r.Leaving > 0 {
		// The shrink is not over, and a terminating pod may have been replaced before it began.
		r.Leaving = max(r.Leaving, surplus(o, o.Existing))
	}
	if r.Outdated > 0 {
		// A shrink may take a rollout's extra replicas along. That costs something only if they stand in for unavailable ones.
		r.Overshoot = max(min(r.Existing-r.Available, r.Existing-r.Leaving-o.Spec), 0)
		// Below its size it does not show how many are extra. At most all of one version are.
		r.Overshoot = max(r.Overshoot, min(o.Spec-r.Existing, r.Outdated, r.Existing-r.Outdated))
	}
	return r
}

// surplus is how many of the existing replicas are yet to be removed. A rollout's
// canaries, previews and surge stay, but neither version needs more than the request.
func surplus(o Object, existing int64) int64 {
	// Those that the status has yet to show are no sign of a rollout.
	updated := min(o.Updated+max(existing-o.Existing, 0), existing)
	return max(updated-o.Spec, 0) + max(existing-updated-o.Spec, 0)
}

// lookAtCustom goes by way of any ReplicaSets that the selector finds, as many kinds run their pods through those.
func lookAtCustom(o Object, list Lister, now time.Time) (int64, error) {
	if o.Selector == "" {
		return 0, errNoMembers
	}
	sets, pods, err := setsAndPods(list, "")
	if err == nil && len(pods)+len(sets) == 0 {
		return 0, errNoMembers
	}
	mature := matured(pods, o, now)
	existing, available := count(mature)
	leaving := surplus(o, existing)
	var fromSets int64
	for _, set := range sets {
		_, all := count(ownedBy(set.UID, mature))
		fromSets += all - kept(set, pods, o, now)
	}
	return max(available-max(leaving, fromSets), 0), err
}
