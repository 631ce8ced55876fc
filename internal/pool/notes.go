package pool

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/room"
)

// Notes is what one pass leaves for the next outside the status. Its census keeps it up to date until the last write.
type Notes struct {
	Rehearsals Rehearsals
	Refusals   Refusals
	Waits      Waits
	Losses     Losses
	// failures has the runs of failed writes, of the kinds that are still wanted.
	failures map[Kind]room.Failure
	// podCount is how many pods the workload had.
	podCount int
	// podsAhead is the latest version of a pod that was read past the watch.
	podsAhead string
}

// upToDate reads the pods from the API server if that is asked for or needed, and forgets a refusal that may no longer stand.
func (q Query) upToDate(ctx context.Context, store Store) (_ Query, err error) {
	if q.Confirm || q.behind(q.Workload) {
		if q.Workload, err = store.Refresh(ctx, q.Workload); err != nil {
			return q, err
		}
		q.podsAhead = latest(q.Workload)
	}
	if q.askedSinceRefusal(q.Balancer, q.Now) {
		q.failures = q.withoutRefusal()
	}
	q.cramped, q.freed = kube.Refused(q.failures[Create].Err), len(q.Workload.Pods) < q.podCount
	return q, nil
}

// carried is the part of a query's notes that its census takes over as it is.
func (q Query) carried() *Notes {
	n := &Notes{failures: maps.Clone(q.failures), podCount: len(q.Workload.Pods), podsAhead: q.podsAhead}
	if q.freed {
		// The pod that has gone may have left room in a quota.
		n.failures = q.withoutRefusal()
	}
	return n
}

// Confirmation is the notes with which to take the census again before anything is written, or nil if it needs none.
//
// A watch does not say whether it shows an earlier pass's writes, or an eviction of a moment ago. So it only tells whether there is
// anything to do. To list the pods at every pass instead would cost a request for each change of each pod.
func (c *Census) Confirmation() *Notes {
	if c.Live {
		return nil
	}
	n := c.query.Notes
	n.Rehearsals = c.Rehearsals
	return &n
}

// behind reports whether the watch has yet to show what an earlier pass has seen.
func (n Notes) behind(w *Workload) bool {
	if n.podsAhead == "" {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(latest(w), n.podsAhead)
	return err != nil || order < 0
}

// latest is the version of the pod that changed last.
func latest(w *Workload) (version string) {
	for i := range w.Pods {
		if order, err := resourceversion.CompareResourceVersion(w.Pods[i].Version, version); err != nil || order > 0 {
			version = w.Pods[i].Version
		}
	}
	return version
}

// withoutRefusal is the failures with no memory of a standby that could not be created, so that the next is tried at once.
func (n Notes) withoutRefusal() map[Kind]room.Failure {
	failures := maps.Clone(n.failures)
	delete(failures, Create)
	return failures
}

// askedSinceRefusal reports whether an eviction is newer than the last try of a standby. It must not go ahead on that old word.
// One that another clock has dated ahead would stay newer however often a standby was tried.
func (n Notes) askedSinceRefusal(b *v1alpha1.Balancer, now time.Time) bool {
	f, failed := n.failures[Create]
	return failed && slices.ContainsFunc(b.Status.Evictions, func(e v1alpha1.Eviction) bool { return e.Since.After(f.At) && !e.Since.After(now) })
}
