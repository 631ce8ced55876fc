package e2e

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// The budget covers no standby, and has room for one of the four pods. Each of four dry runs would pass.
func TestHandInsStayWithinABudgetOverSomePods(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(4)
		s.kubectl("label", "pods", "--all", "warm=true")
		s.kubectl("create", "poddisruptionbudget", "warm", "--selector=warm=true", "--min-available=3")
		s.kubectl("wait", "pdb/warm", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout="+patience.String())
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
		b.Spec.Policy.Easing = fixture.Easing("100%", "0")
		s.create(b)
		s.restAt(sizes{"spot": 1, "none": 3})
		s.expectCondition(v1alpha1.ConditionReady, true, "may not be evicted", "disruption budget")
		s.kubectl("delete", "pdb/warm")
		s.restAt(sizes{"spot": 4})
	})
}

// The ReplicaSet adopts the orphaned standby, which keeps its label, and then removes the unready pod.
func TestPodsThatAreOrphanedInMidMoveStay(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(1, func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 300 })
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, s.pods("web")...))
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
		s.create(b)
		s.awaitPools(sizes{"waiting none": 1, "standby spot": 1})
		s.kubectl("delete", "deployment/web", "--cascade=orphan")
		s.eventually(func() error {
			if pods := s.pods("web"); len(pods) != 1 || pods[0].Labels[poolLabel] != "spot" || len(pods[0].OwnerReferences) == 0 {
				return errors.New("want the standby adopted, and the unready pod removed")
			}
			return nil
		})
		expectStarts := s.countStarts()
		s.kubectl("delete", "balancer/web")
		time.Sleep(calm)
		expectStarts(0, 0)
	})
}

func TestPolicySteersADeploymentWithNoSurgeAndNeverMovesIt(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		f := s.fleetOf(1, 1, 10)
		s.editDeployment("s0", func(spec *appsv1.DeploymentSpec) {
			spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
		})
		expectStarts := s.countStarts()
		f.applyPolicy()
		f.restWith(sizes{"none": 1})
		f.awaitState("NothingToMove")
		expectStarts(0, 0)

		s.kubectl("delete", "pods", "--all")
		f.restWith(sizes{"spot": 1})
		expectStarts(1, 1)
		s.must(f.spot.Lose(s.ctx))
		f.restWith(sizes{"ondemand": 1})
	})
}
