// Package controllers runs Balancers, ReplicaClaims and PoolDrains. It says when each gets
// a pass, and connects that pass to the API server.
package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Options configure the controllers.
type Options struct {
	// Namespace is the one namespace to serve, or empty for all. PoolDrains apply only if it is empty.
	Namespace string
	// Concurrency is how many Balancers are worked on at once.
	Concurrency int
	// PollPeriod is how often to look at a target that cannot be watched.
	PollPeriod time.Duration
	// LeadsUntil, if set, tells how long this process is sure to be the only one that writes.
	LeadsUntil func() time.Time
}

const (
	targetIndex   = "target"
	balancerIndex = "balancer"
)

// Setup adds the controllers of Balancers, their copies, ReplicaClaims and PoolDrains, and their metrics, to a manager.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	reader, err := target.NewReader(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	direct, err := stored.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	shared := cluster{
		Options:  options,
		client:   client.WithFieldOwner(mgr.GetClient(), kube.FieldManager),
		reader:   reader,
		watches:  watch.NewSet(reader.Client, options.Namespace),
		recorder: mgr.GetEventRecorder(kube.FieldManager),
	}
	balancers := &reconciler{
		cluster: shared.withWaker(), direct: direct, runner: pass.NewRunner(options.PollPeriod),
		scout: nodes.NewScout(shared.watches), notebook: map[client.ObjectKey]*notes{},
	}
	claims := &claimReconciler{cluster: shared.withWaker()}
	copies := &copyReconciler{cluster: shared.withWaker(), direct: direct, attempts: map[client.ObjectKey]map[string]attempt{}}
	balancers.copier, copies.balancers = copies, balancers.waker
	byBalancerName := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: claimedBalancer(o)[0]}}}
	})

	if options.Namespace == "" {
		drains := &drainReconciler{cluster: shared.withWaker()}
		err = drains.builder(mgr, "pooldrain").
			WatchesRawSource(drains.first()).
			Watches(&v1alpha1.Balancer{}, drains.onBalancers()).
			Complete(options.whileLeading(drains))
	}
	return errors.Join(
		err,
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Balancer{}, targetIndex, listedTargets),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ReplicaClaim{}, balancerIndex, claimedBalancer),
		balancers.builder(mgr, "balancer").
			For(&v1alpha1.Balancer{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, replaced))).
			Watches(&v1alpha1.Balancer{}, handler.EnqueueRequestsFromMapFunc(balancers.rivals), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Watches(&v1alpha1.Balancer{}, handler.Funcs{UpdateFunc: balancers.statusChanged}).
			Watches(&v1alpha1.ReplicaClaim{}, byBalancerName).
			Complete(options.whileLeading(balancers)),
		claims.builder(mgr, "replicaclaim").
			Watches(&v1alpha1.ReplicaClaim{}, byBalancerName, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, replaced))).
			Watches(&v1alpha1.Balancer{}, &handler.EnqueueRequestForObject{}).
			Watches(&v1alpha1.ReplicaClaim{}, handler.EnqueueRequestsFromMapFunc(claims.reportUndecodable)).
			Complete(options.whileLeading(claims)),
		copies.builder(mgr, "copies").
			For(&v1alpha1.Balancer{}, builder.WithPredicates(predicate.Or[client.Object](predicate.NewPredicateFuncs(hasWorkload), hadWorkload))).
			Complete(options.whileLeading(copies)),
		mgr.Add(balancers.scout),
		registerMetrics(mgr),
	)
}

// replaced passes the update that a delete and a create become when a watch misses both.
var replaced = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() }}

func hasWorkload(o client.Object) bool {
	b, ok := o.(*v1alpha1.Balancer)
	return ok && b.Spec.WorkloadRef != nil
}

var hadWorkload = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool { return hasWorkload(e.ObjectOld) },
}

// cluster is what a controller needs to read and write, and to be woken.
type cluster struct {
	Options
	client   client.Client
	reader   target.Reader
	watches  *watch.Set
	waker    *waker
	recorder events.EventRecorder
}

// withWaker is the cluster for one controller, which has a queue of its own.
func (c cluster) withWaker() cluster {
	c.waker = &waker{}
	return c
}

func (c *cluster) builder(mgr manager.Manager, name string) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(c.options())
}

func (c *cluster) options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: c.Concurrency * (1 + slowPerPlace),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			queue := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
			c.waker.start(queue)
			return newGatedQueue(queue, c.Concurrency)
		},
	}
}

func listedTargets(o client.Object) (identities []string) {
	if b, ok := o.(*v1alpha1.Balancer); ok {
		for _, t := range spec.Targets(b, nil) {
			identities = append(identities, spec.Identity(t.ScaleTargetRef))
		}
	}
	return identities
}

func claimedBalancer(o client.Object) []string {
	if claim, ok := o.(*v1alpha1.ReplicaClaim); ok {
		return []string{claim.Spec.BalancerName}
	}
	return []string{""}
}
