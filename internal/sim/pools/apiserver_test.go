package pools_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

var (
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("changed"))
	errQuota    = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("exceeded quota"))
	errNoAnswer = errors.New("no answer")
)

// view is what the API server shows at one moment. A watch shows an earlier one.
type view struct {
	workload pool.Workload
	balancer *v1alpha1.Balancer
}

func (w *world) view() view {
	v := pool.Workload{
		Namespace: "shop", Name: "web",
		Object: target.Object{
			UID: "web", Generation: w.generation, Spec: w.size, Stale: w.observed < w.generation, Manager: w.manager, Failure: w.failure,
			MinReadySeconds: w.minReady, Surge: intstr.FromInt(int(w.surge)),
		},
		Facts: target.Facts{Template: w.template.Hash, Revision: w.revision, Unavailable: intstr.FromInt(int(w.unavailable))},
	}
	if w.once {
		v.Once = "it says so"
	}
	if w.autoscaled {
		v.Autoscaler.Name = "web"
	}
	for _, s := range w.sets {
		v.Sets = append(v.Sets, s.Set)
	}
	for _, p := range w.pods {
		v.Pods = append(v.Pods, p.Pod)
	}
	return view{v, w.stored}
}

// visit is the world as one pass reaches it.
type visit struct {
	*world
	// dead is set once the controller has been killed.
	dead bool
}

func (v *visit) Now() time.Time    { return v.now }
func (v *visit) Pools() pool.Store { return v }

func (*visit) Find(context.Context, target.Query) (target.Target, error) {
	return nil, errors.New("every target is a pool")
}

func (v *visit) SetReplicas(_ context.Context, b *v1alpha1.Balancer, replicas int32) (*v1alpha1.Balancer, error) {
	v.violate("size", "spec.replicas was set to %d", replicas)
	return b, nil
}

// write does a write unless it fails. It may also be done and get no answer, or be the controller's last.
func (v *visit) write(do func() error) error {
	switch luck := v.random.Float64(); {
	case v.dead, luck < v.faults/3:
		return errNoAnswer
	case luck < v.faults:
		v.dead = luck < 2*v.faults/3
		return errors.Join(do(), errNoAnswer)
	}
	return do()
}

func (v *visit) WriteStatus(_ context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	err := v.write(func() error {
		v.edit(func(stored *v1alpha1.Balancer) { stored.Status = *b.Status.DeepCopy() })
		v.writes++
		v.checkStatus()
		return nil
	})
	return v.stored, err
}

// scale is the Deployment's /scale, of which a pass uses only Apply.
type scale struct {
	target.Target
	visit *visit
}

func (s scale) Apply(_ context.Context, step target.Step) error {
	v := s.visit
	return v.write(func() error {
		if step.DryRun {
			return nil
		}
		v.checkSize(step.Size)
		v.note("scale to %d", step.Size)
		v.size, v.manager = step.Size, "evenkeel"
		v.generation++
		v.writes++
		return nil
	})
}

func (v *visit) Refresh(_ context.Context, cached *pool.Workload) (*pool.Workload, error) {
	live := v.view().workload
	if v.sabotage.staleReads {
		live = *cached
	}
	live.Sets, live.Live, live.Deployment = cached.Sets, true, scale{visit: v}
	if v.sabotage.workload != nil {
		v.sabotage.workload(&live)
	}
	return &live, nil
}

func (v *visit) Node(_ context.Context, name string) (nodes.Node, error) {
	kind, _, _ := strings.Cut(name, "/")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"kind": kind, corev1.LabelTopologyZone: kind}}}
	reclaimed, leaves := v.leaving[name]
	if node.Spec.Unschedulable = leaves; reclaimed {
		node.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/spot-itn"}}
	}
	return nodes.Trim(node), nil
}

func (*visit) Karpenter(context.Context) bool      { return false }
func (*visit) Supply(context.Context) nodes.Supply { return nodes.Supply{} }

func (*visit) Words(context.Context, *pool.Workload) ([]target.Word, error) { return nil, nil }

func (v *visit) Rehearse(context.Context, *pool.Workload, overlay.Pool) pool.Rehearsal {
	if len(v.pods) >= v.quota {
		return pool.Rehearsal{Err: errQuota, Blameless: true}
	}
	return pool.Rehearsal{}
}

func (*visit) Explain(context.Context, *pool.Workload, string) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "NotReady", Message: "not ready"}
}

func (v *visit) Do(_ context.Context, _ *pool.Workload, a pool.Action) error {
	return v.write(func() error {
		var p *pod
		if i := slices.IndexFunc(v.pods, func(p *pod) bool { return p.UID == a.Pod.UID }); i >= 0 {
			p = v.pods[i]
		}
		switch guarded := a.Kind == pool.HandIn || a.Kind == pool.Delete; {
		case a.Kind == pool.Create && len(v.pods) >= v.quota:
			return errQuota
		case a.Kind == pool.Evict && !v.webhook:
			return pool.ErrUnsteered
		case a.Kind != pool.Create && p == nil, guarded && p.Version != a.Pod.Version:
			return errConflict
		case v.sabotage.noCosts && a.Kind == pool.SetCost:
			return nil
		}
		before, staying := v.serving(anyPod), v.serving(v.unasked)
		v.checkAction(a, p)
		v.do(a, p)
		// In a rollout that is short of pods, one that has to go may still make way for its replacement.
		if a.Kind != pool.HandIn || !v.rolling() || v.serving(v.unasked) < staying {
			v.checkFloor(before)
		}
		v.writes++
		return nil
	})
}

func (v *visit) do(a pool.Action, p *pod) {
	switch a.Kind {
	case pool.Create:
		p = v.newPod(&set{Set: a.Set})
		p.Owner, p.Standby, p.Cost = "web", "true", a.Cost
		p.give(a.Overlay)
		v.pods = append(v.pods, p)
	case pool.Join:
		p.Label, p.Digest = a.Overlay.Label, a.Overlay.Digest
	case pool.SetCost:
		p.Cost = a.Cost
	case pool.HandIn:
		p.Owner, p.Standby = a.Set.UID, ""
	default:
		v.remove(p)
	}
	v.touch(p)
	v.note("%s %s (%s, %s)", []string{"join", "shield", fmt.Sprint("cost ", a.Cost), "hand in", "delete", "create", "evict"}[a.Kind], p.Name, p.Label, p.Hash)
}

func (p *pod) give(o *overlay.Pool) {
	if o != nil {
		p.Label, p.Digest, p.selects = o.Label, o.Digest, cmp.Or(o.NodeSelector["kind"], o.NodeSelector[corev1.LabelTopologyZone])
	}
}

// steer is the webhook, in one of two processes. Each has watches of its own, which it gives a moment to catch up.
func (w *world) steer(p *pod) {
	if !w.webhook {
		return
	}
	process := w.random.IntN(len(w.ledgers))
	for _, insist := range []bool{false, true} {
		seen := w.history[max(len(w.history)-1-w.lags[1+process], 0)]
		if insist {
			seen = w.view()
		}
		if seen.balancer.Status.Workload == nil {
			return
		}
		birth := pool.Birth{Balancer: seen.balancer, Deployment: seen.workload.Object, Pods: seen.workload.Pods, Hash: p.Hash, Ticket: p.Name, Now: w.now}
		if pick, picked := w.ledgers[process].Pick(birth, insist); picked {
			p.Ticket, p.Cost = p.Name, pick.Cost
			p.give(pick.Overlay)
			return
		}
	}
}
