package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/tally"
)

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// server describes a target whose pods drain when they are stopped.
func (s *scenario) server(name string, pool fixture.Pool, replicas int32) fixture.Target {
	w := s.target(name, pool, replicas)
	w.Drains = true
	return w
}

// traffic is a stream of requests to the scenario's pods, through a Service.
type traffic struct {
	*scenario
	client *corev1.Pod
}

// startTraffic returns once requests get through. The client has a namespace of its
// own, where the observer does not count it, and a node that no scenario disturbs.
func (s *scenario) startTraffic() traffic {
	s.Helper()
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: fixture.App},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": fixture.App}, Ports: []corev1.ServicePort{{Port: fixture.Port}}},
	}
	s.create(service)
	t := traffic{s, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.ns + "-client", Name: "client"},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "client", Image: fixture.Image,
				Args: []string{"-load=http://" + net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(fixture.Port))},
			}},
			NodeSelector:  map[string]string{controlPlaneLabel: ""},
			Tolerations:   []corev1.Toleration{{Key: controlPlaneLabel}},
			RestartPolicy: corev1.RestartPolicyNever, // a new process would have forgotten its losses
		},
	}}
	s.must(s.cluster.EnsureNamespace(s.ctx, t.client.Namespace))
	s.Cleanup(func() {
		s.must(s.cluster.Client.Delete(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.client.Namespace}}))
	})
	s.must(s.cluster.Client.Create(s.ctx, t.client))
	s.eventually(func() error {
		count, err := t.read()
		if err == nil && (count.Sent == 0 || count.Lost > 0) {
			return errors.New(count.String())
		}
		return err
	})
	return t
}

func (t traffic) read() (count tally.Tally, err error) {
	body, err := t.cluster.Clientset.CoreV1().Pods(t.client.Namespace).ProxyGet("http", t.client.Name, strconv.Itoa(fixture.Port), "tally", nil).DoRaw(t.ctx)
	if err != nil {
		return count, fmt.Errorf("ask the client: %w", err)
	}
	return count, json.Unmarshal(body, &count)
}

// count returns the requests since the last count. A pod loses requests as it
// ends, so it waits for the pods that are terminating.
func (t traffic) count() tally.Tally {
	t.Helper()
	t.awaitTerminations(t.ns)
	count, err := t.read()
	t.must(err)
	t.Log(count)
	return count
}

func (t traffic) expectNoLoss() {
	t.Helper()
	if count := t.count(); count.Sent == 0 || count.Lost > 0 {
		t.Fatal("want every request answered")
	}
}

func (s *scenario) awaitTerminations(namespace string) {
	s.Helper()
	s.eventually(func() error {
		var pods corev1.PodList
		s.must(s.cluster.Client.List(s.ctx, &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				return fmt.Errorf("pod %s is still terminating", pod.Name)
			}
		}
		return nil
	})
}
