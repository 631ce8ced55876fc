package webhooks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

var workloadPath = field.NewPath("spec", "workloadRef")

func changesWorkload(old, b *v1alpha1.Balancer) bool {
	return !ptr.Equal(old.Spec.WorkloadRef, b.Spec.WorkloadRef)
}

// changesOverlay reports whether an update gives a target with an overlay other pods than it had.
func changesOverlay(old, b *v1alpha1.Balancer, t v1alpha1.Target) bool {
	return t.Overlay != nil && (changesWorkload(old, b) || !slices.ContainsFunc(old.Spec.Targets, func(was v1alpha1.Target) bool {
		return was.Name == t.Name && overlay.Encode(was.Overlay) == overlay.Encode(t.Overlay)
	}))
}

// authorizeWorkload refuses a user who would change the workload's pods, and could not do so themselves.
func (v *validator) authorizeWorkload(ctx context.Context, old, b *v1alpha1.Balancer) error {
	path := workloadPath
	switch i := slices.IndexFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return changesOverlay(old, b, t) }); {
	case b.Spec.WorkloadRef == nil, i < 0 && !changesWorkload(old, b):
		return nil
	case !changesWorkload(old, b):
		path = spec.OverlayPath(i)
	}
	name := b.Spec.WorkloadRef.Name
	allowed, err := mayEdit(ctx, v.client, authorizationv1.ResourceAttributes{Namespace: b.Namespace, Group: "apps", Resource: "deployments", Name: name})
	if err != nil {
		return apierrors.NewInternalError(err)
	} else if !allowed {
		why := fmt.Sprintf("user %q may not update Deployment %q, which it takes to set or change workloadRef or an overlay", user(ctx).Username, name)
		return invalid(b, field.ErrorList{field.Forbidden(path, why)})
	}
	return nil
}

// rehearse tries the i-th target's overlay on a pod of the workload. It refuses one that could never work. A policy or a quota may change.
func rehearse(ctx context.Context, pools *pool.Client, b *v1alpha1.Balancer, i int) (warnings []string, errs field.ErrorList) {
	r := pools.Rehearse(ctx, &pool.Workload{Namespace: b.Namespace, Name: b.Spec.WorkloadRef.Name}, spec.Pool(b, i))
	switch unfit, ok := errors.AsType[*field.Error](r.Err); {
	case ok:
		return nil, field.ErrorList{unfit}
	case r.Err == nil, r.Unanswered:
	case !r.Blameless && (apierrors.IsInvalid(r.Err) || apierrors.IsBadRequest(r.Err)):
		return nil, field.ErrorList{field.Invalid(spec.OverlayPath(i), field.OmitValueType{}, "the API server refuses a pod with it: "+r.Err.Error())}
	default:
		return []string{fmt.Sprintf("the controller could not create a pod in it now: %+q", r.Err.Error())}, nil
	}
	return nil, nil
}
