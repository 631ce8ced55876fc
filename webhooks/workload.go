package webhooks

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/spec"
)

var workloadPath = field.NewPath("spec", "workloadRef")

func changesWorkload(old, b *v1alpha1.Balancer) bool {
	return !ptr.Equal(old.Spec.WorkloadRef, b.Spec.WorkloadRef)
}

// changesOverlay reports whether an update gives a target with an overlay other pods than it had.
func changesOverlay(old, b *v1alpha1.Balancer, t v1alpha1.Target) bool {
	return changesWorkload(old, b) || !slices.ContainsFunc(old.Spec.Targets, func(was v1alpha1.Target) bool {
		return was.Name == t.Name && copies.Encode(was.Overlay) == copies.Encode(t.Overlay)
	})
}

// workload reads the workload for an update that changes what is copied, and refuses
// a user who could not make the copies. It returns nil if there is nothing to check an overlay against.
func (v *validator) workload(ctx context.Context, old, b *v1alpha1.Balancer) (*unstructured.Unstructured, error) {
	path := workloadPath
	switch i := slices.IndexFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Overlay != nil && changesOverlay(old, b, t) }); {
	case b.Spec.WorkloadRef == nil, i < 0 && !changesWorkload(old, b):
		return nil, nil
	case !changesWorkload(old, b):
		path = spec.Recipe(b, i, nil).Path
	}
	why, err := v.mayNotCopy(ctx, b.Namespace, b.Spec.WorkloadRef.Name)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	} else if why != "" {
		return nil, invalid(b, field.ErrorList{field.Forbidden(path, why)})
	}
	workload, err := copier.Deployments(v.reader.Client, b.Namespace).Get(ctx, b.Spec.WorkloadRef.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, apierrors.NewInternalError(err)
	}
	return workload, nil
}

// rehearse builds a copy, and asks the API server whether that is a valid Deployment.
func (v *validator) rehearse(ctx context.Context, recipe copies.Recipe) (warnings []string, errs field.ErrorList) {
	built, invalid := recipe.Build(nil)
	if invalid != nil {
		return nil, field.ErrorList{invalid}
	}
	_, err := copier.Deployments(v.reader.Client, built.GetNamespace()).Create(ctx, built, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return nil, field.ErrorList{field.Invalid(recipe.Path, field.OmitValueType{}, "the API server refuses the copy: "+err.Error())}
	case apierrors.IsForbidden(err):
		return []string{fmt.Sprintf("the controller could not create its copy: %+q", err.Error())}, nil
	}
	return nil, nil
}

// leftBehind warns of the copies that a Balancer stops looking after.
func leftBehind(old, b *v1alpha1.Balancer) (warnings []string) {
	if !changesWorkload(old, b) {
		return nil
	}
	for _, t := range spec.Targets(old, nil) {
		if t.Overlay != nil && !spec.Lists(b, t.ScaleTargetRef) {
			warnings = append(warnings, fmt.Sprintf("%s: the copy %+q keeps running until it or its workload is deleted", workloadPath, t.ScaleTargetRef.Name))
		}
	}
	return warnings
}
