package webhooks

import (
	"context"
	"encoding/json"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/policy"
)

// guard tells a team at once of an edit that a policy would undo or ignore. Nothing depends on it, so in doubt it admits the edit.
type guard struct {
	live        stored.Client
	policies    client.Reader
	self        *self
	longestHold time.Duration
}

// balancer refuses an edit of a policy's Balancer that would be put back.
func (g guard) balancer(ctx context.Context, request admission.Request) admission.Response {
	if own, err := g.self.asks(admission.NewContextWithRequest(ctx, request)); own || err != nil {
		return admission.Allowed("")
	}
	old, edited, err := g.versions(ctx, request)
	if err != nil || old.Status.BalancerPolicy == "" {
		return admission.Allowed("")
	}
	// The controller may list policies, and may not get one.
	var found v1alpha1.BalancerPolicyList
	if g.policies.List(ctx, &found, client.MatchingFields{metav1.ObjectNameField: old.Status.BalancerPolicy}) != nil || len(found.Items) == 0 {
		return admission.Allowed("")
	}
	if err := policy.PutsBack(&found.Items[0], old, edited); err != nil {
		return admission.Denied(err.Error())
	}
	return admission.Allowed("")
}

// versions is a Balancer before and after a request, which may be for its /scale.
func (g guard) versions(ctx context.Context, request admission.Request) (old, edited *v1alpha1.Balancer, err error) {
	if request.SubResource == "" {
		return new(stored.Balancer(request.OldObject.Raw)), new(stored.Balancer(request.Object.Raw)), nil
	}
	var scale autoscalingv1.Scale
	if err := json.Unmarshal(request.Object.Raw, &scale); err != nil {
		return nil, nil, err
	}
	old, err = g.live.Get(ctx, request.Namespace, request.Name)
	edited = old.DeepCopy()
	edited.Spec.Replicas = &scale.Spec.Replicas
	return old, edited, err
}

// overrides refuses a Deployment's new overrides, if no policy could take them.
func (g guard) overrides(_ context.Context, request admission.Request) admission.Response {
	var deployment metav1.PartialObjectMetadata
	if json.Unmarshal(request.Object.Raw, &deployment) != nil {
		return admission.Allowed("")
	}
	b, err := policy.CheckOverrides(deployment.Annotations[v1alpha1.OverridesAnnotation])
	if err != nil {
		return admission.Denied("the annotation " + v1alpha1.OverridesAnnotation + " is invalid: " + err.Error())
	}
	return admission.Allowed("").WithWarnings(capped(b, v1alpha1.OverridesAnnotation+": ", g.longestHold)...)
}
