package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

type cached struct {
	client.Reader
	balancers []v1alpha1.Balancer
}

func (c cached) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*v1alpha1.BalancerList).Items = c.balancers
	return nil
}

// onWrite is a scraper that acts on each part of the page as it comes.
type onWrite struct {
	*httptest.ResponseRecorder
	act func(text string)
}

func (w onWrite) Write(text []byte) (int, error) {
	w.act(string(text))
	return w.ResponseRecorder.Write(text)
}

func (w onWrite) WriteString(text string) (int, error) { return w.Write([]byte(text)) }

func TestAGaugeIsSentBeforeTheNextIsBuilt(t *testing.T) {
	all, elected := make([]v1alpha1.Balancer, 1), make(chan struct{})
	all[0].Namespace, all[0].Name = "shop", "web"
	all[0].Status.Targets = []target{{Name: `a"b`, GoalReplicas: 7}, {Name: `a"b`, GoalReplicas: 8}}
	scrape := func() string {
		w := onWrite{httptest.NewRecorder(), func(text string) {
			if strings.Contains(text, "evenkeel_demand_replicas") {
				all[0].Status.DesiredReplicas = 5
			}
		}}
		(&Page{cached{balancers: all}, watch.NewSet(nil, ""), elected}).ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		return w.Body.String()
	}
	if page := scrape(); strings.Contains(page, "evenkeel_") {
		t.Errorf("a standby reports:\n%s", page)
	}
	close(elected)
	page := scrape()
	for _, want := range []string{
		`evenkeel_total_replicas{balancer="web",namespace="shop"} 5` + "\n",
		`evenkeel_target_goal_replicas{balancer="web",namespace="shop",target="a\"b"} 7` + "\n# HELP",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("want %s in:\n%s", want, page)
		}
	}
}
