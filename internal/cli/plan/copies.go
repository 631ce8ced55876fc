package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// family is a workload as a plan finds it. It is empty for a Balancer with no workloadRef.
type family struct {
	// live is nil if the cluster does not have the workload, and applied if the file does not.
	live, applied *unstructured.Unstructured
	retired       []string
}

func fileWorkload(file *manifest.File, b *v1alpha1.Balancer) *unstructured.Unstructured {
	if b.Spec.WorkloadRef == nil {
		return nil
	}
	return file.Object(b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name))
}

func findFamily(ctx context.Context, reader target.Reader, file *manifest.File, b *v1alpha1.Balancer) (f family, err error) {
	if b.Spec.WorkloadRef == nil {
		return f, nil
	}
	f.applied = fileWorkload(file, b)
	if f.live, err = copier.Get(ctx, reader.Client, b.Namespace, b.Spec.WorkloadRef.Name); f.live == nil {
		return f, err
	}
	workload, err := reader.Read(ctx, b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name), 0)
	if err != nil {
		return f, err
	}
	names, err := reader.Copies(ctx, workload)
	f.retired = spec.Unlisted(b, names)
	return f, err
}

// owns reports whether a Deployment is a copy of the workload.
func (f family) owns(found *target.Scalable) bool {
	return f.live != nil && found.Facts.Of(f.live.GetName(), f.live.GetUID())
}

// notes says what becomes of the copies, besides their sizes.
func (f family) notes(w *World, b *v1alpha1.Balancer, found map[string]copies.Facts) (notes []string) {
	for _, name := range f.retired {
		notes = append(notes, "The copy "+name+" has no target, and is deleted once it is empty.")
	}
	released := f.live != nil && f.applied != nil && changesTemplate(f.applied, f.live)
	var rolling []balancer.Target
	for i, t := range b.Spec.Targets {
		if facts, exists := found[t.Name]; exists && w.Targets[i].Requested > 0 && (released || facts.Overlay != copies.Digest(t.Overlay)) {
			rolling = append(rolling, w.Targets[i])
		}
	}
	slices.SortStableFunc(rolling, func(a, b balancer.Target) int { return cmp.Compare(a.Requested, b.Requested) })
	var names []string
	for _, t := range rolling {
		names = append(names, t.Name)
	}
	if len(names) > 0 {
		notes = append(notes, "The file changes the pods, so these pools roll out one at a time, outside this plan: "+strings.Join(names, ", then ")+".")
	}
	return notes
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
