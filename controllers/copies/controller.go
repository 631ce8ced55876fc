// Package copies says when a workload's copies are written.
package copies

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/status"
)

// The same write to a copy is repeated ever more slowly, whether it fails or is undone by someone else.
const firstRewrite, longestRewrite = 100 * time.Millisecond, 15 * time.Second

// forgivenUndoings is how often in a row a write may be undone before that is reported.
const forgivenUndoings = 5

var errUndone = errors.New("something else keeps changing or deleting it")

// Controller keeps each Balancer's copies as its status says that they should be.
type Controller struct {
	shared.Cluster
	// report is called when a Balancer's Troubles may have changed.
	report func(client.ObjectKey)

	mu       sync.Mutex
	attempts map[client.ObjectKey]map[string]attempt
}

// attempt is a run of tries at the same job.
type attempt struct {
	job          copier.Job
	count, deeds int
	retryAt      time.Time
	trouble      copier.Trouble
}

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, cluster shared.Cluster, report func(client.ObjectKey)) (*Controller, error) {
	r, l := &Controller{Cluster: cluster, report: report, attempts: map[client.ObjectKey]map[string]attempt{}}, loop.New("copies", cluster.Loops)
	return r, l.Builder(mgr).
		For(&v1alpha1.Balancer{}, builder.WithPredicates(predicate.Or[client.Object](predicate.NewPredicateFuncs(hasWorkload), hadWorkload))).
		Complete(l.Reconciler(r.pass))
}

func hasWorkload(o client.Object) bool {
	b, ok := o.(*v1alpha1.Balancer)
	return ok && b.Spec.WorkloadRef != nil
}

var hadWorkload = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool { return hasWorkload(e.ObjectOld) },
}

func (r *Controller) pass(ctx context.Context, key client.ObjectKey, session *watch.Session) (wake time.Time, err error) {
	c := copier.Copier{Reader: r.Reader(session), Balancers: r.Direct}
	b := &v1alpha1.Balancer{}
	if err := r.Client.Get(ctx, key, b); client.IgnoreNotFound(err) != nil {
		return wake, err
	}
	jobs, err := c.Jobs(ctx, b)
	if err != nil {
		return wake, err
	}
	attempts := r.recall(key)
	for name, a := range attempts {
		if slices.ContainsFunc(jobs, func(j copier.Job) bool { return j.Name == name }) {
			continue
		}
		// A job that is done is remembered for a while, in case it is undone.
		a.trouble = copier.Trouble{}
		forgotten := pace.Ahead(a.retryAt.Add(longestRewrite), time.Now())
		if attempts[name], wake = a, pace.Earliest(wake, forgotten); forgotten.IsZero() {
			delete(attempts, name)
		}
	}
	for _, job := range jobs {
		a := attempts[job.Name]
		if a.job != job {
			a = attempt{job: job}
		}
		if ctx.Err() == nil && !time.Now().Before(a.retryAt) {
			a = a.after(r.do(ctx, c, b, job))
		} else if a.deeds > forgivenUndoings && a.trouble.Err == nil {
			a = a.troubled(errUndone)
		}
		attempts[job.Name] = a
		wake = pace.Earliest(wake, time.Now().Add(max(time.Until(a.retryAt), firstRewrite)))
	}
	r.remember(key, attempts)
	return wake, nil
}

func (r *Controller) do(ctx context.Context, c copier.Copier, b *v1alpha1.Balancer, job copier.Job) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	did, err := c.Do(ctx, b, job)
	if did.Reason != "" {
		status.Publish(r.Recorder, b, status.Event{About: &did.Copy, Type: corev1.EventTypeNormal, Reason: did.Reason, Message: did.Message})
	}
	return did.Reason != "", err
}

func (a attempt) after(wrote bool, err error) attempt {
	if a.count, a.retryAt = a.count+1, time.Now().Add(pace.BackOff(firstRewrite, a.count, longestRewrite)); wrote {
		a.deeds++
	}
	if err == nil || kube.Raced(err) || apierrors.IsAlreadyExists(err) {
		a.trouble = copier.Trouble{}
		return a
	}
	return a.troubled(err)
}

func (a attempt) troubled(err error) attempt {
	if a.trouble.Err == nil {
		a.trouble = copier.Trouble{Of: a.job.CopyStatus, Settings: a.job.Settings, Since: time.Now()}
	}
	_, badOverlay := errors.AsType[*field.Error](err)
	a.trouble.Err, a.trouble.Lasting = err, badOverlay || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
	return a
}

func (r *Controller) recall(key client.ObjectKey) map[string]attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	attempts := map[string]attempt{}
	maps.Copy(attempts, r.attempts[key])
	return attempts
}

func (r *Controller) remember(key client.ObjectKey, attempts map[string]attempt) {
	before := r.Troubles(key)
	r.mu.Lock()
	if r.attempts[key] = attempts; len(attempts) == 0 {
		delete(r.attempts, key)
	}
	r.mu.Unlock()
	if len(before)+len(r.Troubles(key)) > 0 {
		r.report(key)
	}
}

// Troubles has, by name, the copies of a Balancer that could not be written.
func (r *Controller) Troubles(key client.ObjectKey) map[string]copier.Trouble {
	troubles := map[string]copier.Trouble{}
	for name, a := range r.recall(key) {
		if a.trouble.Err != nil {
			troubles[name] = a.trouble
		}
	}
	return troubles
}
