// Package balancer says when a Balancer gets a pass, and connects that pass to the API server.
package balancer

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/incident"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/metrics"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status"
)

// atOnce is how many of one Balancer's targets are read, or of its pods written, at the same time.
const atOnce = 16

// markTime is how long a policy is given to name itself in the status of a Balancer that it has created. A pass before that would lose its own write.
const markTime = 5 * time.Second

type controller struct {
	shared.Cluster
	loop   *loop.Loop
	runner pass.Runner
	latest *stored.Latest

	mu       sync.Mutex
	notebook map[client.ObjectKey]notes
}

// notes is what this process keeps about one Balancer.
type notes struct {
	observe.Notes
	uid types.UID
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cluster shared.Cluster) error {
	c := &controller{
		Cluster: cluster, loop: loop.New("balancer", cluster.Loops), runner: pass.NewRunner(cluster.Loops.PollPeriod, atOnce),
		latest: stored.NewLatest(cluster.Client), notebook: map[client.ObjectKey]notes{},
	}
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Balancer{}, targetIndex, listedTargets),
		c.loop.Builder(mgr).
			For(&v1alpha1.Balancer{}, builder.WithPredicates(loop.SpecChanged)).
			Watches(&v1alpha1.Balancer{}, handler.EnqueueRequestsFromMapFunc(c.rivals), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Watches(&v1alpha1.Balancer{}, handler.Funcs{UpdateFunc: c.statusChanged}).
			Watches(&v1alpha1.ReplicaClaim{}, shared.ByClaimed).
			Complete(c.loop.Reconciler(c.pass)),
	)
}

// statusChanged looks again after any write to a status, in case it was not ours. The webhook waits for the answer to its own.
func (c *controller) statusChanged(_ context.Context, e event.UpdateEvent, _ loop.Queue) {
	c.latest.Cached(e.ObjectNew)
	asked := len(e.ObjectNew.(*v1alpha1.Balancer).Status.Evictions) > len(e.ObjectOld.(*v1alpha1.Balancer).Status.Evictions)
	c.loop.Wake(client.ObjectKeyFromObject(e.ObjectNew), asked)
}

func (c *controller) pass(ctx context.Context, key client.ObjectKey, session *watch.Session) (time.Time, error) {
	b, err := c.latest.Get(key)
	if err != nil {
		return time.Time{}, err
	}
	if b == nil || b.DeletionTimestamp != nil {
		c.forget(key)
		return time.Time{}, nil
	}
	if due := pace.Ahead(b.CreationTimestamp.Add(markTime), time.Now()); !due.IsZero() && spec.PolicyOf(b) != b.Status.BalancerPolicy {
		return due, nil
	}
	if problem := stored.Problem(b); problem != "" {
		log.FromContext(ctx).Error(nil, "Cannot decode a Balancer, so it scales nothing", "cause", problem)
	}
	reading, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	api := &apiServer{controller: c, key: key, reader: c.Reader(session), reading: reading}
	api.reader.Key = spec.Key(b)
	api.pools = guardedPools{pool.NewClient(api.reader), api}
	// A list waits until the API server's cache has caught up with all writes to pods. Further passes would add to those.
	api.pools.Listing = func() func() { return c.loop.KeepPlace(key) }
	in, err := c.gather(reading, api, b)
	if err != nil {
		return time.Time{}, err
	}

	result, err := c.runner.Run(ctx, api, in)
	c.keep(b, result.Notes)
	for _, e := range result.Events {
		status.Publish(c.Recorder, result.Balancer, e)
	}
	metrics.Short(key, incident.Short(result.Balancer.Status.Incidents))
	if len(b.Status.Evictions) > 0 {
		metrics.HoldsRanOut(key, result.RanOut)
	}
	if result.Moved != nil {
		metrics.Moved(key, *result.Moved)
	}
	if err == nil {
		c.dropStaleBounds(ctx, b)
	}
	return result.Wake, err
}

// dropStaleBounds tidies up after an apply, which undoes kubectl balancer drain but keeps annotations that the manifest lacks.
// If the pass has just written the status, this loses the race, and the pass that follows that write does it.
func (c *controller) dropStaleBounds(ctx context.Context, b *v1alpha1.Balancer) {
	// An annotation that cannot be read is left for the plugin to report.
	saved, _ := spec.SavedBounds(b)
	if stored.Problem(b) != "" || !spec.DropStale(b, saved) {
		return
	}
	tidy := b.DeepCopy()
	err := spec.SaveBounds(tidy, saved)
	if err == nil {
		err = c.Client.Patch(ctx, tidy, client.MergeFromWithOptions(b, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil && !kube.Raced(err) {
		// To fail the pass would lose the time of the next, which tries again.
		log.FromContext(ctx).Error(err, "Could not remove stale bounds from an annotation", "annotation", spec.SavedBoundsAnnotation)
	}
}

func (c *controller) notesOn(b *v1alpha1.Balancer) observe.Notes {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.notebook[client.ObjectKeyFromObject(b)]; n.uid == b.UID {
		return n.Notes
	}
	return observe.Notes{}
}

func (c *controller) keep(b *v1alpha1.Balancer, kept observe.Notes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notebook[client.ObjectKeyFromObject(b)] = notes{kept, b.UID}
}

func (c *controller) forget(key client.ObjectKey) {
	metrics.Forget(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.notebook, key)
}
