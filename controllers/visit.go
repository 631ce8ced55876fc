package controllers

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/target"
)

// visit is the real cluster, as one pass over one Balancer sees it.
type visit struct {
	*reconciler
	key    client.ObjectKey
	notes  *notes
	reader target.Reader
	// reading ends when the pass's time for reads does.
	reading context.Context
	wake    func(urgent bool)
}

func (*visit) Now() time.Time { return time.Now() }

func (*visit) Each(n int, read func(int) error) error {
	var reads errgroup.Group
	reads.SetLimit(16)
	for i := range n {
		reads.Go(func() error { return read(i) })
	}
	return reads.Wait()
}

func (v *visit) Sibling(ctx context.Context, name string) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{}
	if v.client.Get(ctx, client.ObjectKey{Namespace: v.key.Namespace, Name: name}, b) != nil {
		return nil
	}
	return b
}

func (v *visit) Claims(ctx context.Context, b *v1alpha1.Balancer) ([]v1alpha1.ReplicaClaim, error) {
	return v.claimsOn(ctx, b.Namespace, b.Name)
}

func (v *visit) Read(_ context.Context, ref v1alpha1.TargetReference, generation int64) (*target.Target, error) {
	return v.reader.Read(v.reading, v.key.Namespace, ref, generation)
}

func (v *visit) Watched(_ context.Context, t *target.Target) target.Lister {
	return t.Watched(v.reading)
}

func (v *visit) Words(_ context.Context, t *target.Target) ([]target.Word, error) {
	return t.Words(v.reading)
}

func (v *visit) Nodes(_ context.Context, b *v1alpha1.Balancer) (pass.Nodes, error) {
	view, err := v.scout.View(v.reading, v.reader.Session, b, v.wake)
	if err != nil {
		return nil, err
	}
	return view, nil
}

func (v *visit) Live(_ context.Context, t *target.Target) target.Lister { return t.Live(v.reading) }

func (v *visit) Explain(_ context.Context, t *target.Target) v1alpha1.Cause {
	return t.Explain(v.reading)
}

func (v *visit) SetReplicas(ctx context.Context, b *v1alpha1.Balancer, replicas int32) (*v1alpha1.Balancer, error) {
	updated := b.DeepCopy()
	updated.Spec.Replicas = &replicas
	if err := v.client.Patch(ctx, updated, client.MergeFromWithOptions(b, client.MergeFromWithOptimisticLock{})); err != nil {
		return nil, err
	}
	v.notes.written.Store(updated)
	return updated, nil
}

func (v *visit) WriteStatus(ctx context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	updated, err := v.direct.UpdateStatus(ctx, b, kube.FieldManager)
	switch {
	case err == nil:
		v.notes.written.Store(updated)
	case !kube.Raced(err):
		statusFailures.WithLabelValues(v.key.Namespace, v.key.Name).Inc()
	}
	return updated, err
}

func (v *visit) Scale(ctx context.Context, t *target.Target, w pass.Write) error {
	if overdue(ctx) {
		return context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	write := t.Scale
	if w.DryRun {
		write = t.Rehearse
	}
	err := write(ctx, w.Replicas)
	if err != nil || !w.DryRun {
		countWrite(v.key, err)
	}
	return err
}

func (*visit) Remove(ctx context.Context, t *target.Target, n int64) ([]string, error) {
	if overdue(ctx) {
		return nil, context.DeadlineExceeded
	}
	return t.Remove(ctx, n)
}

// overdue goes by the clock, since the context's timer may not have fired yet in a process that has just been thawed.
func overdue(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return time.Now().After(deadline)
}

func (v *visit) Event(b *v1alpha1.Balancer, about *v1alpha1.TargetReference, eventType, reason, message string) {
	v.event(b, about, eventType, reason, message)
}

// event also logs, since events last only an hour and the recorder folds those that repeat.
// It names the target, which keeps one pass's events about different targets apart.
func (c *cluster) event(b *v1alpha1.Balancer, about *v1alpha1.TargetReference, eventType, reason, message string) {
	var related runtime.Object
	logger := log.Log.WithValues("namespace", b.Namespace, "balancer", b.Name, "type", eventType, "reason", reason)
	if about != nil {
		logger = logger.WithValues("object", about.Kind+"/"+about.Name)
		related = &corev1.ObjectReference{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: b.Namespace, Name: about.Name}
	}
	logger.Info(message)
	c.recorder.Eventf(b, related, eventType, reason, "Balance", "%s", message)
}

func (v *visit) MoveFinished(took time.Duration) {
	moveDuration.WithLabelValues(v.key.Namespace, v.key.Name).Observe(took.Seconds())
}
