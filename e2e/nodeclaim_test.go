package e2e

// These scenarios play Karpenter's part by hand. Those in karpenter/ run the real one, and take too long for every commit.

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// nodeClaim makes one for a spot node, or with no node for one that is on its way to a pool. Once deleted, it stays until the scenario ends.
func (s *scenario) nodeClaim(pool fixture.Pool, node, conditions string) {
	s.Helper()
	if *provider != "kwok" {
		s.Skip("needs the stand-in for NodeClaims")
	}
	s.apply(fmt.Sprintf(`
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: %s
  labels: {pool.evenkeel.test/%s: "true", karpenter.sh/nodepool: any, karpenter.sh/capacity-type: spot}
  finalizers: [karpenter.sh/termination]
status: {nodeName: %q, conditions: [%s]}`, s.ns, pool.Name, node, conditions))
	s.Cleanup(func() {
		s.admin("patch", "nodeclaim", s.ns, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		s.admin("delete", "nodeclaim", s.ns, "--ignore-not-found")
	})
	if node != "" {
		s.admin("label", "node", node, "karpenter.sh/nodepool=any")
	}
}

func condition(kind, reason string) string {
	return fmt.Sprintf(`{type: %s, reason: %s, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"},`, kind, reason)
}

// onKarpentersNode runs 2 pods on a spot node that has a NodeClaim, beside another spot node.
func (s *scenario) onKarpentersNode(conditions string) (node string) {
	s.Helper()
	pools := s.onSpotFirst(fixture.OnSpot(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2)
	node = s.pods("web")[0].Spec.NodeName
	s.nodeClaim(pools["spot"], node, condition("Initialized", "Initialized")+conditions)
	s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
	return node
}

const disrupted = "karpenter.sh/disrupted:NoSchedule"

func TestKarpentersOwnChoiceBlocksNothing(t *testing.T) {
	run(t, func(s *scenario) {
		node, expectStarts := s.onKarpentersNode(condition("DisruptionReason", "Underutilized")), s.countStarts()
		// Until it deletes the NodeClaim, it is waiting for a new node, and may change its mind.
		s.admin("taint", "node", node, disrupted)
		time.Sleep(calm)
		expectStarts(0, 0)

		s.admin("delete", "nodeclaim", s.ns, "--wait=false")
		s.awaitEvent("Evacuating", "Underutilized")
		s.awaitEmpty(node)
		s.restAt(sizes{"spot": 2})
		s.expectBounds(2, 4)
		expectStarts(2, 2)
		s.expectNeverBlocked()
	})
}

func TestKarpentersInterruptionIsAReclaim(t *testing.T) {
	run(t, func(s *scenario) {
		node := s.onKarpentersNode("")
		s.admin("delete", "nodeclaim", s.ns, "--wait=false")
		s.admin("taint", "node", node, disrupted)
		s.awaitEvent("Evacuating", "Interrupted")
		s.awaitEvent("TargetBlocked", "spot")
		s.awaitEmpty(node)
		s.expectBounds(2, 5)
	})
}

func TestKarpenterIsToldThatAHeldPodNeedsNoNode(t *testing.T) {
	run(t, func(s *scenario) {
		pool, node := s.onOneNode(1)
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.protect(true, 1, v1alpha1.Evacuation{})
		s.nodeClaim(pool, node, condition("Initialized", "Initialized")+condition("DisruptionReason", "Drifted"))
		s.admin("taint", "node", node, disrupted)
		s.expectHeld(s.podsOn(node)[0].Name)
		s.eventually(func() error {
			pod := s.podsOn(node)[0]
			lasts, err := time.ParseDuration(pod.Annotations["karpenter.sh/do-not-disrupt"])
			if until := s.balancer().Status.Evictions[0].Until; err == nil && !pod.Status.StartTime.Add(lasts).Equal(until.Time) {
				return fmt.Errorf("the mark lasts %s from %s, and the hold until %s", lasts, pod.Status.StartTime, until)
			}
			return err
		})
	})
}

func TestDriftedNodeUnderABudgetWithNoSlack(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		pool, node := s.onOneNode(3)
		s.budget("--min-available=3")
		s.protect(pooled, 3, v1alpha1.Evacuation{})
		expectStarts := s.countStarts()
		s.nodeClaim(pool, node, condition("Initialized", "Initialized")+condition("Drifted", "NodePoolDrifted"))
		s.pluginSays("balancer init web --no-pools", true, "PodDisruptionBudget web allows no eviction")
		if !pooled {
			s.awaitCondition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonBudgetStopsPatching, "PodDisruptionBudget web")
			return
		}
		s.kubectl("wait", "pdb/web", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout="+patience.String())
		time.Sleep(calm)
		expectStarts(1, 1)
	})
}

func TestNodeClaimOnItsWayIsAPromise(t *testing.T) {
	run(t, func(s *scenario) {
		s.nodeClaim(s.starved("spot"), "", "")
		s.deployment("ondemand", 0)
		s.create(impatient(fixture.Priority(s.ns, 2, "spot", "ondemand"), time.Second))
		s.await("pending pods", func(now observe.Sample) bool { return now.Targets["spot"].Pods == 2 })
		time.Sleep(2 * calm)
		s.expectUntouched("ondemand", 0)

		s.admin("delete", "nodeclaim", s.ns, "--wait=false")
		s.expectVerdict("spot", "UnschedulableTimeout")
	})
}

func TestReservedNodesServeThePresetsFallback(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		pool := s.pool("on-demand", 0)
		pool.Labels = map[string]string{"karpenter.sh/capacity-type": "reserved"}
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.create(s.target("web", pool, 2).Deployment())
		s.settle(sizes{"web": 2})
		s.initialize("--preset=karpenter")
		expectStarts := s.countStarts()
		s.prefer("on-demand", "spot")
		s.restAt(sizes{"on-demand": 2})
		for _, pod := range s.pods("web") {
			if pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
				s.Errorf("%s has replaced a pod that could have joined", pod.Name)
			}
		}

		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.restAt(sizes{"on-demand": 3})
		// One standby may have been tried on spot, before the order changed.
		expectStarts(1, 2)
		s.pluginSays("get pods -o jsonpath={.items[*].spec.affinity}", true, string(corev1.NodeSelectorOpIn), `["on-demand","reserved"]`)
	})
}
