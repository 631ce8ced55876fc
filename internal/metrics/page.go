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
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/policy"
)

// Page serves the registry's metrics, and then the gauges one by one. A registry would hold all
// series of a scrape at once, which for 10,000 Balancers is over 100 MiB. A standby reports no gauge.
type Page struct {
	Cache   client.Reader
	Watches *watch.Set
	Elected <-chan struct{}
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var list v1alpha1.BalancerList
	var policies []v1alpha1.BalancerPolicy
	families, err := metrics.Registry.Gather()
	select {
	case <-p.Elected:
		err = cmp.Or(err, p.Cache.List(r.Context(), &list, client.UnsafeDisableDeepCopy))
		for _, watched := range policy.Watched(p.Watches) {
			policies = append(policies, *watched)
		}
	default:
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	format := expfmt.Negotiate(r.Header)
	w.Header().Set("Content-Type", string(format))
	// Encoding fails only when the scraper has gone.
	out := expfmt.NewEncoder(w, format)
	for _, family := range families {
		_ = out.Encode(family)
	}
	send(out, dto.MetricType_COUNTER, counters, list.Items, balancerLabels)
	send(out, dto.MetricType_GAUGE, gauges, list.Items, balancerLabels)
	send(out, dto.MetricType_GAUGE, policyGauges, policies, policyLabels)
}

func balancerLabels(b *v1alpha1.Balancer, more []label) []label {
	return append(more, label{"namespace", b.Namespace}, label{"balancer", b.Name})
}

func policyLabels(p *v1alpha1.BalancerPolicy, more []label) []label {
	return append(more, label{"policy", p.Name})
}

// send has the series share their labels and values. named adds the labels that name an object.
func send[T subject](out expfmt.Encoder, kind dto.MetricType, all []gauge[T], objects []T, named func(*T, []label) []label) {
	pairs := map[label]*dto.LabelPair{}
	for _, g := range all {
		family := &dto.MetricFamily{Name: new("evenkeel_" + g.name), Help: &g.help, Type: &kind}
		values := map[float64]*dto.Gauge{}
		for i := range objects {
			g.read(&objects[i], func(value float64, more ...label) {
				if values[value] == nil {
					values[value] = &dto.Gauge{Value: new(value)}
				}
				labels := named(&objects[i], more)
				series := &dto.Metric{Gauge: values[value], Label: make([]*dto.LabelPair, 0, len(labels))}
				if kind == dto.MetricType_COUNTER {
					series.Gauge, series.Counter = nil, &dto.Counter{Value: series.GetGauge().Value}
				}
				for _, l := range labels {
					if pairs[l] == nil {
						pairs[l] = &dto.LabelPair{Name: new(l.name), Value: new(l.value)}
					}
					series.Label = append(series.Label, pairs[l])
				}
				slices.SortFunc(series.Label, func(x, y *dto.LabelPair) int { return strings.Compare(x.GetName(), y.GetName()) })
				family.Metric = append(family.Metric, series)
			})
		}
		if len(family.GetMetric()) > 0 && out.Encode(family) != nil {
			return
		}
	}
}
