// Package shared is what all the controllers work with.
package shared

import (
	"context"
	"time"

	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Cluster is a process's connections to the API server.
type Cluster struct {
	// Namespace is the one namespace to serve, or empty for all. PoolDrains and BalancerPolicies apply only if it is empty.
	Namespace string
	// Webhooks is set if this process serves them.
	Webhooks bool
	// LongestHold is the most that any eviction waits.
	LongestHold time.Duration
	Loops       loop.Options
	// Client reads from the manager's cache, and Direct does not.
	Client   client.Client
	Direct   stored.Client
	Targets  target.Reader
	Recorder events.EventRecorder
}

// Connect fills in the clients and the watches, which share a manager's connections.
func (c *Cluster) Connect(mgr manager.Manager) (err error) {
	if c.Targets, err = target.NewReader(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper()); err != nil {
		return err
	}
	c.Loops.Watches = watch.NewSet(c.Targets.Client, c.Namespace)
	c.Client, c.Recorder = client.WithFieldOwner(mgr.GetClient(), kube.FieldManager), mgr.GetEventRecorder(kube.FieldManager)
	c.Direct, err = stored.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	return err
}

// Reader reads targets for one pass, which is woken when they change.
func (c *Cluster) Reader(session *watch.Session) target.Reader {
	reader := c.Targets
	reader.Session = session
	return reader
}

// Workload names the Deployment of a Balancer that is not being deleted, or returns "".
func Workload(o client.Object) string {
	if b := o.(*v1alpha1.Balancer); b.Spec.WorkloadRef != nil && b.DeletionTimestamp == nil {
		return b.Spec.WorkloadRef.Name
	}
	return ""
}

// WorkloadChanged passes the Balancers that come or go with a workload, or change it.
var WorkloadChanged = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return Workload(e.Object) != "" },
	UpdateFunc: func(e event.UpdateEvent) bool { return Workload(e.ObjectOld) != Workload(e.ObjectNew) },
}

// Claimed is the Balancer that a ReplicaClaim names.
func Claimed(claim client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: claim.GetNamespace(), Name: claim.(*v1alpha1.ReplicaClaim).Spec.BalancerName}
}

// ByClaimed queues a claim's Balancer.
var ByClaimed = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, claim client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: Claimed(claim)}}
})

// OverAll adds a controller with one pass, which follows any change of a Balancer or of what the last pass read.
// All news is batched, so that hundreds of moves make about one pass a second.
func (c *Cluster) OverAll(mgr manager.Manager, name string, pass loop.Pass) error {
	l, all := loop.New(name, c.Loops), client.ObjectKey{Name: "all"}
	l.Concurrency, l.News = 1, func(bool) bool { return false }
	return l.Builder(mgr).
		// The first pass starts the watches, which bring the passes after that.
		WatchesRawSource(source.Func(func(_ context.Context, q loop.Queue) error {
			q.Add(reconcile.Request{NamespacedName: all})
			return nil
		})).
		Watches(&v1alpha1.Balancer{}, handler.Funcs{
			CreateFunc: func(context.Context, event.CreateEvent, loop.Queue) { l.Wake(all, false) },
			UpdateFunc: func(context.Context, event.UpdateEvent, loop.Queue) { l.Wake(all, false) },
			DeleteFunc: func(context.Context, event.DeleteEvent, loop.Queue) { l.Wake(all, false) },
		}).
		Complete(l.Reconciler(pass))
}
