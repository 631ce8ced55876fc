package pools_test

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	for _, p := range slices.Concat(w.pods, w.failed) {
		if p.UID == uid {
			return p
		}
	}
	return nil
}

// unasked is true for a pod that neither its node's notice nor an eviction sends away.
func (w *world) unasked(p *pod) bool {
	return w.stays(p) && evict.Find(w.stored.Status.Evictions, evict.Pod{Node: p.Node, UID: p.UID}) < 0
}

// tryEvictions gives up on a pod that is guarded.
func (w *world) tryEvictions() {
	w.asks = slices.DeleteFunc(w.asks, func(a *ask) bool {
		p := w.find(a.uid)
		if p == nil || p.guarded {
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

// holds calls the webhook. It also reports whether that has let the pod go on the pass's word, and not for want of time.
func (w *world) holds(p *pod) (held, judged bool) {
	if !w.webhook {
		return false, false
	}
	answer := evict.Ask(silent, gate{w}, evict.Request{Namespace: w.stored.Namespace, Name: p.Name})
	if i := evict.Find(w.stored.Status.Evictions, evict.Pod{Node: p.Node, UID: p.UID}); i >= 0 && p.Ready {
		e := w.stored.Status.Evictions[i]
		judged = w.now.Before(e.Until.Time) || e.Until.Sub(e.Since.Time) < spec.HoldFor(w.stored) && e.Pod != ""
	}
	return answer.Refusal != "" && (answer.Unjudged != nil || !judged || !w.sabotage.released), judged
}

// gate is the world as the eviction webhook reaches it.
type gate struct{ *world }

func (g gate) Now() time.Time { return g.now }

func (g gate) Balancers(context.Context, string) ([]v1alpha1.Balancer, error) {
	return []v1alpha1.Balancer{*g.stored}, nil
}

func (g gate) Pod(_ context.Context, _, name string) (evict.Subject, error) {
	p, kind := g.find(types.UID(name)), "ReplicaSet"
	if p.Standby != "" {
		kind = "Deployment"
	}
	return evict.Subject{Pod: evict.Pod{Name: p.Name, Node: p.Node, UID: p.UID}, Serves: p.Ready, Controller: metav1.OwnerReference{Kind: kind, UID: p.Owner}}, nil
}

func (g gate) SetOwner(context.Context, string, metav1.OwnerReference) (types.UID, error) {
	if g.unreadable {
		return "", errNoAnswer
	}
	return "web", nil
}

func (g gate) Note(_ context.Context, _ *v1alpha1.Balancer, change func(*v1alpha1.Balancer) bool) (*v1alpha1.Balancer, error) {
	if latest := g.stored.DeepCopy(); change(latest) {
		g.edit(func(b *v1alpha1.Balancer) { b.Status = latest.Status })
	}
	return g.stored, nil
}

// followEpisode keeps track of whether every eviction that waits just now could have had a replacement.
func (w *world) followEpisode() {
	b := w.stored
	waits := len(w.asks) > 0 || w.evacuates() || slices.ContainsFunc(b.Status.Evictions, func(e v1alpha1.Eviction) bool { return w.now.Before(e.Until.Time) })
	// Maximums on every pool may leave a replacement no room.
	capped := b.Spec.Replicas != nil && !slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.MaxReplicas == nil })
	short := slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return w.kinds[t.Name].node == "" || w.kinds[t.Name].room < plenty })
	blocked := slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Blocked != nil })
	w.disturbed = w.disturbed && waits || capped || short || blocked || w.quota < plenty || w.denied || w.delay > 0 || len(w.rejecting) > 0
}

// canReplace reports whether a pod is a standby that serves, and stands in for no evicted pod whose successor has yet to.
func (w *world) canReplace(p *pod) bool {
	relieves := func(o *pod) bool { return o.Standby == "" && !o.started.Before(p.spent) && w.available(o) }
	return p.Standby != "" && w.available(p) && w.unasked(p) && (p.spent.IsZero() || w.count(relieves) > 0)
}

// evict requires that an eviction costs no replica, in a world where every replacement can start and nothing else has just happened.
func (w *world) evict(p *pod, judged bool) {
	before, floor := w.serving(anyPod), w.size
	if w.rolling() {
		// The Deployment may use its own allowance between the pass's word and the eviction.
		floor -= w.unavailable
	}
	heir := slices.IndexFunc(w.pods, func(o *pod) bool { return o != p && w.canReplace(o) })
	if heir >= 0 && w.available(p) {
		// It has its own replacement, however short the Deployment is for other reasons.
		w.pods[heir].spent, before = w.now, before-1
	}
	w.remove(p)
	w.note("%s is evicted", p.Name)
	if after := w.serving(anyPod); judged && !w.unmoved() && !w.disturbed && after < min(before, floor) {
		w.violate("eviction", "%d serve, and %d did", after, before)
	}
}

func (v *visit) Evict(_ context.Context, asked evict.Pod) error {
	return v.write(func() error {
		p := v.find(asked.UID)
		if p == nil {
			return errConflict
		} else if p.guarded {
			return errGuarded
		}
		v.evict(p, true)
		v.writes++
		return nil
	})
}
