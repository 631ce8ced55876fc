package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// Effects lists the Balancers that a drain touches. Those that cannot finish come last, next to the sum.
func (t Terminal) Effects(effects []plan.Effect) []Line {
	effects = slices.Clone(effects)
	slices.SortStableFunc(effects, func(a, b plan.Effect) int { return cmp.Compare(min(a.Staying, 1), min(b.Staying, 1)) })
	rows := []Line{heading("NAMESPACE", "BALANCER", "TARGETS", "REPLICAS", "STAYING")}
	var replicas, staying, stalled int64
	for _, e := range effects {
		var stays Span
		if replicas, staying = replicas+e.Replicas, staying+e.Staying; e.Staying > 0 {
			stays = Span{fmt.Sprintf("%d (%s)", e.Staying, e.Why), Red}
			stalled++
		}
		rows = append(rows, Line{
			{Text: t.name(e.Namespace)}, {Text: t.name(e.Name)}, {Text: t.name(strings.Join(printable.Abridged(e.Targets), ","))}, number(e.Replicas), stays,
		})
	}
	sum := Span{fmt.Sprintf("Balancers: %d. Replicas to move: %d.", len(effects), replicas-staying), Green}
	if stalled > 0 {
		sum = Span{fmt.Sprintf("%s Replicas that must stay: %d, in %d of the Balancers.", sum.Text, staying, stalled), Red}
	}
	return slices.Concat(t.fit(rows, 3), []Line{nil}, t.Wrap(sum))
}
