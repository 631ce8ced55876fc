package target

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// Word is an event in which a node autoscaler promises or refuses a pod a node, or a workload fails to create one.
type Word struct {
	About types.UID
	// At is in Unix seconds. Version orders the words of one second.
	At      int64
	Version string
	// Refusal is empty for a promise.
	Refusal v1alpha1.Cause
}

var eventResource = corev1.SchemeGroupVersion.WithResource("events")

// karpenters are the names under which Karpenter reports. The scheduler uses one of the same reasons.
var karpenters = []string{"karpenter", "eks-auto-mode/compute"}

func trimWord(u *unstructured.Unstructured) (w Word, topic string) {
	switch reason := text(u, "reason"); {
	case reason == "TriggeredScaleUp", reason == "Nominated":
	case reason == "NotTriggerScaleUp", reason == "FailedCreate",
		reason == "FailedScheduling" && slices.Contains(karpenters, cmp.Or(text(u, "source", "component"), text(u, "reportingComponent"))):
		w.Refusal = v1alpha1.Cause{Reason: reason, Message: printable.Clip(text(u, "message"), 300)}
	default:
		return w, "other"
	}
	w.About, w.Version = types.UID(text(u, "involvedObject", "uid")), u.GetResourceVersion()
	w.At = cmp.Or(max(unixTime(u, "lastTimestamp"), unixTime(u, "eventTime"), unixTime(u, "series", "lastObservedTime")), u.GetCreationTimestamp().Unix())
	return w, ""
}

// Words lists those of the target's namespace, from a watch where there is one.
func (r Reader) Words(ctx context.Context, t *Scalable) ([]Word, error) {
	return watch.Read(ctx, r.Session, r.Client, watch.Source[Word]{
		Query: watch.Query{Purpose: "words", Resource: eventResource, Namespace: t.namespace},
		Trim:  trimWord, Urgent: func(_, _ Word) bool { return false },
	}, t.namespace, "")
}

// FindHopeless puts in the reading what gives no reason to wait for the whole start-up timeout:
// a refusal, or a pod that has no node and no promise of one. The target has been short since the given time.
func (t *Scalable) FindHopeless(list Lister, listWords func() ([]Word, error), since time.Time) error {
	missing := t.Reading.Existing < t.Reading.Requested && !t.Reading.Stale
	if missing && t.Object.Failure != "" || slices.ContainsFunc(t.Members, func(m Member) bool { return m.Refused && !m.Gone }) {
		t.Reading.Refused = true
		return nil
	}
	if !t.HasReplicas() {
		return nil
	}
	find := t.adapter.replicas
	if t.adapter.pods != nil {
		find = t.adapter.pods
	}
	pods, err := find(t.Object, list)
	pods = slices.DeleteFunc(pods, func(pod Member) bool { return pod.Gone || pod.Unschedulable == 0 })
	if err != nil || len(pods) == 0 && !missing {
		return err
	}
	words, err := listWords()
	if err != nil {
		return err
	}
	if w := latestWords(words)[t.Object.UID]; missing && w.At >= since.Unix() {
		t.refusal = w.Refusal
	}
	unpromised, refusal := Prospects(pods, words)
	t.refusal = cmp.Or(t.refusal, refusal)
	t.Reading.Unschedulable, t.Reading.Refused = unpromised, t.refusal.Reason != ""
	return nil
}

// Prospects says of some pods with no node since when one has had no promise of a node, and why one is refused a node.
func Prospects(pods []Member, words []Word) (unpromised time.Time, refusal v1alpha1.Cause) {
	latest := latestWords(words)
	for _, pod := range slices.SortedFunc(slices.Values(pods), func(a, b Member) int { return cmp.Compare(a.Unschedulable, b.Unschedulable) }) {
		if w, said := latest[pod.UID]; said {
			refusal = cmp.Or(refusal, w.Refusal)
		} else if unpromised.IsZero() {
			unpromised = time.Unix(pod.Unschedulable, 0)
		}
	}
	return unpromised, refusal
}

func latestWords(words []Word) map[types.UID]Word {
	latest := map[types.UID]Word{}
	for _, w := range words {
		last, seen := latest[w.About]
		order, _ := resourceversion.CompareResourceVersion(w.Version, last.Version) // 0 if either is malformed
		if !seen || cmp.Or(cmp.Compare(w.At, last.At), order) > 0 {
			latest[w.About] = w
		}
	}
	return latest
}

// unschedulableSince is when the scheduler found no node for a pod, or 0. One that preempts others has its node promised.
func unschedulableSince(u *unstructured.Unstructured) int64 {
	c := condition(u, string(corev1.PodScheduled))
	if text(c, "reason") != corev1.PodReasonUnschedulable || text(u, "spec", "nodeName") != "" || text(u, "status", "nominatedNodeName") != "" {
		return 0
	}
	return cmp.Or(unixTime(c, "lastTransitionTime"), u.GetCreationTimestamp().Unix())
}
