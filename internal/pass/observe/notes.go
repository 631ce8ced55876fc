package observe

import (
	"maps"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// Notes is what one pass leaves for the next outside the status. It only saves
// work and paces requests: no guarantee depends on it, and a restart loses it.
type Notes struct {
	// Valid is the last generation of the spec that was found valid.
	Valid int64
	// Failures and Ahead are by a target's Key. Ahead has each State.Ahead.
	Failures map[string]Failure
	Ahead    map[string]string
	// Looks counts the passes in a row that left a status in doubt, and Races those that lost a write to a newer version.
	Looks, Races        int
	LastPass, LastWrite time.Time
	// Pods has the runs of failed writes to the workload's pods. PodsAhead is the latest version of one that was read past the watch.
	Pods      map[pool.Kind]Failure
	PodsAhead string
	Pools     pool.Notes
	// PodCount is how many the workload had at the last plan.
	PodCount int
	// Evicting is the run of failed tries to finish an eviction. Evicted has the pods that a watch may still show.
	Evicting Failure
	Evicted  []evict.Pod
}

// Cramped reports whether the last standby was refused, as under a quota.
func (n Notes) Cramped() bool { return kube.Refused(n.Pods[pool.Create].Err) }

// Freed reports whether a pod of the workload has gone since the last plan. It may have left room in a quota.
func (n Notes) Freed(w *pool.Workload) bool { return len(w.Pods) < n.PodCount }

// WithoutRefusal is the notes with no memory of a standby that could not be created, so that the next is tried at once.
func (n Notes) WithoutRefusal() Notes {
	n.Pods = maps.Clone(n.Pods)
	delete(n.Pods, pool.Create)
	return n
}

// askedSinceRefusal reports whether an eviction is newer than the last try of a standby. It must not go ahead on that old word.
// One that another clock has dated ahead would stay newer however often a standby was tried.
func (n Notes) askedSinceRefusal(b *v1alpha1.Balancer, now time.Time) bool {
	f, failed := n.Pods[pool.Create]
	return failed && slices.ContainsFunc(b.Status.Evictions, func(e v1alpha1.Eviction) bool { return e.Since.After(f.At) && !e.Since.After(now) })
}

// FirstRetry is the wait after a target's first failure. It doubles, up to longestRetry.
const FirstRetry, longestRetry = 250 * time.Millisecond, 15 * time.Second

// Failure is a run of failed reads, or of failed writes, of one target.
type Failure struct {
	// Err is nil for a run that began before this process did.
	Err     error
	Reading bool
	Count   int
	// At is when it last failed.
	At, RetryAt time.Time
}

// Again adds a failure to the run, or begins another.
func (f Failure) Again(err error, reading bool, now time.Time) Failure {
	if f.Reading != reading {
		f.Count = 0
	}
	return Failure{Err: err, Reading: reading, Count: f.Count + 1, At: now, RetryAt: now.Add(pace.BackOff(FirstRetry, f.Count, longestRetry))}
}
