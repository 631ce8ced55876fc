package target

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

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

// Outlook is what the node autoscalers have said in a namespace, and which nodes they have on the way.
type Outlook struct {
	latest map[subject]Word
	// heard is set for an autoscaler that has spoken.
	heard  [Karpenter + 1]bool
	supply func() nodes.Supply
}

// subject is who speaks of what.
type subject struct {
	about types.UID
	by    Autoscaler
}

// NewOutlook asks for the supply only if the words are not enough, since that starts watches.
func NewOutlook(words []Word, supply func() nodes.Supply) *Outlook {
	o := &Outlook{latest: map[subject]Word{}, supply: sync.OnceValue(supply)}
	for _, w := range words {
		last, seen := o.latest[subject{w.About, w.By}]
		order, _ := resourceversion.CompareResourceVersion(w.Version, last.Version) // 0 if either is malformed
		if !seen || cmp.Or(cmp.Compare(w.At, last.At), order) > 0 {
			o.latest[subject{w.About, w.By}], o.heard[w.By] = w, true
		}
	}
	return o
}

// Runs reports whether the cluster is seen to have an autoscaler.
func (o *Outlook) Runs(a Autoscaler) bool {
	return o.heard[a] || a == Karpenter && o.supply().Karpenter || a == ClusterAutoscaler && o.supply().ClusterAutoscaler
}

// Prospects says what can be expected for the pods of a target or a pool.
//
// Silence is no refusal: Karpenter drops most of a burst of promises, and the cluster autoscaler makes none for a pod that fits
// a node which is booting. So a promise to a sibling covers a pod, and so does a node on its way. The cluster autoscaler's nodes
// cannot be seen until they register, but it does refuse what it cannot place, so its silence is a promise. Nor is one autoscaler's
// refusal the last word where there are two, since each declines the other's pods.
func (o *Outlook) Prospects(pods []Member, now time.Time) (p Prospect) {
	refusals := countFunc(pods, func(pod Member) bool {
		return pod.Nodeless() && o.latest[subject{pod.UID, ClusterAutoscaler}].Refusal.Reason != ""
	})
	// A promise is still to bear fruit while its pod is not ready.
	promising := slices.DeleteFunc(slices.Clone(autoscalers), func(by Autoscaler) bool {
		return !slices.ContainsFunc(pods, func(pod Member) bool { return !pod.Ready && !pod.Gone && o.promises(pod, by) })
	})
	for _, pod := range slices.SortedFunc(slices.Values(pods), func(a, b Member) int { return cmp.Compare(a.Unschedulable, b.Unschedulable) }) {
		if !pod.Nodeless() || o.promises(pod, Karpenter) || o.promises(pod, ClusterAutoscaler) {
			continue
		}
		since, refusal, open := time.Unix(pod.Unschedulable, 0), v1alpha1.Cause{}, autoscalers
		w, other, refused := o.refusal(pod)
		switch {
		case refused:
			refusal, open = w.Refusal, other
		case refusals < eventBurst && o.Runs(ClusterAutoscaler):
			continue
		case pod.WantsGPU:
			since = time.Unix(max(pod.Unschedulable, pod.Created+gpuBatch), 0)
		}
		if slices.ContainsFunc(open, func(by Autoscaler) bool { return slices.Contains(promising, by) }) {
			continue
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

func (o *Outlook) promises(pod Member, by Autoscaler) bool {
	w, said := o.latest[subject{pod.UID, by}]
	return said && w.Refusal.Reason == ""
}

// refusal finds one for a pod that has no promise, and the autoscalers that have yet to answer for it.
func (o *Outlook) refusal(pod Member) (_ Word, open []Autoscaler, refused bool) {
	karpenter, byKarpenter := o.latest[subject{pod.UID, Karpenter}]
	classic, byClassic := o.latest[subject{pod.UID, ClusterAutoscaler}]
	switch {
	case byKarpenter && !byClassic && (karpenter.Foreign || o.Runs(ClusterAutoscaler)):
		return karpenter, []Autoscaler{ClusterAutoscaler}, true
	case byKarpenter:
		return karpenter, nil, true
	case byClassic && o.Runs(Karpenter):
		return classic, []Autoscaler{Karpenter}, true
	}
	return classic, nil, byClassic
}

// covers reports whether one of some autoscalers has a node on its way that a pod may fit. Otherwise it says when the last such node came.
func (o *Outlook) covers(pod Member, open []Autoscaler) (covered bool, arrived time.Time) {
	selector, err := labels.Parse(pod.Selects)
	if err != nil || len(open) == 0 {
		return false, time.Time{}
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
