package sim_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
	"github.com/evenkeel/evenkeel/internal/target"
)

var (
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("not allowed"))
	errConflict  = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("changed"))
	errNoAnswer  = errors.New("no answer")
)

// visit is the world as the API server shows it to one pass.
type visit struct {
	*world
	// sabotage is the world's, if that applies to this pass.
	sabotage sabotage
	views    [mostTargets]view
	readings [mostTargets]*target.Scalable
	// gone has those that it was told do not exist. It asks about an unreadable one only now and then.
	gone [mostTargets]bool
	// surveyed is the pods in which it looked for evacuating and crashing ones, if it did.
	surveyed [mostTargets][]pod
	// worked is nil until the limits of the pass have been worked out.
	worked *oracle.Limits
	// failed is set once a request has, and dead once the controller has been killed.
	failed, dead bool
}

func (v *visit) Now() time.Time { return v.now }

func (v *visit) input(b *v1alpha1.Balancer) observe.Input {
	in := observe.Input{Now: v.now, Balancer: b, Notes: v.notes, DrainsUnsure: v.drainsDenied, Drains: map[string]drain.Drain{}}
	for _, m := range v.targets {
		if m.drained && !v.drainsDenied {
			in.Drains[m.name] = drain.Drain{Name: "outage"}
		}
	}
	// Claims are Pending until the cache has shown their servers.
	for n := v.sum(func(m *model) int64 { return m.cached.allocations }) + 1; n <= v.claims; n++ {
		in.Claims = append(in.Claims, v1alpha1.ReplicaClaim{ObjectMeta: metav1.ObjectMeta{UID: types.UID(numbers[n]), CreationTimestamp: metav1.NewTime(v.now)}})
	}
	if v.budgeted {
		in.Budgets = []budget.Budget{{Name: "all", Amount: intstr.FromInt32(1), Unavailable: true}}
	}
	switch {
	case b.Spec.Evacuation == nil:
	case v.nodesDenied || v.sabotage.nodes:
		in.NodesErr = errForbidden
	default:
		in.Nodes = v
	}
	return in
}

func (v *visit) Find(ctx context.Context, q target.Query) (target.Target, error) {
	return target.Find(ctx, v, q)
}

// Pools is never asked for: these Balancers have no workload.
func (*visit) Pools() pool.Store { return nil }

func (v *visit) index(name string) int {
	return slices.IndexFunc(v.targets, func(m *model) bool { return m.name == name })
}

func (v *visit) Read(_ context.Context, _ string, ref v1alpha1.TargetReference, generation int64) (*target.Scalable, error) {
	i := v.index(ref.Name)
	m := v.targets[i]
	switch m.watched = false; {
	case m.missing:
		v.gone[i] = true
		return nil, target.ErrMissing
	case m.unreadable:
		return nil, errForbidden
	case m.cached.object.Generation < generation:
		m.cached = m.live()
	}
	seen := m.cached
	if m.kind == opaque && seen.object.Existing == seen.object.Spec {
		m.believed = seen.version
	}
	t, err := target.New(ref, seen.object, func(of *target.Members) ([]target.Member, error) {
		m.watched = true
		members := m.members(of, seen.pods, seen.terminating)
		if v.sabotage.servers != nil {
			v.sabotage.servers(members)
		}
		return members, nil
	})
	v.views[i], v.readings[i] = seen, t
	if v.sabotage.reading != nil {
		v.sabotage.reading(&t.Reading)
	}
	return t, err
}

func (v *visit) Live(_ context.Context, t *target.Scalable) target.Lister {
	m := v.targets[v.index(string(t.Object.UID))]
	return func(of *target.Members) ([]target.Member, error) {
		members := m.members(of, m.pods, m.terminating)
		if of == target.Pods && len(members) == 0 && m.kind == custom && !v.statusOf(m).Memory.HasPods && t.Object.Existing == t.Object.Spec {
			m.believed = m.cached.version
		}
		if v.sabotage.members != nil {
			v.sabotage.members(members)
		}
		return members, nil
	}
}

func (v *visit) Autoscaler(_ context.Context, _ string, ref v1alpha1.TargetReference) string {
	if v.targets[v.index(ref.Name)].autoscaled {
		return "an autoscaler also scales it"
	}
	return ""
}

func (*visit) Explain(context.Context, *target.Scalable) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "NotReady", Message: "the pool is in trouble"}
}

func (*visit) SetReplicas(context.Context, *v1alpha1.Balancer, int32) (*v1alpha1.Balancer, error) {
	return nil, errors.New("every simulated Balancer has a spec.replicas")
}

// send may lose a request, or its reply, or kill the controller on either side of it.
func (v *visit) send(write func()) error {
	var err error
	if v.dead || v.random.Float64() < v.trouble {
		err = pick[error](v.random, errNoAnswer, errForbidden)
	} else if write(); v.random.Float64() < v.trouble {
		err = errNoAnswer
	}
	if err != nil {
		v.failed, v.dead = true, v.dead || v.random.IntN(3) == 0
	}
	return err
}

func (v *visit) WriteStatus(_ context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	return b, v.send(func() {
		v.noteChanges(b)
		v.checkStatus(b)
		v.stored.Status, v.news = b.Status, true
		v.statusWrites++
	})
}

func (v *visit) Scale(_ context.Context, _ *target.Scalable, w target.Step) error {
	m, seen := v.targets[w.Target], v.views[w.Target]
	switch {
	case m.unwritable, v.refusals > 0:
		v.failed, v.refusals = true, max(v.refusals-1, 0)
		return errForbidden
	case seen.object.Generation != m.generation || !m.fleet() && seen.version != m.status.version:
		v.failed = true
		return errConflict
	case w.DryRun:
		return nil
	}
	return v.send(func() {
		from, before, stayed := m.requested(), v.sum((*model).lasting), v.sum(v.staying)
		if w.Reason != balancer.Resize {
			defer v.checkExpiring(w.Target, before-v.expiring())
		}
		defer v.checkFreeSeats(m)()
		m.scale(w.Size, kube.FieldManager)
		v.writes, v.most = v.writes+1, max(v.most, v.requested())
		if v.transcript != nil {
			v.note(fmt.Sprintf("  %s %d -> %d (%s)", m.name, w.From, w.To, cmp.Or(w.Reason, "Hold")))
		}
		v.checkStaying(w.Target, stayed)
		v.checkWrite(w.Target, from, before)
	})
}
