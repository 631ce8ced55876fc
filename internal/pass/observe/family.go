package observe

import (
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Family is a Balancer's workload, and what surrounds it.
type Family struct {
	// Workload and Selector are empty if Err says why the workload cannot be read.
	Workload target.State
	Selector string
	Err      error
	// Copies names the workload's copies.
	Copies []string
	// Troubles has, by name, the copies that could not be written.
	Troubles map[string]copier.Trouble
}

// retired names the copies that no Balancer lists.
func retired(in Input) []string {
	if len(in.Family.Copies) == 0 {
		return nil
	}
	return spec.Unlisted(in.Balancer, slices.DeleteFunc(slices.Clone(in.Family.Copies), func(name string) bool {
		return len(in.Siblings.Listing[spec.Identity(spec.Deployment(name))]) > 0
	}))
}

// IsWorkload reports whether a target is the workload itself, listed or not.
func IsWorkload(b *v1alpha1.Balancer, t v1alpha1.Target) bool {
	return b.Spec.WorkloadRef != nil && t.ScaleTargetRef.Name == b.Spec.WorkloadRef.Name && spec.IsDeployment(t.ScaleTargetRef)
}

// IsCopy reports whether a target should be a copy, retired or not.
func IsCopy(b *v1alpha1.Balancer, t v1alpha1.Target) bool {
	return t.Overlay != nil || spec.Implied(b, t.Name) && !IsWorkload(b, t)
}
