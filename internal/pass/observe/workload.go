package observe

import (
	"context"
	"errors"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// openPools adds the room of the workload's pods, if there is a workload. A failure becomes the obstacle.
func (o *Observation) openPools(ctx context.Context, finder Finder) *pool.Census {
	if o.Workload == nil {
		return nil
	}
	o.Brief = o.Brief || o.Workload.Autoscaler.ByMemory
	// While the workload has copies, its own size is only a part of the demand.
	copies := o.Workload.Copies.Retired(o.Balancer, o.Siblings.Listing)
	q := pool.Query{
		Balancer: o.Balancer, Workload: o.Workload, Now: o.Now, Notices: o.Notices, Budgets: o.Budgets, Notes: ptr.Deref(o.Notes.Pools, pool.Notes{}),
		Follows: spec.MayFollow(o.Balancer) && !o.Autoscaled && len(copies) == 0, Confirm: o.Confirm,
	}
	q.Autoscaled = o.Autoscaled || q.Follows && o.Workload.Autoscaler.Exists()
	if o.Turn != nil && o.Turn.Reason == v1alpha1.TurnTrial {
		q.Trying = o.Turn.Pools
	}
	c, err := pool.Open(ctx, finder.Pools(), q)
	if err != nil {
		o.Obstacle, o.WorkloadErr = obstacleOf(err), err
		return nil
	}
	o.Rooms, o.Workload, o.Notes.Pools, o.Confirmation = append(o.Rooms, c), c.Workload, c.Notes, c.Confirmation()
	o.WorkloadStatus = new(c.Status)
	o.WorkloadStatus.Retired = copies
	return c
}

func obstacleOf(workloadErr error) string {
	if errors.Is(workloadErr, target.ErrMissing) {
		return v1alpha1.ReasonWorkloadNotFound
	}
	return v1alpha1.ReasonWorkloadUnreadable
}

// Listed is all that the Balancer scales.
func (o *Observation) Listed() []v1alpha1.Target {
	return spec.Targets(o.Balancer, ptr.Deref(o.WorkloadStatus, v1alpha1.WorkloadStatus{}).Retired)
}

// UnderHPA reports whether an HPA sets the demand, on the Balancer or on the workload that it follows.
func (o *Observation) UnderHPA() bool {
	return o.Autoscaled || o.Follows() && o.Workload.Autoscaler.Exists()
}

// Follows reports whether the demand is the workload's own size.
func (o *Observation) Follows() bool { return o.WorkloadStatus != nil && o.WorkloadStatus.Follows }
