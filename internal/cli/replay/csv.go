package replay

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/internal/sim"
)

// mostTitleRows is how many rows may come before the first of data.
const mostTitleRows = 10

// table is the rows of some CSV files. A row holds until its target's next.
type table struct{ rows []row }

type row struct {
	file     string
	line     int
	time     time.Time
	target   string
	capacity int64
}

// layout is where the time, the target and the capacity stand in a file's rows.
type layout [3]int

// headings are the names that each of those may have.
var headings = [3][]string{{"time", "timestamp", "date", "datetime"}, {"target", "zone", "pool"}, {"capacity"}}

// records returns a reader that has passed some rows.
func records(text []byte, separator rune, passed int) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for range passed {
		_, _ = r.Read() // the next read fails as well
	}
	return r
}

// findData returns a reader that has passed the title and the heading. With no heading, the data begin at the first row that has a time first.
func findData(text []byte) (*csv.Reader, layout, error) {
	for titles := range mostTitleRows {
		for _, separator := range ",;\t" {
			cells, _ := records(text, separator, titles).Read()
			var l layout
			for i, names := range headings {
				l[i] = slices.IndexFunc(cells, func(cell string) bool { return slices.Contains(names, strings.ToLower(strings.TrimSpace(cell))) })
			}
			switch {
			case !slices.Contains(l[:], -1):
				return records(text, separator, titles+1), l, nil
			case len(cells) >= len(l) && looksLikeTime.MatchString(strings.TrimSpace(cells[0])):
				return records(text, separator, titles), layout{0, 1, 2}, nil
			}
		}
	}
	return nil, layout{}, errors.New("line 1: want the columns time, target and capacity, in that order or under those headings")
}

func (t *table) read(file string, text []byte) error {
	r, l, err := findData(text)
	if err != nil {
		return err
	}
	before := len(t.rows)
	for cells, err := r.Read(); !errors.Is(err, io.EOF); cells, err = r.Read() {
		if err != nil {
			return err
		} else if strings.TrimSpace(strings.Join(cells, "")) == "" {
			continue
		}
		next, err := l.parse(cells)
		next.file = file
		next.line, _ = r.FieldPos(0)
		if err != nil {
			return fmt.Errorf("line %d: %w", next.line, err)
		}
		t.rows = append(t.rows, next)
	}
	if len(t.rows) == before {
		return errors.New("no row follows the heading")
	}
	return nil
}

func (l layout) parse(cells []string) (row, error) {
	cell := func(i int) string { return strings.TrimSpace(cells[l[i]]) }
	if len(cells) <= slices.Max(l[:]) || cell(1) == "" {
		return row{}, errors.New("want a time, a target and a capacity")
	}
	at, badTime := parseTime(cell(0))
	capacity, badCapacity := parseCapacity(cell(2))
	return row{time: at, target: cell(1), capacity: capacity}, cmp.Or(badTime, badCapacity)
}

var (
	looksLikeTime = regexp.MustCompile(`^[0-9][-0-9/.: +TZAPM]*$`)
	localDate     = regexp.MustCompile(`^[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{2}`)
)

// latestSecond is in the year 5138. A larger count is of milliseconds, as Grafana exports them.
const latestSecond = 1e11

// parseTime takes a time with no zone as UTC.
func parseTime(text string) (time.Time, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n < 1000*latestSecond {
		if n < latestSecond {
			n *= 1000
		}
		return time.UnixMilli(int64(n)).UTC(), nil
	}
	for _, format := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(format, strings.Replace(text, " ", "T", 1)); err == nil {
			return at, nil
		}
	}
	if localDate.MatchString(text) {
		return time.Time{}, fmt.Errorf("the time %.40q may have the day or the month first; write it as 2024-03-31 14:05", text)
	}
	return time.Time{}, fmt.Errorf("the time must be a number of seconds, or written as 2024-03-31 14:05, not %.40q", text)
}

// addTo begins once every target has had a row. The last row holds for the shortest time between two.
func (t *table) addTo(h *sim.History) error {
	slices.SortStableFunc(t.rows, func(a, b row) int { return a.time.Compare(b.time) })
	last, gap := map[string]row{}, longest
	for _, r := range t.rows {
		switch before, seen := last[r.target]; {
		case h.Capacity[r.target] != nil:
			return fmt.Errorf("%s: line %d: the target %q has a file of its own too", r.file, r.line, r.target)
		case !seen:
			h.Began = r.time
		case r.time.Equal(before.time) && r.capacity != before.capacity:
			return fmt.Errorf("%s: line %d: line %d gives %q another capacity at the same time", r.file, r.line, before.line, r.target)
		case r.time.After(before.time):
			gap = min(gap, r.time.Sub(before.time))
		}
		if last[r.target] = r; r.time.Sub(t.rows[0].time) > longest {
			return fmt.Errorf("%s: line %d: it is past the limit of %d years from line %d", r.file, r.line, mostYears, t.rows[0].line)
		}
	}
	end := t.rows[len(t.rows)-1]
	if gap == longest {
		return fmt.Errorf("%s: line %d: no target has rows at two times, so the history has no length", end.file, end.line)
	}
	for _, r := range t.rows {
		if !r.time.After(h.Began) {
			delete(h.Capacity, r.target)
		}
		h.Add(r.target, max(r.time.Sub(h.Began), 0), r.capacity)
	}
	h.Length = min(h.Length, end.time.Sub(h.Began)+gap)
	return nil
}
