package loop

import (
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestNewsIsBatchedUntilALull(t *testing.T) {
	for _, test := range []struct {
		name   string
		news   int // one every 100 ms
		urgent bool
		want   time.Duration
	}{
		{"a burst", 4, false, 300*time.Millisecond + Lull},
		{"a stream", 50, false, longestBatch},
		{"the end of a step", 1, true, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			queue := priorityqueue.New[reconcile.Request]("")
			defer queue.ShutDown()
			var w waker
			w.start(queue)
			began := time.Now()
			go func() {
				for range test.news {
					w.wake(reconcile.Request{}, test.urgent)
					time.Sleep(100 * time.Millisecond)
				}
			}()
			if queue.Get(); time.Since(began) != test.want {
				t.Errorf("%s: a pass after %s, want %s", test.name, time.Since(began), test.want)
			}
			time.Sleep(time.Minute)
		})
	}
}
