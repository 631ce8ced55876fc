package controllers

import (
	"context"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/controllers/targets"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// passLimit keeps a process that was frozen from waking up and acting on what it saw before.
const passLimit = 10 * time.Second

type reconciler struct {
	cluster
	recorder  events.EventRecorder
	inquiries *rate.Limiter

	mu       sync.Mutex
	notebook map[client.ObjectKey]*notes
}

// notes is what is kept about a Balancer outside its status. It only paces
// requests: no guarantee depends on it, and a restart may lose it.
type notes struct {
	uid      types.UID
	version  string // of the last status written
	races    int    // writes lost in a row to a newer version
	failures map[string]failure
	lastPass time.Time
}

// pass is one reconcile of one Balancer.
type pass struct {
	*reconciler
	*notes
	alarm
	reader targets.Reader
	now    time.Time

	b        *v1alpha1.Balancer
	observed []*observed
	snapshot balancer.Snapshot
	decision balancer.Decision
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, passLimit)
	defer cancel()
	p := &pass{reconciler: r, reader: r.reader}
	r.waker.begin(request)
	p.reader.Session = r.watches.Begin("balancer/"+request.String(), func(urgent bool) { r.waker.wake(request, urgent) })

	err := p.load(ctx, request.NamespacedName)
	if err == nil && p.b != nil {
		err = p.run(ctx)
	}
	if blind := p.reader.Session.End(); blind {
		p.set(time.Now().Add(r.PollPeriod))
	}
	switch {
	case p.b == nil:
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// Something changed under the pass, which is routine. Decide again.
		p.set(time.Now().Add(backOff(10*time.Millisecond, p.races, 5*time.Second)))
		p.races, err = p.races+1, nil
	default:
		p.races, p.lastPass = 0, p.now
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return p.result(), nil
}

func (p *pass) run(ctx context.Context) error {
	if errs := spec.Validate(p.b); len(errs) > 0 {
		return p.refuse(ctx, "InvalidSpec", errs.ToAggregate().Error())
	}
	if cycle := spec.Cycle(p.b, func(name string) *v1alpha1.Balancer { return p.sibling(ctx, name) }); cycle != nil {
		p.set(p.now.Add(p.PollPeriod))
		return p.refuse(ctx, "Cycle", "spec.targets: Balancers scale each other in a cycle: "+strings.Join(cycle, " -> "))
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	if spec.Adopts(p.b) {
		if adopted, err := p.adopt(ctx); !adopted {
			return err
		}
	}
	p.decision = balancer.Decide(p.snapshot, p.now)
	p.set(p.decision.Wake)
	return p.apply(ctx)
}

// load reads the Balancer, no older than the last status written. It leaves p.b nil if it is gone.
func (p *pass) load(ctx context.Context, key client.ObjectKey) error {
	b := &v1alpha1.Balancer{}
	err := p.client.Get(ctx, key, b)
	if err == nil {
		p.notes = p.notesOn(b)
		if order, invalid := resourceversion.CompareResourceVersion(b.ResourceVersion, p.version); invalid == nil && order < 0 {
			b = &v1alpha1.Balancer{}
			err = p.live.Get(ctx, key, b)
		}
	}
	switch {
	case apierrors.IsNotFound(err), err == nil && b.DeletionTimestamp != nil:
		p.forget(key)
		return nil
	case err != nil:
		return err
	}
	// The status holds microseconds, and must compare equal when nothing has changed.
	p.b, p.now = b, time.Now().Truncate(time.Microsecond)
	return nil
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
func (r *reconciler) statusChanged(_ context.Context, e event.UpdateEvent, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	r.waker.wake(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(e.ObjectNew)}, false)
}

// sibling is another Balancer in the same namespace, or nil.
func (p *pass) sibling(ctx context.Context, name string) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{}
	if p.client.Get(ctx, client.ObjectKey{Namespace: p.b.Namespace, Name: name}, b) != nil {
		return nil
	}
	return b
}

// backOff doubles a first delay n times, up to a limit.
func backOff(first time.Duration, n int, limit time.Duration) time.Duration {
	return min(first<<min(n, 20), limit)
}
