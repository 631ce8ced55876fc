package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/internal/spec"
)

// keepSize has an apply leave the size of a Deployment that a Balancer sets. Writes to /scale do not come here.
func (m mutator) keepSize(ctx context.Context, request admission.Request) admission.Response {
	b := m.balancerOf(ctx, request.Namespace, request.Name)
	if b == nil || spec.Follows(b) {
		return admission.Allowed("")
	}
	var old, applied struct{ Spec struct{ Replicas int32 } }
	if errors.Join(json.Unmarshal(request.OldObject.Raw, &old), json.Unmarshal(request.Object.Raw, &applied)) != nil || old == applied {
		return admission.Allowed("")
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/replicas", old.Spec.Replicas)).WithWarnings(fmt.Sprintf(
		"spec.replicas stays at %d and does not become %d, because Balancer %s sets it. Take the field out of this manifest, or out of the Balancer",
		old.Spec.Replicas, applied.Spec.Replicas, b.Name))
}
