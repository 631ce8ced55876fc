package render

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/evenkeel/evenkeel/internal/printable"
)

// Terminal describes where output goes. The zero value is a pipe: no colour and no limits.
type Terminal struct {
	Width, Height int
	Color         bool
}

// Detect describes the terminal behind a writer, as it is now.
func Detect(w io.Writer) Terminal {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Terminal{}
	}
	t := Terminal{Color: os.Getenv("NO_COLOR") == ""}
	t.Width, t.Height, _ = term.GetSize(int(file.Fd())) // with no size it is written to like a pipe
	return t
}

// Format turns lines into text.
func (t Terminal) Format(lines []Line) string {
	var out strings.Builder
	for _, line := range lines {
		var row strings.Builder
		for _, span := range line {
			text := printable.Text(span.Text)
			if word := strings.TrimRight(text, " "); t.Color && span.Style != Plain && word != "" {
				text = "\x1b[" + string(span.Style) + "m" + word + "\x1b[0m" + text[len(word):]
			}
			row.WriteString(text)
		}
		out.WriteString(strings.TrimRight(row.String(), " ") + "\n")
	}
	return out.String()
}

// Print writes a view whole, however tall it is.
func Print(w io.Writer, view func(Terminal) []Line) error {
	t := Detect(w)
	t.Height = 0
	_, err := io.WriteString(w, t.Format(view(t)))
	return err
}

// Screen shows a view that changes: in place on a terminal, and frame after frame on a pipe.
type Screen struct {
	Out  io.Writer
	last string
}

// Draw shows the view, unless it is the same as the last.
func (s *Screen) Draw(view func(Terminal) []Line) error {
	t := Detect(s.Out)
	lines := view(t)
	if t.Height > 0 {
		// Rows that have scrolled off could not be drawn over.
		lines = lines[:min(len(lines), max(t.Height-1, 1))]
	}
	frame, last := t.Format(lines), s.last
	s.last = frame
	switch {
	case frame == last:
		return nil
	case t.Height > 0 && last != "":
		// Go up over the last frame and erase row by row. Erasing it whole would flicker, and fill tmux's history.
		frame = fmt.Sprintf("\r\x1b[%dA\x1b[K%s\x1b[J", strings.Count(last, "\n"), strings.ReplaceAll(frame, "\n", "\n\x1b[K"))
	case last != "" && len(lines) > 1:
		frame = "\n" + frame
	}
	_, err := io.WriteString(s.Out, frame)
	return err
}
