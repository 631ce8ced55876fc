package webhooks

import (
	"context"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

type policyValidator struct {
	client      client.Client
	longestHold time.Duration
}

func (v policyValidator) ValidateCreate(ctx context.Context, p *v1alpha1.BalancerPolicy) (admission.Warnings, error) {
	allowed, err := mayEdit(ctx, v.client, authorizationv1.ResourceAttributes{Group: "apps", Resource: "deployments"})
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	errs := field.ErrorList{field.Forbidden(field.NewPath("spec"), fmt.Sprintf("user %q may not update Deployments in every namespace, which it takes to write a BalancerPolicy", user(ctx).Username))}
	// An overlay is parsed only for those who may set one.
	if allowed {
		errs = validate.BalancerPolicy(p)
	}
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind("BalancerPolicy").GroupKind(), p.Name, errs)
	}
	b := spec.FromTemplate("", "", p.Spec.Template.Spec)
	warnings := capped(b, "spec.template.spec.", v.longestHold)
	for i, t := range b.Spec.Targets {
		for _, text := range unused(b, t) {
			warnings = append(warnings, fmt.Sprintf("spec.template.spec.targets[%d] (%+q): %s", i, t.Name, text))
		}
	}
	return warnings, nil
}

func (v policyValidator) ValidateUpdate(ctx context.Context, _, p *v1alpha1.BalancerPolicy) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, p)
}

func (policyValidator) ValidateDelete(context.Context, *v1alpha1.BalancerPolicy) (admission.Warnings, error) {
	return nil, nil
}

// byPolicy reports whether it is the controller that writes a policy's Balancer. The policy's author has been authorized for that.
// It refuses anyone else who gives a Balancer a policy as its owner.
func (v *validator) byPolicy(ctx context.Context, old, b *v1alpha1.Balancer) (bool, error) {
	if spec.Owner(b) == nil {
		return false, nil
	}
	own, err := v.self.asks(ctx)
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	if !own && spec.PolicyOf(old) == "" {
		return false, invalid(b, field.ErrorList{field.Forbidden(field.NewPath("metadata", "ownerReferences"), "only the controller makes a BalancerPolicy's Balancers; take that owner out")})
	}
	return own, nil
}
