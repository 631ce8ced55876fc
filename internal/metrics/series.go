package metrics

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// scrape holds all series at once, so they share whatever they can.
type scrape struct {
	series map[*family][]*dto.Metric
	pairs  map[[2]string]*dto.LabelPair
}

// labelled adds series that have the same labels.
type labelled struct {
	*scrape
	labels []*dto.LabelPair
	// last is used again for the same value.
	last [2]*dto.Metric
}

// with keeps the labels in order of their names.
func (l *labelled) with(name, value string) *labelled {
	pair := l.pairs[[2]string{name, value}]
	if pair == nil {
		pair = &dto.LabelPair{Name: new(name), Value: new(value)}
		l.pairs[[2]string{name, value}] = pair
	}
	at, _ := slices.BinarySearchFunc(l.labels, name, func(p *dto.LabelPair, name string) int { return strings.Compare(p.GetName(), name) })
	return &labelled{scrape: l.scrape, labels: slices.Concat(l.labels[:at], []*dto.LabelPair{pair}, l.labels[at:])}
}

func (l *labelled) flag(f *family, set bool) {
	if set {
		l.count(f, 1)
	} else {
		l.count(f, 0)
	}
}

// Most series are 0 or 1.
var small = []*dto.Gauge{{Value: new(0.0)}, {Value: new(1.0)}}

func (l *labelled) count(f *family, n int32) {
	// Zeros and other values take turns, and the others are mostly alike.
	last := &l.last[0]
	if n != 0 {
		last = &l.last[1]
	}
	switch {
	case *last != nil && (*last).GetGauge().GetValue() == float64(n):
	case n == 0 || n == 1:
		*last = &dto.Metric{Label: l.labels, Gauge: small[n]}
	default:
		*last = &dto.Metric{Label: l.labels, Gauge: &dto.Gauge{Value: new(float64(n))}}
	}
	l.series[f] = append(l.series[f], *last)
}
