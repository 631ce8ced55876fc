package drain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

var resource = v1alpha1.GroupVersion.WithResource("pooldrains")

// Watcher reads PoolDrains and namespaces for one session, which is woken when they change.
type Watcher struct{ *watch.Session }

// Drains lists them all. There are none while their CRD is not installed.
func (w Watcher) Drains(ctx context.Context) ([]Drain, error) {
	drains, err := watch.Watched(ctx, w.Session, watch.Source[Drain]{
		Query: watch.Query{Purpose: "specs", Resource: resource, Global: true},
		Trim:  func(u *unstructured.Unstructured) (Drain, string) { return Of(decode(u)), "" },
	}, "", "")
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return drains, err
}

// Objects lists them whole. They belong to the watch, and must not be changed.
func (w Watcher) Objects(ctx context.Context) ([]*v1alpha1.PoolDrain, error) {
	return watch.Watched(ctx, w.Session, watch.Source[*v1alpha1.PoolDrain]{
		Query: watch.Query{Purpose: "statuses", Resource: resource, Global: true},
		Trim:  func(u *unstructured.Unstructured) (*v1alpha1.PoolDrain, string) { return decode(u), "" },
	}, "", "")
}

// Namespaces leaves the matching to the API server, with a watch for each selector that is in use.
func (w Watcher) Namespaces(ctx context.Context) Namespaces {
	return func(selector, namespace string) (bool, error) {
		found, err := watch.Watched(ctx, w.Session, watch.Source[struct{}]{
			Query: watch.Query{Purpose: "drained", Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), Global: true, Labels: selector},
			Trim:  func(u *unstructured.Unstructured) (struct{}, string) { return struct{}{}, u.GetName() },
		}, "", namespace)
		return len(found) > 0, err
	}
}

func decode(u *unstructured.Unstructured) *v1alpha1.PoolDrain {
	d := &v1alpha1.PoolDrain{}
	// The schema admits no spec that does not fit. A status that does not is written anew.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, d)
	return d
}

// InForce has the drain in force on each target of a Balancer that has one. With an error, there may be more.
func (w Watcher) InForce(ctx context.Context, b *v1alpha1.Balancer, now time.Time) (map[string]Drain, error) {
	drains, err := w.Drains(ctx)
	if err != nil {
		return nil, err
	}
	return InForce(drains, b, w.Namespaces(ctx), now)
}
