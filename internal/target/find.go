package target

import (
	"cmp"
	"context"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Store holds objects with /scale. It is the API server, or a simulation of that.
type Store interface {
	// Read reads an object, from a copy of at least the given generation.
	Read(ctx context.Context, namespace string, ref v1alpha1.TargetReference, generation int64) (*Scalable, error)
	// Watched lists an object's members from a watch, and Live with no cache in between.
	Watched(ctx context.Context, t *Scalable) Lister
	Live(ctx context.Context, t *Scalable) Lister
	// Filling reports whether the watch on its pods has only just begun, so that Watched would ask the API server.
	Filling(ctx context.Context, t *Scalable) bool
	Words(ctx context.Context, t *Scalable) ([]Word, error)
	Supply(context.Context) nodes.Supply
	RunsOnce(ctx context.Context, namespace string, facts Facts) (why string, err error)
	Autoscaler(ctx context.Context, namespace string, ref v1alpha1.TargetReference) string
	Explain(ctx context.Context, t *Scalable) v1alpha1.Cause

	Scale(ctx context.Context, t *Scalable, step Step) error
	Remove(ctx context.Context, t *Scalable, n int64) ([]string, error)
}

// found is a Scalable as a Target.
type found struct {
	*Scalable
	store Store
	state State
}

func (f *found) State() State { return f.state }

func (f *found) Apply(ctx context.Context, step Step) error {
	return f.store.Scale(ctx, f.Scalable, step)
}

func (f *found) Remove(ctx context.Context, n int64) ([]string, error) {
	return f.store.Remove(ctx, f.Scalable, n)
}

func (f *found) Explain(ctx context.Context) v1alpha1.Cause { return f.store.Explain(ctx, f.Scalable) }

// Unexamined is an object as a Target, with no look at its replicas.
func Unexamined(store Store, t *Scalable) Target { return &found{t, store, t.State()} }

// Uncached is a generation that no cached copy has.
const Uncached = math.MaxInt64

// Find reads a target's object and, where that is not enough, its replicas.
func Find(ctx context.Context, store Store, q Query) (Target, error) {
	memory := &q.Previous.Memory
	t, ahead, err := readFresh(ctx, store, q)
	if err != nil {
		return nil, err
	}
	survey, err := surveyIfNeeded(ctx, store, q, t)
	if err != nil {
		return nil, err
	}
	// The status may go on counting evacuating replicas that have gone, which would look like a withdrawn notice.
	fewer := survey != nil && len(survey.evacuees) < int(q.Previous.EvacuatingReplicas) && t.Object.UID == memory.UID
	if fewer && !ahead {
		if t, err = store.Read(ctx, q.Balancer.Namespace, q.Ref, Uncached); err != nil {
			return nil, err
		}
	}
	t.HasPods = t.HasPods || memory.HasPods && t.Object.UID == memory.UID
	doubted := fewer || inDoubt(t, q.Previous)
	if doubted {
		if err := t.Look(store.Live(ctx, t), q.Now); err != nil {
			log.FromContext(ctx).Error(err, "Could not check a target's status against its replicas", "target", t.String())
		}
	}
	if t.Reading.Pods = t.Reading.Existing; survey != nil {
		survey.amend(t)
	}
	budgets := budget.Covering(q.Budgets, cmp.Or(t.Object.Labels, t.Object.Selector))
	wake := checkScheduling(ctx, store, q, t, q.Autoscaled || slices.ContainsFunc(budgets, budget.Budget.CountsPending))

	state := t.State()
	if state.Budgets = budgets; !t.adapter.direct && !t.Removable() && t.hasReplicas() {
		state.Selector = t.Object.Selector
	}
	state.Doubted, state.Wake, state.Autoscaler = doubted, wake, store.Autoscaler(ctx, q.Balancer.Namespace, q.Ref)
	state.Capacity, state.Unfit = t.Capacity(convert.Sizing(q.Balancer)), Unfit(q.Ref.Name, t.Object.Template, spec.Key(q.Balancer))
	if ahead || fewer {
		state.Ahead = t.Object.ResourceVersion
	}
	if survey != nil {
		survey.Describe(&state)
		state.Once, state.Wake = survey.Once, pace.Earliest(wake, survey.Wake)
	}
	return &found{t, store, state}, nil
}

// State is what the object and its members tell by themselves.
func (t *Scalable) State() State {
	o := &t.Object
	return State{
		UID: o.UID, Generation: o.Generation, Size: o.Spec, Manager: o.Manager,
		Reading: t.Reading, Members: t.Members, Opaque: !t.hasReplicas(), Removable: t.Removable(), HasPods: t.HasPods, Polled: t.polled,
		Facts: t.Facts, Rollout: o.Rollout(),
	}
}

// readFresh reads from the cache if that will do, and reports whether it had to go past it.
func readFresh(ctx context.Context, store Store, q Query) (t *Scalable, ahead bool, err error) {
	if t, err = store.Read(ctx, q.Balancer.Namespace, q.Ref, q.Previous.Memory.Generation); err != nil {
		return nil, false, err
	}
	// The recorded generation is no guard if the cache holds an object that has been replaced. And a
	// look must be compared with the latest status, or one that is still on its way could undo it.
	replaced := t.Object.UID != q.Previous.Memory.UID && len(q.Balancer.Status.Targets) > 0
	var order int
	if q.Ahead != "" {
		order, _ = resourceversion.CompareResourceVersion(t.Object.ResourceVersion, q.Ahead) // 0 if either is malformed
	}
	if ahead = replaced || order < 0 || inDoubt(t, q.Previous) && !t.Reading.Stale; ahead {
		t, err = store.Read(ctx, q.Balancer.Namespace, q.Ref, Uncached)
	}
	return t, ahead, err
}

// inDoubt reports whether a status may count replicas that a shrink has removed.
func inDoubt(t *Scalable, previous *v1alpha1.TargetStatus) bool {
	o, r, memory := t.Object, t.Reading, previous.Memory
	left := int64(memory.SpecReplicas)
	// Another's changes can hide a shrink just as ours can.
	changed := o.Generation > memory.Generation || o.Generation == memory.Generation && o.Spec != left
	if o.Silent && o.Selector == "" && len(t.Members) == 0 {
		// Here a doubt may last, so it takes a sign of a shrink.
		changed = changed && (o.Spec < left || o.Spec > left && r.Existing > left)
	}
	// A replica that a shrink picked because it was not ready may become ready before it is deleted.
	picked := r.Outdated == 0 && r.Existing-r.Leaving > r.Requested && min(r.Available-r.Leaving, r.Requested) > int64(previous.AvailableReplicas)
	return o.UID == memory.UID && (memory.CreditLimit != nil || changed || picked)
}
