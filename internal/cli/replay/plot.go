package replay

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// The measures of a panel, in pixels. Each column is the mean of its time.
const (
	columns, plotHeight     = 900, 160
	legendColumns, rowPitch = 5, 18
	above, below            = 44, 44
)

//go:embed plot.svg.tmpl
var plotText string

var plotTemplate = template.Must(template.New("").Parse(plotText))

// plot is a replay's available replicas over time.
type plot struct {
	length time.Duration
	// available is by target, and then by column.
	available [][columns]float64
	short     [columns]bool
}

func newPlot(length time.Duration, targets int) *plot {
	return &plot{length: length, available: make([][columns]float64, targets)}
}

func (p *plot) add(s sim.Stretch, short bool) {
	from, to := columns*s.From.Seconds()/p.length.Seconds(), columns*s.To.Seconds()/p.length.Seconds()
	for x := int(from); x < min(int(math.Ceil(to)), columns); x++ {
		p.short[x] = p.short[x] || short
		for i, n := range s.Available {
			p.available[i][x] += float64(n) * (min(to, float64(x+1)) - max(from, float64(x)))
		}
	}
}

type panel struct {
	Y, DemandY int
	Title      string
	Demand     int64
	Bands      []band
	Shorts     []int
	Ticks      []tick
}

type band struct {
	Name, Points string
	Hue, X, Y    int
}

type tick struct {
	X     int
	Label string
}

// WriteSVG draws a panel for each result: its available replicas stacked by target, with a mark over each shortfall.
func WriteSVG(w io.Writer, results []Result) error {
	var page struct {
		Height int
		Panels []panel
	}
	for _, r := range results {
		p := r.panel()
		p.Y, page.Height = page.Height+above, page.Height+above+plotHeight+below+rowPitch*((len(r.Targets)-1)/legendColumns+1)
		page.Panels = append(page.Panels, p)
	}
	return plotTemplate.Execute(w, page)
}

func (r Result) panel() panel {
	p := panel{Demand: r.Demand, Title: printable.Text(fmt.Sprintf("%.80s: full %.2f%% of the time, at %.1f%% of the cost. Red marks a shortfall", r.Balancer, r.FullPercent, r.CostPercent))}
	stacked := make([][columns]float64, len(r.Targets)+1)
	for i := range r.Targets {
		for x, n := range r.plot.available[i] {
			stacked[i+1][x] = stacked[i][x] + n
		}
	}
	top := max(slices.Max(stacked[len(r.Targets)][:]), float64(r.Demand))
	y := func(replicas float64) int { return int(math.Round(plotHeight * (1 - replicas/top))) }
	p.DemandY = y(float64(r.Demand))
	for i, t := range r.Targets {
		var points strings.Builder
		for x, n := range stacked[i+1] {
			if x == 0 || y(n) != y(stacked[i+1][x-1]) {
				fmt.Fprintf(&points, "H%dV%d", x, y(n))
			}
		}
		// The hues leave red out. Each band reaches the ground, so the highest is drawn first.
		p.Bands = slices.Insert(p.Bands, 0, band{
			Name: printable.Clip(t.Name, 24), Points: points.String(), Hue: 30 + (180+i*107)%280,
			X: i % legendColumns * columns / legendColumns, Y: plotHeight + below - rowPitch + i/legendColumns*rowPitch,
		})
	}
	for x, short := range r.plot.short {
		if short {
			p.Shorts = append(p.Shorts, x)
		}
	}
	const intervals = 6
	for i := range intervals + 1 {
		p.Ticks = append(p.Ticks, tick{i * columns / intervals, Length(r.plot.length / intervals * time.Duration(i))})
	}
	return p
}

// Length words a time in the unit that suits it.
func Length(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.1f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
	return fmt.Sprintf("%.0f min", d.Minutes())
}
