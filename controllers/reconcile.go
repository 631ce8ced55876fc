package controllers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// passLimit keeps a process that was frozen from waking up and acting on what it saw before.
	passLimit = 10 * time.Second
	// readLimit is shared by all the reads of a pass, and leaves time for its writes when a target does not answer.
	readLimit = 4 * time.Second
)

type reconciler struct {
	cluster
	direct stored.Client
	runner pass.Runner
	scout  *nodes.Scout
	copier *copyReconciler

	mu       sync.Mutex
	notebook map[client.ObjectKey]*notes
}

// notes is what this process keeps about one Balancer.
type notes struct {
	pass.Notes
	uid types.UID
	// written is the Balancer as this process last stored it, until the cache has that too.
	written atomic.Pointer[v1alpha1.Balancer]
}

// cacheHas lets the last write go, unless the cache's version is older.
func (n *notes) cacheHas(version string) {
	if written := n.written.Load(); !isNewer(written, version) {
		n.written.CompareAndSwap(written, nil)
	}
}

func isNewer(b *v1alpha1.Balancer, than string) bool {
	if b == nil {
		return false
	}
	order, invalid := resourceversion.CompareResourceVersion(b.ResourceVersion, than)
	return invalid == nil && order > 0
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	v := &visit{reconciler: r, key: request.NamespacedName, reader: r.reader, wake: func(urgent bool) { r.waker.wake(request, urgent) }}
	return r.watching(ctx, "balancer", request, v.wake, v.run)
}

func (v *visit) run(ctx context.Context, session *watch.Session, next *pace.Alarm) error {
	v.reader.Session = session
	b, err := v.load(ctx)
	if err == nil && (b == nil || b.Spec.Evacuation == nil) {
		v.scout.Forget(v.key)
	}
	if b == nil {
		return err
	}
	v.reader.Key = spec.Key(b)
	var cancel context.CancelFunc
	v.reading, cancel = context.WithTimeout(ctx, readLimit)
	defer cancel()
	if next.At, err = v.runner.Run(ctx, v, b, &v.notes.Notes); err != nil {
		return err
	}
	if err := v.dropStaleBounds(ctx, b); !kube.Raced(err) && err != nil {
		// To fail the pass would lose its alarm. The next one tries again.
		log.FromContext(ctx).Error(err, "Could not remove stale bounds from an annotation", "annotation", spec.SavedBoundsAnnotation)
	}
	return nil
}

// dropStaleBounds tidies up after an apply, which undoes kubectl balancer drain but keeps annotations that the manifest lacks.
// If the pass has just written the status, this loses the race, and the pass that follows that write does it.
func (v *visit) dropStaleBounds(ctx context.Context, b *v1alpha1.Balancer) error {
	// An annotation that cannot be read is left for the plugin to report.
	saved, _ := spec.SavedBounds(b)
	if stored.Problem(b) != "" || !spec.DropStale(b, saved) {
		return nil
	}
	tidy := b.DeepCopy()
	if err := spec.SaveBounds(tidy, saved); err != nil {
		return err
	}
	return v.client.Patch(ctx, tidy, client.MergeFromWithOptions(b, client.MergeFromWithOptimisticLock{}))
}

// load reads the Balancer, no older than this process's last write. It returns nil if that is gone.
func (v *visit) load(ctx context.Context) (*v1alpha1.Balancer, error) {
	// The last write is taken first, since it is let go as soon as the cache has it.
	var written *v1alpha1.Balancer
	if n := v.notesAt(v.key); n != nil {
		written = n.written.Load()
	}
	b := &v1alpha1.Balancer{}
	switch err := v.client.Get(ctx, v.key, b); {
	case apierrors.IsNotFound(err), err == nil && b.DeletionTimestamp != nil:
		v.forget(v.key)
		return nil, nil
	case err != nil:
		return nil, err
	}
	v.notes = v.notesOn(b)
	v.notes.cacheHas(b.ResourceVersion)
	if isNewer(written, b.ResourceVersion) {
		return written.DeepCopy(), nil
	}
	return b, nil
}

func (r *reconciler) notesAt(key client.ObjectKey) *notes {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notebook[key]
}

func (r *reconciler) notesOn(b *v1alpha1.Balancer) *notes {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(b)
	if n := r.notebook[key]; n == nil || n.uid != b.UID {
		r.notebook[key] = &notes{uid: b.UID}
	}
	return r.notebook[key]
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.notebook[key] != nil {
		delete(r.notebook, key)
		forgetMetrics(key)
	}
}

// statusChanged looks again after any write to a status, in case it was not ours.
func (r *reconciler) statusChanged(_ context.Context, e event.UpdateEvent, _ queue) {
	key := client.ObjectKeyFromObject(e.ObjectNew)
	if n := r.notesAt(key); n != nil {
		// After a start, the next pass may be thousands of others away. Until then each would hold a second Balancer.
		n.cacheHas(e.ObjectNew.GetResourceVersion())
	}
	r.waker.wake(reconcile.Request{NamespacedName: key}, false)
}
