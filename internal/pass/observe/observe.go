// Package observe is the first step of a pass. It reads a Balancer's targets, and judges nothing.
package observe

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/workqueue"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/pool"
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
	Notes      Notes
}

// Observation is the input, and what was found of the targets.
type Observation struct {
	Input
	// Obstacle, if set, is the reason for which no target was read. Invalid, Cycle or Holder may say more.
	Obstacle string
	Invalid  field.ErrorList
	Cycle    []string
	Holder   string

	// Targets has spec.targets first, and then the rest of the workload and the Retired copies.
	Targets []Target
	Retired []string
	// Census is nil without a workload.
	Census *pool.Census
	// Unpatched names a PodDisruptionBudget that keeps Karpenter from replacing the nodes of the Balancer's pods.
	Unpatched string
}

// Target is one target as it was found.
type Target struct {
	v1alpha1.Target
	// Key is the identity of its object, and Previous what the status holds about that object.
	Key      string
	Previous v1alpha1.TargetStatus
	// Found is nil, and State is empty, if it is missing or could not be read.
	Found target.Target
	State target.State
	Err   error
	// Holder names an older Balancer that lists it too.
	Holder string
	// Pool is set if it is some of the workload's pods.
	Pool bool
}

// Finder finds targets.
type Finder interface {
	Find(context.Context, target.Query) (target.Target, error)
	// Pools is called only for a Balancer with a workload.
	Pools() pool.Store
}

// Balancer reads the targets of a Balancer that can be acted on, that many at once.
func Balancer(ctx context.Context, finder Finder, in Input, atOnce int) *Observation {
	in.Brief = in.Brief || in.Workload != nil && in.Workload.Autoscaler.ByMemory
	if in.Notes.askedSinceRefusal(in.Balancer, in.Now) {
		in.Notes = in.Notes.WithoutRefusal()
	}
	o := screen(in)
	if o.Obstacle != "" {
		return o
	}
	if in.Workload != nil {
		o.Retired = retired(in)
		if o.Census, o.WorkloadErr = census(ctx, finder.Pools(), in, o.Retired); o.WorkloadErr != nil {
			o.Obstacle = v1alpha1.ReasonWorkloadUnreadable
			return o
		}
	}
	all := spec.Targets(in.Balancer, o.Retired)
	o.Targets = make([]Target, len(all))
	read := func(i int) { o.Targets[i] = find(ctx, finder, o, i, all[i]) }
	if atOnce > 1 {
		// A read that is out of time must still report that.
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), atOnce, len(all), read)
	} else {
		for i := range all {
			read(i)
		}
	}
	o.Unpatched = unpatched(ctx, o)
	return o
}

// unpatched passes over a budget to which a pool's spare standby gives room.
func unpatched(ctx context.Context, o *Observation) string {
	size := int64(o.Balancer.Status.DesiredReplicas)
	for i := range o.Targets {
		t := &o.Targets[i]
		tight, found := budget.Tight(t.State.Budgets, size)
		spared := t.Pool && t.State.Once == "" && tight.Slack(size) == 0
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
	case errors.Is(in.WorkloadErr, target.ErrMissing):
		o.Obstacle = v1alpha1.ReasonWorkloadNotFound
	case in.WorkloadErr != nil:
		o.Obstacle = v1alpha1.ReasonWorkloadUnreadable
	default:
		if o.Holder = in.Siblings.olderHolder(b, spec.Identity(spec.Deployment(b.Spec.WorkloadRef.Name))); o.Holder != "" {
			o.Obstacle = v1alpha1.ReasonWorkloadHeld
		}
	}
	return o
}

func find(ctx context.Context, finder Finder, in *Observation, i int, listed v1alpha1.Target) Target {
	b, previous := in.Balancer, convert.Remembered(in.Balancer, listed)
	t := Target{Target: listed, Key: spec.TargetKey(b, listed), Previous: previous, Pool: spec.IsPool(b, listed)}
	if t.Pool {
		t.Found, t.State = in.Census.Targets[i], in.Census.Targets[i].State()
		return t
	}
	if f := in.Notes.Failures[t.Key]; f.Reading && in.Now.Before(f.RetryAt) {
		t.Err = f.Err
		return t
	}
	found, err := finder.Find(ctx, target.Query{
		Balancer: b, Ref: listed.ScaleTargetRef, Now: in.Now, Previous: &previous, Ahead: in.Notes.Ahead[t.Key], Notices: in.Notices,
		Autoscaled: in.Autoscaled, Budgets: in.Budgets,
	})
	if t.Err = err; err != nil {
		return t
	}
	t.Found, t.State, t.Holder = found, found.State(), in.Siblings.olderHolder(b, t.Key)
	return t
}
