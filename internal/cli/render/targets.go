package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/printable"
)

const narrowestBar, widestBar = 10, 40

const (
	// returning is a blocked target that starts replicas again. The status counts those as stuck until they are up.
	returning v1alpha1.TargetState = "Returning"
	// contested is a target whose state is Unknown for that known reason.
	contested v1alpha1.TargetState = v1alpha1.ReasonConflict
)

var stateStyles = map[v1alpha1.TargetState]Style{
	v1alpha1.TargetSteady: Green, v1alpha1.TargetFilling: Yellow, v1alpha1.TargetDraining: Cyan, returning: Yellow,
	v1alpha1.TargetEvacuating: Yellow, v1alpha1.TargetWaiting: Cyan,
	v1alpha1.TargetBlocked: Red, v1alpha1.TargetMissing: Red, v1alpha1.TargetUnknown: Red, contested: Red,
}

// The parts of a bar differ in shape too, so that it reads without colour.
var (
	availableCell  = Span{"█", Green}
	evacuatingCell = Span{"▒", Cyan}
	startingCell   = Span{"░", Yellow}
	stuckCell      = Span{"×", Red}
	emptyCell      = Span{"·", Dim}
	goalMark       = Span{"│", Bold}
)

// targets draws as many targets as fit in the given rows, those in trouble before those at rest.
func (t Terminal) targets(all []v1alpha1.TargetStatus, rows int) []Line {
	scale := int64(1)
	all = slices.Clone(all)
	for i, target := range all {
		scale = max(scale, int64(target.RequestedReplicas), int64(target.GoalReplicas))
		if target.State == v1alpha1.TargetBlocked && target.Blocked != nil && target.Blocked.Phase == v1alpha1.ProbeReturning {
			all[i].State, all[i].StuckReplicas = returning, 0
		} else if target.Reason == v1alpha1.ReasonConflict {
			all[i].State = contested
		}
	}
	lines := t.bars(all, scale)
	if t.Height == 0 || len(lines) <= rows {
		return lines
	}
	urgency := map[Style]int{Red: 2, Yellow: 1, Cyan: 1}
	shown := slices.Clone(all)
	slices.SortStableFunc(shown, func(a, b v1alpha1.TargetStatus) int {
		return cmp.Compare(urgency[stateStyles[b.State]], urgency[stateStyles[a.State]])
	})
	for len(lines) > rows && len(shown) > 1 {
		shown = shown[:len(shown)-1]
		lines = append(t.bars(shown, scale), t.Wrap(Span{fmt.Sprintf("%d of %d targets shown", len(shown), len(all)), Dim})...)
	}
	return lines
}

func (t Terminal) bars(targets []v1alpha1.TargetStatus, scale int64) []Line {
	rows := []Line{heading("TARGET", "STATE", "AVAILABLE", "REQUESTED", "GOAL")}
	for _, target := range targets {
		rows = append(rows, Line{
			{Text: t.name(target.Name)}, {string(target.State), stateStyles[target.State]},
			number(int64(target.AvailableReplicas)), number(int64(target.RequestedReplicas)), number(int64(target.GoalReplicas)),
		})
	}
	lines := table(rows, 2, 3, 4)
	room := widestBar
	if t.Width > 0 {
		room = min(room, t.Width-lines[0].cells()-1)
	}
	if room >= narrowestBar {
		for i, target := range targets {
			lines[i+1] = append(lines[i+1], bar(target, scale, room)...)
		}
	} else {
		// Too narrow for a table: each bar goes under its target.
		lines = nil
		for i, target := range targets {
			lines = append(lines, t.hang(2, rows[i+1][0], Span{Text: " "}, rows[i+1][1],
				Span{Text: fmt.Sprintf(" %d/%d, goal %d", target.AvailableReplicas, target.RequestedReplicas, target.GoalReplicas)})...)
			lines = append(lines, bar(target, scale, min(widestBar, t.Width-1)))
		}
	}
	legend := []Span{availableCell, {" available  ", Dim}, startingCell, {" starting  ", Dim}, stuckCell, {" stuck  ", Dim}, goalMark, {" goal", Dim}}
	if slices.ContainsFunc(targets, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 }) {
		legend = slices.Insert(legend, 2, evacuatingCell, Span{" evacuating  ", Dim})
	}
	return append(lines, t.Wrap(legend...)...)
}

// bar draws a target's replicas in room cells for scale replicas, and marks its goal.
// One probe or one starting replica among thousands still gets a cell.
func bar(target v1alpha1.TargetStatus, scale int64, room int) Line {
	size := func(replicas int32) int { return int((max(int64(replicas), 0)*int64(room) + scale - 1) / scale) }
	// The evacuating come last, since they are on top of the goal.
	whole := size(target.RequestedReplicas)
	target.RequestedReplicas -= max(min(target.EvacuatingReplicas, target.RequestedReplicas), 0)
	target.AvailableReplicas -= target.Memory.ServingReplicas
	starting := target.RequestedReplicas - target.AvailableReplicas - target.StuckReplicas
	leastStarting, stuck := min(size(starting), 1), size(target.StuckReplicas)
	end := max(size(target.RequestedReplicas), min(size(target.AvailableReplicas), 1)+leastStarting+stuck)
	available := min(size(target.AvailableReplicas), end-leastStarting-stuck)
	goal := size(target.GoalReplicas)
	switch target.GoalReplicas {
	case target.AvailableReplicas:
		goal = available
	case target.RequestedReplicas:
		goal = end
	}

	evacuating := max(whole-end, min(size(target.EvacuatingReplicas), 1))
	row := slices.Concat(
		slices.Repeat(Line{availableCell}, available), slices.Repeat(Line{startingCell}, end-available-stuck), slices.Repeat(Line{stuckCell}, stuck),
		slices.Repeat(Line{evacuatingCell}, evacuating), slices.Repeat(Line{emptyCell}, max(goal-end-evacuating, 0)))
	// Equal cells are joined, so that each run takes one escape sequence.
	var line Line
	row = slices.Insert(row, goal, goalMark)
	for i, cell := range row {
		if i > 0 && cell == row[i-1] {
			line[len(line)-1].Text += cell.Text
		} else {
			line = append(line, cell)
		}
	}
	return line
}

// name fits a target's name into a column.
func (t Terminal) name(name string) string {
	if t.Width == 0 {
		return name
	}
	return shorten(printable.Text(name), max(t.Width/3, 12))
}

func number(n int64) Span { return Span{Text: fmt.Sprint(n)} }
