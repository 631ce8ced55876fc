package webhooks

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/access"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// isNew reports whether a reference has yet to be authorized. Another spelling of a kind is new, since it may find another resource.
func isNew(old *v1alpha1.Balancer, ref v1alpha1.TargetReference) bool {
	return !slices.ContainsFunc(spec.Targets(old, nil), func(t v1alpha1.Target) bool {
		return t.ScaleTargetRef.Name == ref.Name && spec.Kind(t.ScaleTargetRef) == spec.Kind(ref)
	})
}

// user is who is asking. With no request it is nobody, who may do nothing.
func user(ctx context.Context) authenticationv1.UserInfo {
	request, _ := admission.RequestFromContext(ctx)
	return request.UserInfo
}

// self knows the controller's own requests.
type self struct {
	client client.Client
	// name is its user name, once that has been asked for.
	name atomic.Pointer[string]
}

// asks reports whether it is the controller that is asking.
func (s *self) asks(ctx context.Context) (bool, error) {
	if s.name.Load() == nil {
		review := &authenticationv1.SelfSubjectReview{}
		if err := s.client.Create(ctx, review); err != nil {
			return false, err
		}
		s.name.Store(&review.Status.UserInfo.Username)
	}
	return user(ctx).Username == *s.name.Load(), nil
}

// mayEdit reports whether the requesting user may update or patch something. With no namespace, it asks about all of them.
func mayEdit(ctx context.Context, c client.Client, what authorizationv1.ResourceAttributes) (bool, error) {
	for _, verb := range []string{"update", "patch"} {
		question := access.Subject(user(ctx))
		question.ResourceAttributes = new(what)
		question.ResourceAttributes.Verb = verb
		if allowed, err := access.Allowed(ctx, c, question); allowed || err != nil {
			return allowed, err
		}
	}
	return false, nil
}

// unauthorized says why the requesting user could not scale the object
// themselves, or returns "" if they could: through /scale, or by editing it.
func (v *validator) unauthorized(ctx context.Context, namespace string, ref v1alpha1.TargetReference) (string, error) {
	// A kind that is not installed has no resource name yet, and a guess could
	// be wrong. Only a user who may scale anything in its group may name it.
	kind, resource := spec.Kind(ref), "*"
	if mapping, err := v.reader.Mapper.RESTMapping(kind); err == nil {
		resource = mapping.Resource.Resource
	} else if !meta.IsNoMatchError(err) {
		return "", err
	}

	for _, subresource := range []string{"scale", ""} {
		what := authorizationv1.ResourceAttributes{Namespace: namespace, Group: kind.Group, Resource: resource, Subresource: subresource, Name: ref.Name}
		if allowed, err := mayEdit(ctx, v.client, what); allowed || err != nil {
			return "", err
		}
	}
	if resource == "*" {
		return fmt.Sprintf("the kind %q is not installed, so there is no telling whether user %q may scale it; install its CRD first", kind, user(ctx).Username), nil
	}
	return fmt.Sprintf("user %q may not scale %s %q; that takes update or patch on %s/scale", user(ctx).Username, ref.Kind, ref.Name, resource), nil
}
