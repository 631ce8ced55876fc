package copier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Deed is what was done, for an event. It is empty if the job turned out to be out of date.
type Deed struct {
	Copy            v1alpha1.TargetReference
	Reason, Message string
}

// Deployments is a client for those of a namespace.
func Deployments(client dynamic.Interface, namespace string) dynamic.ResourceInterface {
	return client.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace(namespace)
}

// writer is one job, with the Balancer as the API server has it.
type writer struct {
	Job
	b           *v1alpha1.Balancer
	deployments dynamic.ResourceInterface
}

// Do does a job, if the Balancer still asks for it. Each write is on condition of the copy's version.
func (c Copier) Do(ctx context.Context, cached *v1alpha1.Balancer, job Job) (did Deed, err error) {
	b, err := c.Balancers.Get(ctx, cached.Namespace, cached.Name)
	if err != nil || b.Status.Workload == nil || b.Spec.WorkloadRef == nil || b.Status.ObservedGeneration != b.Generation || len(validate.Balancer(b)) > 0 {
		return did, err
	}
	w := writer{job, b, Deployments(c.Reader.Client, b.Namespace)}
	// A copy whose pods are starting changes version many times a second.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		did, err = w.do(ctx)
		return err
	})
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), ` resource "deployments"`) {
		err = fmt.Errorf("%w; bind the role evenkeel-copies, or set writeDeployments=true in the chart", err)
	}
	did.Copy = spec.Deployment(job.Name)
	return did, err
}

func (w writer) do(ctx context.Context) (Deed, error) {
	plan := w.b.Status.Workload
	workload, err := w.get(ctx, w.b.Spec.WorkloadRef.Name)
	if workload == nil || workload.GetUID() != plan.UID || workload.GetDeletionTimestamp() != nil {
		return Deed{}, err
	}
	existing, err := w.get(ctx, w.Name)
	switch {
	case err != nil:
		return Deed{}, err
	case existing != nil && existing.GetDeletionTimestamp() != nil:
		return Deed{}, errors.New("a Deployment of that name is still being deleted")
	case existing != nil && !copies.Read(existing).Of(workload.GetName(), plan.UID):
		return Deed{}, nil
	case existing != nil && w.Target == "" && slices.Contains(plan.Retired, w.Name):
		return w.remove(ctx, existing)
	case slices.Contains(plan.Copies, w.CopyStatus):
		return w.write(ctx, workload, existing)
	}
	return Deed{}, nil
}

// get returns nil for a Deployment that does not exist.
func (w writer) get(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	u, err := w.deployments.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return u, err
}

func (w writer) remove(ctx context.Context, u *unstructured.Unstructured) (Deed, error) {
	if replicas, _, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); replicas > 0 {
		return Deed{}, nil
	}
	asRead := &metav1.Preconditions{UID: new(u.GetUID()), ResourceVersion: new(u.GetResourceVersion())}
	if err := w.deployments.Delete(ctx, w.Name, metav1.DeleteOptions{Preconditions: asRead}); err != nil {
		return Deed{}, err
	}
	return Deed{Reason: "CopyDeleted", Message: fmt.Sprintf("Deleted the copy %s, which is empty and has no target", w.Name)}, nil
}

func (w writer) write(ctx context.Context, workload, existing *unstructured.Unstructured) (did Deed, err error) {
	i := slices.IndexFunc(w.b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Name == w.Target && t.Overlay != nil })
	if i < 0 {
		return did, nil
	}
	holder := existing
	if w.Holder != "" {
		if holder, err = w.get(ctx, w.Holder); err != nil {
			return did, err
		}
	}
	recipe, none := spec.Recipe(w.b, i, workload), &unstructured.Unstructured{}
	if recipe.Paused = w.Paused; !recipe.UseVersion(w.Version, cmp.Or(holder, none)) || !recipe.UseOverlay(w.Overlay, cmp.Or(existing, none)) {
		return did, nil
	}
	wanted, invalid := recipe.Build(existing)
	if invalid != nil {
		return did, invalid
	}

	var written *unstructured.Unstructured
	if existing == nil {
		did = Deed{Reason: "CopyCreated", Message: fmt.Sprintf("Created the copy %s, with version %.8s and no replicas", w.Name, w.Version)}
		written, err = w.deployments.Create(ctx, wanted, metav1.CreateOptions{FieldManager: kube.FieldManager})
	} else if did = w.describe(existing); did.Reason != "" {
		written, err = w.deployments.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	}
	if err != nil || written == nil {
		return Deed{}, err
	}
	if existing != nil && written.GetResourceVersion() == existing.GetResourceVersion() {
		did = Deed{} // only the seal was missing
	}
	if !copies.Sealed(written) {
		_, err = w.deployments.Patch(ctx, w.Name, types.MergePatchType, copies.Reseal(written), metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return did, err
}

// describe says what an update does. It is empty if the cache was behind, and there is nothing to do.
func (w writer) describe(existing *unstructured.Unstructured) Deed {
	paused, _, _ := unstructured.NestedBool(existing.Object, "spec", "paused")
	switch facts := copies.Read(existing); {
	case facts.Version != w.Version || facts.Overlay != w.Overlay:
		return Deed{Reason: "CopyUpdated", Message: fmt.Sprintf("Gave the copy %s version %.8s and overlay %.8s", w.Name, w.Version, w.Overlay)}
	case !facts.Intact:
		return Deed{Reason: "CopyRestored", Message: fmt.Sprintf("Put back an edit to the copy %s; change the workload or the overlay instead", w.Name)}
	case facts.From != w.Settings || paused != w.Paused:
		return Deed{Reason: "CopyUpdated", Message: fmt.Sprintf("Gave the copy %s the workload's settings", w.Name)}
	}
	return Deed{}
}
