package balancer

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/metrics"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// apiServer is the real cluster, as one pass over one Balancer sees it.
type apiServer struct {
	*controller
	key    client.ObjectKey
	reader target.Reader
	pools  guardedPools
	// reading ends when the pass's time for reads does.
	reading context.Context
}

func (*apiServer) Now() time.Time { return time.Now() }

func (a *apiServer) Pools() pool.Store { return a.pools }

func (a *apiServer) Find(_ context.Context, q target.Query) (target.Target, error) {
	found, err := target.Find(a.reading, a.reader, q)
	if err != nil {
		return nil, err
	}
	return guarded{found, a}, nil
}

func (a *apiServer) SetReplicas(ctx context.Context, b *v1alpha1.Balancer, replicas int32) (*v1alpha1.Balancer, error) {
	updated := b.DeepCopy()
	updated.Spec.Replicas = &replicas
	if err := a.Client.Patch(ctx, updated, client.MergeFromWithOptions(b, client.MergeFromWithOptimisticLock{})); err != nil {
		return nil, err
	}
	a.latest.Wrote(updated)
	return updated, nil
}

func (a *apiServer) WriteStatus(ctx context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	updated, err := a.Direct.UpdateStatus(ctx, b, kube.FieldManager)
	switch {
	case err == nil:
		a.latest.Wrote(updated)
	case !kube.Raced(err):
		metrics.StatusFailed(a.key)
	}
	return updated, err
}

func (a *apiServer) Evict(ctx context.Context, pod evict.Pod) error {
	return a.writePod(ctx, func(ctx context.Context) error { return a.reader.Evict(ctx, a.key.Namespace, pod) })
}

// writePod keeps a write within the pass's time, and counts it.
func (a *apiServer) writePod(ctx context.Context, write func(context.Context) error) error {
	if loop.Overdue(ctx) {
		return context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	err := write(ctx)
	metrics.PodWritten(a.key, err)
	return err
}

// guarded keeps the requests for a target of any kind within the pass's time, and counts its writes.
type guarded struct {
	target.Target
	api *apiServer
}

func (g guarded) Explain(context.Context) v1alpha1.Cause { return g.Target.Explain(g.api.reading) }

func (g guarded) Apply(ctx context.Context, step target.Step) error {
	if loop.Overdue(ctx) {
		return context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	err := g.Target.Apply(ctx, step)
	if err != nil || !step.DryRun {
		metrics.ScaleWritten(g.api.key, err)
	}
	return err
}

func (g guarded) Remove(ctx context.Context, n int64) ([]string, error) {
	if loop.Overdue(ctx) {
		return nil, context.DeadlineExceeded
	}
	return g.Target.Remove(ctx, n)
}
