package loop

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// slowPass is how long a pass may keep its place.
	slowPass = 250 * time.Millisecond
	// slowPerPlace bounds the slow passes, which are all of them when the API server itself is slow.
	slowPerPlace = 4
)

// gatedQueue has fewer places than there are workers, and hands out a request
// only with a place. A pass that is held up, say by a target behind a hanging
// admission webhook, loses its place and keeps its worker. So it delays nobody
// else, and its result is counted and backed off like any other.
//
// A plain number of workers would not do. A few are all held up by as many hanging
// targets, and many all run at once when every Balancer changes, which --concurrency is there to prevent.
type gatedQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	places chan struct{}

	mu sync.Mutex
	// timers free the places of the passes that are running.
	timers map[reconcile.Request]*time.Timer
	// kept counts the places that quick passes have left to their own workers.
	// Were all workers to take turns, each would grow a deep stack.
	kept int
}

func newGatedQueue(inner priorityqueue.PriorityQueue[reconcile.Request], places int) *gatedQueue {
	return &gatedQueue{PriorityQueue: inner, places: make(chan struct{}, places), timers: map[reconcile.Request]*time.Timer{}}
}

func (q *gatedQueue) GetWithPriority() (request reconcile.Request, priority int, shutdown bool) {
	q.takePlace()
	if request, priority, shutdown = q.PriorityQueue.GetWithPriority(); shutdown {
		<-q.places
		return request, priority, shutdown
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.timers[request] = time.AfterFunc(slowPass, func() { <-q.places })
	return request, priority, shutdown
}

func (q *gatedQueue) takePlace() {
	q.mu.Lock()
	kept := q.kept > 0
	if kept {
		q.kept--
	}
	q.mu.Unlock()
	if !kept {
		q.places <- struct{}{}
	}
}

// keepPlace stops a pass's clock until resume is called. It does nothing for one that has already lost its place.
func (q *gatedQueue) keepPlace(request reconcile.Request) (resume func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if timer := q.timers[request]; timer != nil && timer.Stop() {
		return func() { timer.Reset(slowPass) }
	}
	return func() {}
}

func (q *gatedQueue) Done(request reconcile.Request) {
	q.mu.Lock()
	if timer := q.timers[request]; timer != nil && timer.Stop() {
		q.kept++
	}
	delete(q.timers, request)
	q.mu.Unlock()
	q.PriorityQueue.Done(request)
}
