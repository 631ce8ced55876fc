// Package targets reads and scales the objects that run a Balancer's replicas.
// What is particular to a kind is one adapter, in one file.
package targets

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/watch"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// FieldManager is the name under which the controller writes.
const FieldManager = "evenkeel"

// ErrMissing means that a target, or its kind, does not exist.
var ErrMissing = errors.New("does not exist")

// Reader reads targets.
type Reader struct {
	Client dynamic.Interface
	Mapper meta.RESTMapper
	// Session, if set, serves reads from watches. Without it each goes to the API server.
	Session *watch.Session
}

// Target is one target as it was read.
type Target struct {
	Object  workload.Object
	Members []workload.Member
	Reading balancer.Reading

	reader          Reader
	kind            schema.GroupKind
	resource        schema.GroupVersionResource
	namespace, name string
}

// Read reads a target, from a copy of at least the given generation.
func (r Reader) Read(ctx context.Context, namespace string, ref v1alpha1.TargetReference, generation int64) (*Target, error) {
	t := &Target{reader: r, kind: spec.Kind(ref), namespace: namespace, name: ref.Name}
	// Like an HPA, go by group and kind, so that a reference outlives its API version.
	mapping, err := r.Mapper.RESTMapping(t.kind)
	switch {
	case meta.IsNoMatchError(err):
		return nil, fmt.Errorf("its kind %w: %w", ErrMissing, err)
	case err != nil:
		return nil, err
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return nil, fmt.Errorf("the kind %s is not namespaced", t.kind)
	}
	t.resource = mapping.Resource

	a, known := adapterFor(t.kind)
	cached, _ := watch.Cached(ctx, r.Session, watch.Source[workload.Object]{
		Query: watch.Query{Resource: t.resource}, Trim: a.object, Urgent: urgent,
	}, namespace, ref.Name)
	if known && len(cached) == 1 && cached[0].Generation >= generation {
		t.Object = cached[0]
	} else if err := t.get(ctx); err != nil {
		return nil, err
	}
	return t, t.interpret(ctx)
}

// urgent picks out the arrival that completes a step, and the first loss, which
// starts the fallback's clock. The changes in between can be batched.
func urgent(old, updated workload.Object) bool {
	return (old.Available >= updated.Spec) != (updated.Available >= updated.Spec)
}

func (t *Target) client() dynamic.ResourceInterface {
	return t.reader.Client.Resource(t.resource).Namespace(t.namespace)
}

// get reads the object from the API server.
func (t *Target) get(ctx context.Context) error {
	a, known := adapterFor(t.kind)
	u, err := t.client().Get(ctx, t.name, metav1.GetOptions{})
	if apierrors.IsForbidden(err) && !known {
		// Access to /scale alone is enough, with availability read from pods.
		u, err = &unstructured.Unstructured{}, nil
	}
	if err != nil {
		return t.failure(err)
	}
	t.Object, _ = a.object(u)
	if known {
		return nil
	}

	scale, err := t.client().Get(ctx, t.name, metav1.GetOptions{}, "scale")
	if apierrors.IsNotFound(err) && t.Object.UID != "" {
		return fmt.Errorf("%s has no /scale subresource", t)
	} else if err != nil {
		return t.failure(err)
	}
	t.Object.UID, t.Object.ResourceVersion = scale.GetUID(), scale.GetResourceVersion()
	t.Object.Spec, t.Object.Selector = number(scale, "spec", "replicas"), text(scale, "status", "selector")
	// The two reads may straddle a shrink, so keep the count that shows it as unfinished.
	t.Object.Existing = max(t.Object.Existing, number(scale, "status", "replicas"))
	return nil
}

func (t *Target) interpret(ctx context.Context) (err error) {
	if t.Object.Deleting {
		return fmt.Errorf("%s is being deleted, and counts as if it %w", t, ErrMissing)
	}
	a, _ := adapterFor(t.kind)
	t.Members, err = t.readMembers(ctx, a.members(t.Object))
	t.Reading = Interpret(t.kind, t.Object, t.Members)
	return err
}

func (t *Target) failure(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%s %w", t, ErrMissing)
	}
	return err
}

// String is the target's kind and name.
func (t *Target) String() string { return t.kind.Kind + " " + t.name }
