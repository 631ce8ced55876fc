// Package metricsapi serves external.metrics.k8s.io from this process, so that a
// test decides what load the real HPA controller sees.
package metricsapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

// Metric is the name of the one metric, which has a value for each namespace.
const Metric = "load"

// The API server runs on this machine, so its localhost is ours.
const registration = `
apiVersion: v1
kind: Service
metadata: {name: test-metrics, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: test-metrics, namespace: kube-system, port: %d}
`

// Server is the metrics API of one cluster.
type Server struct {
	cluster  *cluster.Cluster
	http     *httptest.Server
	manifest string

	mu    sync.Mutex
	loads map[string]int64
}

// Start listens on loopback and returns once the cluster serves the API.
func Start(ctx context.Context, c *cluster.Cluster) (*Server, error) {
	s := &Server{cluster: c, loads: map[string]int64{}}
	prefix := "GET /apis/" + v1beta1.SchemeGroupVersion.String()
	mux := http.NewServeMux()
	mux.HandleFunc(prefix, serveDiscovery)
	mux.HandleFunc(prefix+"/namespaces/{namespace}/"+Metric, s.serveLoad)
	s.http = httptest.NewTLSServer(mux)
	s.manifest = fmt.Sprintf(registration, s.http.Listener.Addr().(*net.TCPAddr).Port)

	_, err := c.KubectlWithInput(ctx, s.manifest, "apply", "-f", "-")
	if err == nil {
		_, err = c.Kubectl(ctx, "wait", "--for=condition=Available", "--timeout=90s", "apiservice/v1beta1.external.metrics.k8s.io")
	}
	if err != nil {
		s.http.Close()
		return nil, err
	}
	return s, nil
}

// Set sets the metric's value in a namespace.
func (s *Server) Set(namespace string, load int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loads[namespace] = load
}

// Stop takes the API out of the cluster.
func (s *Server) Stop(ctx context.Context) error {
	defer s.http.Close()
	_, err := s.cluster.KubectlWithInput(ctx, s.manifest, "delete", "-f", "-")
	return err
}

func serveDiscovery(w http.ResponseWriter, _ *http.Request) {
	reply(w, metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: v1beta1.SchemeGroupVersion.String(),
		APIResources: []metav1.APIResource{{Name: Metric, Namespaced: true, Kind: "ExternalMetricValueList", Verbs: []string{"get"}}},
	})
}

func (s *Server) serveLoad(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	load := s.loads[r.PathValue("namespace")]
	s.mu.Unlock()
	reply(w, v1beta1.ExternalMetricValueList{
		TypeMeta: metav1.TypeMeta{APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: "ExternalMetricValueList"},
		Items:    []v1beta1.ExternalMetricValue{{MetricName: Metric, Timestamp: metav1.Now(), Value: *resource.NewQuantity(load, resource.DecimalSI)}},
	})
}

func reply[T metav1.APIResourceList | v1beta1.ExternalMetricValueList](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
