package agones

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// standIn does what Agones does to Fleets, GameServers and their pods, as far as a Balancer can
// tell. It has no GameServerSets, and so no rolling updates.
type standIn struct {
	live       client.Client
	cached     client.Reader
	allocating sync.Mutex
	portsUsed  atomic.Int32
}

// newManager wires the stand-in's four control loops.
func (a *standIn) newManager(cfg *rest.Config, errorLog io.Writer) (manager.Manager, error) {
	gamePods, err := labels.NewRequirement(podLabel, selection.Exists, nil)
	if err != nil {
		return nil, err
	}
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:     a.live.Scheme(),
		Logger:     logr.FromSlogHandler(slog.NewTextHandler(errorLog, &slog.HandlerOptions{Level: slog.LevelError})),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 4},
		Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}: {Label: labels.NewSelector().Add(*gamePods)},
		}},
	})
	if err != nil {
		return nil, err
	}
	a.cached = mgr.GetCache()
	return mgr, errors.Join(
		builder.ControllerManagedBy(mgr).Named("rollup").
			Watches(&Fleet{}, fleetAfter(fleetLag)).Watches(&GameServer{}, fleetAfter(fleetLag)).
			Complete(loop(a.live, a.rollUp)),
		builder.ControllerManagedBy(mgr).For(&Fleet{}).Watches(&GameServer{}, fleetAfter(0)).Complete(loop(a.live, a.resize)),
		builder.ControllerManagedBy(mgr).For(&GameServer{}).Owns(&corev1.Pod{}).Complete(loop(mgr.GetClient(), a.advance)),
		builder.ControllerManagedBy(mgr).For(&fleetAutoscaler{}).Complete(loop(a.live, a.autoscale)),
	)
}

func loop[T client.Object](c client.Client, step func(context.Context, T) (reconcile.Result, error)) reconcile.Reconciler {
	return reconcile.AsReconciler(c, stepFunc[T](step))
}

type stepFunc[T client.Object] func(context.Context, T) (reconcile.Result, error)

func (step stepFunc[T]) Reconcile(ctx context.Context, object T) (reconcile.Result, error) {
	result, err := step(ctx, object)
	// A namespace that is being deleted refuses new objects; a conflict means that another event is on its way.
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsConflict(err) {
		return reconcile.Result{}, nil
	}
	return result, client.IgnoreNotFound(err)
}

// fleetAfter queues the changed Fleet, or the Fleet of the changed server, after a delay.
func fleetAfter(delay time.Duration) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	add := func(object client.Object, q queue) {
		key := client.ObjectKeyFromObject(object)
		if server, ok := object.(*GameServer); ok {
			key.Name = server.Fleet()
		}
		q.AddAfter(reconcile.Request{NamespacedName: key}, delay)
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { add(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			// Counts change often, and no size depends on them.
			was, _ := e.ObjectOld.(*GameServer)
			if is, ok := e.ObjectNew.(*GameServer); !ok || was.Status.State != is.Status.State || is.gone() {
				add(e.ObjectNew, q)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { add(e.Object, q) },
	}
}
