package controllers

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// slowPass is how long a pass may keep its worker.
	slowPass = 250 * time.Millisecond
	// placesPerWorker bounds the slow passes, which are all of them when the API server itself is slow.
	placesPerWorker = 4
)

// slowLane lets a pass that is held up, say by a target behind a hanging
// admission webhook, go on without its worker, so that it delays nobody else.
type slowLane struct {
	inner  reconcile.Reconciler
	waker  *waker
	places chan struct{}

	mu sync.Mutex
	// missed has an entry for each pass in the lane, true if its request has come up again.
	missed map[reconcile.Request]bool
}

func newSlowLane(inner reconcile.Reconciler, waker *waker, workers int) *slowLane {
	return &slowLane{inner: inner, waker: waker, places: make(chan struct{}, workers*placesPerWorker), missed: map[reconcile.Request]bool{}}
}

func (l *slowLane) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if l.defers(request) {
		return reconcile.Result{}, nil
	}
	var result reconcile.Result
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			done <- err
		}()
		result, err = l.inner.Reconcile(ctx, request)
	}()

	select {
	case err := <-done:
		return result, err
	case <-time.After(slowPass):
	}
	select {
	case err := <-done:
		return result, err
	case l.places <- struct{}{}:
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.missed[request] = false
	go func() {
		if err := <-done; err != nil {
			log.FromContext(ctx).Error(err, "Reconciler error")
			result.RequeueAfter = time.Second
		}
		l.leave(request, result.RequeueAfter)
	}()
	return reconcile.Result{}, nil
}

// defers reports whether the request's last pass is still in the lane, and if so notes that another is due.
func (l *slowLane) defers(request reconcile.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, inLane := l.missed[request]
	if inLane {
		l.missed[request] = true
	}
	return inLane
}

func (l *slowLane) leave(request reconcile.Request, again time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.missed[request] {
		l.waker.wake(request, true)
	} else if again > 0 {
		l.waker.wakeAfter(request, again)
	}
	delete(l.missed, request)
	<-l.places
}
