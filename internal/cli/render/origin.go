package render

import (
	"slices"

	"github.com/evenkeel/evenkeel/internal/cli/origin"
)

// Origin draws who has placed a Deployment or a pod, and why. Its Balancer follows, if it has one.
func (t Terminal) Origin(o *origin.Origin) []Line {
	lines := t.Wrap(Span{o.Kind + " " + o.Namespace + "/" + o.Name, Bold})
	for _, f := range [][2]string{{"Runs", o.Runs}, {"Because", o.Because}, {"Placed", o.Placed}, {"Overrides", o.Overrides}} {
		if f[1] != "" {
			lines = append(lines, t.field(f[0], f[1])...)
		}
	}
	if o.Balancer == nil {
		return lines
	}
	return slices.Concat(lines, []Line{nil}, t.Status(o.Balancer))
}
