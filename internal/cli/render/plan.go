package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// A long plan shows only its first and last writes.
const firstWrites, lastWrites = 30, 10

var outcomeStyles = map[plan.Outcome]Style{plan.Settles: Green, plan.Stalls: Red, plan.Paused: Yellow, plan.Cut: Yellow}

// Plan draws a plan's writes, where they lead, and how it ends.
func (t Terminal) Plan(p plan.Plan) []Line {
	lines := slices.Concat(
		t.Wrap(Span{"Plan for Balancer " + p.Balancer, Bold}),
		t.field("Replicas", fmt.Sprintf("demand %d, total %d, floor %d, ceiling %d", p.Demand, p.Total, p.Floor, p.Ceiling)))
	for _, note := range p.Notes {
		lines = append(lines, t.field("Note", note)...)
	}
	if len(p.Writes) > 0 {
		lines = slices.Concat(lines, []Line{nil}, t.writes(p.Writes))
	}
	rows := []Line{heading("TARGET", "BEFORE", "AFTER", "AVAILABLE", "GOAL")}
	for _, target := range p.Targets {
		rows = append(rows, Line{{Text: t.name(target.Name)}, number(target.From), number(target.Requested), number(target.Available), number(target.Goal)})
	}
	return slices.Concat(lines, []Line{nil}, t.fit(rows, 1, 2, 3, 4), t.stays(p.Stays), []Line{nil},
		t.Wrap(Span{Text: fmt.Sprintf("Fewest available %d, most requested %d.", p.FewestAvailable, p.MostRequested)}),
		t.Wrap(Span{p.Message, outcomeStyles[p.Outcome]}))
}

// stays has a line for each cause in each target.
func (t Terminal) stays(stays []plan.Stay) (lines []Line) {
	var causes []plan.Stay
	pods := map[plan.Stay][]string{}
	for _, s := range stays {
		cause := plan.Stay{Target: s.Target, Why: s.Why}
		if pods[cause] = append(pods[cause], s.Pod); len(pods[cause]) == 1 {
			causes = append(causes, cause)
		}
	}
	for i, c := range causes {
		if i == 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, t.field("Stays", fmt.Sprintf("%s in %s: %s.", strings.Join(printable.Abridged(pods[c]), ", "), c.Target, c.Why))...)
	}
	return lines
}

func (t Terminal) writes(writes []plan.Write) []Line {
	hidden := len(writes) - firstWrites - lastWrites
	if hidden > 1 {
		writes = slices.Concat(writes[:firstWrites], writes[firstWrites+hidden:])
	}
	rows := []Line{heading("STEP", "TARGET", "FROM", "TO", "AVAILABLE", "REQUESTED", "REASON")}
	for i, w := range writes {
		step, reason, to := number(int64(w.Step)), string(w.Reason), Span{fmt.Sprint(w.To), Green}
		if hidden > 1 && i == firstWrites {
			rows = append(rows, Line{{"…", Dim}})
		} else if i > 0 && w.Step == writes[i-1].Step {
			step.Text = ""
		}
		if w.WaitSeconds > 0 {
			reason += fmt.Sprintf(", after %s", time.Duration(w.WaitSeconds)*time.Second)
		}
		if w.To < w.From {
			to.Style = Cyan
		}
		rows = append(rows, Line{step, {Text: t.name(w.Target)}, number(w.From), to, number(w.Available), number(w.Requested), {Text: reason}})
	}
	lines := t.fit(rows, 0, 2, 3, 4, 5)
	if hidden > 1 {
		lines = append(lines, t.Wrap(Span{fmt.Sprintf("%d writes between steps %d and %d are left out; -o json lists them.",
			hidden, writes[firstWrites-1].Step, writes[firstWrites].Step), Dim})...)
	}
	return lines
}

// fit draws a table or, where that is too wide, each row as labelled values.
func (t Terminal) fit(rows []Line, numbers ...int) []Line {
	lines := table(rows, numbers...)
	if t.Width == 0 || lines[0].cells()-2 <= t.Width {
		return lines
	}
	lines = nil
	for _, row := range rows[1:] {
		var spans []Span
		for i, cell := range row {
			if cell.Text != "" {
				spans = append(spans, Span{rows[0][i].Text + " ", Dim}, Span{cell.Text + " ", cell.Style})
			}
		}
		lines = append(lines, t.hang(2, spans...)...)
	}
	return lines
}
