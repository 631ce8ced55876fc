package render

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// List draws a row for each Balancer. A pipe gets each cause at the end of its row, and a terminal gets it on lines of its own.
func (t Terminal) List(list health.List, namespaces bool) (lines []Line) {
	rows := []Line{heading("NAMESPACE", "NAME", "STATE", "AVAILABLE", "TOTAL", "PLACEMENT", "HOURLY", "SAVING")}
	for _, s := range list.Items {
		state := Span{string(s.State), Yellow}
		if s.Trouble {
			state.Style = Red
		} else if s.State == health.Ready {
			state.Style = Green
		}
		money := ptr.Deref(s.Cost, v1alpha1.Cost{Hourly: "-", Saving: "-"})
		rows = append(rows, Line{
			{Text: s.Namespace}, {Text: s.Name}, state, number(int64(s.Available)), number(int64(s.Total)), {Text: s.Placement}, {Text: money.Hourly}, {Text: money.Saving},
		})
	}
	var sum []Line
	first, end := 1, len(rows[0])-2
	if namespaces {
		first = 0
	}
	if list.Cost != nil {
		end, sum = len(rows[0]), append([]Line{nil}, t.field("Total", cost.Words(list.Cost))...)
	}
	for i := range rows {
		rows[i] = rows[i][first:end]
	}
	aligned := table(rows, 3-first, 4-first)
	if lines = aligned[:1:1]; t.Width == 0 {
		lines[0] = append(lines[0], Span{"MESSAGE", Dim})
	}
	for i, s := range list.Items {
		switch row := aligned[i+1]; {
		case !s.Trouble:
			lines = append(lines, row)
		case t.Width == 0:
			lines = append(lines, append(row, Span{Text: s.Message}))
		default:
			lines = append(append(lines, row), t.hang(2, Span{Text: "  "}, Span{s.Message, Dim})...)
		}
	}
	return slices.Concat(lines, sum)
}
