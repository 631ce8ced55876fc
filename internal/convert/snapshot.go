// Package convert turns a Balancer into the decision's snapshot, and the decision's memory into a status and back.
package convert

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Snapshot turns a valid Balancer into a snapshot, with the memory in its
// status. The caller adds each target's Reading and Access, the claims, the drains and whether a window is open.
func Snapshot(b *v1alpha1.Balancer) balancer.Snapshot {
	return SnapshotOf(b, spec.Targets(b, spec.Retired(b)))
}

// SnapshotOf is Snapshot for a caller that has looked for retired copies itself.
func SnapshotOf(b *v1alpha1.Balancer, targets []v1alpha1.Target) balancer.Snapshot {
	own := ptr.Deref(b.Spec.Policy, v1alpha1.Policy{})
	easing := ptr.Deref(own.Easing, v1alpha1.Easing{})
	s := balancer.Snapshot{
		Key:    b.Namespace + "/" + b.Name,
		Demand: count(b.Spec.Replicas, 0),
		Paused: b.Spec.Paused,
		Edited: b.Generation != b.Status.ObservedGeneration,
		Sizing: Sizing(b),
		Easing: balancer.Easing{
			MaxSurge:         amount(easing.MaxSurge, balancer.Amount{Value: 25, Percent: true}),
			MaxUnavailable:   amount(easing.MaxUnavailable, balancer.Amount{}),
			ProgressDeadline: spec.ProgressDeadline(b),
		},
		Memory:  recall(&b.Status),
		Targets: make([]balancer.Target, len(targets)),

		ReplaceElsewhere: b.Spec.Evacuation != nil && b.Spec.Evacuation.ReplaceIn == v1alpha1.ReplaceInOtherTargets,
	}
	if s.Sizing.Unit != "" {
		s.Demand = int64(b.Status.Demand)
	}
	rules := spec.Rules(b)
	for i, r := range rules {
		if i == 0 {
			s.Policy = policy(r)
		} else {
			s.Groups = append(s.Groups, balancer.Group{Name: r.Name, Weight: rules[0].Weight(r.Name), Base: rules[0].Base(r.Name), Policy: policy(r)})
		}
	}
	if f := spec.Fallback(b); f != nil {
		s.Fallback = &balancer.Fallback{
			Timeout: spec.Seconds(f.StartupTimeoutSeconds), Probes: count(f.ProbeReplicas, 1), ReturnAfter: spec.Seconds(f.ReturnAfterSeconds),
			MaxReturnAfter: spec.Seconds(count(f.MaxReturnAfterSeconds, 0)), Unschedulable: optionalSeconds(f.UnschedulableTimeoutSeconds),
		}
	}
	for i, t := range targets {
		to := &s.Targets[i]
		*to = balancer.Target{
			Name: t.Name, Min: count(t.MinReplicas, 0), Max: count(t.MaxReplicas, balancer.Unlimited), MinPercent: count(t.MinPercent, 0),
			Group: spec.Level(b, t.Name), Timeout: optionalSeconds(t.StartupTimeoutSeconds), Memory: recallTarget(Remembered(b, t)),
		}
		// A workload that has yet to grow cannot give up a pod: its ReplicaSet would make another.
		to.Overflow, to.Late = spec.Follows(b) && spec.IsRest(b, t), spec.IsPool(b, t)
		if t.MaxPercent != nil {
			to.MaxPercent = new(int64(*t.MaxPercent))
		}
		if to.Price = cost.Float(t.Price); len(rules) > 0 && s.Policy != balancer.Cheapest {
			to.Weight, to.Base = rules[to.Group].Weight(t.Name), rules[to.Group].Base(t.Name)
		} else if !spec.Implied(b, t.Name) {
			to.Weight = 1
		}
	}
	return s
}

// Reported is the snapshot that a valid Balancer's status describes, for those who cannot read the targets.
func Reported(b *v1alpha1.Balancer) balancer.Snapshot {
	s := Snapshot(b)
	if s.Demand = int64(b.Status.Demand); spec.Allocations(b) {
		// The total also rests on waiting claims, and on capacities.
		s.Demand, s.Sizing = int64(b.Status.DesiredReplicas), balancer.Sizing{Min: s.Sizing.Min, Max: s.Sizing.Max, MinOnScaleIn: s.Sizing.MinOnScaleIn}
	}
	for i, listed := range spec.Targets(b, spec.Retired(b)) {
		t, status := &s.Targets[i], Remembered(b, listed)
		t.Reading = balancer.Reading{Requested: int64(status.RequestedReplicas), Available: int64(status.AvailableReplicas), Occupied: int64(status.OccupiedReplicas)}
		t.Drained = status.DrainedBy != ""
		if status.State == v1alpha1.TargetMissing {
			t.Access = balancer.Missing
		}
		if status.State == v1alpha1.TargetUnknown {
			t.Access = balancer.Frozen
		}
	}
	return s
}

func optionalSeconds(n *int32) *time.Duration {
	if n == nil {
		return nil
	}
	return new(spec.Seconds(*n))
}

func count[N int32 | int64](n *N, absent N) int64 { return int64(ptr.Deref(n, absent)) }

func amount(value *intstr.IntOrString, absent balancer.Amount) balancer.Amount {
	if value == nil {
		return absent
	}
	// Only the schema lets a value in, and it admits none that is malformed.
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, 100, false)
	return balancer.Amount{Value: int64(n), Percent: value.Type == intstr.String}
}

func policy(r spec.Rule) balancer.Policy {
	switch {
	case r.PolicyName == v1alpha1.PolicyCheapest:
		return balancer.Cheapest
	case r.PolicyName != v1alpha1.PolicyProportional:
		return balancer.Priority
	case r.Proportions != nil && r.Proportions.Rounding == v1alpha1.RoundingWebster:
		return balancer.Webster
	}
	return balancer.DHondt
}
