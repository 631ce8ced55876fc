package balancer

import (
	"context"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// guardedPools keeps the requests for a workload within the pass's time, and counts its writes.
type guardedPools struct {
	*pool.Client
	api *apiServer
}

func (g guardedPools) Refresh(ctx context.Context, cached *pool.Workload) (*pool.Workload, error) {
	ctx, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	return g.guard(g.Client.Refresh(ctx, cached))
}

func (g guardedPools) guard(w *pool.Workload, err error) (*pool.Workload, error) {
	if err != nil {
		return nil, err
	}
	w.Deployment = guarded{w.Deployment, g.api}
	return w, nil
}

func (g guardedPools) Words(_ context.Context, w *pool.Workload) ([]target.Word, error) {
	return g.Client.Words(g.api.reading, w)
}

func (g guardedPools) Neighbours(_ context.Context, w *pool.Workload, selector string) ([]string, error) {
	return g.Client.Neighbours(g.api.reading, w, selector)
}

func (g guardedPools) Rehearse(_ context.Context, w *pool.Workload, p overlay.Pool) pool.Rehearsal {
	return g.Client.Rehearse(g.api.reading, w, p)
}

func (g guardedPools) Explain(_ context.Context, w *pool.Workload, pod string) v1alpha1.Cause {
	return g.Client.Explain(g.api.reading, w, pod)
}

func (g guardedPools) Do(ctx context.Context, w *pool.Workload, a pool.Action) error {
	return g.api.writePod(ctx, func(ctx context.Context) error { return g.Client.Do(ctx, w, a) })
}
