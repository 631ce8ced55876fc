package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/internal/cli/replay"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// Replays draws one row for each Balancer.
func (t Terminal) Replays(results []replay.Result, length time.Duration, rules sim.Rules) []Line {
	head := t.Wrap(Span{fmt.Sprintf("Replay of %s, with a start of %s and a notice of %s", replay.Length(length), rules.Start, rules.Notice), Bold})
	rows := []Line{heading("BALANCER", "DEMAND", "FULL", "COST", "SHORTFALLS", "MEAN REPLICAS")}
	for _, r := range results {
		var means []string
		targets := slices.SortedStableFunc(slices.Values(r.Targets), func(a, b replay.Target) int { return cmp.Compare(b.MeanReplicas, a.MeanReplicas) })
		for _, target := range targets {
			means = append(means, fmt.Sprintf("%s=%.1f", t.name(target.Name), target.MeanReplicas))
		}
		rows = append(rows, Line{
			{Text: t.name(r.Balancer)}, number(r.Demand), {Text: fmt.Sprintf("%.2f%%", r.FullPercent)}, {Text: fmt.Sprintf("%.1f%%", r.CostPercent)},
			number(r.Shortfalls), {Text: strings.Join(printable.Abridged(means), ", ")},
		})
		for _, note := range r.Notes {
			head = append(head, t.field("Note", r.Balancer+": "+note)...)
		}
	}
	return slices.Concat(head, []Line{nil}, t.fit(rows, 1, 2, 3, 4), []Line{nil},
		t.Wrap(Span{"FULL is the share of the time with the demand available. COST is against the demand all on the dearest target.", Dim}))
}
