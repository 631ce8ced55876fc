// Package sweep says when to clear up after Balancers that have gone: when one lets go
// of its workload, and when a process starts to lead, since one may have gone meanwhile.
package sweep

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// Setup adds the controller to a manager. Its keys are namespaces.
func Setup(mgr manager.Manager, cluster shared.Cluster) error {
	l := loop.New("sweep", cluster.Loops)
	l.Concurrency = 1
	sweep := func(queue loop.Queue, namespace string) {
		queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: "now"}})
		// A pass that began before may still create a standby.
		queue.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: "again"}}, loop.PassLimit)
	}
	return l.Builder(mgr).
		WatchesRawSource(source.Func(func(_ context.Context, queue loop.Queue) error {
			queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: cluster.Namespace}})
			return nil
		})).
		Watches(&v1alpha1.Balancer{}, handler.Funcs{
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue loop.Queue) {
				if was := shared.Workload(e.ObjectOld); was != "" && was != shared.Workload(e.ObjectNew) {
					sweep(queue, e.ObjectOld.GetNamespace())
				}
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue loop.Queue) {
				if shared.Workload(e.Object) != "" {
					sweep(queue, e.Object.GetNamespace())
				}
			},
		}).
		Complete(l.Reconciler(func(ctx context.Context, key client.ObjectKey, _ *watch.Session) (time.Time, error) {
			swept, err := pool.Sweep(ctx, cluster.Targets, key.Namespace, func(deployment types.NamespacedName) bool {
				var list v1alpha1.BalancerList
				return cluster.Client.List(ctx, &list, client.InNamespace(deployment.Namespace), client.UnsafeDisableDeepCopy) != nil ||
					slices.ContainsFunc(list.Items, func(b v1alpha1.Balancer) bool { return shared.Workload(&b) == deployment.Name })
			})
			if swept > 0 {
				log.FromContext(ctx).Info("Removed the standbys, the steered pods with no node and the deletion costs of Balancers that have gone", "pods", swept)
			}
			return time.Time{}, err
		}))
}
