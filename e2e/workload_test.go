package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var printedCommand = regexp.MustCompile(`kubectl -n .*`)

// follow runs the commands that the plugin has printed, as a user would paste them, and expects so many.
func (s *scenario) follow(out string, commands int) {
	s.Helper()
	found := printedCommand.FindAllString(out, -1)
	if len(found) != commands {
		s.Fatalf("want %d commands in:\n%s", commands, out)
	}
	for _, command := range found {
		cmd := exec.CommandContext(s.ctx, "sh", "-c", `kubectl() { "$0" "$@"; }; `+command, s.cluster.KubectlPath())
		cmd.Env = s.cluster.Env()
		if out, err := cmd.CombinedOutput(); err != nil {
			s.Fatalf("%s: %v: %s", command, err, out)
		}
	}
}

// thereAndBack takes a running Deployment of 12 to 8 and 4, and out again.
func (s *scenario) thereAndBack() {
	s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=2")
	s.kubectl("autoscale", "deployment/web", "--min=12", "--max=20")
	b, _ := s.twoToOne()
	s.mark()
	seen, original := s.versions(), s.deploymentNamed("web")
	s.create(b)
	s.awaitCondition(v1alpha1.ConditionConflict, true, "HorizontalPodAutoscaler web")
	s.awaitDeployments("web web-ondemand web-spot")
	s.expectUntouched("web", 12)

	s.follow(s.kubectl("balancer", "init", "web"), 1)
	s.settle(sizes{"web": 0, "web-spot": 8, "web-ondemand": 4})
	s.pluginSays(pluginWait(), true, "Versions", "ondemand, spot")
	if have := s.kubectl("get", "balancer/web", "--subresource=scale", "-o", "jsonpath={.status.selector}"); have != "app=web,target=web" {
		s.Errorf("/scale has the selector %q, want the workload's", have)
	}
	s.kubectl("wait", "pdb/web", "--for=jsonpath={.status.expectedPods}=12", "--timeout="+patience.String())

	out := s.kubectl("balancer", "release", "web", "--timeout="+(2*patience).String())
	if have := s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.name}"); have != "web" {
		s.Errorf("release has returned with the Deployments %q", have)
	}
	for _, b := range seen() {
		if b.Spec.Replicas != nil && *b.Spec.Replicas != 12 {
			s.Errorf("the demand was %d", *b.Spec.Replicas)
		}
	}
	s.follow(out, 2)
	s.settle(sizes{"web": 12, "web-spot": 0, "web-ondemand": 0})
	s.expectBounds(12, 15)
	if now := s.deploymentNamed("web"); !equality.Semantic.DeepEqual(now.Spec, original.Spec) || !maps.Equal(now.Annotations, original.Annotations) {
		s.Errorf("the Deployment was\n%v\nand is now\n%v", original, now)
	}
}

func TestWorkloadThereAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(12)
		s.kubectl("expose", "deployment/web", "--port=80")
		s.thereAndBack()
	})
}

func TestRealWorkloadThereAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(12)
		traffic := s.startTraffic()
		s.thereAndBack()
		traffic.expectNoLoss()
	})
}

func TestWorkloadAppliedAgain(t *testing.T) {
	t.Parallel()
	chart := cluster.Path("e2e", "testdata", "chart")
	render := func(s *scenario, values string) string { return s.helm("template", "web", chart, "--set", values) }
	for name, ship := range map[string]func(s *scenario, values string){
		"helm": func(s *scenario, values string) {
			s.helm("upgrade", "--install", "web", chart, "--namespace", s.ns, "--set", values)
		},
		"client side": func(s *scenario, values string) { s.apply(render(s, values)) },
		"server side": func(s *scenario, values string) { s.apply(render(s, values), "--server-side") },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				ship(s, "replicas=")
				s.kubectl("scale", "deployment/web", "--replicas=3")
				b, _ := s.twoToOne()
				b.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(`{"spec": {"containers": [{"name": "app", "ports": [{"containerPort": 80}]}]}}`)}
				applyBalancer := func() { s.apply(s.yamlOf(b), fmt.Sprintf("--server-side=%t", name != "client side")) }
				applyBalancer()
				s.settle(sizes{"web": 0, "web-spot": 2, "web-ondemand": 1})
				s.awaitCondition(v1alpha1.ConditionReady, true)
				s.expectNoWrites(func() {
					for range 3 {
						ship(s, "replicas=")
						applyBalancer()
					}
				})

				c := s.deploymentNamed("web-spot")
				if want := map[string]string{"team": "shop", "balancer.x-k8s.io/target": "spot"}; !maps.Equal(c.Labels, want) {
					s.Errorf("the copy has the labels %v, want %v", c.Labels, want)
				}
				for key := range c.Annotations {
					if !strings.HasPrefix(key, "balancer.x-k8s.io/") && !strings.HasPrefix(key, "deployment.kubernetes.io/") {
						s.Errorf("the copy has the annotation %s", key)
					}
				}

				// A manifest that sets replicas refills the workload each time. The copies must not notice.
				s.mark()
				for range 4 {
					ship(s, "replicas=3")
					s.settle(sizes{"web": 0})
				}
				s.awaitEvent("Refilled", "make it 0")
				s.awaitCondition(v1alpha1.ConditionReady, true)
				s.expectCondition(v1alpha1.ConditionConflict, false)
				s.expectUntouched("web-spot", 2)
				s.expectUntouched("web-ondemand", 1)
			})
		})
	}
}

func TestWorkloadThatIsRefilledWithoutEnd(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(3)
		b, _ := s.twoToOne()
		s.start(b, sizes{"web": 0, "web-spot": 2, "web-ondemand": 1})
		s.eventually(func() error {
			s.editDeployment("web", func(spec *appsv1.DeploymentSpec) { spec.Replicas = new(int32(3)) })
			return checkCondition(s.balancer(), v1alpha1.ConditionConflict, true, "keeps rewriting")
		})
		s.settle(sizes{"web": 0})
		s.expectUntouched("web-spot", 2)
		s.expectUntouched("web-ondemand", 1)
	})
}

func TestWorkloadWhoseCopyIsEditedWithoutEnd(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(0)
		b, _ := s.twoToOne()
		s.start(b, sizes{})
		s.eventually(func() error {
			s.editDeployment("web-spot", func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 1 })
			return checkCondition(s.balancer(), v1alpha1.ConditionReady, false, "CopyFailed", "web-spot", "keeps changing")
		})
		s.awaitCondition(v1alpha1.ConditionReady, true)
		if s.deploymentNamed("web-spot").Spec.MinReadySeconds != 0 {
			s.Error("the last edit was not put back")
		}
	})
}

func TestWorkloadOwnsItsCopies(t *testing.T) {
	run(t, func(s *scenario) {
		b, _ := s.twoToOne()
		b.Spec.Replicas = new(int32(3))
		s.create(b.DeepCopy())
		s.awaitCondition(v1alpha1.ConditionReady, false, "WorkloadNotFound", "spec.workloadRef", "Deployment web does not exist")
		s.awaitDeployments("")
		s.create(fixture.Target{Name: "web"}.Deployment())
		running := sizes{"web": 0, "web-spot": 2, "web-ondemand": 1}
		s.settle(running)
		s.mark()

		second := b.DeepCopy()
		second.Name, second.Spec.Policy, second.Spec.Targets = "younger", nil, []v1alpha1.Target{{Name: "third", Overlay: &v1alpha1.Overlay{}}}
		s.create(second)
		s.eventually(func() error {
			return checkCondition(s.balancerNamed("younger"), v1alpha1.ConditionConflict, true, "older Balancer web")
		})
		s.kubectl("delete", "balancer/younger", "balancer/web")

		// A new Balancer, and then a new workload, take over the same copies.
		uid := s.deploymentNamed("web-spot").UID
		b.Spec.Replicas = nil
		s.create(b)
		s.awaitDemand(3)
		s.kubectl("delete", "deployment/web", "--cascade=orphan")
		s.awaitCondition(v1alpha1.ConditionReady, false, "WorkloadNotFound")
		s.create(fixture.Target{Name: "web"}.Deployment())
		s.eventually(func() error {
			for _, name := range []string{"web-spot", "web-ondemand"} {
				if !metav1.IsControlledBy(s.deploymentNamed(name), s.deploymentNamed("web")) {
					return fmt.Errorf("%s is not owned by the new workload", name)
				}
			}
			return nil
		})
		s.awaitDeployments("web web-ondemand web-spot")
		s.expectUntouched("web-spot", 2)
		s.expectUntouched("web-ondemand", 1)
		if s.deploymentNamed("web-spot").UID != uid {
			s.Error("the copy was made anew")
		}

		s.kubectl("delete", "deployment/web")
		s.awaitDeployments("")
	})
}

func TestWorkloadLeavesAStrangerAlone(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(3)
		s.deployment("web-spot", 2)
		s.settle(sizes{"web-spot": 2})
		b, _ := s.twoToOne()
		s.create(b)
		s.awaitCondition(v1alpha1.ConditionConflict, true, "Deployment web-spot", "not a copy")
		s.settle(sizes{"web": 0, "web-ondemand": 3})
		s.expectCondition(v1alpha1.ConditionReady, false)
		out, err := s.tryKubectl(s.kubectl("get", "balancer/web", "-o", "yaml"), "balancer", "plan", "-f", "-")
		if err != nil || !strings.Contains(out, "is not a copy") {
			s.Errorf("want the plan to tell of the stranger, have %v: %s", err, out)
		}
		if stranger := s.deploymentNamed("web-spot"); stranger.Generation != 1 || len(stranger.OwnerReferences) > 0 {
			s.Fatalf("the stranger was touched: %v", stranger)
		}

		s.kubectl("delete", "deployment/web-spot")
		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.settle(sizes{"web-spot": 2, "web-ondemand": 1})
	})
}

func TestWorkloadPlanIsWhatHappens(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(4)
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot", "ondemand"))
		plan := func(file string, words ...string) {
			s.Helper()
			if out, err := s.tryKubectl(file, "balancer", "plan", "-f", "-"); err != nil || !mentions(strings.Join(strings.Fields(out), " "), words...) {
				s.Fatalf("want a plan with %q, have %v:\n%s", words, err, out)
			}
		}
		plan(s.yamlOf(b), "created as the copy web-spot", "would be set to 4", "spot 0 4 4 4", "deployment/web 4 0 0 0", "Fewest available 4, most requested 5")
		s.start(b.DeepCopy(), sizes{"web": 0, "web-spot": 4, "web-ondemand": 0})

		shipped := fixture.Target{Name: "web"}.Deployment()
		shipped.Spec.Replicas, shipped.Spec.Template.Spec.Containers[0].Image = nil, "next"
		plan(s.documents(b, shipped), "roll out one at a time, outside this plan: spot.")

		b.Spec.Targets, b.Spec.Policy = b.Spec.Targets[1:], nil
		plan(s.yamlOf(b), "web-spot has no target, and is deleted", "ondemand 0 4 4 4", "deployment/web-spot 4 0 0 0")
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets, spec.Policy = b.Spec.Targets, nil })
		s.awaitDeployments("web web-ondemand")
		s.expectBounds(4, 5)
	})
}

func TestWorkloadThatNoLongerFitsItsOverlay(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(3)
		b, _ := s.twoToOne()
		b.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(`{"spec": {"containers": [{"name": "app", "workingDir": "/"}]}}`)}
		s.start(b, sizes{"web": 0, "web-spot": 2, "web-ondemand": 1})
		rename := func(name string) {
			s.editDeployment("web", func(spec *appsv1.DeploymentSpec) {
				spec.Template.Spec.Containers[0].Name, spec.Template.Spec.Containers[0].Env = name, []corev1.EnvVar{{Name: "VERSION", Value: "v2"}}
			})
		}
		rename("server")
		s.pluginSays(pluginWait(), false, "web-ondemand cannot be written", "image: Required value")
		s.demand(6)
		s.awaitOldVersion(6)
		rename("app")
		s.pluginSays(pluginWait(), true)
		s.must(s.checkServing("v2", 6))
	})
}
