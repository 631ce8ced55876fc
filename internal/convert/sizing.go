package convert

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Sizing is how a Balancer's demand becomes its total.
func Sizing(b *v1alpha1.Balancer) balancer.Sizing {
	s := ptr.Deref(b.Spec.Sizing, v1alpha1.Sizing{})
	return balancer.Sizing{
		Allocations:     spec.Allocations(b),
		Unit:            spec.Key(b).Unit(),
		ReservedIsSpare: s.Reserved == v1alpha1.ReservedAsSpare,
		Spare:           amount(s.Spare, balancer.Amount{}),
		MinSpare:        int64(s.MinSpare),
		Min:             count(s.MinReplicas, 0),
		Max:             count(s.MaxReplicas, balancer.Unlimited),
		MinOnScaleIn:    s.MinReplicasMode == v1alpha1.MinReplicasOnScaleIn,
		ScaleInDelay:    spec.Seconds(count(s.ScaleInDelaySeconds, 0)),
		KeepsLeftovers:  s.ScaleInDelaySeconds == nil && spec.Allocations(b),
	}
}

// Sized is a decision on the Balancer's present demand and sizes, of which only the totals mean anything. It is empty for an invalid spec.
func Sized(b *v1alpha1.Balancer) balancer.Decision {
	if len(validate.Balancer(b)) > 0 {
		return balancer.Decision{}
	}
	s := Reported(b)
	if b.Spec.Replicas != nil && !spec.Allocations(b) {
		s.Demand = int64(*b.Spec.Replicas)
	}
	return balancer.Decide(s, time.Now())
}
