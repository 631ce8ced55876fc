package validate

import (
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Cycle returns the names along a chain of Balancers that leads from b back to b, or nil if there is none.
// The others are those of its namespace, by name.
func Cycle(b *v1alpha1.Balancer, others map[string]*v1alpha1.Balancer) []string {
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
			if next := others[name]; next != nil {
				if rest := follow(next); rest != nil {
					return append([]string{from.Name}, rest...)
				}
			}
		}
		return nil
	}
	return follow(b)
}

// DescribeCycle words a cycle as a fault of the spec.
func DescribeCycle(names []string) string {
	return "spec.targets: Balancers scale each other in a cycle: " + strings.Join(names, " -> ")
}
