package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
)

// Patience is how long nothing may advance before the controller asks why.
const Patience = 10 * time.Second

// Inquiry says where to get the cause of a target's being short. The cluster's wording changes all the time
// (node counts, pod names, back-off delays), so it is fetched only at a few moments.
type Inquiry int

// The inquiries.
const (
	// NoCause is for a target that is not short, or has not been for long.
	NoCause Inquiry = iota
	// KeepCause lets the stored one stand.
	KeepCause
	// AskInTurn is for a target that is only slow. Behind a busy control plane every target is.
	AskInTurn
	// AskNow is for one that is blocked, or stalls.
	AskNow
)

// inquire also returns when the answer next changes by itself.
func inquire(seen *observe.Observation, t *Target, d *balancer.Decision, block *balancer.Blocked) (Inquiry, time.Time) {
	short, known := t.State.Reading.Available < t.State.Reading.Requested, t.Previous.Cause != nil
	// advanced is zero if the target is not waited for.
	var advanced, wake time.Time
	if progress := d.Memory.Progress; t.Rollout.Awaited {
		advanced = t.Rollout.Release.LastAdvanceTime.Time
	} else if short && progress != nil {
		advanced = progress.Advanced
	}
	ask, how := false, AskNow
	switch {
	case t.Access != balancer.Managed, block != nil && block.Phase == balancer.Returning, block == nil && advanced.IsZero():
		return NoCause, time.Time{}
	case block != nil:
		// Once for each round and each rest.
		before := t.Previous.Blocked
		ask = short && (before == nil || !known || before.Phase != v1alpha1.ProbePhase(block.Phase))
		if short && t.Rollout.Awaited && t.Rollout.Release.FollowsStuck {
			// The stored cause may be the earlier version's, and a lack of nodes would excuse the target.
			wake = nextDoubling(advanced, seen.Now)
		}
	case d.Stalled || t.Rollout.Overdue:
		ask = !known || !meta.IsStatusConditionTrue(seen.Balancer.Status.Conditions, v1alpha1.ConditionStalled)
	case seen.Now.Before(advanced.Add(Patience)):
		return NoCause, advanced.Add(Patience)
	default:
		ask, how, wake = !known, AskInTurn, nextDoubling(advanced, seen.Now)
	}
	if doubled := !wake.IsZero() && !wake.Equal(nextDoubling(advanced, seen.Notes.LastPass)); ask || doubled {
		return how, wake
	}
	return KeepCause, wake
}

// nextDoubling is the first time after now at which a wait has lasted for the patience times a power of two.
func nextDoubling(since, now time.Time) time.Time {
	due := since.Add(Patience)
	for !due.After(now) {
		due = due.Add(due.Sub(since))
	}
	return due
}
