// Package evict has an eviction wait for its replacement. It is pure, and works on a Balancer's status.evictions.
//
// The webhook, in any process, adds an entry when an eviction is first asked for, and afterwards only reads it. The pass
// starts the replacements and names the pods that may go. So evictions that come at once cannot spend one replacement twice.
package evict

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// OwnAnnotation marks an eviction that Evenkeel asks for, and so has judged already.
const OwnAnnotation = "balancer.x-k8s.io/own"

// The most entries, and the most released pods in each, that the status's schema admits.
const mostEntries, mostReleased = 256, 32

// Pod is one that someone wants to evict.
type Pod struct {
	Name, Node string
	UID        types.UID
}

// Find returns the index of the entry that is for a pod, or -1. Its node's comes before its own.
func Find(entries []v1alpha1.Eviction, pod Pod) int {
	if i := slices.IndexFunc(entries, func(e v1alpha1.Eviction) bool { return e.Node == pod.Node && e.Pod == "" }); i >= 0 {
		return i
	}
	return slices.IndexFunc(entries, func(e v1alpha1.Eviction) bool { return e.Node == pod.Node && e.UID == pod.UID })
}

// Lapsed reports whether an entry is for one pod, and its hold is over. That pod is no longer replaced. The entry only
// lets its next eviction through, since a descheduler may not ask again for minutes, and would otherwise never succeed.
func Lapsed(e v1alpha1.Eviction, now time.Time) bool { return e.Pod != "" && !now.Before(e.Until.Time) }

// Allows reports whether an entry lets one of its pods go.
func Allows(e v1alpha1.Eviction, pod string, now time.Time) bool {
	return !now.Before(e.Until.Time) || slices.Contains(e.Released, pod)
}

// Cap shortens a Balancer's holds to the longest that the administrator allows, also those that have begun or are queued. It changes nothing that the Balancer points to.
func Cap(b *v1alpha1.Balancer, longest time.Duration) {
	if spec.HoldFor(b) > longest {
		b.Spec.Evacuation = new(*b.Spec.Evacuation)
		b.Spec.Evacuation.HoldSeconds = new(int32(longest.Seconds()))
	}
	b.Status.Evictions = slices.Clone(b.Status.Evictions)
	for i, e := range b.Status.Evictions {
		b.Status.Evictions[i].Until = metav1.NewTime(pace.Earliest(e.Until.Time, e.Since.Add(longest)))
	}
}

// With returns a Balancer's entries with one more, which is for the whole node if that is leaving. It reports false if there is no room.
func With(b *v1alpha1.Balancer, pod Pod, leaving bool, now time.Time) ([]v1alpha1.Eviction, bool) {
	entries, since := slices.Clone(b.Status.Evictions), now.Truncate(time.Second)
	if len(entries) >= mostEntries {
		entries = slices.DeleteFunc(entries, func(e v1alpha1.Eviction) bool { return Lapsed(e, now) })
	}
	e := v1alpha1.Eviction{Node: pod.Node, Since: metav1.NewTime(since), Until: metav1.NewTime(since.Add(spec.HoldFor(b)))}
	if !leaving {
		if e.Pod, e.UID, e.Queued = pod.Name, pod.UID, InQueue(entries, now) > 0; e.Queued {
			e.Until = queueEnds(entries, spec.HoldFor(b), now)
		}
	}
	return append(entries, e), len(entries) < mostEntries
}
