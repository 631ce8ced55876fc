package spec

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
)

// Allocations reports whether the Balancer's demand is read from its game servers.
func Allocations(b *v1alpha1.Balancer) bool {
	return b.Spec.Sizing != nil && b.Spec.Sizing.Demand == v1alpha1.DemandAllocations || Key(b).Name != ""
}

// Key is the counter or the list that makes the demand, if one does.
func Key(b *v1alpha1.Balancer) agones.Key {
	if s := b.Spec.Sizing; s != nil && (s.Demand == v1alpha1.DemandCounter || s.Demand == v1alpha1.DemandList) {
		return agones.Key{Demand: s.Demand, Name: s.Key}
	}
	return agones.Key{}
}

// Adopts reports whether the Balancer has no spec.replicas, and needs one unless it follows its workload.
func Adopts(b *v1alpha1.Balancer) bool { return b.Spec.Replicas == nil && !Allocations(b) }
