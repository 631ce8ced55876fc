// Package spec answers questions about what a spec says: its targets, rules, sizing and windows.
package spec

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// ProgressDeadline is how long nothing may advance.
func ProgressDeadline(b *v1alpha1.Balancer) time.Duration {
	easing := ptr.Deref(Easing(b), v1alpha1.Easing{})
	return Seconds(ptr.Deref(easing.ProgressDeadlineSeconds, usualDeadlineSeconds))
}

// Easing is nil if the Balancer has none.
func Easing(b *v1alpha1.Balancer) *v1alpha1.Easing {
	return ptr.Deref(b.Spec.Policy, v1alpha1.Policy{}).Easing
}

// Seconds is a field's number of seconds as a duration.
func Seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// Cheapest reports whether that is the Balancer's policy.
func Cheapest(b *v1alpha1.Balancer) bool {
	return b.Spec.Policy != nil && b.Spec.Policy.PolicyName == v1alpha1.PolicyCheapest
}

// usualFallback is what init writes, and what cheapest implies.
var usualFallback = v1alpha1.Fallback{StartupTimeoutSeconds: 180, UnschedulableTimeoutSeconds: new(int32(30)), ReturnAfterSeconds: 30}

// Fallback is nil if the Balancer has none. It must not be changed.
func Fallback(b *v1alpha1.Balancer) *v1alpha1.Fallback {
	switch p := b.Spec.Policy; {
	case p == nil:
		return nil
	case !Cheapest(b), p.Fallback != nil && p.Fallback.UnschedulableTimeoutSeconds != nil:
		return p.Fallback
	}
	f := ptr.Deref(b.Spec.Policy.Fallback, usualFallback)
	f.UnschedulableTimeoutSeconds = usualFallback.UnschedulableTimeoutSeconds
	return &f
}

// HoldFor is the longest that an eviction waits. It is 0 without evacuation.
func HoldFor(b *v1alpha1.Balancer) time.Duration {
	if b.Spec.Evacuation == nil {
		return 0
	}
	return Seconds(ptr.Deref(b.Spec.Evacuation.HoldSeconds, usualHoldSeconds))
}
