package target

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// Supply starts the watches that it needs.
func (r Reader) Supply(ctx context.Context) nodes.Supply { return nodes.Supplies(ctx, r.Session) }

// Rests reports whether a blocked target waits for none of its replicas. A refusal of its probe still matters, but no node that is on its way.
func Rests(b *v1alpha1.Blocked) bool {
	return b != nil && b.Phase == v1alpha1.ProbeResting && b.Awaited == 0
}

// FindHopeless puts in the reading what gives no reason to wait for the whole start-up timeout: a refusal, or a pod that has
// no node and no promise of one. The target has been short since the given time. It returns when time alone changes that.
func (t *Scalable) FindHopeless(ctx context.Context, store Store, supply func() nodes.Supply, since, now time.Time) (time.Time, error) {
	r, missing := &t.Reading, max(t.Reading.Requested-t.Reading.Existing, 0)
	if r.Stale {
		missing = 0
	}
	if missing > 0 && t.Object.Failure != "" || slices.ContainsFunc(t.Members, func(m Member) bool { return m.Refused && !m.Gone }) {
		r.Refused, r.Nodeless, r.Uncreated = true, max(missing, 1), missing
		return time.Time{}, nil
	}
	if !t.HasReplicas() {
		return time.Time{}, nil
	}
	find := t.adapter.replicas
	if t.adapter.pods != nil {
		find = t.adapter.pods
	}
	pods, err := find(t.Object, store.Watched(ctx, t))
	if err != nil || !slices.ContainsFunc(pods, Member.Nodeless) && missing == 0 {
		return time.Time{}, err
	}
	words, err := store.Words(ctx, t)
	if err != nil {
		return time.Time{}, err
	}
	p := Prospects(pods, words, supply, now)
	if w := latestWords(words)[subject{t.Object.UID, Nobody}]; missing > 0 && w.At >= since.Unix() {
		p.Refusal, p.Nodeless, r.Uncreated = w.Refusal, p.Nodeless+missing, missing
	}
	t.refusal = p.Refusal
	p.Amend(r)
	return p.Wake, nil
}

// Nodeless reports whether the scheduler has found no node for a pod.
func (m Member) Nodeless() bool { return !m.Gone && m.Unschedulable > 0 }

// turn is how long after a pod has found no node each autoscaler has looked at it. Either takes up to 10 s to begin.
const turn = 20 * time.Second

// eventBurst is how many events the cluster autoscaler writes at once. After so many refusals, the other pods' may only be waiting to be written.
const eventBurst = 10

// gpuBatch is how old a pod that wants a GPU must be, in seconds, before the cluster autoscaler says anything.
const gpuBatch = 30

// Prospect is what can be expected for a target's pods that have no node.
type Prospect struct {
	// Nodeless is how many have no promise of one, and Unpromised since when one of them has had no answer.
	Nodeless   int64
	Unpromised time.Time
	Refusal    v1alpha1.Cause
	// BackedOff is set if a refusal names a node group that has failed lately.
	BackedOff bool
	// Hopeless has the pods among the Nodeless.
	Hopeless []types.UID
	Wake     time.Time
}

// Amend puts the prospect in a reading.
func (p Prospect) Amend(r *balancer.Reading) {
	r.Unschedulable, r.Nodeless, r.Refused, r.BackedOff = p.Unpromised, p.Nodeless, p.Refusal.Reason != "", p.BackedOff
}

// Prospects reads what the autoscalers say of a target's pods.
//
// Silence is no refusal: Karpenter drops most of a burst of promises, and the cluster autoscaler makes none for a pod that fits
// a node which is booting. So a promise to a sibling covers a pod, and so does a node on its way. The cluster autoscaler's nodes
// cannot be seen until they register, but it does refuse what it cannot place, so its silence is a promise. Nor is one autoscaler's
// refusal the last word where there are two, since each declines the other's pods.
func Prospects(pods []Member, words []Word, supply func() nodes.Supply, now time.Time) (p Prospect) {
	o := outlook{latest: latestWords(words), supply: sync.OnceValue(supply)}
	for _, w := range words {
		o.heard[w.By] = true
	}
	for _, pod := range pods {
		if pod.Nodeless() && o.latest[subject{pod.UID, ClusterAutoscaler}].Refusal.Reason != "" {
			o.refused++
		}
		for _, by := range autoscalers {
			o.promised[by] = o.promised[by] || !pod.Ready && !pod.Gone && o.promises(pod, by)
		}
	}
	for _, pod := range slices.SortedFunc(slices.Values(pods), func(a, b Member) int { return cmp.Compare(a.Unschedulable, b.Unschedulable) }) {
		if !pod.Nodeless() || o.promises(pod, Karpenter) || o.promises(pod, ClusterAutoscaler) {
			continue
		}
		since, refusal, open := time.Unix(pod.Unschedulable, 0), v1alpha1.Cause{}, autoscalers
		w, other, refused := o.refusal(pod)
		switch {
		case refused:
			refusal, open = w.Refusal, other
		case o.refused < eventBurst && (o.heard[ClusterAutoscaler] || o.supply().ClusterAutoscaler):
			continue
		case pod.WantsGPU:
			since = time.Unix(max(pod.Unschedulable, pod.Created+gpuBatch), 0)
		}
		covered, arrived := o.covers(pod, open)
		if covered {
			continue
		}
		if arrived.After(since) {
			// The scheduler may have yet to try the new node.
			since = arrived
		}
		due := pace.Ahead(since.Add(turn), now)
		p.Hopeless = append(p.Hopeless, pod.UID)
		if p.Nodeless++; refusal.Reason != "" && (len(open) == 0 || due.IsZero()) {
			p.Refusal, p.BackedOff = cmp.Or(p.Refusal, refusal), p.BackedOff || w.BackedOff
			continue
		}
		if p.Unpromised = pace.Earliest(p.Unpromised, since); refusal.Reason != "" {
			p.Wake = pace.Earliest(p.Wake, due)
		}
	}
	return p
}

type outlook struct {
	latest map[subject]Word
	// heard is set for an autoscaler that has spoken in the namespace, and promised for one whose promise to a pod is still to bear fruit.
	heard, promised [Karpenter + 1]bool
	// refused is how many of the pods the cluster autoscaler has refused.
	refused int
	supply  func() nodes.Supply
}

func (o *outlook) promises(pod Member, by Autoscaler) bool {
	w, said := o.latest[subject{pod.UID, by}]
	return said && w.Refusal.Reason == ""
}

// refusal finds one for a pod that has no promise, and the autoscalers that have yet to answer for it.
func (o *outlook) refusal(pod Member) (_ Word, open []Autoscaler, refused bool) {
	karpenter, byKarpenter := o.latest[subject{pod.UID, Karpenter}]
	classic, byClassic := o.latest[subject{pod.UID, ClusterAutoscaler}]
	switch {
	case byKarpenter && !byClassic && (o.heard[ClusterAutoscaler] || karpenter.Foreign || o.supply().ClusterAutoscaler):
		return karpenter, []Autoscaler{ClusterAutoscaler}, true
	case byKarpenter:
		return karpenter, nil, true
	case byClassic && (o.heard[Karpenter] || o.supply().Karpenter):
		return classic, []Autoscaler{Karpenter}, true
	}
	return classic, nil, byClassic
}

// covers reports whether one of some autoscalers has a node on its way that a pod may fit. Otherwise it says when the last such node came.
func (o *outlook) covers(pod Member, open []Autoscaler) (covered bool, arrived time.Time) {
	selector, err := labels.Parse(pod.Selects)
	if covered = slices.ContainsFunc(open, func(by Autoscaler) bool { return o.promised[by] }); covered || err != nil || len(open) == 0 {
		return covered, time.Time{}
	}
	for _, a := range o.supply().Arrivals {
		by := ClusterAutoscaler
		if a.Karpenter {
			by = Karpenter
		}
		switch {
		case !slices.Contains(open, by) || !selector.Matches(a.Labels):
		case a.Ready.IsZero():
			return true, time.Time{}
		case a.Ready.After(arrived):
			arrived = a.Ready
		}
	}
	return false, arrived
}

// wantsGPU goes by a container's limits, which an extended resource must be in.
func wantsGPU(pod *unstructured.Unstructured) bool {
	return slices.ContainsFunc(items(pod, "spec", "containers"), func(container *unstructured.Unstructured) bool {
		limits, _, _ := unstructured.NestedStringMap(container.Object, "resources", "limits")
		return slices.ContainsFunc(slices.Collect(maps.Keys(limits)), func(name string) bool { return strings.HasSuffix(name, "/gpu") })
	})
}

// unschedulableSince is when the scheduler found no node for a pod, or 0. One that preempts others has its node promised.
func unschedulableSince(u *unstructured.Unstructured) int64 {
	c := condition(u, string(corev1.PodScheduled))
	if text(c, "reason") != corev1.PodReasonUnschedulable || text(u, "spec", "nodeName") != "" || text(u, "status", "nominatedNodeName") != "" {
		return 0
	}
	return cmp.Or(unixTime(c, "lastTransitionTime"), u.GetCreationTimestamp().Unix())
}
