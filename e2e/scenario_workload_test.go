package e2e

import (
	"bytes"
	"fmt"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// ownDeployment runs the Deployment "web" on any node, as a user would have it before there is a Balancer.
func (s *scenario) ownDeployment(replicas int32, changes ...func(*appsv1.DeploymentSpec)) {
	s.Helper()
	d := fixture.Target{Namespace: s.ns, Name: fixture.App, Replicas: replicas, Drains: realNodes()}.Deployment()
	for _, change := range changes {
		change(&d.Spec)
	}
	s.create(d)
	s.settle(sizes{"web": int(replicas)})
}

// overlaid turns each target of a Balancer into a pool of "web", on nodes of its own.
func (s *scenario) overlaid(b *v1alpha1.Balancer) (*v1alpha1.Balancer, map[string]fixture.Pool) {
	s.Helper()
	pools := map[string]fixture.Pool{}
	b.Spec.Replicas, b.Spec.Selector, b.Spec.WorkloadRef = nil, nil, &v1alpha1.WorkloadReference{Name: fixture.App}
	for i, t := range b.Spec.Targets {
		pools[t.Name] = s.pool(t.Name, fixture.Unlimited)
		b.Spec.Targets[i] = v1alpha1.Target{Name: t.Name, Overlay: pools[t.Name].Overlay()}
	}
	return b, pools
}

// twoToOne splits 12 replicas into 8 and 4.
func (s *scenario) twoToOne() (*v1alpha1.Balancer, map[string]fixture.Pool) {
	s.Helper()
	return s.overlaid(fixture.Proportional(s.ns, 0, map[string]int64{"spot": 2, "ondemand": 1}))
}

// ship gives a Deployment's pods a fault, and a variable by which to tell their version.
func (s *scenario) ship(name, version string, fault fixture.Fault) {
	s.Helper()
	s.editDeployment(name, func(spec *appsv1.DeploymentSpec) {
		fault.Afflict(&spec.Template)
		spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "VERSION", Value: version}}
	})
}

func versionOf(pod corev1.PodSpec) string {
	if env := pod.Containers[0].Env; len(env) > 0 {
		return env[0].Value
	}
	return "v1"
}

func (s *scenario) workloadNow() *appsv1.Deployment {
	s.Helper()
	var d appsv1.Deployment
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: s.ns, Name: "web"}, &d))
	return &d
}

// checkServing is nil if exactly so many pods are available, and all of that version.
func (s *scenario) checkServing(version string, n int) error {
	have := map[string]int{}
	var pods corev1.PodList
	s.must(s.cluster.Client.List(s.ctx, &pods, client.InNamespace(s.ns)))
	for _, pod := range pods.Items {
		if observe.Available(&pod) {
			have[versionOf(pod.Spec)]++
		}
	}
	if have[version] != n || len(have) != 1 {
		return fmt.Errorf("want %d available, all of %s, have %v", n, version, have)
	}
	return nil
}

func (s *scenario) awaitOldVersion(n int) {
	s.Helper()
	s.eventually(func() error { return s.checkServing("v1", n) })
}

func (s *scenario) awaitDeployments(want string) {
	s.Helper()
	s.eventually(func() error {
		if have := s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.name}"); have != want {
			return fmt.Errorf("want the Deployments %q, have %q", want, have)
		}
		return nil
	})
}

// expectNoWrites checks that the controller writes nothing in the namespace during an action, or for a while after it.
func (s *scenario) expectNoWrites(action func()) {
	s.Helper()
	state := func() string {
		text := s.kubectl("get", "balancers,deployments", "-o", "jsonpath={range .items[*]}{.metadata.name} {.metadata.generation} {.status.conditions}{end}")
		if *provider != "kwok" {
			return text
		}
		log, err := os.ReadFile(s.cluster.AuditLog())
		s.must(err)
		return fmt.Sprintf("%d writes, %s", bytes.Count(log, fmt.Appendf(nil, `"namespace":%q`, s.ns)), text)
	}
	time.Sleep(3 * time.Second) // the Deployments' own statuses come to rest
	before := state()
	action()
	time.Sleep(3 * time.Second)
	if after := state(); after != before {
		s.Fatalf("want no write; before:\n%s\nafter:\n%s", before, after)
	}
}
