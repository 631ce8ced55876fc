package pools_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	"github.com/evenkeel/evenkeel/internal/provider"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/target"
)

var (
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("changed"))
	errQuota    = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("exceeded quota"))
	errDenied   = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("denied by a policy"))
	errGuarded  = apierrors.NewTooManyRequests("guarded", 0)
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
			OutOfQuota:      w.failure == errQuota.Error(),
			MinReadySeconds: w.minReady, Surge: intstr.FromInt(int(w.surge)),
		},
		Facts: target.Facts{Template: w.template.Hash, Revision: w.revision},
	}
	if w.once {
		v.Once = "it says so"
	}
	if w.autoscaled {
		v.Autoscaler = target.Rival{Name: "web", ByMemory: w.byMemory}
	}
	for _, s := range w.sets {
		v.Sets = append(v.Sets, s.Set)
	}
	for _, p := range slices.Concat(w.pods, w.failed) {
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
	if v.unlisted {
		return nil, errNoAnswer
	}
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

func (w *world) Node(_ context.Context, name string) (nodes.Node, error) { return w.node(name), nil }

func (w *world) node(name string) nodes.Node {
	kind, _, _ := strings.Cut(name, "/")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"kind": kind, corev1.LabelTopologyZone: kind}}}
	reclaimed, leaves := w.leaving[name]
	switch node.Spec.Unschedulable = leaves; {
	case w.deaths[name].deleted:
		return nodes.Deleted(name)
	case !w.lives(name):
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable}}
	case leaves && !reclaimed && w.scalesDown:
		node.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}}
	case reclaimed && w.autoscaler == karpenter:
		node.Spec.Taints, node.DeletionTimestamp = []corev1.Taint{{Key: "karpenter.sh/disrupted"}}, &metav1.Time{Time: epoch}
		node.Labels[provider.Karpenter.Spot.Key] = provider.Karpenter.Spot.Value
	case reclaimed:
		node.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/spot-itn"}}
	}
	return nodes.Trim(node)
}

func (v *visit) Nodes() (all []nodes.Node) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(v.leaving)), maps.Keys(v.rejecting))
	for _, kind := range v.kinds {
		names = append(names, kind.node)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "" && !v.deaths[name].deleted {
			all = append(all, v.node(name))
		}
	}
	return all
}

func (*visit) Neighbours(context.Context, *pool.Workload, string) ([]string, error) { return nil, nil }

func (*visit) Karpenter(context.Context) bool { return false }

func (v *visit) Rehearse(context.Context, *pool.Workload, overlay.Pool) pool.Rehearsal {
	return pool.Rehearsal{Err: v.refusal(), Blameless: v.refusal() != nil}
}

func (*visit) Explain(context.Context, *pool.Workload, string) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "NotReady", Message: "not ready"}
}

func (v *visit) Do(_ context.Context, _ *pool.Workload, a pool.Action) error {
	return v.write(func() error {
		p := v.find(a.Pod.UID)
		switch guarded := a.Kind == pool.HandIn && a.Pod.Version != "" || a.Kind == pool.Delete || a.Kind == pool.SetCost || a.Ranks; {
		case a.Kind == pool.Create && v.refusal() != nil:
			v.note("a standby is refused")
			return v.refusal()
		case a.Kind == pool.Evict && !v.webhook:
			return pool.ErrUnsteered
		case a.Kind != pool.Create && p == nil, guarded && p.Version != a.Pod.Version:
			return errConflict
		case (a.Kind == pool.Evict || a.Kind == pool.Consult && !v.sabotage.noConsent) && p.guarded:
			return errGuarded
		case a.Kind == pool.Consult, v.sabotage.noCosts && a.Kind == pool.SetCost:
			return nil
		}
		before, staying, guarded := v.serving(anyPod), v.serving(v.unasked), v.serving(isGuarded)
		v.checkAction(a, p)
		// Beside the user's costs Evenkeel's must go, whichever pod a ReplicaSet then picks.
		ranked := slices.ContainsFunc(v.pods, func(o *pod) bool { return o.Users != 0 })
		yields := a.Kind == pool.Delete && v.standsInTheWay(p) || a.Kind == pool.SetCost && a.Cost == 0 && p.Cost > 0 && ranked
		// A ReplicaSet that is shrinking may have been about to remove the victim anyway, and then takes the next pod too.
		shrinking := slices.ContainsFunc(v.sets, func(s *set) bool { return s.UID == a.Set.UID && s.Size < a.Set.Size })
		v.do(a, p)
		// In a rollout that is short of pods, one that has to go may still make way for its replacement.
		if !yields && (a.Kind != pool.HandIn || !v.rolling() || v.serving(v.unasked) < staying) {
			v.checkFloor(before)
		}
		if a.Kind == pool.HandIn && !shrinking && v.serving(isGuarded) < guarded {
			v.violate("consent", "the hand-in of %s removes a pod that may not be evicted", p.Name)
		}
		v.writes++
		return nil
	})
}

func (v *visit) do(a pool.Action, p *pod) {
	switch a.Kind {
	case pool.Create:
		p = v.newPod(&set{Set: a.Set})
		p.Owner, p.Standby, p.Role = "web", "true", a.Role
		p.give(a.Route)
		v.pods = append(v.pods, p)
	case pool.Join, pool.Nudge, pool.Shield, pool.SetCost, pool.HandIn:
		a.Ranks = a.Ranks && !v.sabotage.noCosts
		sim.Patch(&p.Pod, a)
	default:
		v.remove(p)
	}
	v.touch(p)
	v.note("%s %s (%s, %s)", []string{"join", "shield", "consult", fmt.Sprint("cost ", a.Cost), "hand in", "delete", "bury", "create", "evict", "nudge"}[a.Kind], p.Name, p.Label, p.Hash)
}

func (p *pod) give(r pool.Route) {
	sim.Steer(&p.Pod, r)
	pools := sim.Choices(r)
	if len(pools) == 0 {
		return
	}
	p.selects = nil
	for _, o := range pools {
		p.selects = append(p.selects, kindOf(o.NodeSelector))
	}
	if r.Span.Beyond {
		p.selects = append(p.selects, general)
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
		if route, picked := w.ledgers[process].Pick(birth, insist); picked {
			p.Ticket = p.Name
			p.give(route)
			return
		}
	}
}

// kindOf is the kind of node that a pool selects.
func kindOf(selector map[string]string) string {
	return cmp.Or(selector["kind"], selector[corev1.LabelTopologyZone])
}
