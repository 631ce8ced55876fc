package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Drains has none for a controller that serves one namespace, which may have no right to read them.
func (v *visit) Drains(_ context.Context, b *v1alpha1.Balancer) (map[string]drain.Drain, error) {
	if v.Namespace != "" {
		return nil, nil
	}
	w := drain.Watcher{Session: v.reader.Session}
	drains, err := w.Drains(v.reading)
	if err != nil {
		return nil, err
	}
	return drain.InForce(drains, b, w.Namespaces(v.reading), time.Now())
}

// drainReconciler writes the statuses of all PoolDrains, in one pass. The Balancers do the draining.
type drainReconciler struct{ cluster }

var allDrains = reconcile.Request{NamespacedName: client.ObjectKey{Name: "pooldrains"}}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// first starts the watch on the drains, which brings the passes after that.
func (*drainReconciler) first() source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		q.Add(allDrains)
		return nil
	})
}

// onBalancers batches the changes, so that hundreds of moves make about one write a second.
func (r *drainReconciler) onBalancers() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(context.Context, event.CreateEvent, queue) { r.waker.wake(allDrains, false) },
		UpdateFunc: func(context.Context, event.UpdateEvent, queue) { r.waker.wake(allDrains, false) },
		DeleteFunc: func(context.Context, event.DeleteEvent, queue) { r.waker.wake(allDrains, false) },
	}
}

func (r *drainReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.watching(ctx, "drains", request, func(bool) { r.waker.wake(request, false) }, r.report)
}

func (r *drainReconciler) report(ctx context.Context, session *watch.Session, next *pace.Alarm) error {
	w := drain.Watcher{Session: session}
	// A watch that fails logs why, and wakes the session when it works again.
	if drains, _ := w.Drains(ctx); len(drains) == 0 {
		return nil
	}
	objects, _ := w.Objects(ctx)
	var balancers v1alpha1.BalancerList
	if err := r.client.List(ctx, &balancers, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var errs []error
	for _, object := range objects {
		now := time.Now()
		if d := drain.Of(object); !d.Expired(now) {
			next.Set(d.Expires)
		}
		status, err := drain.Status(object, balancers.Items, w.Namespaces(ctx), now)
		if err == nil && !equality.Semantic.DeepEqual(status, object.Status) {
			updated := object.DeepCopy()
			updated.Status = status
			err = r.client.Status().Update(ctx, updated)
		}
		if !kube.Raced(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
