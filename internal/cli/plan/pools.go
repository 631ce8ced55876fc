package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// The notes for what a user may not read.
const (
	unreadNodes   = "You may not list the nodes or the NodePools, so the plan takes it that every pool can run the pods, whatever their spreads and anti-affinity."
	unreadBudgets = "You may not list the PodDisruptionBudgets, so the plan takes it that none keeps a pod from moving."
	unreadPods    = "You may not list the pods, so the plan takes it that no other workload's count toward a budget or a spread."
	unreadClaims  = "You may not read the PersistentVolumeClaims, so the plan takes it that the pods can share theirs."
)

var budgetKind = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}

// workload is a Balancer's as a plan finds it. It is empty for a Balancer with no workloadRef.
type workload struct {
	// live is nil if the cluster does not have it, and applied if the file does not.
	live, applied *unstructured.Unstructured
	offline       bool
	retired       []string
	// supply is nil if the nodes are not known.
	supply *supply
	// store is where the first census looks.
	store pool.Store
}

// next is the Deployment as it will be, or nil.
func (f workload) next() *unstructured.Unstructured { return cmp.Or(f.applied, f.live) }

// unrehearsed takes every overlay as admitted. A dry run would need the right to create pods.
type unrehearsed struct{ *pool.Client }

func (unrehearsed) Rehearse(context.Context, *pool.Workload, overlay.Pool) pool.Rehearsal {
	return pool.Rehearsal{}
}

// addWorkload reads the workload, and makes the Deployment in which its pods are played.
func (w *World) addWorkload(ctx context.Context, l *Live, file *manifest.File) (f workload, err error) {
	b := w.in.Balancer
	if b.Spec.WorkloadRef == nil {
		return f, nil
	}
	found := &pool.Workload{Namespace: b.Namespace, Name: b.Spec.WorkloadRef.Name}
	found.UID, found.Surge = "new", intstr.FromInt32(1)
	if f.applied, f.offline = file.Object(b.Namespace, spec.Deployment(found.Name)), l == nil; l != nil {
		hpa := l.Reader.Rival(ctx, b.Namespace, spec.Self(b))
		w.in.Autoscaled, w.in.Brief = hpa.Exists(), hpa.ByMemory
		if err := f.read(ctx, l, found); err != nil {
			return f, err
		}
	}
	if err := validate.Overlays(b, f.next()); err != nil {
		return f, err
	} else if f.next() == nil && l != nil {
		w.in.WorkloadErr, w.Obstacle = target.ErrMissing, "spec.workloadRef: Deployment "+found.Name+" does not exist, and nothing is scaled until it does"
		return f, nil
	}
	// With no cluster and no manifest, the pods ask for nothing.
	next := cmp.Or(f.next(), &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": map[string]any{"spec": map[string]any{}}}}})
	around, err := w.surroundings(ctx, l, &f, found, file.All(budgetKind))
	if err == nil && f.applied != nil {
		err = w.applyTo(ctx, l, found, f)
	}
	w.layout, f.retired = pool.LayoutOf(b), found.Copies.Retired(b, nil)
	w.pods = sim.NewDeployment(*found, next, w.layout, around)
	w.pods.Now, w.in.Workload, w.in.Budgets, w.in.Webhooks = w.in.Now, found, around.Budgets, true
	if f.live == nil {
		w.in.Workload = w.pods.View()
	}
	if f.store = w.pods; f.live != nil && f.supply == nil {
		// The user may still be allowed to get each pod's node.
		f.store = unrehearsed{pool.NewClient(l.Reader)}
	}
	return f, err
}

// read leaves a workload that does not exist as it is.
func (f *workload) read(ctx context.Context, l *Live, into *pool.Workload) error {
	found, err := pool.NewClient(l.Reader).Read(ctx, into.Namespace, into.Name, 0)
	if errors.Is(err, target.ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	*into = *found
	f.live, err = target.GetDeployment(ctx, l.Reader.Client, into.Namespace, into.Name)
	return err
}

// applyTo gives a workload the strategy and the volumes of its manifest.
func (w *World) applyTo(ctx context.Context, l *Live, found *pool.Workload, f workload) (err error) {
	// A pass asks only whether it surges at all.
	if found.Surge = intstr.FromInt32(0); target.RolloutOf(f.applied).Surges {
		found.Surge = intstr.FromInt32(1)
	}
	facts, reader := target.ReadFacts(f.applied), target.Reader{}
	if f.live == nil {
		// The claims of a new Deployment are likely to be new too, so the cluster cannot tell.
		facts.VolumeClaims = ""
	} else {
		reader = l.Reader
	}
	found.Once, err = reader.RunsOnce(ctx, found.Namespace, facts)
	return w.excuse(err, unreadClaims)
}

// excuse turns the lack of a right into a note.
func (w *World) excuse(err error, note string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	if !slices.Contains(w.Unread, note) {
		w.Unread = append(w.Unread, note)
	}
	return nil
}

// surroundings reads the nodes, the budgets, and the other pods that those and the spreads count. The file's budgets replace the cluster's.
func (w *World) surroundings(ctx context.Context, l *Live, f *workload, found *pool.Workload, applied []*unstructured.Unstructured) (s sim.Surroundings, err error) {
	var budgets []budget.Budget
	var unlisted error
	if l != nil {
		if f.supply, err = once(l, "supply", func() (*supply, error) { return readSupply(ctx, l.Reader.Client) }); f.supply != nil {
			s.Site = f.supply.site
		}
		budgets, unlisted = once(l, "budgets of "+found.Namespace, func() ([]budget.Budget, error) { return budget.List(ctx, nil, l.Reader.Client, found.Namespace) })
		err = cmp.Or(w.excuse(err, unreadNodes), w.excuse(unlisted, unreadBudgets))
	}
	if f.next() == nil {
		return s, nil
	}
	own, _ := target.PodLabels(f.next())
	s.Budgets, s.Others = budget.Covering(budget.With(budgets, found.Namespace, applied), own.String()), map[string][]string{}
	if l == nil {
		return s, nil
	}
	var shared []string
	for _, b := range s.Budgets {
		shared = append(shared, b.Selector)
	}
	for _, rule := range spread.Pack(f.next()).Rules().Spreads {
		if rule.Shared != "" {
			shared = append(shared, rule.Shared)
		}
	}
	for _, selector := range shared {
		s.Others[selector], unlisted = pool.NewClient(l.Reader).Neighbours(ctx, found, selector)
		err = cmp.Or(err, w.excuse(unlisted, unreadPods))
	}
	return s, err
}

// startWorkload takes over the pods of the first census, and says what a plan does not show.
func (w *World) startWorkload(f workload, file *manifest.File) {
	if w.pods == nil {
		return
	}
	c := w.census()
	shipped := f.applied != nil && f.live != nil && changesTemplate(f.applied, f.live)
	w.pods.Adopt(c.Replicas, shipped)
	w.recount()
	if w.Follows = c.Status.Follows; w.Follows && !f.offline {
		replicas, _ := file.Replicas(c.Namespace, spec.Deployment(c.Name))
		if f.live == nil {
			replicas = cmp.Or(replicas, new(int64(1)))
		}
		w.Demand, w.Adopt = ptr.Deref(replicas, c.Spec), false
	}
	if n := c.Joining(); n > 0 {
		w.note("%d pods already run in a pool, and join it with no restart.", n)
	}
	if c.Once != "" {
		w.note("Deployment %s must not run twice, since %s. Its pods are steered when they start, and never moved.", c.Name, c.Once)
	}
	if shipped || c.Status.Hold == v1alpha1.HoldRollout {
		w.note("Deployment %s rolls out by itself, outside this plan. Its new pods are steered to their pools, and moves wait for it.", c.Name)
	}
	for _, name := range f.retired {
		w.note("The copy %s is emptied, and you can then delete it.", name)
	}
	if f.supply != nil {
		w.findMisfits(f)
	} else if f.offline && f.applied != nil && spread.Pack(f.applied) != "" {
		w.note("With no cluster, the plan leaves out the spreads and the anti-affinity of Deployment %s.", c.Name)
	}
}

// findMisfits has the pools fail in which nothing could run the workload's pods. A pool that has one of them available is past doubt.
func (w *World) findMisfits(f workload) {
	b := w.in.Balancer
	for i, t := range b.Spec.Targets {
		if !spec.IsPool(b, t) || spec.Emptied(&t) || w.Targets[i].Available > 0 && f.applied == nil {
			continue
		}
		pod, _ := spec.Pool(b, i).Apply(overlay.TemplateOf(f.next()), overlay.SelectorOf(f.next())) // it has been validated
		m := f.supply.misfit(t.Name, pod)
		if m.Why == "" {
			continue
		}
		if w.Misfits, w.Notes = append(w.Misfits, m), append(w.Notes, m.note("its pods")); m.NodePool == "" {
			w.Failing = append(w.Failing, t.Name)
		}
	}
}

// changesTemplate sees what a manifest sets differently. A field that it drops looks like a default, and is not seen,
// unless that lets the pods be moved.
func changesTemplate(applied, live *unstructured.Unstructured) bool {
	if pool.ReadPod(overlay.TemplateOf(applied)).PinnedUntil != pool.ReadPod(overlay.TemplateOf(live)).PinnedUntil {
		return true
	}
	var typed appsv1.Deployment
	if runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, &typed) != nil {
		return false
	}
	// By way of the Go types, quantities get the spelling that the API server gives them.
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed.Spec.Template)
	stored, _, _ := unstructured.NestedMap(live.Object, "spec", "template")
	return err == nil && !equality.Semantic.DeepDerivative(wanted, stored)
}
