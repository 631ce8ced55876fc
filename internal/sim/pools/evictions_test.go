package pools_test

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// ask is a pod that a drain or a descheduler tries to evict at every tick.
type ask struct {
	uid types.UID
	// since is when it began to wait on a node that leaves. On one that stays it waits for the evictions of other pods, however long.
	since time.Time
}

func (w *world) askToEvict(match func(*pod) bool) {
	for _, p := range w.pods {
		if p.Node != "" && match(p) {
			w.asks = append(w.asks, &ask{uid: p.UID})
		}
	}
}

func (w *world) find(uid types.UID) *pod {
	if i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.UID == uid }); i >= 0 {
		return w.pods[i]
	}
	return nil
}

// unasked is true for a pod that neither its node's notice nor an eviction sends away.
func (w *world) unasked(p *pod) bool {
	return w.stays(p) && evict.Find(w.stored.Status.Evictions, evict.Pod{Node: p.Node, UID: p.UID}) < 0
}

// tryEvictions has no PodDisruptionBudget in its way.
func (w *world) tryEvictions() {
	w.asks = slices.DeleteFunc(w.asks, func(a *ask) bool {
		p := w.find(a.uid)
		if p == nil {
			return true
		}
		held, judged := w.holds(p)
		if w.stays(p) || a.since.IsZero() {
			a.since = w.now
		}
		if held && w.now.Sub(a.since) > spec.HoldFor(w.stored)+tick {
			w.violate("drain", "%s has been held for %s", p.Name, w.now.Sub(a.since))
		}
		if !held {
			w.evict(p, judged)
		}
		return !held
	})
}

// holds is the webhook. It also reports whether it has let the pod go on the pass's word, and not for want of time.
func (w *world) holds(p *pod) (held, judged bool) {
	b, asked := w.stored, evict.Pod{Name: p.Name, Node: p.Node, UID: p.UID}
	if spec.HoldFor(b) == 0 || !w.webhook || !p.Ready || b.Status.Workload == nil {
		return false, false
	}
	if i := evict.Find(b.Status.Evictions, asked); i >= 0 {
		e := b.Status.Evictions[i]
		return !evict.Allows(e, p.Name, w.now) && !w.sabotage.released, w.now.Before(e.Until.Time) || e.Until.Sub(e.Since.Time) < spec.HoldFor(b) && e.Pod != ""
	}
	if _, waits := evict.Ahead(b.Status.Evictions, w.now); !waits || !w.stays(p) {
		w.edit(func(b *v1alpha1.Balancer) { b.Status.Evictions, _ = evict.With(b, asked, !w.stays(p), w.now) })
	}
	return true, false
}

// evict requires that an eviction costs no replica, in a world where every replacement can start and nothing else has just happened.
func (w *world) evict(p *pod, judged bool) {
	before, floor := w.serving(anyPod), w.size
	if w.rolling() {
		// The Deployment may use its own allowance between the pass's word and the eviction.
		floor -= w.unavailable
	}
	w.remove(p)
	w.note("%s is evicted", p.Name)
	if after := w.serving(anyPod); judged && !w.troubled && !w.once && !w.disturbed && after < min(before, floor) {
		w.violate("eviction", "%d serve, and %d did", after, before)
	}
}

func (v *visit) Evict(_ context.Context, asked evict.Pod) error {
	return v.write(func() error {
		p := v.find(asked.UID)
		if p == nil {
			return errConflict
		}
		v.evict(p, true)
		v.writes++
		return nil
	})
}
