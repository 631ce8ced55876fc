// Package observe records what happens to a namespace's replicas. It watches pods
// and workloads, and never reads a Balancer, so it is independent of the controller.
package observe

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Observer follows the pods, Deployments and StatefulSets of one namespace.
// Targets are known by their objects' names.
type Observer struct {
	client    client.WithWatch
	namespace string
	sources   []*source

	mu      sync.Mutex
	history history
	latest  map[string]Count
}

// source is one watch, and the objects that it has shown to exist.
type source struct {
	list     client.ObjectList // empty; it names the kind
	byPool   bool
	objects  map[types.UID]object
	revision uint64 // of its last event
}

// object is one pod's or workload's share in a target's counts.
type object struct {
	revision uint64
	target   string
	count    Count
}

// Start observes until ctx ends. Further kinds must keep their request in
// spec.replicas, and their pods must belong to an object of the same name.
func Start(ctx context.Context, c client.WithWatch, namespace string, kinds ...schema.GroupVersionKind) (*Observer, error) {
	return start(ctx, c, namespace, false, kinds)
}

// StartByPool counts a pod that is in a pool under that pool's name. Only its standbys are requested there.
func StartByPool(ctx context.Context, c client.WithWatch, namespace string) (*Observer, error) {
	return start(ctx, c, namespace, true, nil)
}

func start(ctx context.Context, c client.WithWatch, namespace string, byPool bool, kinds []schema.GroupVersionKind) (*Observer, error) {
	lists := []client.ObjectList{&corev1.PodList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		lists = append(lists, list)
	}
	o := &Observer{client: c, namespace: namespace, latest: map[string]Count{}}
	for _, list := range lists {
		s := &source{list: list, byPool: byPool, objects: map[types.UID]object{}}
		revision, err := o.relist(ctx, s)
		if err != nil {
			return nil, err
		}
		o.sources = append(o.sources, s)
		go o.follow(ctx, s, revision)
	}
	return o, o.Reset(ctx)
}

// Now returns the latest that each watch has shown. It serves for waiting and
// for drawing; extremes need Record.
func (o *Observer) Now() Sample {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Sample{At: time.Now(), Targets: maps.Clone(o.latest)}
}

// Reset begins a new record.
func (o *Observer) Reset(ctx context.Context) error {
	revision, err := o.catchUp(ctx)
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.forget(revision, time.Now())
	return nil
}

// Record returns everything that has happened since Start or Reset.
func (o *Observer) Record(ctx context.Context) (Record, error) {
	revision, err := o.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.history.replay(revision), nil
}

// catchUp returns a revision, no older than the call, that every watch has reached.
func (o *Observer) catchUp(ctx context.Context) (uint64, error) {
	reached := uint64(math.MaxUint64)
	for _, s := range o.sources {
		listed, revision, err := o.list(ctx, s)
		if err != nil {
			return 0, err
		}
		err = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
			o.mu.Lock()
			defer o.mu.Unlock()
			return s.hasSeen(listed, revision), nil
		})
		if err != nil {
			return 0, fmt.Errorf("wait for the watch on %T: %w", s.list, err)
		}
		reached = min(reached, revision)
	}
	return reached, nil
}

func (s *source) hasSeen(listed map[types.UID]object, revision uint64) bool {
	return s.revision >= revision || maps.EqualFunc(s.objects, listed, func(a, b object) bool { return a.revision == b.revision })
}

// follow applies a watch's events. A broken watch is resumed where it ended; only
// when the server no longer has that revision is the gap bridged by a list.
func (o *Observer) follow(ctx context.Context, s *source, revision uint64) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		from := &client.ListOptions{Namespace: o.namespace, Raw: &metav1.ListOptions{ResourceVersion: strconv.FormatUint(revision, 10)}}
		watcher, err := o.client.Watch(ctx, s.emptyList(), from)
		if err != nil {
			return
		}
		defer watcher.Stop()
		for event := range watcher.ResultChan() {
			item, ok := event.Object.(client.Object)
			if !ok {
				if listed, err := o.relist(ctx, s); err == nil {
					revision = listed
				}
				return
			}
			seen := s.read(item)
			revision = seen.revision
			o.mu.Lock()
			o.set(s, item.GetUID(), seen, event.Type == watch.Deleted)
			o.mu.Unlock()
		}
	}, 100*time.Millisecond)
}

func (o *Observer) relist(ctx context.Context, s *source) (uint64, error) {
	listed, revision, err := o.list(ctx, s)
	if err != nil {
		return 0, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for uid, seen := range listed {
		o.set(s, uid, seen, false)
	}
	for uid, known := range s.objects {
		if _, ok := listed[uid]; !ok {
			o.set(s, uid, object{revision: revision, target: known.target}, true)
		}
	}
	s.revision = revision
	return revision, nil
}

func (o *Observer) set(s *source, uid types.UID, seen object, deleted bool) {
	before := s.objects[uid]
	if before.target != "" {
		seen.target = before.target // an orphaned pod stays with its target
	}
	s.objects[uid], s.revision = seen, seen.revision
	if deleted {
		delete(s.objects, uid)
		seen.count = Count{}
	}
	if delta := seen.count.plus(before.count, -1); delta != (Count{}) {
		c := change{revision: seen.revision, at: time.Now(), target: seen.target, delta: delta}
		c.applyTo(o.latest)
		o.history.changes = append(o.history.changes, c)
	}
}

func (o *Observer) list(ctx context.Context, s *source) (map[types.UID]object, uint64, error) {
	list := s.emptyList()
	if err := o.client.List(ctx, list, client.InNamespace(o.namespace)); err != nil {
		return nil, 0, err
	}
	objects := map[types.UID]object{}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		objects[item.(client.Object).GetUID()] = s.read(item.(client.Object))
		return nil
	})
	return objects, revisionOf(list.GetResourceVersion()), err
}

func (s *source) emptyList() client.ObjectList { return s.list.DeepCopyObject().(client.ObjectList) }

func (s *source) read(item client.Object) object {
	seen := object{revision: revisionOf(item.GetResourceVersion()), target: item.GetName()}
	switch item := item.(type) {
	case *appsv1.Deployment:
		seen.count.Requested = int(*item.Spec.Replicas)
	case *appsv1.StatefulSet:
		seen.count.Requested = int(*item.Spec.Replicas)
	case *unstructured.Unstructured:
		replicas, _, _ := unstructured.NestedInt64(item.Object, "spec", "replicas")
		seen.count.Requested = int(replicas)
	case *corev1.Pod:
		if owner := metav1.GetControllerOf(item); owner != nil {
			seen.target = strings.TrimSuffix(owner.Name, "-"+item.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		}
		if pool := item.Labels["balancer.x-k8s.io/target"]; s.byPool && pool != "" {
			seen.target = pool
		}
		if item.DeletionTimestamp == nil {
			if seen.count.Pods = 1; item.Labels["balancer.x-k8s.io/standby"] != "" {
				seen.count.Requested = 1
			}
		}
		if Available(item) {
			seen.count.Available = 1
		}
	}
	return seen
}

// Available tells whether a pod is ready and not being deleted.
func Available(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// revisionOf reads a resource version, which the API server always gives as etcd's revision.
func revisionOf(resourceVersion string) uint64 {
	revision, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return revision
}
