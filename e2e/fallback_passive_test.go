package e2e

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// Only the pod that leads is ready, wherever the others run.
func TestFallbackLeavesAPassiveReplicaAlone(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		for name, replicas := range map[string]int32{"spot": 2, "ondemand": 0} {
			w := s.target(name, s.pool(name, fixture.Unlimited), replicas)
			w.Fault = fixture.Unready
			s.create(w.Deployment())
		}
		s.awaitCounts(sizes{"spot": 2}, sizes{})
		s.kubectl("wait", "deployment/spot", "--for=jsonpath={.status.replicas}=2", "--timeout="+patience.String())
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, s.pods("spot")[0]))
		s.awaitAvailable("spot", 1)

		s.create(withFallback(fixture.Priority(s.ns, 2, "spot", "ondemand")))
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked, "replicas run without becoming ready")
		s.awaitCounts(sizes{"spot": 2, "ondemand": 0}, sizes{"spot": 1})
		expectStarts := s.countStarts()
		time.Sleep(4 * fallbackTimeout)
		expectStarts(0, 0)

		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, s.pods("spot")...))
		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.awaitTarget("ondemand", v1alpha1.TargetSteady)
	})
}
