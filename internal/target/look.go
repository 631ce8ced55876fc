package target

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/balancer"
)

var (
	errBehind    = errors.New("a controller has yet to act on the latest request")
	errNoMembers = errors.New("there are no members to count")
)

// Look checks a status that is in doubt against the replicas themselves, and
// puts the result in the reading. It goes from the object down to its pods, and
// stops at a controller that is behind: that one may still remove replicas.
func (t *Scalable) Look(list Lister, now time.Time) error {
	r := &t.Reading
	if r.Look = balancer.Undecided; r.Stale {
		return nil
	}
	var existing int64
	counting := func(of *Members) ([]Member, error) {
		members, err := t.noting(list)(of)
		existing, _ = count(members)
		return members, err
	}
	serving, err := int64(0), errNoMembers
	if t.adapter.look != nil {
		serving, err = t.adapter.look(t.Object, counting, now)
	}
	if errors.Is(err, errNoMembers) && t.HasPods {
		err = nil
	}
	switch {
	case errors.Is(err, errBehind):
	case errors.Is(err, errNoMembers) && r.Silent:
		r.Look = balancer.StatusOnly
	case errors.Is(err, errNoMembers):
		// The kind vouches for this status, and offers nothing else.
		r.Look = balancer.Confirmed
	case err != nil:
		return err
	case serving < min(r.Available-r.Leaving, r.Requested):
		r.Look, r.Available, r.Leaving = balancer.Overstated, max(serving, r.Occupied), 0
	case r.Watched && existing > r.Existing:
		// The watch is behind, and may yet show replicas that have been removed.
	default:
		r.Look = balancer.Confirmed
	}
	return nil
}

// matured takes the pods that have not waited out minReadySeconds as not ready.
func matured(pods []Member, o Object, now time.Time) []Member {
	pods = slices.Clone(pods)
	for i, pod := range pods {
		pods[i].Ready = pod.Ready && pod.matures(o.MinReadySeconds, now).IsZero()
	}
	return pods
}

// kept is how many available pods a ReplicaSet keeps. It removes unready pods first, but does not tell ready from available.
func kept(set Member, pods []Member, o Object, now time.Time) int64 {
	pods = ownedBy(set.UID, pods)
	_, ready := count(pods)
	_, available := count(matured(pods, o, now))
	return max(available-max(ready-set.Size, 0), 0)
}

// setsAndPods lists a target's ReplicaSets, those of one owner unless that is "", and then its pods.
// A ReplicaSet is behind until it has acted on its size, and until its status, which the owner's will copy, shows the result.
func setsAndPods(list Lister, owner types.UID) (sets, pods []Member, err error) {
	if sets, err = list(ReplicaSets); err != nil {
		return nil, nil, err
	}
	if owner != "" {
		sets = ownedBy(owner, sets)
	}
	if slices.ContainsFunc(sets, func(set Member) bool { return set.Stale }) {
		return nil, nil, errBehind
	}
	if pods, err = list(Pods); err != nil {
		return nil, nil, err
	}
	for _, set := range sets {
		if _, ready := count(ownedBy(set.UID, pods)); set.ReadyReplicas > ready {
			return nil, nil, errBehind
		}
	}
	return sets, pods, nil
}
