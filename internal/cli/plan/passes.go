package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	passplan "github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A Balancer with a workload is played with the controller's whole pass, on the workload's pods in memory.

const (
	// mostPods is the size of the largest workload whose moves are played. Where many plans share the effort, each must afford leastPasses.
	mostPods, leastPasses = 2000, 10
	// consultTime is long enough for a pass to ask about a pod until it takes the refusal as final.
	consultTime = 10 * time.Second
	// pollPeriod does not matter, since nothing here changes unseen.
	pollPeriod = 24 * time.Hour
)

// visit is a world as one pass reaches it. None of its methods makes a request.
type visit struct {
	*World
	store pool.Store
	wrote bool
}

func (v *visit) Now() time.Time    { return v.in.Now }
func (v *visit) Pools() pool.Store { return v.store }

func (v *visit) Find(_ context.Context, q target.Query) (target.Target, error) {
	if o := v.objects[spec.Identity(q.Ref)]; o != nil {
		return o, nil
	}
	return nil, target.ErrMissing
}

// SetReplicas is never needed, since each pass is given the demand.
func (*visit) SetReplicas(_ context.Context, b *v1alpha1.Balancer, _ int32) (*v1alpha1.Balancer, error) {
	return b, nil
}

// WriteStatus comes before any other write of a pass.
func (v *visit) WriteStatus(_ context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	v.wrote = true
	return b, nil
}

func (v *visit) Evict(ctx context.Context, evicted evict.Pod) error {
	a := pool.Action{Kind: pool.Evict}
	a.Pod.UID, v.wrote = evicted.UID, true
	return v.store.Do(ctx, v.in.Workload, a)
}

// look is the first two steps of a pass, which write nothing.
func (v *visit) look(ctx context.Context) *passplan.Plan {
	return passplan.Make(observe.Balancer(ctx, v, v.in, 1), passplan.Options{Observed: v.in.Now, PollPeriod: pollPeriod})
}

// census is the latest pass's. The workload's room is the first.
func (w *World) census() *pool.Census { return w.last.Seen.Rooms[0].(*pool.Census) }

// isPool reports whether the i-th target is played as pods.
func (w *World) isPool(i int) bool { return w.pods != nil && w.layout.Has(i) }

// poolStarts reports whether a pool starts pods.
func (w *World) poolStarts(i int) bool { return !slices.Contains(w.Failing, w.Targets[i].Name) }

// recount brings the pools' counts up to date with the pods.
func (w *World) recount() {
	for i := range w.Targets {
		if w.isPool(i) {
			w.Targets[i].Reading = w.pods.Reading(i)
		}
	}
}

// prepare has the input of a pass say what the world does.
func (w *World) prepare(now time.Time) {
	b := w.in.Balancer
	if b.Spec.Paused = w.Paused; w.Follows {
		w.pods.Spec = w.Demand
	} else {
		b.Spec.Replicas = new(convert.Int32(w.Demand))
	}
	if len(spec.Windows(b)) > 0 && !w.OutsideWindow {
		b.Spec.Policy.Easing.Windows = nil
	}
	w.pods.Now, w.pods.Deployment = now, &object{target.State{Size: w.pods.Spec}}
	w.in.Now, w.in.Workload = now, w.pods.View()
	if w.Evacuates {
		w.in.Nodes = w.pods
	}
	for i, t := range w.Targets {
		if o := w.objectOf(i); o != nil {
			o.state.Size, o.state.Reading = t.Requested, t.Reading
		}
	}
}

// objectOf is nil for a pool, and for a target that does not exist.
func (w *World) objectOf(i int) *object {
	if w.isPool(i) {
		return nil
	}
	return w.objects[spec.Identity(w.last.Targets[i].ScaleTargetRef)]
}

// pass makes one, and lets the ReplicaSet answer. The decision's steps are what has then become of each target's request before.
// It also reports whether anything has changed, so that another pass follows at once.
func (w *World) pass(ctx context.Context, now time.Time, before []Target) (_ balancer.Decision, busy bool) {
	w.prepare(now)
	size := w.pods.Owned()
	v := &visit{World: w, store: w.pods}
	result, _ := pass.NewRunner(pollPeriod, 1).Run(ctx, v, w.in) // the result has a refused write in its notes, and nothing else fails here
	w.last, w.in.Balancer, w.in.Notes, w.pods.Spec = result.Plan, result.Balancer, result.Notes, w.pods.Deployment.State().Size
	busy = w.pods.Resize(result.Balancer) || v.wrote || result.Wake.Equal(now)

	d := w.last.Decision
	d.Wake = result.Wake
	for i := range w.Targets {
		t := &w.Targets[i]
		t.Access, t.Memory = w.last.Snapshot.Targets[i].Access, d.Targets[i].Memory
		step := balancer.Step{Target: i, From: before[i].Requested, To: t.Requested}
		if w.isPool(i) {
			step.To = w.pods.Reading(i).Requested
		} else if o := w.objectOf(i); o != nil {
			step.To = o.state.Size
		}
		if step.To != step.From {
			step.Reason = w.reason(step, size != w.pods.Spec)
			d.Steps = append(d.Steps, step)
		}
	}
	slices.SortStableFunc(d.Steps, func(a, b balancer.Step) int { return cmp.Compare(cmp.Compare(a.To, a.From), cmp.Compare(b.To, b.From)) })
	return d, busy
}

// reason is that of the order which a step follows. With no such order, it is the Deployment that has replaced or resized its pods.
func (w *World) reason(step balancer.Step, resized bool) balancer.Reason {
	switch order, from := w.last.Decision.Orders[step.Target], w.last.Snapshot.Targets[step.Target].Requested; {
	case order.Next != from && (order.Next < from) == step.Shrinks():
		return order.Reason
	case resized:
		return balancer.Resize
	case len(w.Failing) > 0 && step.Shrinks():
		return balancer.Withdraw
	case len(w.Failing) > 0:
		return balancer.Substitute
	}
	return balancer.Move
}

// awaitsPods reports whether a pass is about to give up on a pod that does not start, or that may not be evicted.
func (w *World) awaitsPods(wake time.Time) bool {
	return w.pods != nil && (wake.Before(w.pods.FirstRefused.Add(consultTime)) ||
		w.Fallback != nil && slices.ContainsFunc(w.Targets[:w.layout.Rest()], func(t balancer.Target) bool {
			return t.Access == balancer.Managed && t.Memory.Blocked == nil && t.Available < t.Requested
		}))
}
