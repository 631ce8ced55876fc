package pass

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// patience is how long nothing may advance before the controller asks why.
const patience = 10 * time.Second

// newInquiries limits how often all Balancers together ask about targets that are only slow.
// Behind a busy control plane every target is, and asking about each would slow it further.
func newInquiries() *rate.Limiter { return rate.NewLimiter(2, 20) }

// cause says why a target is short. The cluster's wording changes all the time
// (node counts, pod names, back-off delays), so it is fetched only at a few
// moments, and in between the stored one stands.
func (p *pass) cause(ctx context.Context, o *observed, s *v1alpha1.TargetStatus) *v1alpha1.Cause {
	short := o.found.Reading.Available < o.found.Reading.Requested
	// advanced is zero if the target is not waited for.
	var advanced time.Time
	if progress := p.decision.Memory.Progress; o.awaited {
		advanced = o.release.LastAdvanceTime.Time
	} else if short && progress != nil {
		advanced = progress.Advanced
	}
	var fetch bool
	switch {
	case s.Blocked != nil && s.Blocked.Phase == v1alpha1.ProbeReturning:
		return nil
	case s.Blocked != nil:
		// Once for each round and each rest.
		before := o.previous.Blocked
		fetch = short && (before == nil || o.previous.Cause == nil || before.Phase != s.Blocked.Phase)
		if short && o.awaited && o.release.FollowsStuck {
			// The stored cause may be the earlier version's, and a lack of nodes would excuse the target.
			fetch = p.doubled(advanced) || fetch
		}
	case advanced.IsZero():
		return nil
	case p.decision.Stalled || o.overdue:
		fetch = o.previous.Cause == nil || !meta.IsStatusConditionTrue(p.b.Status.Conditions, v1alpha1.ConditionStalled)
	case !p.Due(p.now, advanced.Add(patience)):
		return nil
	default:
		fetch = p.doubled(advanced) || o.previous.Cause == nil
		if fetch && !p.inquiries.AllowN(p.now, 1) {
			fetch = false
			if o.previous.Cause == nil {
				p.Set(p.now.Add(wait.Jitter(patience, 1)))
			}
		}
	}
	if !fetch {
		return o.previous.Cause
	}
	cause := p.cluster.Explain(ctx, o.found)
	return &v1alpha1.Cause{Reason: printable.Clip(cause.Reason, 64), Message: printable.Clip(cause.Message, 300)}
}

// doubled reports whether a wait has doubled since the last pass, and asks for a pass when it next does.
func (p *pass) doubled(since time.Time) bool {
	next := nextDoubling(since, p.now)
	p.Set(next)
	return !next.Equal(nextDoubling(since, p.lastPass))
}

// nextDoubling is the first time after now at which a wait has lasted for the patience times a power of two.
func nextDoubling(since, now time.Time) time.Time {
	due := since.Add(patience)
	for !due.After(now) {
		due = due.Add(due.Sub(since))
	}
	return due
}
