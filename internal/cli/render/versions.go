package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// versions says which pools have which version, for a workload's copies or during a release.
func (t Terminal) versions(b *v1alpha1.Balancer) (lines []Line) {
	w := b.Status.Workload
	if w == nil && !slices.ContainsFunc(b.Status.Targets, func(s v1alpha1.TargetStatus) bool { return s.Release != nil }) {
		return nil
	}
	var order []string
	pools := map[string][]string{}
	for _, s := range b.Status.Targets {
		if s.Version == "" || spec.Implied(b, s.Name) && s.RequestedReplicas == 0 {
			continue
		}
		version := fmt.Sprintf("%.8s %s", s.Version, s.Image)
		switch {
		case w == nil || w.Version == w.WorkingVersion && s.Version == w.Version:
		case s.Version == w.Version:
			version += " (new)"
		case s.Version == w.WorkingVersion:
			version += " (working)"
		}
		if pools[version] == nil {
			order = append(order, version)
		}
		if s.Release != nil {
			s.Name += " (rolling out)"
		}
		pools[version] = append(pools[version], s.Name)
	}
	for i, version := range order {
		order[i] = version + ": " + strings.Join(abridged(pools[version]), ", ")
	}
	label := "Versions"
	for _, text := range abridged(order) {
		lines, label = append(lines, t.field(label, text)...), ""
	}
	return lines
}
