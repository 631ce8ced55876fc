package e2e

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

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
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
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

// steerThrough has n processes serve the namespace's mutating webhooks, and returns the flags for each.
func (s *scenario) steerThrough(n int) [][]string {
	s.Helper()
	s.unsteered()
	flags, undo, err := s.cluster.SteerThrough(s.ctx, s.ns, n)
	s.must(err)
	s.Cleanup(func() { s.must(undo()) })
	for i := range flags {
		flags[i] = append(flags[i], "--namespace", s.ns)
	}
	return flags
}

// awaitSteering waits until two pods in a row would be steered. A process that has just started may have yet to serve.
func (s *scenario) awaitSteering() {
	s.Helper()
	s.eventually(func() error {
		var sets appsv1.ReplicaSetList
		if s.must(s.cluster.Client.List(s.ctx, &sets, client.InNamespace(s.ns))); len(sets.Items) == 0 {
			return errors.New("there is no ReplicaSet")
		}
		for range 2 {
			set := sets.Items[0].DeepCopy()
			pod := &corev1.Pod{Spec: set.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: s.ns, Name: "trial", Labels: set.Spec.Template.Labels,
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))},
			}}
			if s.must(s.cluster.Client.Create(s.ctx, pod, client.DryRunAll)); pod.Annotations["balancer.x-k8s.io/cost"] == "" {
				return errors.New("a pod would not be steered")
			}
		}
		return nil
	})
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

// proxiedController replaces the scenario's own controller with one that goes through a proxy.
func (s *scenario) proxiedController(name string) (*proxy.Proxy, *cluster.Controller) {
	s.Helper()
	s.must(s.controller.Kill())
	between, err := proxy.Start(s.cluster.Config, 0)
	s.must(err)
	s.Cleanup(between.Close)
	kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	s.must(errors.Join(err, between.Redirect(kubeconfig)))
	return between, s.another(name, cluster.ControllerOptions{Kubeconfig: kubeconfig, Args: []string{"--namespace", s.ns}})
}
