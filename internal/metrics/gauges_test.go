package metrics

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestSeriesThatShareAMessageKeepTheirValues(t *testing.T) {
	s := collected(v1alpha1.Balancer{Status: v1alpha1.BalancerStatus{Targets: []v1alpha1.TargetStatus{
		{Name: "spot", GoalReplicas: 7, RequestedReplicas: 7, AvailableReplicas: 6, StuckReplicas: 1, Blocked: &v1alpha1.Blocked{}},
	}}})
	for f, want := range map[*family]float64{goalGauge: 7, requestedGauge: 7, availableGauge: 6, stuckGauge: 1, evacuatingGauge: 0, blockedGauge: 1, missingGauge: 0} {
		if series := s.series[f]; len(series) != 1 || series[0].GetGauge().GetValue() != want || series[0].GetLabel()[2].GetValue() != "spot" {
			t.Errorf("%s is %v, want %v", f.name, series, want)
		}
	}
	if s.series[evacuatingGauge][0] != s.series[missingGauge][0] {
		t.Error("two zeros with the same labels have a message each")
	}
}

// BenchmarkScrape shows what a scrape of 10,000 Balancers allocates.
func BenchmarkScrape(b *testing.B) {
	all := make([]v1alpha1.Balancer, 10_000)
	for i := range all {
		all[i].Name, all[i].Status.Targets = fmt.Sprint("b", i), []v1alpha1.TargetStatus{{Name: fmt.Sprint(i, "a"), GoalReplicas: 2}, {Name: fmt.Sprint(i, "b"), GoalReplicas: 3}}
		for j := range 8 {
			all[i].Status.Conditions = append(all[i].Status.Conditions, metav1.Condition{Type: fmt.Sprint("type", j)})
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		collected(all...)
	}
}
