package stored

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
)

func TestOneBadObjectLeavesTheRestOfAListWhole(t *testing.T) {
	cases := []struct{ spec, status, problem string }{
		{`"replicas": 3`, `{"replicas": 3}`, ""},
		{`"sizing": {"maxReplicas": 3.0000000000000004}`, `{"replicas": 3}`, "sizing.maxReplicas"},
		{`"replicas": "three"`, `{"replicas": 3}`, "replicas"},
		{`"replicas": 3`, `{"replicas": 3, "progress": {"startTime": "2026-01-01T00:00:00Z"}}`, "status cannot be decoded"},
	}
	var items []string
	for i, c := range cases {
		items = append(items, fmt.Sprintf(`{"apiVersion": "balancer.x-k8s.io/v1alpha1", "kind": "Balancer", "metadata": {"name": "b%d"},
			"spec": {%s, "targets": [{"name": "spot"}]}, "status": %s}`, i, c.spec, c.status))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "balancer.x-k8s.io/v1alpha1", "kind": "BalancerList", "items": [%s]}`, strings.Join(items, ","))
	}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL}, server.Client())
	if err != nil {
		t.Fatal(err)
	}
	list, err := client.List(t.Context(), "default", labels.Everything())
	if err != nil || len(list) != len(cases) {
		t.Fatalf("%d Balancers, error %v", len(list), err)
	}
	for i, c := range cases {
		b := &list[i]
		if problem := Problem(b); (problem == "") != (c.problem == "") || !strings.Contains(problem, c.problem) {
			t.Errorf("%s has the problem %q, want %q", b.Name, problem, c.problem)
		}
		if keptStatus := b.Status.Replicas == 3; b.Name != fmt.Sprint("b", i) || len(b.Spec.Targets) != 1 || keptStatus == strings.HasPrefix(c.problem, "status") {
			t.Errorf("kept %+v", b)
		}
	}
}
