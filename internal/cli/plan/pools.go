package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// workload is a Balancer's as a plan finds it. It is empty for a Balancer with no workloadRef.
type workload struct {
	// live and census are nil if the cluster does not have it, and applied if the file does not.
	live, applied *unstructured.Unstructured
	census        *pool.Census
	retired       []string
	follows       bool
}

func fileWorkload(file *manifest.File, b *v1alpha1.Balancer) *unstructured.Unstructured {
	if b.Spec.WorkloadRef == nil {
		return nil
	}
	return file.Object(b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name))
}

// unrehearsed takes every overlay as admitted. A dry run would need the right to create pods.
type unrehearsed struct{ *pool.Client }

func (unrehearsed) Rehearse(context.Context, *pool.Workload, overlay.Pool) pool.Rehearsal {
	return pool.Rehearsal{}
}

func findWorkload(ctx context.Context, reader target.Reader, file *manifest.File, b *v1alpha1.Balancer) (f workload, err error) {
	if b.Spec.WorkloadRef == nil {
		return f, nil
	}
	f.applied, f.follows = fileWorkload(file, b), spec.MayFollow(b) && reader.Autoscaler(ctx, b.Namespace, spec.Self(b)) == ""
	store := unrehearsed{pool.NewClient(reader)}
	w, err := store.Read(ctx, b.Namespace, b.Spec.WorkloadRef.Name, 0)
	if errors.Is(err, target.ErrMissing) {
		return f, validate.Overlays(b, f.applied)
	} else if err != nil {
		return f, err
	}
	if f.live, err = target.GetDeployment(ctx, reader.Client, b.Namespace, w.Name); err != nil {
		return f, err
	}
	if err := validate.Overlays(b, f.next()); err != nil {
		return f, err
	}
	f.retired = spec.Unlisted(b, w.Copies.InUse)
	f.follows = f.follows && len(f.retired) == 0
	f.census, err = pool.Count(ctx, store, pool.Query{Balancer: b, Workload: w, Now: time.Now(), Follows: f.follows})
	return f, err
}

// next is the Deployment as it will be, or nil.
func (f workload) next() *unstructured.Unstructured {
	if f.applied != nil {
		return f.applied
	}
	return f.live
}

// start gives a world the workload's size and budgets, and says what a plan does not show.
func (f workload) start(w *World, b *v1alpha1.Balancer, file *manifest.File) {
	if f.next() == nil {
		return
	}
	rest := len(b.Spec.Targets)
	w.Targets[rest].Overflow, w.Follows = f.follows, f.follows
	replicas, _ := file.Replicas(b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name))
	c := f.census
	switch {
	case c == nil && f.follows:
		w.Demand, w.Adopt = ptr.Deref(replicas, 1), false
	case f.follows:
		w.Demand, w.Adopt = ptr.Deref(replicas, c.Spec), false
	}
	if c == nil {
		return
	}
	if n := c.Joining(); n > 0 {
		w.Notes = append(w.Notes, fmt.Sprintf("%d pods already run in a pool, and join it with no restart.", n))
	}
	if c.Once != "" {
		w.Notes = append(w.Notes, fmt.Sprintf("Deployment %s must not run twice, since %s. Its pods are steered when they start, and never moved.", c.Name, c.Once))
	}
	if f.applied != nil && changesTemplate(f.applied, f.live) || c.Status.Hold == v1alpha1.HoldRollout {
		w.Notes = append(w.Notes, "Deployment "+c.Name+" rolls out by itself, outside this plan. Its new pods are steered to their pools, and moves wait for it.")
	}
	for _, name := range f.retired {
		w.Notes = append(w.Notes, "The copy "+name+" is emptied, and you can then delete it.")
	}
}

// findMisfits has the pools fail in which nothing could run the workload's pods. A pool that has one of them available is past doubt.
func (f workload) findMisfits(w *World, b *v1alpha1.Balancer, supplied func() (*supply, error)) error {
	if f.next() == nil {
		return nil
	}
	s, err := supplied()
	if s == nil || err != nil {
		w.Unchecked, w.Notes = true, append(w.Notes, unchecked)
		return err
	}
	for i, t := range b.Spec.Targets {
		if !spec.IsPool(b, t) || spec.Emptied(&t) || w.Targets[i].Available > 0 && f.applied == nil {
			continue
		}
		pod, _ := spec.Pool(b, i).Apply(overlay.TemplateOf(f.next()), overlay.SelectorOf(f.next())) // it has been validated
		m := s.misfit(t.Name, pod)
		if m.Why == "" {
			continue
		}
		if w.Misfits, w.Notes = append(w.Misfits, m), append(w.Notes, m.note("its pods")); m.NodePool == "" {
			w.Failing = append(w.Failing, t.Name)
		}
	}
	return nil
}

// changesTemplate sees what a manifest sets differently. A field that it drops looks like a default, and is not seen.
func changesTemplate(applied, live *unstructured.Unstructured) bool {
	var typed appsv1.Deployment
	if runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, &typed) != nil {
		return false
	}
	// By way of the Go types, quantities get the spelling that the API server gives them.
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed.Spec.Template)
	stored, _, _ := unstructured.NestedMap(live.Object, "spec", "template")
	return err == nil && !equality.Semantic.DeepDerivative(wanted, stored)
}
