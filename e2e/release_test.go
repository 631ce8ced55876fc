package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// quickDeadline passes a little after the fallback has acted.
func quickDeadline(spec *appsv1.DeploymentSpec) {
	spec.ProgressDeadlineSeconds = new(2 * seconds(fallbackTimeout))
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
		s.deployment("spot", 4)
		b := fixture.Priority(s.ns, 4, "spot")
		b.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(2 * seconds(fallbackTimeout))}
		s.start(b, sizes{"spot": 4})
		s.ship("spot", "v2", fixture.Unready)
		s.pluginSays(pluginWait(), false, "Nothing has advanced")
		s.kubectl("rollout", "undo", "deployment/spot")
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
