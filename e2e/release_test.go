package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// quickDeadline passes a little after the fallback has acted.
func quickDeadline(spec *appsv1.DeploymentSpec) {
	spec.ProgressDeadlineSeconds = new(2 * seconds(fallbackTimeout))
}

// awaitTemplate waits until a Deployment's template is of that version, whatever its pods are.
func (s *scenario) awaitTemplate(name, version string) {
	s.Helper()
	s.eventually(func() error {
		if have := versionOf(s.deploymentNamed(name).Spec.Template.Spec); have != version {
			return fmt.Errorf("%s has %s, want %s", name, have, version)
		}
		return nil
	})
}

// expectOneAtATime checks the order in which pools rolled out, over all versions of a Balancer.
func (s *scenario) expectOneAtATime(seen []*v1alpha1.Balancer, want ...string) {
	s.Helper()
	var order []string
	for _, b := range seen {
		var rolling []string
		for _, t := range b.Status.Targets {
			if t.Release != nil && t.RequestedReplicas > 0 {
				rolling = append(rolling, t.Name)
			}
		}
		if len(rolling) > 0 {
			s.must(checkCondition(b, v1alpha1.ConditionReady, false, "Releasing", rolling[0]))
			order = append(order, fmt.Sprint(rolling))
		}
	}
	if order = slices.Compact(order); fmt.Sprint(order) != fmt.Sprint(want) {
		s.Fatalf("the pools rolled out as %v, want %v", order, want)
	}
}

func TestReleaseReachesEveryPool(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(6, func(spec *appsv1.DeploymentSpec) {
			spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("100%")), MaxUnavailable: new(intstr.FromInt32(0))}
		})
		b, _ := s.overlaid(fixture.Proportional(s.ns, 0, map[string]int64{"spot": 2, "ondemand": 1, "reserve": 0}))
		s.start(b, sizes{"web": 0, "web-spot": 4, "web-ondemand": 2, "web-reserve": 0})

		for _, step := range []struct {
			version string
			command []string
		}{
			{"v2", []string{"set", "env", "deployment/web", "VERSION=v2"}},
			{"v1", []string{"rollout", "undo", "deployment/web"}},
			{"v1", []string{"rollout", "restart", "deployment/web"}},
		} {
			seen, old := s.versions(), s.pods("web")
			s.kubectl(step.command...)
			s.pluginSays(pluginWait(), true)
			s.must(s.checkServing(step.version, 6))
			for _, pod := range s.pods("web") {
				if pod.DeletionTimestamp == nil && pod.Labels["pod-template-hash"] == old[0].Labels["pod-template-hash"] {
					s.Fatalf("%v left the pod %s", step.command, pod.Name)
				}
			}
			s.expectOneAtATime(seen(), "[ondemand]", "[spot]")
			s.awaitTerminations(s.ns)
		}
		s.expectHistory("web-reserve", "v1 v1 v2")
		s.expectBounds(6, 6)
	})
}

func TestReleaseIsHeldByAPause(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(3)
		b, _ := s.twoToOne()
		s.start(b, sizes{"web": 0, "web-spot": 2, "web-ondemand": 1})

		s.kubectl("rollout", "pause", "deployment/web")
		s.kubectl("set", "image", "deployment/web", "app=next")
		s.kubectl("patch", "deployment/web", "-p", `{"spec": {"minReadySeconds": 1}}`)
		s.awaitCondition(v1alpha1.ConditionReady, true, "Deployment web is paused")
		s.kubectl("wait", "deployment/web-spot", "--for=jsonpath={.spec.minReadySeconds}=1", "--timeout="+patience.String())

		// An edit is put back to the version that the copy had, and a lost copy is made again with it.
		s.kubectl("set", "env", "deployment/web-spot", "VERSION=edited")
		s.awaitEvent("CopyRestored", "web-spot")
		s.awaitTemplate("web-spot", "v1")
		s.kubectl("delete", "deployment/web-ondemand")
		s.demand(6)
		s.settle(sizes{"web-spot": 4, "web-ondemand": 2})
		images := []string{"get", "deployments", "-o", "jsonpath={.items[*].spec.template.spec.containers[0].image}"}
		if have, want := s.kubectl(images...), "next "+fixture.Image+" "+fixture.Image; have != want {
			s.Fatalf("want the images %s, have %s", want, have)
		}

		s.kubectl("rollout", "resume", "deployment/web")
		s.pluginSays(pluginWait(), true, "next: ondemand, spot")
		if have := s.kubectl(images...); have != "next next next" {
			s.Fatalf("have the images %s", have)
		}
	})
}

func TestBrokenReleaseReachesOnePool(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(12, quickDeadline)
		b, _ := s.twoToOne()
		s.start(withFallback(b), sizes{"web": 0, "web-spot": 8, "web-ondemand": 4})

		s.ship("web", "v2", fixture.ImagePull)
		s.pluginSays(pluginWait(), false, "is stalled", "ondemand to roll out", "ImagePullBackOff", "Then comes spot")
		s.awaitOldVersion(12)
		s.expectCondition(v1alpha1.ConditionReady, false, "Releasing")
		s.pluginSays("balancer status web", true, "(new): ondemand (rolling out)", "(working): spot")
		s.pluginSays("balancer release web", false, "roll it back")

		// The next one does not wait, and goes no further if it is broken too.
		s.ship("web", "v3", fixture.CrashLoop)
		s.awaitTemplate("web-ondemand", "v3")
		s.pluginSays(pluginWait(), false, "is stalled")
		s.expectHistory("web-spot", "v1")

		s.kubectl("rollout", "undo", "deployment/web", "--to-revision=1")
		s.pluginSays(pluginWait(), true)
		s.settle(sizes{"web-spot": 8, "web-ondemand": 4})
		s.must(s.checkServing("v1", 12))
		s.expectHistory("web-spot", "v1")
	})
}

func TestBrokenReleaseAndThenSpotIsLost(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(4)
		b, pools := s.overlaid(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")))
		s.start(b, sizes{"web": 0, "web-spot": 4, "web-ondemand": 0})

		s.ship("web", "v2", fixture.ImagePull)
		s.awaitTemplate("web-spot", "v2")
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitAvailable("web-ondemand", 4)
		s.awaitOldVersion(4)
		s.expectCondition(v1alpha1.ConditionReady, false, "Releasing")
		s.expectHistory("web-ondemand", "v1")

		// Spot is still lost, and that does not hold the mended release.
		s.ship("web", "v3", fixture.Healthy)
		s.pluginSays(pluginWait(), true, "on fallback")
		s.must(s.checkServing("v3", 4))
		s.awaitTemplate("web-spot", "v3")
		s.expectHistory("web-ondemand", "v1 v3")
	})
}

// The only pool that is left is the one with the broken release.
func TestBrokenReleaseIsWithdrawnWhenItsPoolIsNeeded(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(6)
		b, pools := s.twoToOne()
		s.start(withFallback(b), sizes{"web": 0, "web-spot": 4, "web-ondemand": 2})

		s.ship("web", "v2", fixture.ImagePull)
		s.awaitTemplate("web-ondemand", "v2")
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitCondition(v1alpha1.ConditionStalled, true, "ReleaseWithdrawn")
		s.awaitOldVersion(6)
		s.expectHistory("web-spot", "v1")
		s.expectCondition(v1alpha1.ConditionReady, false, "Releasing")

		s.kubectl("rollout", "undo", "deployment/web")
		s.pluginSays(pluginWait(), true, "on fallback")
	})
}

func TestReleaseOfAHandMadeTarget(t *testing.T) {
	t.Parallel()
	for _, strategy := range []appsv1.DeploymentStrategyType{appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType} {
		t.Run(string(strategy), func(t *testing.T) {
			run(t, func(s *scenario) {
				b := withFallback(s.spotFirst(4))
				s.editDeployment("spot", func(spec *appsv1.DeploymentSpec) {
					quickDeadline(spec)
					spec.Strategy = appsv1.DeploymentStrategy{Type: strategy}
				})
				s.start(b, sizes{"spot": 4, "ondemand": 0})

				shipped := time.Now()
				s.ship("spot", "v2", fixture.CrashLoop)
				s.pluginSays(pluginWait(), false, "is stalled", "spot to roll out", "CrashLoopBackOff")
				if took := time.Since(shipped); took < 2*fallbackTimeout {
					s.Errorf("it was Stalled after %s, before the Deployment's deadline", took)
				}
				s.awaitOldVersion(4)
				s.expectCondition(v1alpha1.ConditionReady, false, "Releasing")
				s.expectCondition(v1alpha1.ConditionReconciling, false)

				s.kubectl("rollout", "undo", "deployment/spot")
				s.pluginSays(pluginWait(), true)
				s.settle(sizes{"spot": 4, "ondemand": 0})
			})
		})
	}
}

// With no fallback the total stays short, so the Balancer's own deadline passes too.
func TestRollbackDoesNotBeginAsStalled(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(4)
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
		b.Spec.Policy.Easing = fixture.Easing("100%", "0")
		b.Spec.Policy.Easing.ProgressDeadlineSeconds = new(2 * seconds(fallbackTimeout))
		s.start(b, sizes{"web": 0, "web-spot": 4})
		s.ship("web", "v2", fixture.Unready)
		s.pluginSays(pluginWait(), false, "Nothing has advanced")
		s.kubectl("rollout", "undo", "deployment/web")
		s.pluginSays(pluginWait(), true)
		s.must(s.checkServing("v1", 4))
	})
}

func TestReleaseIsNotHeldByAPoolThatWasBlocked(t *testing.T) {
	run(t, func(s *scenario) {
		s.starved("spot")
		s.deployment("ondemand", 2)
		s.create(withFallback(fixture.Priority(s.ns, 2, "spot", "ondemand")))
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.ship("spot", "v2", fixture.Healthy)
		s.ship("ondemand", "v2", fixture.Healthy)
		s.pluginSays(pluginWait(), true, "on fallback")
		s.must(s.checkServing("v2", 2))
	})
}

func releaseIsNotReadyOnAnOldStatus(s *scenario) {
	s.ownDeployment(0)
	b, _ := s.twoToOne()
	s.start(b, sizes{})
	func() {
		s.must(s.controller.Kill())
		defer func() { s.must(s.controller.Start()) }()
		s.ship("web", "v2", fixture.Healthy)
		s.pluginSays("balancer status web --wait --timeout 1s", false, "not Ready within")
	}()

	// With no replicas, the pool that would get the first one has the new version.
	s.pluginSays(pluginWait(), true)
	if s.history("web-ondemand") != "v1" || versionOf(s.deploymentNamed("web-spot").Spec.Template.Spec) != "v2" {
		s.Error("want v2 in spot alone")
	}
}
