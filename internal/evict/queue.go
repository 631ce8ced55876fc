package evict

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// A descheduler or a VPA evicts from nodes that stay. After a refusal it tries the next pod, and asks for none again
// until its next run. So each such eviction is noted, and the pods are replaced a few at a time.

// mostQueued leaves half of the entries to nodes that are leaving.
const mostQueued = mostEntries / 2

// inTurn reports whether an entry is for one pod, which is being replaced.
func inTurn(e v1alpha1.Eviction, now time.Time) bool {
	return e.Pod != "" && !e.Queued && !Lapsed(e, now)
}

// InQueue is how many evictions wait for their turn, or are having it.
func InQueue(entries []v1alpha1.Eviction, now time.Time) (n int) {
	for _, e := range entries {
		if e.Pod != "" && !Lapsed(e, now) {
			n++
		}
	}
	return n
}

// TurnsBegan is when the oldest turn that is still going on began. It is zero if there is none.
func TurnsBegan(entries []v1alpha1.Eviction, now time.Time) (began time.Time) {
	for _, e := range entries {
		if inTurn(e, now) {
			began = pace.Earliest(began, e.Since.Time)
		}
	}
	return began
}

// CountAsked is how many evacuees are having their turn.
func CountAsked(evacuees []Evacuee) (n int64) {
	for i := range evacuees {
		if evacuees[i].Notice.Reason == Asked {
			n++
		}
	}
	return n
}

// queueEnds is when a queued eviction stops waiting if no turn begins before. Those whose turn it is have timed out a whole hold earlier.
func queueEnds(entries []v1alpha1.Eviction, hold time.Duration, now time.Time) metav1.Time {
	last := now.Truncate(time.Second)
	for _, e := range entries {
		if inTurn(e, now) && e.Until.After(last) {
			last = e.Until.Time
		}
	}
	return metav1.NewTime(last.Add(hold))
}

// advance gives turns to the oldest queued entries, until that many have one. It reports whether any got one.
func advance(entries []v1alpha1.Eviction, s Situation, now time.Time) (advanced bool) {
	turns := s.Turns
	waits := func(e v1alpha1.Eviction) bool { return e.Queued && !Lapsed(e, now) }
	for _, e := range entries {
		if inTurn(e, now) {
			turns--
		}
	}
	for i := slices.IndexFunc(entries, waits); i >= 0 && turns > 0; i = slices.IndexFunc(entries, waits) {
		// With a count of those held, the entry goes at the next pass if its pod has gone meanwhile.
		e, since := &entries[i], now.Truncate(time.Second)
		hold := s.Hold
		if s.Longest > 0 {
			hold = min(hold, s.Longest-since.Sub(e.Since.Time))
		}
		e.Queued, e.Since, e.Until, e.Held = false, metav1.NewTime(since), metav1.NewTime(since.Add(hold)), new(int32)
		turns, advanced = turns-1, true
	}
	ends := queueEnds(entries, s.Hold, now)
	for i := range entries {
		if advanced && waits(entries[i]) {
			entries[i].Until = ends
		}
	}
	return advanced
}
