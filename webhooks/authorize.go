package webhooks

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/access"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// unauthorized says why the requesting user could not scale the object
// themselves, or returns "" if they could: through /scale, or by editing it.
func (v *validator) unauthorized(ctx context.Context, namespace string, ref v1alpha1.TargetReference) (string, error) {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return "", err
	}
	// A kind that is not installed has no resource name yet, and a guess could
	// be wrong. Only a user who may scale anything in its group may name it.
	kind, resource := spec.Kind(ref), "*"
	if mapping, err := v.reader.Mapper.RESTMapping(kind); err == nil {
		resource = mapping.Resource.Resource
	} else if !meta.IsNoMatchError(err) {
		return "", err
	}

	user := request.UserInfo
	for _, way := range []struct{ verb, subresource string }{{"update", "scale"}, {"patch", "scale"}, {"update", ""}, {"patch", ""}} {
		review := &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: access.Subject(user)}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: way.verb, Group: kind.Group, Resource: resource, Subresource: way.subresource, Name: ref.Name,
		}
		if err := v.client.Create(ctx, review); err != nil || review.Status.Allowed {
			return "", err
		}
	}
	if resource == "*" {
		return fmt.Sprintf("the kind %q is not installed, so there is no telling whether user %q may scale it; install its CRD first", kind, user.Username), nil
	}
	return fmt.Sprintf("user %q may not scale %s %q; that takes update or patch on %s/scale", user.Username, ref.Kind, ref.Name, resource), nil
}
