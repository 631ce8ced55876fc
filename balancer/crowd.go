package balancer

import (
	"slices"
	"time"
)

// An upgrade may cordon every old node before it drains the first, so a replacement often has no room. It must not hold the
// drain up: no eviction waits for it, and it is taken back where it would spend the PodDisruptionBudget that the drain needs.

// crowdedRest is how long replacements stay taken back. It leaves a drain six times as long as the next try takes.
const crowdedRest = 6 * briefWait

// nodeWait is how long a replica may have no node, and no promise of one.
func nodeWait(f *Fallback) time.Duration {
	if f == nil || f.Unschedulable == nil {
		return briefWait
	}
	return max(*f.Unschedulable, shortestRound)
}

// strand counts the replicas of a target that can start nowhere. It returns until when the target is crowded, and when the count will next rise.
func strand(f *Fallback, all []standing, t *standing, now time.Time) (stranded int64, crowded, wake time.Time) {
	if t.Budgeted && now.Before(t.Memory.CrowdedUntil) {
		crowded = t.Memory.CrowdedUntil
	}
	// The fallback will ask another target, once it has blocked this one.
	elsewhere := f != nil && t.block == nil && slices.ContainsFunc(all, func(other standing) bool {
		return other.Target != t.Target && other.writable() && other.block == nil && other.Weight > 0 && other.Requested < other.Max
	})
	due := t.Unschedulable.Add(nodeWait(f))
	switch {
	case elsewhere || !t.writable():
		return 0, time.Time{}, time.Time{}
	case t.Nodeless == 0, !crowded.IsZero():
		return t.Nodeless, crowded, crowded
	case t.lacksNodes() && !t.Budgeted:
		// It has had its wait, which a new probe must not begin again.
	case !t.Refused && now.Before(due):
		return 0, time.Time{}, due
	case t.Budgeted:
		crowded = now.Add(crowdedRest)
	}
	return t.Nodeless, crowded, crowded
}

// yield keeps a crowded target from requesting what it has no room for, as far as the total is requested without that.
// A budgeted target requests none during a rollout either: a broken version's share would spend the budget, and could not be taken back.
// A reclaim waits for no budget, so its replacements stay where a node autoscaler can see them.
func yield(legs []leg, targets []standing, total int64) {
	var requested, replaced int64
	for i := range legs {
		requested, replaced = requested+legs[i].next, replaced+max(legs[i].kept-legs[i].Reclaimed, 0)
	}
	// Substitutes for another target's stuck replicas are above the total too, and stay.
	surplus := min(requested+replaced-total, replaced)
	for i := range legs {
		if l, t := &legs[i], &targets[i]; (!t.crowded.IsZero() || t.Budgeted && t.Divided) && surplus > 0 {
			least := max(l.Requested-min(t.stranded, l.Free), l.whole.Min-l.kept)
			n := clamp(l.next-least, 0, surplus)
			surplus -= n
			l.add(-n, Yield)
		}
	}
}
