package e2e

import (
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func TestPauseIsBackAtItsSplitAfterASharedOutage(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.deployment("spot", 20)
		failing := s.target("ondemand", s.pool("ondemand", fixture.Unlimited), 0)
		failing.Fault = fixture.Unready
		s.create(failing.Deployment())
		b := withFallback(fixture.Priority(s.ns, 20, "spot", "ondemand"))
		b.Spec.Paused = true
		s.start(b, sizes{"spot": 20})

		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, s.pods("spot")...))
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked)
		s.await("20 pods in each", func(now observe.Sample) bool {
			return now.Targets["spot"].Pods >= 20 && now.Targets["ondemand"].Pods >= 20
		})
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, append(s.pods("spot"), s.pods("ondemand")...)...))
		s.settle(sizes{"spot": 20, "ondemand": 0})
	})
}

func TestPauseIsBackAtItsSplitAfterALostPool(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("spot", 8)
		s.deployment("ondemand", 0)
		// The policy would move everything, so only the split can bring replicas back.
		b := withFallback(fixture.Priority(s.ns, 8, "ondemand", "spot"))
		b.Spec.Paused = true
		s.create(b)
		s.settle(sizes{"spot": 8})
		s.awaitCondition(v1alpha1.ConditionReady, false, "Paused")

		s.must(pool.Lose(s.ctx))
		s.awaitAvailable("ondemand", 8)
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 8, "ondemand": 0})
	})
}
