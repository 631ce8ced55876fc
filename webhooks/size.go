package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// defaultSize is what the API server makes of an absent spec.replicas.
const defaultSize = 1

// keepSize has an apply leave the size of an object that a Balancer sets. Writes to /scale do not come here.
func (m mutator) keepSize(ctx context.Context, request admission.Request) admission.Response {
	var old, applied struct{ Spec struct{ Replicas int32 } }
	if errors.Join(json.Unmarshal(request.OldObject.Raw, &old), json.Unmarshal(request.Object.Raw, &applied)) != nil || old == applied {
		return admission.Allowed("")
	}
	ref := v1alpha1.TargetReference{APIVersion: "apps/v1", Kind: request.Kind.Kind, Name: request.Name}
	keep := admission.Patched("", jsonpatch.NewOperation("add", "/spec/replicas", old.Spec.Replicas))
	stays := fmt.Sprintf("spec.replicas stays at %d and does not become %d, because Balancer ", old.Spec.Replicas, applied.Spec.Replicas)
	if b := m.balancerOf(ctx, request.Namespace, request.Name); b != nil && spec.IsDeployment(ref) {
		if !spec.Follows(b) {
			return keep.WithWarnings(stays + b.Name + " sets it. Take the field out of this manifest, or out of the Balancer")
		}
	} else if applied.Spec.Replicas == defaultSize {
		// That is what the apply of a manifest comes to that has just lost the field, as it should for a target.
		if name := m.scaledBy(ctx, request.Namespace, ref); name != "" {
			return keep.WithWarnings(stays + name + " sets it. Leave the field out of this manifest")
		}
	}
	return admission.Allowed("")
}

// scaledBy names the Balancer that sets an object's size, or returns "".
func (m mutator) scaledBy(ctx context.Context, namespace string, ref v1alpha1.TargetReference) string {
	var all v1alpha1.BalancerList
	_ = m.cache.List(ctx, &all, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) // it fails open
	for i := range all.Items {
		b := &all.Items[i]
		if b.DeletionTimestamp != nil || !spec.Lists(b, ref) || !meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionBalancing) {
			continue
		}
		if t := convert.Remembered(b, v1alpha1.Target{ScaleTargetRef: ref}); t.State != "" && !health.InConflict(&t) {
			return b.Name
		}
	}
	return ""
}
