package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
)

// expectStaying checks that a plan names these pods, each for a cause, and no other.
func (s *scenario) expectStaying(planned plan.Plan, why string, pods ...string) {
	s.Helper()
	slices.Sort(pods)
	if !slices.EqualFunc(planned.Stays, pods, func(stay plan.Stay, pod string) bool { return stay.Pod == pod && mentions(stay.Why, why) }) {
		s.Fatalf("want %v to stay for %q, have %+v", pods, why, planned)
	}
}

func TestPlanNamesThePodsThatStay(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(3)
		names := strings.Fields(s.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.name}"))
		pinned := names[0]
		s.kubectl("annotate", "pod", pinned, "karpenter.sh/do-not-disrupt=true")
		s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=3")
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot", "ondemand"))
		s.planSays(s.yamlOf(b), "Stays "+pinned+" in deployment/web: an annotation", "spot 0 2 2 2", "Pods that would not be moved: 1")

		// This user can write nothing, and sees no node and no budget.
		s.kubectl("create", "role", "planner", "--verb=get,list", "--resource=balancers,deployments,replicasets,pods")
		s.kubectl("create", "rolebinding", "planner", "--role=planner", "--user=planner")
		planned := s.plan(s.yamlOf(b), "--as=planner")
		s.expectStaying(planned, "do-not-disrupt", pinned)
		if !mentions(strings.Join(planned.Notes, " "), "may not list the nodes", "may not list the PodDisruptionBudgets") {
			s.Errorf("want to be told what could not be read, have %q", planned.Notes)
		}

		s.balance(b.DeepCopy(), sizes{"spot": 2, "none": 1})
		pods := s.pods("web")
		if !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Name == pinned }) {
			s.Fatalf("%s has been moved", pinned)
		}

		// One standby gives this budget no room.
		s.kubectl("patch", "poddisruptionbudget", "web", "-p", `{"spec": {"minAvailable": 9}}`)
		s.kubectl("annotate", "pod", pinned, "karpenter.sh/do-not-disrupt-")
		s.expectStaying(s.plan(s.yamlOf(b)), "PodDisruptionBudget web refuses", pinned)
		s.eventually(func() error {
			if said := s.kubectl("get", "balancer/web", "-o", "jsonpath={.status.conditions[*].message}"); !mentions(said, "Pod "+pinned+" stays where it is") {
				return fmt.Errorf("want the controller to keep %s too, have %s", pinned, said)
			}
			return nil
		})
	})
}
