package watch

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// syncWait is how long a read waits for a new watch before it asks the API server itself.
const syncWait = 2 * time.Second

// Cached returns a topic's objects and subscribes the session to them. It
// reports false when there is no session, or the watch is not working.
func Cached[T comparable](ctx context.Context, s *Session, src Source[T], namespace, topic string) ([]T, bool) {
	if s == nil {
		return nil, false
	}
	found, err := Watched(ctx, s, src, namespace, topic)
	return found, err == nil
}

// Watched is Cached for a session that is not nil, and says why a watch is not working.
func Watched[T comparable](ctx context.Context, s *Session, src Source[T], namespace, topic string) ([]T, error) {
	return Selected(ctx, s, src, namespace, topic, nil)
}

// Selected is Watched for those objects of a Selectable source that a selector matches. No other wakes the session.
func Selected[T comparable](ctx context.Context, s *Session, src Source[T], namespace, topic string, selector labels.Selector) ([]T, error) {
	key := namespace + "/" + topic
	w := follow(ctx, s, src, key, selector)
	if err := s.trouble(ctx, w); err != nil {
		return nil, err
	}
	return values[T](w, key, selector), nil
}

// Any reports whether a topic in no namespace has an object. It is false when Cached would report false.
func Any[T comparable](ctx context.Context, s *Session, src Source[T], topic string) bool {
	if s == nil {
		return false
	}
	w := follow(ctx, s, src, "/"+topic, nil)
	if s.trouble(ctx, w) != nil {
		return false
	}
	keys, _ := w.GetIndexer().IndexKeys(topicIndex, "/"+topic) // fails only for an unknown index
	return len(keys) > 0
}

// Peek returns a topic's objects if some session keeps their watch running and it works. It never waits.
func Peek[T comparable](set *Set, src Source[T], namespace, topic string) ([]T, bool) {
	set.mu.Lock()
	w := set.watches[src.Query]
	set.mu.Unlock()
	if w == nil || !w.HasSynced() || w.failure.Load() != nil {
		return nil, false
	}
	return values[T](w, namespace+"/"+topic, nil), true
}

// trouble says why a watch is not working. The session is then blind.
func (s *Session) trouble(ctx context.Context, w *informer) error {
	err := w.trouble(ctx)
	if err != nil {
		s.set.mu.Lock()
		defer s.set.mu.Unlock()
		s.blind = true
	}
	return err
}

// Read is Cached, but asks the API server when there is no working watch. Sessions that ask at the
// same time share one list: when a pool is lost, every Balancer wants all its namespace's events.
func Read[T comparable](ctx context.Context, s *Session, client dynamic.Interface, src Source[T], namespace, topic string) ([]T, error) {
	if s == nil {
		return list(ctx, client, src, namespace, topic)
	}
	key := namespace + "/" + topic
	w := follow(ctx, s, src, key, nil)
	if s.trouble(ctx, w) == nil {
		return values[T](w, key, nil), nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case shared := <-w.lists.DoChan(key, func() (any, error) { return list(ctx, client, src, namespace, topic) }):
		found, _ := shared.Val.([]T)
		return slices.Clone(found), shared.Err
	}
}

func list[T comparable](ctx context.Context, client dynamic.Interface, src Source[T], namespace, topic string) (found []T, err error) {
	options := metav1.ListOptions{LabelSelector: src.Labels, FieldSelector: src.Fields}
	err = kube.Each(ctx, client.Resource(src.Resource).Namespace(namespace), options, func(u *unstructured.Unstructured) {
		if value, filed := src.Trim(u); filed == topic {
			found = append(found, value)
		}
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}
