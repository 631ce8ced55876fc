package balancer

import (
	"context"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones/claims"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// gather reads what a pass starts from. The session is woken when any of it changes.
func (c *controller) gather(ctx context.Context, api *apiServer, b *v1alpha1.Balancer) (in observe.Input, err error) {
	key, reader := api.key, api.reader
	evict.Cap(b, c.LongestHold)
	in = observe.Input{Now: time.Now(), Balancer: b, Notes: c.notesOn(b), LongestHold: c.LongestHold}
	if spec.Allocations(b) {
		if in.Claims, err = claims.On(ctx, c.Client, key); err != nil {
			return in, err
		}
	}
	// A controller that serves one namespace may have no right to read PoolDrains.
	if c.Namespace == "" {
		in.Drains, err = drain.Watcher{Session: reader.Session}.InForce(ctx, b, in.Now)
		in.DrainsUnsure, in.Policy = err != nil, spec.PolicyOf(b)
	}
	if in.Policy != "" {
		// It follows its Deployment. An edit that says otherwise is about to be put back, and must not scale anything first.
		in.Turn, b.Spec.Replicas, b.Spec.Sizing = policy.TurnOf(ctx, reader.Session, b), nil, nil
	}
	if b.Spec.Evacuation != nil {
		var view nodes.View
		if view, in.NodesErr = nodes.NewView(ctx, reader.Session); in.NodesErr == nil {
			in.Nodes = view
		}
	}
	if in.Webhooks = c.Webhooks; b.Spec.Evacuation != nil || slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Blocked != nil }) {
		// A watch that does not work brings another pass once it does.
		in.Budgets, _ = budget.List(ctx, reader.Session, reader.Client, b.Namespace)
	}
	if in.Policy == "" {
		hpa := reader.Rival(ctx, b.Namespace, spec.Self(b))
		in.Autoscaled, in.Brief = hpa.Exists() && (spec.Fallback(b) != nil || spec.MayFollow(b)), hpa.ByMemory
	}
	var copies []string
	if ref := b.Spec.WorkloadRef; ref != nil {
		generation := convert.Previous(b, spec.ImpliedPrefix+ref.Name).Memory.Generation
		if in.Workload, in.WorkloadErr = api.pools.guard(api.pools.Read(ctx, b.Namespace, ref.Name, generation)); in.Workload != nil {
			copies = in.Workload.Copies.InUse
		}
	}
	in.Siblings, err = c.siblings(ctx, b, copies)
	return in, err
}
