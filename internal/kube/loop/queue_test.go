package loop

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// serve runs a real controller with one place for a minute, and returns when each name's passes began.
func serve(t *testing.T, inner func(l *Loop, key client.ObjectKey) error, names ...string) map[string][]time.Duration {
	var mu sync.Mutex
	passes, began := map[string][]time.Duration{}, time.Now()
	c := New("test", Options{Concurrency: 1})
	options := c.options()
	options.SkipNameValidation, options.Reconciler = new(true), reconcile.Func(func(_ context.Context, r reconcile.Request) (reconcile.Result, error) {
		mu.Lock()
		passes[r.Name] = append(passes[r.Name], time.Since(began))
		mu.Unlock()
		return reconcile.Result{}, inner(c, r.NamespacedName)
	})
	runner, err := controller.NewUnmanaged("test", options)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		for _, name := range names {
			synctest.Wait()
			c.waker.wake(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}, true)
		}
	}()
	if err := runner.Start(ctx); err != nil {
		t.Fatal(err)
	}
	return passes
}

func TestSlowPassGivesUpItsPlaceAndNeverOverlaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passes := serve(t, func(_ *Loop, key client.ObjectKey) error {
			if key.Name == "slow" {
				time.Sleep(5 * time.Second)
			}
			return nil
		}, "slow", "slow", "quick")
		if !slices.Equal(passes["quick"], []time.Duration{slowPass}) || !slices.Equal(passes["slow"], []time.Duration{0, 5 * time.Second}) {
			t.Errorf("passes began at %v", passes)
		}
	})
}

func TestPassKeepsItsPlaceWhileTheAPIServerIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passes := serve(t, func(l *Loop, key client.ObjectKey) error {
			resume := l.KeepPlace(key)
			time.Sleep(2 * time.Second)
			if resume(); key.Name == "hangs" {
				time.Sleep(30 * time.Second)
			}
			return nil
		}, "first", "hangs", "last")
		if !slices.Equal(passes["hangs"], []time.Duration{2 * time.Second}) || !slices.Equal(passes["last"], []time.Duration{4*time.Second + slowPass}) {
			t.Errorf("passes began at %v", passes)
		}
	})
}

func TestSlowPassThatFailsBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passes := serve(t, func(*Loop, client.ObjectKey) error {
			time.Sleep(time.Second)
			return errors.New("no answer")
		}, "slow")["slow"]
		var waits []int64
		for i := 1; i < 10; i++ {
			waits = append(waits, (passes[i] - passes[i-1] - time.Second).Milliseconds())
		}
		if want := []int64{100, 200, 400, 800, 1600, 3200, 6400, 10000, 10000}; !slices.Equal(waits, want) {
			t.Errorf("waited %v ms, want %v", waits, want)
		}
	})
}
