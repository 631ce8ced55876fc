package observe

import (
	"context"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Fleet follows the pods of many Deployments in one watch, and so sees their changes in the order of their storing.
type Fleet struct {
	mu sync.Mutex
	// services has the pods of each NAMESPACE/NAME, until their deletion begins.
	services map[string]map[types.UID]fleetPod
	worst    Worst
}

type fleetPod struct {
	pool               string
	available, standby bool
}

// Worst is the extremes since the last reset.
type Worst struct {
	// Fewest has, for each Deployment that has lost an available pod, how few it was left with.
	Fewest map[string]int
	// Moving is the most Deployments that had a standby at once.
	Moving int
	// Started has how many pods were created, for each Deployment that got any.
	Started map[string]int
}

// StartFleet follows the pods that a selector matches, in all namespaces, until the context ends.
func StartFleet(ctx context.Context, c kubernetes.Interface, selector string) (*Fleet, error) {
	f := &Fleet{services: map[string]map[types.UID]fleetPod{}}
	f.Reset()
	pods := informers.NewSharedInformerFactoryWithOptions(c, 0, informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = selector })).Core().V1().Pods().Informer()
	handler, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { f.see(pod.(*corev1.Pod), false) },
		UpdateFunc: func(_, pod any) { f.see(pod.(*corev1.Pod), false) },
		DeleteFunc: func(pod any) {
			if missed, ok := pod.(cache.DeletedFinalStateUnknown); ok {
				pod = missed.Obj
			}
			f.see(pod.(*corev1.Pod), true)
		},
	})
	if err != nil {
		return nil, err
	}
	go pods.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), handler.HasSynced)
	return f, ctx.Err()
}

func (f *Fleet) see(pod *corev1.Pod, gone bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := pod.Namespace + "/" + pod.Labels["target"]
	if f.services[key] == nil {
		f.services[key] = map[types.UID]fleetPod{}
	}
	own := f.services[key]
	was, known := own[pod.UID]
	if gone || pod.DeletionTimestamp != nil {
		delete(own, pod.UID)
	} else if own[pod.UID] = (fleetPod{pod.Labels["balancer.x-k8s.io/target"], Available(pod), metav1.GetControllerOf(pod).Kind != "ReplicaSet"}); !known {
		f.worst.Started[key]++
	}
	if was.available && !own[pod.UID].available {
		n := count(own, func(p fleetPod) bool { return p.available })
		if fewest, lost := f.worst.Fewest[key]; !lost || n < fewest {
			f.worst.Fewest[key] = n
		}
	}
	f.worst.Moving = max(f.worst.Moving, f.moving())
}

func count(pods map[types.UID]fleetPod, match func(fleetPod) bool) (n int) {
	for _, p := range pods {
		if match(p) {
			n++
		}
	}
	return n
}

func (f *Fleet) moving() (n int) {
	for _, own := range f.services {
		n += min(count(own, func(p fleetPod) bool { return p.standby }), 1)
	}
	return n
}

// Reset begins a new record, and returns the one that it ends.
func (f *Fleet) Reset() Worst {
	f.mu.Lock()
	defer f.mu.Unlock()
	ended := f.worst
	f.worst = Worst{Fewest: map[string]int{}, Moving: f.moving(), Started: map[string]int{}}
	return ended
}

// Pools counts the pods now. An available one that a ReplicaSet controls is under its pool's name, or "none". The others are under "other".
func (f *Fleet) Pools() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	pools := map[string]int{}
	for own := range maps.Values(f.services) {
		for _, p := range own {
			switch {
			case p.standby || !p.available:
				pools["other"]++
			case p.pool == "":
				pools["none"]++
			default:
				pools[p.pool]++
			}
		}
	}
	return pools
}

// Floor is the fewest that any Deployment was left with, or size if none lost a pod.
func (w Worst) Floor(size int) int {
	for _, n := range w.Fewest {
		size = min(size, n)
	}
	return size
}
