package balancer

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones/claims"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// gather reads what a pass starts from. The session is woken when any of it changes.
func (c *controller) gather(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) (in observe.Input, err error) {
	key := client.ObjectKeyFromObject(b)
	in = observe.Input{Now: time.Now(), Balancer: b, Notes: c.notesOn(b)}
	if spec.Allocations(b) {
		if in.Claims, err = claims.On(ctx, c.Client, key); err != nil {
			return in, err
		}
	}
	// A controller that serves one namespace may have no right to read PoolDrains.
	if c.Namespace == "" {
		in.Drains, err = drain.Watcher{Session: reader.Session}.InForce(ctx, b, in.Now)
		in.DrainsUnsure = err != nil
	}
	if b.Spec.Evacuation == nil {
		c.scout.Forget(key)
	} else if view, err := c.scout.View(ctx, reader.Session, b, c.waker(key)); err != nil {
		in.NodesErr = err
	} else {
		in.Nodes = view
	}
	if b.Spec.WorkloadRef != nil {
		if in.Family, err = c.family(ctx, reader, b); err != nil {
			return in, err
		}
	}
	in.Siblings, err = c.siblings(ctx, b, in.Family.Copies)
	return in, err
}

func (c *controller) waker(key client.ObjectKey) func(urgent bool) {
	return func(urgent bool) { c.loop.Wake(key, urgent) }
}

func (c *controller) family(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) (observe.Family, error) {
	workload, err := reader.Read(ctx, b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name), 0)
	if err != nil {
		return observe.Family{Err: err}, nil
	}
	names, err := reader.Copies(ctx, workload)
	return observe.Family{Workload: workload.State(), Selector: workload.Object.Selector, Copies: names, Troubles: c.copies.Troubles(client.ObjectKeyFromObject(b))}, err
}
