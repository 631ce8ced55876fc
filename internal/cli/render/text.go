// Package render draws Balancers and plans for a terminal. Everything it writes
// passes through printable.Text, so text from elsewhere cannot drive the terminal.
package render

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/evenkeel/evenkeel/internal/printable"
)

// Style is the parameter of an ANSI graphic rendition.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Line is one row of the screen.
type Line []Span

func runeCells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// cells is how many columns text takes.
func cells(text string) (n int) {
	for _, r := range text {
		n += runeCells(r)
	}
	return n
}

func (l Line) cells() (n int) {
	for _, span := range l {
		n += cells(span.Text)
	}
	return n
}

// split cuts text after as many characters as fit, and at least one.
func split(text string, room int) (head, tail string) {
	for i, r := range text {
		if room -= runeCells(r); room < 0 && i > 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// shorten drops the middle of a name that does not fit, since names tend to differ at the end.
func shorten(name string, room int) string {
	if cells(name) <= room {
		return name
	}
	head, tail := split(name, room/2)
	for tail != "" && cells(head+"…"+tail) > room {
		_, tail = split(tail, 0)
	}
	return head + "…" + tail
}

// Wrap breaks spans at spaces into lines that fit the terminal.
func (t Terminal) Wrap(spans ...Span) []Line { return t.hang(0, spans...) }

// hang is Wrap with every line but the first indented.
func (t Terminal) hang(indent int, spans ...Span) []Line {
	if t.Width == 0 {
		return []Line{spans}
	}
	if indent > t.Width/4 {
		indent = 0
	}
	var lines []Line
	var line Line
	for _, span := range spans {
		for word := range strings.SplitAfterSeq(printable.Text(span.Text), " ") {
			for word != "" {
				used, need := line.cells(), cells(strings.TrimSuffix(word, " "))
				if used > indent && need > 0 && used+need > t.Width {
					lines, line, used = append(lines, line), Line{{Text: strings.Repeat(" ", indent)}}, indent
				}
				head, tail := word, ""
				if need > 0 && used+need > t.Width {
					head, tail = split(word, t.Width-used)
				}
				line, word = append(line, Span{head, span.Style}), tail
			}
		}
	}
	return append(lines, line)
}

// table aligns rows in columns, those of numbers to the right.
func table(rows []Line, numbers ...int) []Line {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(printable.Text(cell.Text)))
		}
	}
	lines := make([]Line, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			padding := Span{Text: strings.Repeat(" ", widths[i]-cells(printable.Text(cell.Text)))}
			if slices.Contains(numbers, i) {
				lines[r] = append(lines[r], padding, cell, Span{Text: "  "})
			} else {
				lines[r] = append(lines[r], cell, padding, Span{Text: "  "})
			}
		}
	}
	return lines
}

func heading(titles ...string) (row Line) {
	for _, title := range titles {
		row = append(row, Span{title, Dim})
	}
	return row
}
