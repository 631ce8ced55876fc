package target

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Reader is the API server as a Store.
type Reader struct {
	Client   dynamic.Interface
	Metadata metadata.Interface
	Mapper   meta.RESTMapper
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
	partial, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return Reader{}, err
	}
	documents, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return Reader{}, err
	}
	return Reader{Client: client, Metadata: partial, Mapper: mapper, catalog: &catalog{discovery: documents, answers: cache.NewExpiring()}}, nil
}

// Read reads a target, from a copy of at least the given generation.
func (r Reader) Read(ctx context.Context, namespace string, ref v1alpha1.TargetReference, generation int64) (*Scalable, error) {
	t := &Scalable{adapter: adapterFor(ref), kind: spec.Kind(ref), namespace: namespace, name: ref.Name}
	if err := r.resolve(ctx, t); err != nil {
		return nil, err
	}
	var cached []trimmed
	if r.Session != nil {
		var err error
		if cached, err = watch.Watched(ctx, r.Session, t.source(), namespace, ref.Name); apierrors.IsForbidden(err) {
			t.polled = &v1alpha1.Cause{Reason: v1alpha1.ReasonWatchForbidden, Message: fmt.Sprintf(
				"the controller may not list and watch %s, so it sees a change only at the next poll", t.resource.GroupResource())}
		}
	}
	if t.adapter.direct && len(cached) == 1 && cached[0].object.Generation >= generation {
		t.Object, t.Facts = cached[0].object, cached[0].facts
	} else if err := r.get(ctx, t); err != nil {
		return nil, err
	}
	t.Object.Template = t.Object.tallies.of(r.Key)
	return t, t.interpret(r.Watched(ctx, t))
}

// PeekDeployment reads a Deployment from the watch alone, if that is running.
func PeekDeployment(watches *watch.Set, namespace, name string) (Object, bool) {
	t := &Scalable{adapter: &deployment, resource: Deployments}
	found, _ := watch.Peek(watches, t.source(), namespace, name)
	if len(found) != 1 {
		return Object{}, false
	}
	return found[0].object, true
}

// resolve finds the target's resource. A kind that cannot be a target is
// refused before it is watched, or one Balancer could have every pod cached.
func (r Reader) resolve(ctx context.Context, t *Scalable) error {
	// Like an HPA, go by group and kind, so that a reference outlives its API version.
	mapping, err := r.Mapper.RESTMapping(t.kind)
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
	scalable, err := r.catalog.scalable(ctx, t.resource)
	if err == nil && !scalable {
		return fmt.Errorf("%s has no /scale subresource", t)
	}
	return err
}

func (r Reader) client(t *Scalable) dynamic.ResourceInterface {
	return r.Client.Resource(t.resource).Namespace(t.namespace)
}

// get reads the object from the API server.
func (r Reader) get(ctx context.Context, t *Scalable) error {
	u, err := r.client(t).Get(ctx, t.name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err) && !t.adapter.direct && !t.adapter.needsStatus:
		t.polled = &v1alpha1.Cause{Reason: v1alpha1.ReasonScaleOnly, Message: fmt.Sprintf(
			"the controller may not get %s, so it polls /scale, counts every ready pod as available, and sees no rollout", t.resource.GroupResource())}
		t.adapter = &custom
		t.Object, _ = t.adapter.object(&unstructured.Unstructured{})
	case err != nil:
		return t.failure(err)
	default:
		kept, _ := t.adapter.keep(u)
		t.Object, t.Facts = kept.object, kept.facts
		if err := r.countOmitted(ctx, t, u); err != nil || t.adapter.direct {
			return err
		}
	}
	return r.getScale(ctx, t)
}

// countOmitted takes a count as 0 if the kind's schema has it and the object does not.
func (r Reader) countOmitted(ctx context.Context, t *Scalable, u *unstructured.Unstructured) error {
	if t.adapter != &custom || has(u, "status", "availableReplicas") {
		return nil
	}
	field, err := r.catalog.count(ctx, u.GroupVersionKind())
	if field != "" && !has(u, "status", field) {
		t.Object.Counted, t.Object.Available = true, 0
	}
	return err
}

func (r Reader) getScale(ctx context.Context, t *Scalable) error {
	o := &t.Object
	scale, err := r.client(t).Get(ctx, t.name, metav1.GetOptions{}, "scale")
	if apierrors.IsNotFound(err) && o.UID != "" {
		return fmt.Errorf("%s has no /scale subresource", t)
	} else if err != nil {
		return t.failure(err)
	}
	// /scale says which replicas are the kind's size. But the two reads may
	// straddle a shrink, and then the count that shows it as unfinished must stay.
	if size := number(scale, "status", "replicas"); size > o.Existing || t.adapter == &custom && scale.GetResourceVersion() == o.ResourceVersion {
		o.Existing = size
	}
	o.UID, o.ResourceVersion, o.Spec, o.Selector = scale.GetUID(), scale.GetResourceVersion(), number(scale, "spec", "replicas"), ""
	whole, _, _ := unstructured.NestedString(scale.Object, "status", "selector")
	if selector, err := labels.Parse(whole); err == nil {
		o.Selector = selector.String()
	}
	return nil
}

func (t *Scalable) failure(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%s %w", t, ErrMissing)
	}
	return err
}
