package e2e

import (
	"fmt"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// Each worker is an on-demand node in a zone of its own. The control plane is the only spot node, and shares the first worker's zone.
func TestRealReadmeExampleKeepsASpreadAndABudget(t *testing.T) {
	runAlone(t, func(s *scenario) {
		const capacity = "karpenter.sh/capacity-type"
		workers, spot := s.workers(), s.admin("get", "nodes", "--selector="+controlPlaneLabel, "-o", "jsonpath={.items[0].metadata.name}")
		label := func(node, kind, zone string) {
			s.admin("label", "node", node, capacity+"="+kind, corev1.LabelTopologyZone+"="+zone)
			s.Cleanup(func() { s.admin("label", "node", node, capacity+"-", corev1.LabelTopologyZone+"-") })
		}
		label(workers[0], "on-demand", "a")
		label(workers[1], "on-demand", "b")
		s.ownDeployment(6, func(spec *appsv1.DeploymentSpec) {
			spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: controlPlaneLabel}}
			spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule,
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": fixture.App}},
			}}
		})
		s.budget("--max-unavailable=1")
		label(spot, "spot", "a")
		traffic := s.startTraffic()
		s.mark()

		policy, err := s.cluster.KubectlCommand(s.ctx, "balancer", "init", "--policy").Output()
		s.must(err)
		s.apply(string(policy))
		s.Cleanup(func() { s.admin("delete", "balancerpolicy", "spot-first") })
		s.kubectl("label", "deployment", "web", v1alpha1.PolicyLabel+"=spot-first")
		s.pluginSays("balancer status policy/spot-first --wait --timeout "+patience.String(), true)
		s.awaitNodes(sizes{spot: 3, workers[1]: 3})
		s.awaitCondition(v1alpha1.ConditionReady, true, "must stay spread over "+corev1.LabelTopologyZone)

		s.Cleanup(func() { s.admin("uncordon", spot) })
		s.admin("drain", spot, "--pod-selector=app="+fixture.App, "--timeout="+patience.String())
		s.awaitNodes(sizes{workers[0]: 3, workers[1]: 3})
		s.expectBounds(6, 12)
		traffic.expectNoLoss()
	})
}

// awaitNodes waits until each node has exactly so many available pods of "web".
func (s *scenario) awaitNodes(want sizes) {
	s.Helper()
	s.eventually(func() error {
		have := sizes{}
		for _, pod := range s.pods("web") {
			if observe.Available(&pod) {
				have[pod.Spec.NodeName]++
			}
		}
		if !maps.Equal(have, want) {
			return fmt.Errorf("want the pods %v, have %v", want, have)
		}
		return nil
	})
}
