package controllers

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestSlowPassGivesUpItsWorkerAndNeverOverlaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := priorityqueue.New[reconcile.Request]("")
		defer queue.ShutDown()
		var w waker
		w.start(queue)
		var passes atomic.Int64
		lane := newSlowLane(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
			passes.Add(1)
			time.Sleep(time.Minute)
			return reconcile.Result{}, nil
		}), &w, 1)

		began := time.Now()
		for range 3 {
			if _, err := lane.Reconcile(t.Context(), reconcile.Request{}); err != nil {
				t.Fatal(err)
			}
		}
		if held := time.Since(began); held != slowPass || passes.Load() != 1 {
			t.Errorf("%d passes held the worker for %s", passes.Load(), held)
		}
		if queue.Get(); time.Since(began) != time.Minute {
			t.Errorf("queued again after %s, want when the pass ends", time.Since(began))
		}
		queue.Done(reconcile.Request{})

		// A Balancer whose every pass is slow must still come to rest.
		_, err := lane.Reconcile(t.Context(), reconcile.Request{})
		if time.Sleep(time.Hour); err != nil || queue.Len() > 0 {
			t.Errorf("%d queued with no news, error %v", queue.Len(), err)
		}
	})
}
