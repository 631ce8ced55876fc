package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/internal/kube"
)

const topicIndex = "topic"

// pageSize bounds how many untrimmed objects are held at once, where the API server cannot stream a list.
const pageSize = 100

// ErrNotSynced is the trouble of a watch that is only new. Its readers are woken once the list is in.
var ErrNotSynced = errors.New("the first list has not arrived yet")

// informer is one running watch.
type informer struct {
	cache.SharedIndexInformer
	query   Query
	stop    context.CancelFunc
	started time.Time
	failure atomic.Pointer[error]
	// lists are those that readers make, by topic, while the watch is not working.
	lists singleflight.Group
	// subscribers is guarded by the Set's lock. Most topics have one, for which a map would take many times the memory.
	subscribers map[string][]*interest
}

// entry is what the informer stores in place of an object.
type entry[T comparable] struct {
	namespace, name, version, topic string
	labels                          kube.Labels
	value                           T
}

// GetObjectMeta lets client-go key the entry.
func (e *entry[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: e.namespace, Name: e.name, ResourceVersion: e.version}
}

// GetObjectKind and DeepCopyObject let it be an item of a list.
func (*entry[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (e *entry[T]) DeepCopyObject() runtime.Object { return new(*e) }

func (src Source[T]) file(u *unstructured.Unstructured) *entry[T] {
	value, topic := src.Trim(u)
	e := &entry[T]{namespace: u.GetNamespace(), name: u.GetName(), version: u.GetResourceVersion(), topic: u.GetNamespace() + "/" + topic, value: value}
	if src.Selectable {
		e.labels = kube.Bounded(u.GetLabels())
	}
	return e
}

func (src Source[T]) topics(e *entry[T]) []string {
	topics := []string{e.topic}
	if src.Also != nil {
		for _, topic := range src.Also(e.value) {
			topics = append(topics, "/"+topic)
		}
	}
	return topics
}

func start[T comparable](ctx context.Context, set *Set, src Source[T]) *informer {
	ctx, stop := context.WithCancel(log.IntoContext(ctx, log.Log.WithName("watch").WithValues("resource", src.Resource.String())))
	w := &informer{query: src.Query, stop: stop, started: time.Now(), subscribers: map[string][]*interest{}}
	namespace := cmp.Or(src.Namespace, set.scope)
	if src.Global {
		namespace = ""
	}
	resource := set.client.Resource(src.Resource).Namespace(namespace)
	report := func(err error) {
		failure := &err
		if err == nil {
			failure = nil
		}
		if (w.failure.Swap(failure) == nil) != (err == nil) {
			set.notifyAll(w)
		}
	}
	notify := func(e *entry[T], urgent bool) {
		for _, topic := range src.topics(e) {
			set.notify(w, topic, e.labels, urgent)
		}
	}
	w.SharedIndexInformer = cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// An empty version asks for current data, where "0" would accept any a server has cached.
			options.LabelSelector, options.FieldSelector, options.ResourceVersion, options.Limit = src.Labels, src.Fields, "", pageSize
			page, err := resource.List(ctx, options)
			if err != nil {
				report(err)
				return nil, err
			}
			trimmed := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}}
			for i := range page.Items {
				trimmed.Items = append(trimmed.Items, src.file(&page.Items[i]))
			}
			return trimmed, nil
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector, options.FieldSelector = src.Labels, src.Fields
			stream, err := resource.Watch(ctx, options)
			report(err)
			return stream, err
		},
	}, set.client), &unstructured.Unstructured{}, 0, cache.Indexers{topicIndex: func(stored any) ([]string, error) {
		return src.topics(entryOf[T](stored)), nil
	}})

	// These calls fail only on an informer that has started.
	_ = w.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		// A kind that the cluster lacks, as most lack NodeClaims, is no trouble.
		if !apierrors.IsNotFound(err) {
			log.FromContext(ctx).Info("Cannot watch, so polling instead", "cause", err.Error())
		}
	})
	_ = w.SetTransform(func(object any) (any, error) {
		if u, ok := object.(*unstructured.Unstructured); ok {
			return src.file(u), nil
		}
		return object, nil
	})
	_, _ = w.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(stored any, initial bool) {
			// Every session is woken once the first list is in.
			if !initial {
				notify(entryOf[T](stored), src.Urgent == nil)
			}
		},
		UpdateFunc: func(before, after any) {
			old, updated := entryOf[T](before), entryOf[T](after)
			refiled := old.topic != updated.topic || old.labels != updated.labels
			if !refiled && old.value == updated.value {
				return
			}
			urgent := src.Urgent == nil || src.Urgent(old.value, updated.value)
			if refiled || src.Also != nil {
				notify(old, urgent || old.topic != updated.topic)
			}
			notify(updated, urgent)
		},
		DeleteFunc: func(stored any) { notify(entryOf[T](stored), src.Urgent == nil) },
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

// values takes a nil selector for all.
func values[T comparable](w *informer, topic string, selector labels.Selector) (found []T) {
	stored, _ := w.GetIndexer().ByIndex(topicIndex, topic) // fails only for an unknown index
	if selector == nil {
		found = make([]T, 0, len(stored))
	}
	for i := range stored {
		if e := entryOf[T](stored[i]); selector == nil || selector.Matches(e.labels) {
			found = append(found, e.value)
		}
	}
	return found
}

// trouble says why the cache cannot be read, after a short wait if the watch is new.
func (w *informer) trouble(ctx context.Context) error {
	if !w.HasSynced() {
		_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, syncWait-time.Since(w.started), true, func(context.Context) (bool, error) {
			return w.HasSynced() || w.failure.Load() != nil, nil
		})
	}
	if failure := w.failure.Load(); failure != nil {
		return *failure
	} else if !w.HasSynced() {
		return ErrNotSynced
	}
	return nil
}

func (w *informer) subscribe(in *interest) *interest {
	in.watch, in.place = w, len(w.subscribers[in.topic])
	w.subscribers[in.topic] = append(w.subscribers[in.topic], in)
	return in
}

// unsubscribe reports whether the last subscriber has gone.
func (w *informer) unsubscribe(in *interest) bool {
	all := w.subscribers[in.topic]
	last := len(all) - 1
	all[in.place], all[last].place = all[last], in.place
	if w.subscribers[in.topic] = slices.Delete(all, last, last+1); last == 0 {
		delete(w.subscribers, in.topic)
	}
	return len(w.subscribers) == 0
}
