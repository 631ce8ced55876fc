package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// fresh reports whether a status has seen the latest change to each Deployment. The Balancer's own generation does not tell.
func (a *app) fresh(ctx context.Context, b *v1alpha1.Balancer) (bool, error) {
	balancing := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionBalancing)
	if balancing != nil && balancing.Reason == v1alpha1.ReasonWorkloadNotFound && b.Spec.WorkloadRef != nil {
		u, err := a.deployment(ctx, b.Namespace, b.Spec.WorkloadRef.Name)
		return u == nil, err
	} else if balancing != nil && balancing.Status == metav1.ConditionFalse {
		return true, nil
	}
	for _, t := range spec.Targets(b, nil) {
		seen := convert.Remembered(b, t)
		if !spec.IsDeployment(t.ScaleTargetRef) || spec.IsPool(b, t) && !spec.IsRest(b, t) || seen.Reason == v1alpha1.ReasonUnreadable || seen.State == v1alpha1.TargetUnknown && seen.Memory.UID == "" {
			continue
		}
		var u *unstructured.Unstructured
		passing := func(err error) bool { return !apierrors.IsForbidden(err) && ctx.Err() == nil }
		err := retry.OnError(wait.Backoff{Steps: 30, Duration: time.Second}, passing, func() (err error) {
			u, err = a.deployment(ctx, b.Namespace, t.ScaleTargetRef.Name)
			return err
		})
		switch {
		case apierrors.IsForbidden(err) && b.Spec.WorkloadRef == nil:
			a.complain("Warning", "the status may be from before a change to a Deployment: "+err.Error())
			return true, nil
		case err != nil:
			return false, cmp.Or(context.Cause(ctx), fmt.Errorf("check that the status is up to date: %w", err))
		case !describes(seen, u):
			return false, nil
		}
	}
	return true, nil
}

func describes(s v1alpha1.TargetStatus, u *unstructured.Unstructured) bool {
	if u == nil {
		return s.Memory.UID == ""
	}
	// The recorded generation runs ahead while the target is being scaled, so the template is compared too.
	return s.Memory.UID == u.GetUID() && s.Memory.Generation >= u.GetGeneration() && (s.Version == "" || s.Version == target.ReadFacts(u).Template)
}
