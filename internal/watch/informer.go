package watch

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const topicIndex = "topic"

// informer is one running watch.
type informer struct {
	cache.SharedIndexInformer
	stop    context.CancelFunc
	started time.Time
	failing atomic.Bool
	// subscribers is guarded by the Set's lock.
	subscribers map[string]map[*Session]struct{}
}

// entry is what the informer stores in place of an object.
type entry[T comparable] struct {
	namespace, name, version, topic string
	value                           T
}

// GetObjectMeta lets client-go key the entry.
func (e *entry[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: e.namespace, Name: e.name, ResourceVersion: e.version}
}

func start[T comparable](ctx context.Context, set *Set, src Source[T]) *informer {
	ctx, stop := context.WithCancel(log.IntoContext(ctx, log.Log.WithName("watch").WithValues("resource", src.Resource.String())))
	w := &informer{stop: stop, started: time.Now(), subscribers: map[string]map[*Session]struct{}{}}
	resource := set.client.Resource(src.Resource).Namespace(cmp.Or(src.Namespace, set.scope))
	report := func(err error) {
		if w.failing.Swap(err != nil) != (err != nil) {
			set.notifyAll(w)
		}
	}
	w.SharedIndexInformer = cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// An empty version asks for current data, where "0" would accept any a server has cached.
			options.LabelSelector, options.ResourceVersion = src.Labels, ""
			list, err := resource.List(ctx, options)
			if err != nil {
				report(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector = src.Labels
			stream, err := resource.Watch(ctx, options)
			report(err)
			return stream, err
		},
	}, set.client), &unstructured.Unstructured{}, 0, cache.Indexers{topicIndex: func(stored any) ([]string, error) {
		return []string{entryOf[T](stored).topic}, nil
	}})

	// These calls fail only on an informer that has started.
	_ = w.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		log.FromContext(ctx).Info("Cannot watch, so polling instead", "cause", err.Error())
	})
	_ = w.SetTransform(func(object any) (any, error) {
		u, ok := object.(*unstructured.Unstructured)
		if !ok {
			return object, nil
		}
		value, topic := src.Trim(u)
		return &entry[T]{u.GetNamespace(), u.GetName(), u.GetResourceVersion(), u.GetNamespace() + "/" + topic, value}, nil
	})
	_, _ = w.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(stored any, initial bool) {
			// Every session is woken once the first list is in.
			if !initial {
				set.notify(w, entryOf[T](stored).topic, src.Urgent == nil)
			}
		},
		UpdateFunc: func(before, after any) {
			old, updated := entryOf[T](before), entryOf[T](after)
			if old.topic != updated.topic {
				set.notify(w, old.topic, true)
			} else if old.value == updated.value {
				return
			}
			set.notify(w, updated.topic, src.Urgent == nil || src.Urgent(old.value, updated.value))
		},
		DeleteFunc: func(stored any) { set.notify(w, entryOf[T](stored).topic, src.Urgent == nil) },
	})
	go w.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), w.HasSynced) {
			set.notifyAll(w)
		}
	}()
	return w
}

func entryOf[T comparable](stored any) *entry[T] {
	if gone, ok := stored.(cache.DeletedFinalStateUnknown); ok {
		stored = gone.Obj
	}
	if e, ok := stored.(*entry[T]); ok {
		return e
	}
	return &entry[T]{}
}

func values[T comparable](w *informer, topic string) []T {
	stored, _ := w.GetIndexer().ByIndex(topicIndex, topic) // fails only for an unknown index
	found := make([]T, len(stored))
	for i := range stored {
		found[i] = entryOf[T](stored[i]).value
	}
	return found
}

// working reports whether the cache can be read, after a short wait if the watch is new.
func (w *informer) working(ctx context.Context) bool {
	if !w.HasSynced() {
		_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, syncWait-time.Since(w.started), true, func(context.Context) (bool, error) {
			return w.HasSynced() || w.failing.Load(), nil
		})
	}
	return w.HasSynced() && !w.failing.Load()
}

func (w *informer) subscribe(topic string, s *Session) {
	if w.subscribers[topic] == nil {
		w.subscribers[topic] = map[*Session]struct{}{}
	}
	w.subscribers[topic][s] = struct{}{}
}

// unsubscribe reports whether the last subscriber has gone.
func (w *informer) unsubscribe(topic string, s *Session) bool {
	delete(w.subscribers[topic], s)
	if len(w.subscribers[topic]) == 0 {
		delete(w.subscribers, topic)
	}
	return len(w.subscribers) == 0
}
