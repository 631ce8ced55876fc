package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// versions says which targets have which version, while one that is a Deployment of its own rolls out.
func (t Terminal) versions(b *v1alpha1.Balancer) (lines []Line) {
	if b.Spec.WorkloadRef != nil || !slices.ContainsFunc(b.Status.Targets, func(s v1alpha1.TargetStatus) bool { return s.Release != nil }) {
		return nil
	}
	var order []string
	pools := map[string][]string{}
	for _, s := range b.Status.Targets {
		if s.Version == "" {
			continue
		}
		version := fmt.Sprintf("%.8s %s", s.Version, s.Image)
		if pools[version] == nil {
			order = append(order, version)
		}
		if s.Release != nil {
			s.Name += " (rolling out)"
		}
		pools[version] = append(pools[version], s.Name)
	}
	for i, version := range order {
		order[i] = version + ": " + strings.Join(printable.Abridged(pools[version]), ", ")
	}
	label := "Versions"
	for _, text := range printable.Abridged(order) {
		lines, label = append(lines, t.field(label, text)...), ""
	}
	return lines
}
