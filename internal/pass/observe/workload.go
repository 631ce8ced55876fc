package observe

import (
	"context"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// retired names the workload's copies that are in use, and that no Balancer lists.
func retired(in Input) []string {
	return spec.Unlisted(in.Balancer, slices.DeleteFunc(slices.Clone(in.Workload.Copies.InUse), func(name string) bool {
		return len(in.Siblings.Listing[spec.Identity(spec.Deployment(name))]) > 0
	}))
}

// census counts the workload's pods. While it has copies, its own size is only a part of the demand.
func census(ctx context.Context, store pool.Store, in Input, retired []string) (*pool.Census, error) {
	follows := spec.MayFollow(in.Balancer) && !in.Autoscaled && len(retired) == 0
	var trying []string
	if in.Turn != nil && in.Turn.Reason == v1alpha1.TurnTrial {
		trying = in.Turn.Pools
	}
	return pool.Count(ctx, store, pool.Query{
		Balancer: in.Balancer, Workload: in.Workload, Now: in.Now, Notices: in.Notices, Budgets: in.Budgets, Notes: in.Notes.Pools, Trying: trying,
		Follows: follows, Autoscaled: in.Autoscaled || follows && in.Workload.Autoscaler.Exists(), Cramped: in.Notes.Cramped(),
		Freed: in.Notes.Freed(in.Workload),
	})
}

// UnderHPA reports whether an HPA sets the demand, on the Balancer or on the workload that it follows.
func (o *Observation) UnderHPA() bool {
	return o.Autoscaled || o.Follows() && o.Workload.Autoscaler.Exists()
}

// Follows reports whether the demand is the workload's own size.
func (o *Observation) Follows() bool { return o.Census != nil && o.Census.Status.Follows }
