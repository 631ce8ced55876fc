// Package metricsapi serves external.metrics.k8s.io and metrics.k8s.io from this process, so that a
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

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	podmetrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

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
`

const apiService = `---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.%[1]s}
spec:
  group: %[1]s
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: test-metrics, namespace: kube-system, port: %[2]d}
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
	external, pods := v1beta1.SchemeGroupVersion, podmetrics.SchemeGroupVersion
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/"+external.String(), serveDiscovery(external, Metric, "ExternalMetricValueList"))
	mux.HandleFunc("GET /apis/"+external.String()+"/namespaces/{namespace}/"+Metric, s.serveLoad)
	mux.HandleFunc("GET /apis/"+pods.String(), serveDiscovery(pods, "pods", "PodMetrics"))
	mux.HandleFunc("GET /apis/"+pods.String()+"/namespaces/{namespace}/pods", s.servePods)
	s.http = httptest.NewTLSServer(mux)
	port := s.http.Listener.Addr().(*net.TCPAddr).Port
	s.manifest = registration + fmt.Sprintf(apiService, external.Group, port) + fmt.Sprintf(apiService, pods.Group, port)

	_, err := c.KubectlWithInput(ctx, s.manifest, "apply", "-f", "-")
	if err == nil {
		_, err = c.Kubectl(ctx, "wait", "--for=condition=Available", "--timeout=90s", "apiservice/v1beta1."+external.Group, "apiservice/v1beta1."+pods.Group)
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

func serveDiscovery(version schema.GroupVersion, name, kind string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		reply(w, metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: version.String(),
			APIResources: []metav1.APIResource{{Name: name, Namespaced: true, Kind: kind, Verbs: []string{"get"}}},
		})
	}
}

// servePods shares the load out over the pods, as thousandths of a core. Each pod uses all the memory that it requests, whatever the load.
func (s *Server) servePods(w http.ResponseWriter, r *http.Request) {
	pods, err := s.cluster.Clientset.CoreV1().Pods(r.PathValue("namespace")).List(r.Context(), metav1.ListOptions{LabelSelector: r.FormValue("labelSelector")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.mu.Lock()
	load := s.loads[r.PathValue("namespace")]
	s.mu.Unlock()
	list := podmetrics.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: podmetrics.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
	for _, pod := range pods.Items {
		container := pod.Spec.Containers[0]
		list.Items = append(list.Items, podmetrics.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}, Timestamp: metav1.Now(),
			Containers: []podmetrics.ContainerMetrics{{Name: container.Name, Usage: corev1.ResourceList{
				corev1.ResourceCPU:    *resource.NewMilliQuantity(load/int64(len(pods.Items)), resource.DecimalSI),
				corev1.ResourceMemory: container.Resources.Requests[corev1.ResourceMemory],
			}}},
		})
	}
	reply(w, list)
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

func reply[T metav1.APIResourceList | v1beta1.ExternalMetricValueList | podmetrics.PodMetricsList](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
