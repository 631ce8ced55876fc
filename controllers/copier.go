package controllers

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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pass"
)

// The same write to a copy is repeated ever more slowly, whether it fails or is undone by someone else.
const firstRewrite, longestRewrite = 100 * time.Millisecond, 15 * time.Second

// forgivenUndoings is how often in a row a write may be undone before that is reported.
const forgivenUndoings = 5

var errUndone = errors.New("something else keeps changing or deleting it")

// copyReconciler keeps each Balancer's copies as its status says that they should be.
type copyReconciler struct {
	cluster
	direct stored.Client
	// balancers is told when there is something to report.
	balancers *waker

	mu       sync.Mutex
	attempts map[client.ObjectKey]map[string]attempt
}

// attempt is a run of tries at the same job.
type attempt struct {
	job          copier.Job
	count, deeds int
	retryAt      time.Time
	trouble      pass.Trouble
}

func (r *copyReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	wake := func(urgent bool) { r.waker.wake(request, urgent) }
	return r.watching(ctx, "copies", request, wake, func(ctx context.Context, session *watch.Session, next *pace.Alarm) error {
		c := copier.Copier{Reader: r.reader, Balancers: r.direct}
		c.Reader.Session = session
		return r.serve(ctx, c, request.NamespacedName, next)
	})
}

func (r *copyReconciler) serve(ctx context.Context, c copier.Copier, key client.ObjectKey, next *pace.Alarm) error {
	b := &v1alpha1.Balancer{}
	if err := r.client.Get(ctx, key, b); client.IgnoreNotFound(err) != nil {
		return err
	}
	jobs, err := c.Jobs(ctx, b)
	if err != nil {
		return err
	}
	attempts := r.recall(key)
	for name, a := range attempts {
		if slices.ContainsFunc(jobs, func(j copier.Job) bool { return j.Name == name }) {
			continue
		}
		// A job that is done is remembered for a while, in case it is undone.
		a.trouble = pass.Trouble{}
		if attempts[name] = a; next.Due(time.Now(), a.retryAt.Add(longestRewrite)) {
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
		next.Set(time.Now().Add(max(time.Until(a.retryAt), firstRewrite)))
	}
	r.remember(key, attempts)
	return nil
}

func (r *copyReconciler) do(ctx context.Context, c copier.Copier, b *v1alpha1.Balancer, job copier.Job) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	did, err := c.Do(ctx, b, job)
	if did.Reason != "" {
		r.event(b, &did.Copy, corev1.EventTypeNormal, did.Reason, did.Message)
	}
	return did.Reason != "", err
}

func (a attempt) after(wrote bool, err error) attempt {
	if a.count, a.retryAt = a.count+1, time.Now().Add(pace.BackOff(firstRewrite, a.count, longestRewrite)); wrote {
		a.deeds++
	}
	if err == nil || kube.Raced(err) || apierrors.IsAlreadyExists(err) {
		a.trouble = pass.Trouble{}
		return a
	}
	return a.troubled(err)
}

func (a attempt) troubled(err error) attempt {
	if a.trouble.Err == nil {
		a.trouble = pass.Trouble{Of: a.job.CopyStatus, Settings: a.job.Settings, Since: time.Now()}
	}
	_, badOverlay := errors.AsType[*field.Error](err)
	a.trouble.Err, a.trouble.Lasting = err, badOverlay || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
	return a
}

func (r *copyReconciler) recall(key client.ObjectKey) map[string]attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	attempts := map[string]attempt{}
	maps.Copy(attempts, r.attempts[key])
	return attempts
}

func (r *copyReconciler) remember(key client.ObjectKey, attempts map[string]attempt) {
	before := r.troubles(key)
	r.mu.Lock()
	if r.attempts[key] = attempts; len(attempts) == 0 {
		delete(r.attempts, key)
	}
	r.mu.Unlock()
	if len(before)+len(r.troubles(key)) > 0 {
		r.balancers.wake(reconcile.Request{NamespacedName: key}, false)
	}
}

// troubles has, by name, the copies of a Balancer that could not be written.
func (r *copyReconciler) troubles(key client.ObjectKey) map[string]pass.Trouble {
	troubles := map[string]pass.Trouble{}
	for name, a := range r.recall(key) {
		if a.trouble.Err != nil {
			troubles[name] = a.trouble
		}
	}
	return troubles
}
