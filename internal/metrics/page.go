package metrics

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Page serves the registry's metrics, and then the gauges one by one. A registry would hold all
// series of a scrape at once, which for 10,000 Balancers is over 100 MiB. A standby reports no gauge.
type Page struct {
	Cache   client.Reader
	Elected <-chan struct{}
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var list v1alpha1.BalancerList
	families, err := metrics.Registry.Gather()
	select {
	case <-p.Elected:
		err = cmp.Or(err, p.Cache.List(r.Context(), &list, client.UnsafeDisableDeepCopy))
	default:
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	format := expfmt.Negotiate(r.Header)
	w.Header().Set("Content-Type", string(format))
	// Encoding fails only when the scraper has gone.
	out, pairs := expfmt.NewEncoder(w, format), map[label]*dto.LabelPair{}
	for _, family := range families {
		_ = out.Encode(family)
	}
	for _, g := range gauges {
		if family := g.family(list.Items, pairs); len(family.GetMetric()) > 0 && out.Encode(family) != nil {
			return
		}
	}
}

// family has the series share their labels, by way of pairs.
func (g gauge) family(balancers []v1alpha1.Balancer, pairs map[label]*dto.LabelPair) *dto.MetricFamily {
	family := &dto.MetricFamily{Name: new("evenkeel_" + g.name), Help: &g.help, Type: dto.MetricType_GAUGE.Enum()}
	values := map[int32]*dto.Gauge{}
	for i := range balancers {
		b := &balancers[i]
		g.read(b, func(value int32, more ...label) {
			if values[value] == nil {
				values[value] = &dto.Gauge{Value: new(float64(value))}
			}
			series := &dto.Metric{Gauge: values[value], Label: make([]*dto.LabelPair, 0, 2+len(more))}
			for _, l := range append(more, label{"namespace", b.Namespace}, label{"balancer", b.Name}) {
				if pairs[l] == nil {
					pairs[l] = &dto.LabelPair{Name: new(l.name), Value: new(l.value)}
				}
				series.Label = append(series.Label, pairs[l])
			}
			slices.SortFunc(series.Label, func(x, y *dto.LabelPair) int { return strings.Compare(x.GetName(), y.GetName()) })
			family.Metric = append(family.Metric, series)
		})
	}
	return family
}
