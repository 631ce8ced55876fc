package loop

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Pods that were requested together come up within moments of each other. A
// pass waits for a lull in the news, so that they make one step and not many.
const (
	Lull         = 250 * time.Millisecond
	longestBatch = time.Second
)

// A change of a spec carries demand, and is queued at priority 0, ahead of both of these.
const (
	urgentPriority  = -1
	batchedPriority = -2
)

// waker queues passes for changes in what earlier ones read.
type waker struct {
	mu      sync.Mutex
	queue   priorityqueue.PriorityQueue[reconcile.Request]
	batches map[reconcile.Request]batch
}

type batch struct {
	timer *time.Timer
	end   time.Time
}

func (w *waker) start(queue priorityqueue.PriorityQueue[reconcile.Request]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue, w.batches = queue, map[reconcile.Request]batch{}
}

func (w *waker) wake(request reconcile.Request, urgent bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	queue := w.queue
	switch b, open := w.batches[request]; {
	case queue == nil:
		// The controller is starting, and will pass over everything.
	case urgent:
		queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(urgentPriority)}, request)
	case open:
		b.timer.Reset(min(Lull, time.Until(b.end)))
	default:
		w.batches[request] = batch{end: time.Now().Add(longestBatch), timer: time.AfterFunc(Lull, func() {
			queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(batchedPriority)}, request)
		})}
	}
}

// begin ends the batch of a pass that is about to read everything anyway.
func (w *waker) begin(request reconcile.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b, open := w.batches[request]; open {
		b.timer.Stop()
		delete(w.batches, request)
	}
}
