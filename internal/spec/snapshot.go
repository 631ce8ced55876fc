package spec

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// Snapshot turns a valid Balancer into a snapshot, with the memory in its
// status. The caller adds each target's Reading and Access, and the claims.
func Snapshot(b *v1alpha1.Balancer) balancer.Snapshot { return SnapshotOf(b, Targets(b, Retired(b))) }

// SnapshotOf is Snapshot for a caller that has looked for retired copies itself.
func SnapshotOf(b *v1alpha1.Balancer, targets []v1alpha1.Target) balancer.Snapshot {
	policy := ptr.Deref(b.Spec.Policy, v1alpha1.Policy{})
	easing := ptr.Deref(policy.Easing, v1alpha1.Easing{})
	sizing := ptr.Deref(b.Spec.Sizing, v1alpha1.Sizing{})
	s := balancer.Snapshot{
		Key:    b.Namespace + "/" + b.Name,
		Demand: count(b.Spec.Replicas, 0),
		Paused: b.Spec.Paused,
		Sizing: balancer.Sizing{
			Allocations:  Allocations(b),
			Spare:        amount(sizing.Spare, balancer.Amount{}),
			Min:          count(sizing.MinReplicas, 0),
			Max:          count(sizing.MaxReplicas, balancer.Unlimited),
			MinOnScaleIn: sizing.MinReplicasMode == v1alpha1.MinReplicasOnScaleIn,
		},
		Easing: balancer.Easing{
			MaxSurge:         amount(easing.MaxSurge, balancer.Amount{Value: 25, Percent: true}),
			MaxUnavailable:   amount(easing.MaxUnavailable, balancer.Amount{}),
			ProgressDeadline: ProgressDeadline(b),
		},
		Memory:  recall(&b.Status),
		Targets: make([]balancer.Target, len(targets)),

		ReplaceElsewhere: b.Spec.Evacuation != nil && b.Spec.Evacuation.ReplaceIn == v1alpha1.ReplaceInOtherTargets,
	}
	if policy.PolicyName == v1alpha1.PolicyProportional {
		s.Policy = balancer.DHondt
		if policy.Proportions.Rounding == v1alpha1.RoundingWebster {
			s.Policy = balancer.Webster
		}
	}
	if f := policy.Fallback; f != nil {
		s.Fallback = &balancer.Fallback{
			Timeout: Seconds(f.StartupTimeoutSeconds), Probes: count(f.ProbeReplicas, 1), ReturnAfter: Seconds(f.ReturnAfterSeconds),
			MaxReturnAfter: Seconds(count(f.MaxReturnAfterSeconds, 0)), Unschedulable: optionalSeconds(f.UnschedulableTimeoutSeconds),
		}
	}
	for i, t := range targets {
		s.Targets[i] = balancer.Target{
			Name: t.Name, Min: count(t.MinReplicas, 0), Max: count(t.MaxReplicas, balancer.Unlimited),
			Weight: Weight(b, t.Name), Timeout: optionalSeconds(t.StartupTimeoutSeconds), Memory: recallTarget(Remembered(b, t)),
		}
	}
	return s
}

// Weight is a target's standing in a valid Balancer's policy. It is 0 for one that the policy leaves out.
func Weight(b *v1alpha1.Balancer, target string) int64 {
	policy := b.Spec.Policy
	if policy == nil && Implied(b, target) {
		return 0
	} else if policy == nil {
		return 1
	}
	if policy.PolicyName == v1alpha1.PolicyProportional {
		return policy.Proportions.TargetProportions[target]
	}
	order := policy.Priorities.TargetOrder
	if rank := slices.Index(order, target); rank >= 0 {
		return int64(len(order) - rank)
	}
	return 0
}

// ProgressDeadline is how long nothing may advance.
func ProgressDeadline(b *v1alpha1.Balancer) time.Duration {
	easing := ptr.Deref(ptr.Deref(b.Spec.Policy, v1alpha1.Policy{}).Easing, v1alpha1.Easing{})
	return Seconds(ptr.Deref(easing.ProgressDeadlineSeconds, 600))
}

// Seconds is a field's number of seconds as a duration.
func Seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

func optionalSeconds(n *int32) *time.Duration {
	if n == nil {
		return nil
	}
	return new(Seconds(*n))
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
