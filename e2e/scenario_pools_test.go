package e2e

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

const poolLabel = "balancer.x-k8s.io/target"

// poolsNow counts the pods of "web". An available one that a ReplicaSet controls is counted under its
// pool's name, or "none". A standby has "standby " before that, and a pod that is not available "waiting ".
func (s *scenario) poolsNow() sizes {
	s.Helper()
	have := sizes{}
	for _, pod := range s.pods("web") {
		name := pod.Labels[poolLabel]
		if name == "" {
			name = "none"
		} else if node := pod.Spec.NodeName; !realNodes() && node != "" && !strings.HasPrefix(node, s.ns+"-"+name) {
			name += " on " + node
		}
		if metav1.GetControllerOf(&pod).Kind != "ReplicaSet" {
			name = "standby " + name
		}
		if !observe.Available(&pod) {
			name = "waiting " + name
		}
		if pod.DeletionTimestamp == nil {
			have[name]++
		}
	}
	return have
}

// awaitPools waits until poolsNow is exactly this.
func (s *scenario) awaitPools(want sizes) {
	s.Helper()
	s.eventually(func() error {
		if have := s.poolsNow(); !maps.Equal(have, want) {
			return fmt.Errorf("want the pods %v, have %v", want, have)
		}
		return nil
	})
}

// restAt waits until the Balancer is Ready with these pods.
func (s *scenario) restAt(want sizes) {
	s.Helper()
	s.awaitPools(want)
	s.pluginSays(pluginWait(), true)
	s.awaitPools(want)
}

// balance creates the Balancer of a workload, waits until that is at rest, and begins a new record.
func (s *scenario) balance(b *v1alpha1.Balancer, want sizes) {
	s.Helper()
	s.create(b)
	s.restAt(want)
	s.mark()
}

// follow passes on every change of a kind from now until the scenario ends.
func (s *scenario) follow(list client.ObjectList, see func(watch.EventType, runtime.Object)) {
	s.Helper()
	s.must(s.cluster.Client.List(s.ctx, list, client.InNamespace(s.ns)))
	from := &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}
	s.must(meta.SetList(list, nil))
	watcher, err := s.cluster.Client.Watch(s.ctx, list, &client.ListOptions{Namespace: s.ns, Raw: from})
	s.must(err)
	go func() {
		for event := range watcher.ResultChan() {
			see(event.Type, event.Object)
		}
	}()
}

// countStarts returns a function that checks how many pods have been created since it was last called.
func (s *scenario) countStarts() (expect func(least, most int64)) {
	var started atomic.Int64
	s.follow(&corev1.PodList{}, func(change watch.EventType, _ runtime.Object) {
		if change == watch.Added {
			started.Add(1)
		}
	})
	return func(least, most int64) {
		s.Helper()
		n := started.Swap(0)
		if s.Logf("%d pods were started", n); n < least || n > most {
			s.Fatalf("want from %d to %d", least, most)
		}
	}
}

// expectReported has the scenario fail if the Deployment's own status ever shows fewer available.
func (s *scenario) expectReported(least int32) {
	var fewest atomic.Int32
	fewest.Store(least)
	s.follow(&appsv1.DeploymentList{}, func(_ watch.EventType, object runtime.Object) {
		if d, ok := object.(*appsv1.Deployment); ok {
			fewest.Store(min(fewest.Load(), d.Status.AvailableReplicas))
		}
	})
	s.Cleanup(func() {
		if fewest.Load() < least {
			s.Errorf("the Deployment reported %d available, want at least %d", fewest.Load(), least)
		}
	})
}

// unsteered takes the namespace away from the shared mutating webhooks.
func (s *scenario) unsteered() {
	s.Helper()
	s.needsSimulatedNodes()
	s.kubectl("label", "namespace", s.ns, "steering=off", "--overwrite")
}

// steerThrough gives the namespace the shipped mutating webhooks, served by n processes that take turns call by call.
// It returns the flags for each process.
func (s *scenario) steerThrough(n int) (flags [][]string) {
	s.Helper()
	s.unsteered()
	var backends []*url.URL
	for range n {
		port, err := cluster.FreePort()
		s.must(err)
		backends = append(backends, &url.URL{Scheme: "https", Host: fmt.Sprint("127.0.0.1:", port)})
		flags = append(flags, []string{"--namespace", s.ns, "--webhook-secret", cluster.WebhookName, "--webhook-bind-address", backends[len(backends)-1].Host})
	}
	var calls atomic.Int64
	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(backends[calls.Add(1)%int64(n)]) },
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, ErrorLog: log.New(io.Discard, "", 0),
	})
	s.Cleanup(front.Close)

	var shipped admissionv1.MutatingWebhookConfiguration
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Name: cluster.WebhookName}, &shipped))
	own := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.ns}, Webhooks: shipped.Webhooks}
	for i, hook := range own.Webhooks {
		own.Webhooks[i].NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.ns}}
		own.Webhooks[i].ClientConfig = admissionv1.WebhookClientConfig{
			URL: new(front.URL + *hook.ClientConfig.Service.Path), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}),
		}
	}
	s.must(s.cluster.Client.Create(s.ctx, own))
	s.Cleanup(func() { s.must(s.cluster.Client.Delete(s.ctx, own)) })
	return flags
}

// another starts a process that ends with the scenario.
func (s *scenario) another(name string, options cluster.ControllerOptions) *cluster.Controller {
	s.Helper()
	options.Name = s.ns + "-" + name
	process, err := s.cluster.StartController(s.ctx, options)
	s.must(err)
	s.Cleanup(func() { s.must(process.Kill()) })
	return process
}
