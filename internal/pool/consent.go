package pool

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A ReplicaSet deletes the pod that a standby replaces, and asks no budget and no webhook. So Evenkeel asks them first,
// with a dry run of an eviction. The standby is ready by then, which gives even a budget of maxUnavailable 0 room.

const (
	// The wait after a refusal doubles, from firstConsult to longestConsult.
	firstConsult, longestConsult = 250 * time.Millisecond, 15 * time.Second
	// firmAfter is how many refusals in a row make a pod protected. They take about 4 s, in which a budget's status catches up.
	firmAfter = 5
	// A protected pod gets no standby for a time that doubles, from firstRespite to longestRespite. Only a standby can show that it would help.
	firstRespite, longestRespite = 5 * time.Minute, time.Hour
)

// ErrBudgetSpent is the answer for a pod whose budget has room, but not for all that are to go at once.
var ErrBudgetSpent = errors.New("other pods take the room that its PodDisruptionBudget has")

// Refusals has the pods whose eviction has lately been refused.
type Refusals map[types.UID]Refusal

// Refusal is a run of refused dry runs.
type Refusal struct {
	Err error
	// count is its length, and respites how many runs have ended with the pod protected. The last of those lasts until then.
	count, respites int
	retry, until    time.Time
}

// After is the refusals once a pod has had an answer.
func (all Refusals) After(pod types.UID, err error, now time.Time) Refusals {
	r, next := all[pod], Refusals{}
	maps.Copy(next, all)
	switch {
	case err == nil:
		delete(next, pod)
		return next
	case errors.Is(err, ErrBudgetSpent):
		r.retry = now.Add(time.Second)
	default:
		if r.count >= firmAfter && !r.protects(now) {
			r.count = 0
		}
		r.Err, r.retry, r.count = err, now.Add(pace.BackOff(firstConsult, r.count, longestConsult)), r.count+1
		if r.count == firmAfter {
			r.until, r.respites = now.Add(pace.BackOff(firstRespite, r.respites, longestRespite)), r.respites+1
		}
	}
	next[pod] = r
	return next
}

func (r Refusal) protects(now time.Time) bool { return now.Before(r.until) }

// protect marks the pods that no eviction could remove, and forgets the refusals of those that have gone.
func (c *Census) protect() {
	for _, r := range c.Replicas {
		if refusal, refused := c.query.Refusals[r.UID]; refused {
			if c.Refusals == nil {
				c.Refusals = Refusals{}
			}
			c.Refusals[r.UID] = refusal
			c.wakeAt(refusal.retry)
			c.wakeAt(refusal.until)
		}
		pinned := c.pinned(r)
		if r.protected = pinned || c.Refusals[r.UID].protects(c.Now); pinned && r.PinnedUntil != forever {
			c.wakeAt(time.Unix(r.PinnedUntil, 0))
		}
	}
}

// stays reports whether nothing is going to remove a pod from its leaving node, so that a replacement would only stand beside it.
// An annotation does not bind an eviction, and binds Karpenter only until its grace period ends.
func (c *Census) stays(m target.Member, e evict.Evacuee) bool {
	if e.Notice.Reclaim || m.Owner == c.UID {
		return false
	}
	if c.Refusals[m.UID].protects(c.Now) {
		return true
	}
	pinned := c.some(func(r *Replica) bool { return r.UID == m.UID && r.protected })
	return e.Entry < 0 && (c.Once != "" || pinned && !e.Notice.Karpenter)
}

// protection says why the first of the pods that refuse their eviction does. It is nil if none is known to.
func (c *Census) protection() (pod string, refusal error) {
	for _, r := range c.where(func(r *Replica) bool { return c.Refusals[r.UID].protects(c.Now) }) {
		if pod == "" || r.Name < pod {
			pod, refusal = r.Name, c.Refusals[r.UID].Err
		}
	}
	return pod, refusal
}

// mayGo reports whether a pod that is to go can be asked about now, and the pass has time left for that, its cost and a hand-in.
func (p *planner) mayGo(r *Replica) bool {
	if len(p.actions)+3 > mostActions || p.mayClash(r) {
		return false
	}
	return !p.needsConsent(r) || !r.protected && !p.Now.Before(p.Refusals[r.UID].retry)
}

// needsConsent reports whether a pod has served, or is starting well and so may be serving by the time that it is removed.
func (p *planner) needsConsent(r *Replica) bool {
	return r.WasReady || r.Node != "" && !r.Leaving && !r.Failing && !p.stuck(r)
}

// reconsult asks again about the pods that a refusal protects, so that they move as soon as that has ended.
func (p *planner) reconsult() {
	for _, r := range p.where(func(r *Replica) bool { return !p.gone[r] }) {
		if refusal := p.Refusals[r.UID]; refusal.protects(p.Now) && !p.Now.Before(refusal.retry) {
			p.do(Action{Kind: Consult, Pod: r.Pod})
		}
	}
}

// consult makes the dry run. That reserves nothing, so it also counts the pass's pods against their budget.
func (c *Client) consult(ctx context.Context, w *Workload, pod Pod) error {
	if err := c.reader.Evict(ctx, w.Namespace, evict.Pod{Name: pod.Name, UID: pod.UID}, metav1.DryRunAll); err != nil {
		return err
	} else if !pod.Ready {
		return nil
	}
	all, err := ask(c, "budgets", func() ([]budget.Budget, error) {
		return budget.List(ctx, c.reader.Session, c.reader.Client, w.Namespace)
	})
	if err != nil {
		return err
	}
	for _, b := range budget.Covering(all, pod.Labels.Set().String()) {
		room, err := ask(c, "room in "+b.Name, func() (*atomic.Int64, error) {
			n, err := b.Room(ctx, c.reader.Client, w.Namespace)
			room := &atomic.Int64{}
			room.Store(n)
			return room, err
		})
		if err != nil {
			return err
		} else if room.Add(-1) < 0 {
			return ErrBudgetSpent
		}
	}
	return nil
}

// pinned reports whether an annotation forbids a pod's eviction now.
func (c *Census) pinned(r *Replica) bool { return c.Now.Unix() < r.PinnedUntil }
