package validate

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Cycle returns the names along a chain of Balancers that leads from b back to b, or nil if there is none.
// lookUp returns nil for a Balancer that does not exist.
func Cycle(b *v1alpha1.Balancer, lookUp func(name string) *v1alpha1.Balancer) []string {
	seen := map[string]bool{}
	var follow func(*v1alpha1.Balancer) []string
	follow = func(from *v1alpha1.Balancer) []string {
		for _, t := range from.Spec.Targets {
			name := t.ScaleTargetRef.Name
			if seen[name] || !spec.IsBalancer(t.ScaleTargetRef) {
				continue
			}
			if name == b.Name {
				return []string{from.Name, name}
			}
			seen[name] = true
			if next := lookUp(name); next != nil {
				if rest := follow(next); rest != nil {
					return append([]string{from.Name}, rest...)
				}
			}
		}
		return nil
	}
	return follow(b)
}
