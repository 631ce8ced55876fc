// Package loop runs the passes of one controller: a few at a time, while its process leads, and when what they read changes.
package loop

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

const (
	// PassLimit keeps a process that was frozen from waking up and acting on what it saw before.
	PassLimit = 10 * time.Second
	// RequestLimit is for all the reads of a pass together, and for each write. So a read that hangs leaves time to write.
	RequestLimit = 4 * time.Second
)

// Options are the same for all the controllers of a process.
type Options struct {
	Watches *watch.Set
	// Concurrency is how many passes run at once, slow ones aside.
	Concurrency int
	// PollPeriod is how often to look at what cannot be watched.
	PollPeriod time.Duration
	// LeadsUntil, if set, tells how long this process is sure to be the only one that writes.
	LeadsUntil func() time.Time
}

// Loop is one controller's queue.
type Loop struct {
	Options
	// News is how urgent a change in what a pass has read is, given its watch's opinion. With nil, that stands.
	News func(urgent bool) bool
	// Everywhere has the passes run in every process, and not only in the leader. They must write nothing.
	Everywhere bool
	name       string
	waker      waker
	gate       *gatedQueue
}

// Pass is one pass. Until the next, its loop is woken by changes in what it has read through the
// session. It returns when the next is due even if nothing changes, or zero for never.
type Pass func(context.Context, client.ObjectKey, *watch.Session) (time.Time, error)

// Queue is what a handler of events adds to.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// New returns a loop that does nothing until its controller has been built.
func New(name string, options Options) *Loop { return &Loop{Options: options, name: name} }

// Builder begins the loop's controller.
func (l *Loop) Builder(mgr manager.Manager) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(l.name).WithOptions(l.options())
}

func (l *Loop) options() controller.Options {
	return controller.Options{
		NeedLeaderElection:      new(!l.Everywhere),
		MaxConcurrentReconciles: l.Concurrency * (1 + slowPerPlace),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) Queue {
			queue := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
			l.waker.start(queue)
			l.gate = newGatedQueue(queue, l.Concurrency)
			return l.gate
		},
	}
}

// Wake asks for a pass: at once if it is urgent, and otherwise after a lull.
func (l *Loop) Wake(key client.ObjectKey, urgent bool) {
	l.waker.wake(reconcile.Request{NamespacedName: key}, urgent)
}

// KeepPlace has a pass count toward the concurrency until resume is called, however long that takes.
// It is for a request that is slow only when the API server is, so that more passes would make it slower.
func (l *Loop) KeepPlace(key client.ObjectKey) (resume func()) {
	return l.gate.keepPlace(reconcile.Request{NamespacedName: key})
}

// Reconciler runs passes, and only within the Lease. A write's version check stops only a
// leader with an old view; two with fresh ones could each take a step from the same budget.
func (l *Loop) Reconciler(pass Pass) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		deadline := time.Now().Add(PassLimit)
		if l.LeadsUntil != nil && !l.Everywhere {
			tenure := l.LeadsUntil()
			if !time.Now().Before(tenure) {
				return reconcile.Result{RequeueAfter: time.Second}, nil
			}
			deadline = pace.Earliest(deadline, tenure)
		}
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()

		l.waker.begin(request)
		key := request.NamespacedName
		session := l.Watches.Begin(l.name+"/"+key.String(), func(urgent bool) {
			if l.News != nil {
				urgent = l.News(urgent)
			}
			l.Wake(key, urgent)
		})
		next, err := pass(ctx, key, session)
		if blind := session.End(); blind {
			next = pace.Earliest(next, time.Now().Add(l.PollPeriod))
		}
		if err != nil || next.IsZero() {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: max(time.Until(next), time.Millisecond), Priority: new(urgentPriority)}, nil
	})
}

// Overdue reports whether a pass is out of time. It goes by the clock, since
// the context's timer may not have fired yet in a process that has just been thawed.
func Overdue(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return time.Now().After(deadline)
}

// SpecChanged passes a new generation, and the update that a delete and a create become when a watch misses both.
var SpecChanged = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.Funcs{
	UpdateFunc: func(e event.UpdateEvent) bool { return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() },
})
