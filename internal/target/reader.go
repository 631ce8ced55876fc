// Package targets reads and scales the objects that run a Balancer's replicas.
// What is particular to a kind is one adapter, in one file.
package target

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// ErrMissing means that a target, or its kind, does not exist.
var ErrMissing = errors.New("does not exist")

// Reader reads targets.
type Reader struct {
	Client dynamic.Interface
	Mapper meta.RESTMapper
	// Session, if set, serves reads from watches. Without it each goes to the API server.
	Session *watch.Session
	// Key, if set, is read of Fleets and their game servers.
	Key     agones.Key
	catalog *catalog
}

// NewReader returns a Reader that has no Session.
func NewReader(config *rest.Config, httpClient *http.Client, mapper meta.RESTMapper) (Reader, error) {
	client, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return Reader{}, err
	}
	documents, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return Reader{}, err
	}
	return Reader{Client: client, Mapper: mapper, catalog: &catalog{client: documents.RESTClient(), answers: cache.NewExpiring()}}, nil
}

// Target is one target as it was read.
type Target struct {
	Object  Object
	Members []Member
	Reading balancer.Reading
	// Facts is empty for any kind but a Deployment.
	Facts copies.Facts
	// HasPods is set once the selector of a kind that need not have pods has found one.
	HasPods bool

	reader          Reader
	adapter         *adapter
	kind            schema.GroupKind
	resource        schema.GroupVersionResource
	namespace, name string
	// doomed names the evacuating replicas that are ready, and refusal says why a replica will not start.
	doomed  []string
	refusal v1alpha1.Cause
	// leaving names the evacuating replicas, and the occupied ones on leaving nodes that have capacity free.
	leaving map[string]bool
}

// New makes a target of an object that has been read elsewhere. It cannot be scaled or explained.
func New(kind schema.GroupKind, name string, o Object, list Lister) (*Target, error) {
	t := &Target{Object: o, adapter: adapterFor(kind), kind: kind, name: name}
	return t, t.interpret(list)
}

// Read reads a target, from a copy of at least the given generation.
func (r Reader) Read(ctx context.Context, namespace string, ref v1alpha1.TargetReference, generation int64) (*Target, error) {
	t := &Target{reader: r, adapter: adapterFor(spec.Kind(ref)), kind: spec.Kind(ref), namespace: namespace, name: ref.Name}
	if err := t.resolve(ctx); err != nil {
		return nil, err
	}
	cached, _ := watch.Cached(ctx, r.Session, t.source(), namespace, ref.Name)
	if t.adapter.direct && len(cached) == 1 && cached[0].object.Generation >= generation {
		t.Object, t.Facts = cached[0].object, cached[0].facts
	} else if err := t.get(ctx); err != nil {
		return nil, err
	}
	return t, t.interpret(t.Watched(ctx))
}

// resolve finds the target's resource. A kind that cannot be a target is
// refused before it is watched, or one Balancer could have every pod cached.
func (t *Target) resolve(ctx context.Context) error {
	// Like an HPA, go by group and kind, so that a reference outlives its API version.
	mapping, err := t.reader.Mapper.RESTMapping(t.kind)
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("its kind %w: %w", ErrMissing, err)
	case err != nil:
		return err
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return fmt.Errorf("the kind %s is not namespaced", t.kind)
	}
	if t.resource = mapping.Resource; t.adapter.direct {
		return nil
	}
	scalable, err := t.reader.catalog.scalable(ctx, t.resource)
	if err == nil && !scalable {
		return fmt.Errorf("%s has no /scale subresource", t)
	}
	return err
}

func (t *Target) client() dynamic.ResourceInterface {
	return t.reader.Client.Resource(t.resource).Namespace(t.namespace)
}

// get reads the object from the API server.
func (t *Target) get(ctx context.Context) error {
	u, err := t.client().Get(ctx, t.name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err) && !t.adapter.direct && !t.adapter.needsStatus:
		// Access to /scale alone is enough, with availability read from pods.
		t.adapter = &scalable
		t.Object, _ = t.adapter.object(&unstructured.Unstructured{})
	case err != nil:
		return t.failure(err)
	default:
		kept, _ := t.adapter.keep(t.reader.Key)(u)
		t.Object, t.Facts = kept.object, kept.facts
		if err := t.countOmitted(ctx, u); err != nil || t.adapter.direct {
			return err
		}
	}
	return t.getScale(ctx)
}

// countOmitted takes a count as 0 if the kind's schema has it and the object does not.
func (t *Target) countOmitted(ctx context.Context, u *unstructured.Unstructured) error {
	if t.adapter != &scalable || has(u, "status", "availableReplicas") {
		return nil
	}
	field, err := t.reader.catalog.count(ctx, u.GroupVersionKind())
	if field != "" && !has(u, "status", field) {
		t.Object.Counted, t.Object.Available = true, 0
	}
	return err
}

func (t *Target) getScale(ctx context.Context) error {
	o := &t.Object
	scale, err := t.client().Get(ctx, t.name, metav1.GetOptions{}, "scale")
	if apierrors.IsNotFound(err) && o.UID != "" {
		return fmt.Errorf("%s has no /scale subresource", t)
	} else if err != nil {
		return t.failure(err)
	}
	// /scale says which replicas are the kind's size. But the two reads may
	// straddle a shrink, and then the count that shows it as unfinished must stay.
	if size := number(scale, "status", "replicas"); size > o.Existing || t.adapter == &scalable && scale.GetResourceVersion() == o.ResourceVersion {
		o.Existing = size
	}
	o.UID, o.ResourceVersion, o.Spec, o.Selector = scale.GetUID(), scale.GetResourceVersion(), number(scale, "spec", "replicas"), ""
	if selector, err := labels.Parse(text(scale, "status", "selector")); err == nil {
		o.Selector = selector.String()
	}
	return nil
}

func (t *Target) interpret(list Lister) (err error) {
	if t.Object.Deleting {
		return fmt.Errorf("%s is being deleted, and counts as if it %w", t, ErrMissing)
	}
	t.Members = nil
	if t.adapter.members != nil {
		if members := t.adapter.members(t.Object); members != nil {
			t.Members, err = t.noting(list)(members)
		}
	}
	t.Reading = t.adapter.interpret(t.Object, t.Members)
	return err
}

// noting is a list that sets HasPods.
func (t *Target) noting(list Lister) Lister {
	return func(of *Members) ([]Member, error) {
		members, err := list(of)
		t.HasPods = t.HasPods || of == Pods && len(members) > 0 && !t.adapter.direct
		return members, err
	}
}

func (t *Target) failure(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%s %w", t, ErrMissing)
	}
	return err
}

// String is the target's kind and name.
func (t *Target) String() string { return t.kind.Kind + " " + t.name }
