// Package observe is the first step of a pass. It reads a Balancer's targets, and judges nothing.
package observe

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/workqueue"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/scale"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Input is what a pass starts from. None of it is changed.
type Input struct {
	Now      time.Time
	Balancer *v1alpha1.Balancer
	Siblings Siblings
	// Claims are read before the targets, so one that is Bound is no newer than the game servers.
	Claims []v1alpha1.ReplicaClaim
	// Drains has the drain in force on each target that has one. With DrainsUnsure, there may be more.
	Drains       map[string]drain.Drain
	DrainsUnsure bool
	// Policy names the BalancerPolicy in whose turns the Balancer moves, if any. Turn is nil while it has none.
	Policy string
	Turn   *v1alpha1.Turn
	target.Notices
	// Budgets are the namespace's PodDisruptionBudgets, if the Balancer evacuates or has a blocked target.
	Budgets []budget.Budget
	// Workload is nil if the Balancer has no workloadRef, or if WorkloadErr says why it cannot be read.
	Workload    *pool.Workload
	WorkloadErr error
	// LongestHold, if set, is the administrator's cap, which the Balancer already has.
	LongestHold time.Duration
	// Autoscaled is set if an HPA points at the Balancer.
	Autoscaled bool
	// Confirm has the workload read again, past the watches.
	Confirm bool
	Notes   Notes
}

// Observation is the input, and what was found of the targets.
type Observation struct {
	Input
	// Obstacle, if set, is the reason for which no target was read. Invalid, Cycle or Holder may say more.
	Obstacle string
	Invalid  field.ErrorList
	Cycle    []string
	Holder   string

	// Targets has spec.targets first, and then the rest of the workload and its retired copies.
	Targets []room.Target
	// Rooms are those that have a target, in the order in which they move.
	Rooms []room.Room
	// Unpatched names a PodDisruptionBudget that keeps Karpenter from replacing the nodes of the Balancer's pods.
	Unpatched string

	// WorkloadStatus is nil unless a workload has been read.
	WorkloadStatus *v1alpha1.WorkloadStatus
	// Confirmation, if set, replaces Notes.Pools for a second observation, on which any write must rest.
	Confirmation *pool.Notes
}

// Finder finds targets.
type Finder interface {
	Find(context.Context, target.Query) (target.Target, error)
	// Pools is called only for a Balancer with a workload.
	Pools() pool.Store
}

// Balancer reads the targets of a Balancer that can be acted on, that many at once.
func Balancer(ctx context.Context, finder Finder, in Input, atOnce int) *Observation {
	o := screen(in)
	if o.Obstacle != "" {
		return o
	}
	pools := o.openPools(ctx, finder)
	if o.Obstacle != "" {
		return o
	}
	b := in.Balancer
	objects := &scale.Room{
		Find: finder.Find, Failures: in.Notes.Failures, Ahead: in.Notes.Ahead,
		Query: target.Query{Balancer: b, Now: in.Now, Notices: o.Notices, Autoscaled: in.Autoscaled, Budgets: in.Budgets},
	}
	all := o.Listed()
	o.Targets = make([]room.Target, len(all))
	for i, listed := range all {
		o.Targets[i] = room.Target{Target: listed, Index: i, Key: spec.TargetKey(b, listed), Previous: convert.Remembered(b, listed)}
		if spec.IsPool(b, listed) {
			pools.Read(ctx, &o.Targets[i])
		} else {
			objects.Targets = append(objects.Targets, &o.Targets[i])
		}
	}
	if len(objects.Targets) > 0 {
		o.Rooms = append(o.Rooms, objects)
	}
	// A read that is out of time must still report that.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), atOnce, len(objects.Targets), func(i int) { objects.Read(ctx, objects.Targets[i]) })
	o.Unpatched = unpatched(ctx, o)
	return o
}

// HolderOf names an older Balancer that also lists a target that was found.
func (o *Observation) HolderOf(t *room.Target) string {
	if t.Found == nil {
		return ""
	}
	return o.Siblings.olderHolder(o.Balancer, t.Key)
}

// unpatched passes over a budget to which a spare pod gives room.
func unpatched(ctx context.Context, o *Observation) string {
	size := int64(o.Balancer.Status.DesiredReplicas)
	for i := range o.Targets {
		t := &o.Targets[i]
		tight, found := budget.Tight(t.State.Budgets, size)
		spared := t.Spares && tight.Slack(size) == 0
		if found && !spared && t.State.Reading.Requested > 0 && o.Nodes != nil && o.Nodes.Karpenter(ctx) {
			return tight.Name
		}
	}
	return ""
}

// screen looks for what keeps a Balancer from being acted on, whatever its targets do.
func screen(in Input) *Observation {
	o, b := &Observation{Input: in}, in.Balancer
	if stored.Problem(b) != "" {
		o.Obstacle = v1alpha1.ReasonUndecodable
		return o
	}
	if b.Generation != in.Notes.Valid {
		if o.Invalid = validate.Balancer(b); len(o.Invalid) > 0 {
			o.Obstacle = v1alpha1.ReasonInvalidSpec
			return o
		}
	}
	switch o.Cycle = validate.Cycle(b, in.Siblings.Nested); {
	case o.Cycle != nil:
		o.Obstacle = v1alpha1.ReasonCycle
	case b.Spec.WorkloadRef == nil:
	case in.WorkloadErr != nil:
		o.Obstacle = obstacleOf(in.WorkloadErr)
	default:
		if o.Holder = in.Siblings.olderHolder(b, spec.Identity(spec.Deployment(b.Spec.WorkloadRef.Name))); o.Holder != "" {
			o.Obstacle = v1alpha1.ReasonWorkloadHeld
		}
	}
	return o
}
