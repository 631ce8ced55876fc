package e2e

// These scenarios give simulated nodes the marks of each cloud.

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

const (
	aksSpot, aksTaint = "kubernetes.azure.com/priority=spot", "remediator.kubernetes.azure.com/unschedulable:NoSchedule"
	// scaleDown is a notice that counts with no eviction, and says nothing about the pool.
	scaleDown = "ToBeDeletedByClusterAutoscaler:NoSchedule"
)

func (s *scenario) awaitEmpty(node string) {
	s.Helper()
	s.await("an empty node", func(observe.Sample) bool { return len(s.podsOn(node)) == 0 })
}

// withTheUsualGrace runs one pod of "web", which has 30 s to stop in.
func (s *scenario) withTheUsualGrace() (fixture.Pool, string) {
	s.Helper()
	s.needsSimulatedNodes()
	pool := s.pool("web", fixture.Unlimited)
	d := s.target("web", pool, 1).Deployment()
	d.Spec.Template.Spec.TerminationGracePeriodSeconds = nil
	s.create(d)
	s.settle(sizes{"web": 1})
	return pool, s.pods("web")[0].Spec.NodeName
}

// expectHold waits until the first hold has this length.
func (s *scenario) expectHold(want time.Duration) {
	s.Helper()
	s.eventually(func() error {
		e := s.balancer().Status.Evictions[0]
		if lasts := e.Until.Sub(e.Since.Time); lasts != want {
			return fmt.Errorf("want a hold of %s, have %s", want, lasts)
		}
		return nil
	})
}

// announce gives a node AKS's condition.
func (s *scenario) announce(node, message string) {
	s.Helper()
	s.admin("patch", "node", node, "--subresource=status", "-p", fmt.Sprintf(`{"status": {"conditions": [{"type": "PreemptionScheduled", "status": "True", "message": %q}]}}`, message))
}

func TestACordonAloneStartsNothing(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		pool, node := s.onOneNode(3)
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.protect(pooled, 3, v1alpha1.Evacuation{})
		expectStarts := s.countStarts()
		s.admin("cordon", node)
		time.Sleep(calm)
		expectStarts(0, 0)
		s.expectUntouched("web", 3)

		// Where no eviction waits, the cordon is all the notice there is.
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Evacuation.HoldSeconds = new(int32(0)) })
		s.awaitEvent("Evacuating", "cordoned")
	})
}

func TestNoHoldOutlastsASpotNode(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		label, taint string
		hold         time.Duration
	}{
		"EKS": {"eks.amazonaws.com/capacityType=SPOT", "", 85 * time.Second},
		"AKS": {aksSpot, aksTaint, 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				pool, node := s.withTheUsualGrace()
				s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
				s.protect(true, 1, endlessHold)
				s.admin("label", "node", node, c.label)
				s.admin("cordon", node)
				if c.taint != "" {
					s.admin("taint", "node", node, c.taint)
				}
				s.expectHeld(s.podsOn(node)[0].Name)
				s.expectHold(c.hold)
			})
		})
	}
}

// Nothing bars the node, and nobody evicts.
func TestPodsOfAPreemptedNodeAreStopped(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		node := s.spread("web", 3, 3, asDeployment)
		s.protect(pooled, 3, v1alpha1.Evacuation{})
		old, expectStarts := s.podsOn(node), s.countStarts()
		s.announce(node, "SpotRebalanceRecommendation Advisory: Mon, 03 Aug 2026 08:18:16 GMT. For more information")
		time.Sleep(calm)
		expectStarts(0, 0)

		s.announce(node, "Preempt Scheduled")
		for _, pod := range old {
			s.kubectl("wait", "--for=delete", "pod/"+pod.Name, "--timeout="+patience.String())
		}
		// An object's ReplicaSet may start a pod on the same node in the moment before the request falls.
		s.expectBounds(3, map[bool]int{true: 6, false: 9}[pooled])
	})
}

// The fallback's timeout is longer than the test has patience.
func TestAShortNoticeUsesANodeThatRuns(t *testing.T) {
	run(t, func(s *scenario) {
		b := impatient(fixture.Priority(s.ns, 0, "spot", "ondemand"), time.Hour)
		b.Spec.Evacuation = &v1alpha1.Evacuation{}
		s.onSpotFirst(b, 3)
		node := s.pods("web")[0].Spec.NodeName
		s.admin("label", "node", node, aksSpot)
		s.admin("taint", "node", node, aksTaint)
		s.awaitEmpty(node)
		// The first replacements go on asking for a spot node.
		s.awaitPools(sizes{"ondemand": 3, "waiting standby spot": 3})
		s.expectBounds(3, 9)
	})
}

func TestKarpenterIsAskedForBothPoolsAtOnce(t *testing.T) {
	run(t, func(s *scenario) {
		b := impatient(fixture.Priority(s.ns, 0, "spot", "ondemand"), time.Hour)
		b.Spec.Evacuation = &v1alpha1.Evacuation{}
		pools := s.onSpotFirst(b, 2)
		node := s.pods("web")[0].Spec.NodeName
		s.must(pools["ondemand"].Lose(s.ctx))
		s.nodeClaim(pools["spot"], node, condition("Initialized", "Initialized"))
		s.admin("delete", "nodeclaim", s.ns, "--wait=false")
		s.admin("taint", "node", node, disrupted)
		s.awaitPools(sizes{"spot": 2, "waiting standby spot": 2})
		for _, pod := range s.podsOn("") {
			// Karpenter passes over a pod that selects nodes by name.
			if terms := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; len(terms) != 2 || len(terms[0].MatchFields) > 0 {
				s.Errorf("want %s to ask for either pool, have %v", pod.Name, terms)
			}
		}
		s.must(pools["ondemand"].Add(s.ctx, fixture.Unlimited))
		s.awaitPools(sizes{"ondemand": 2, "waiting standby spot": 1})
		s.expectBounds(2, 5)
	})
}

func TestAnInterruptionCutsTheHoldOfADriftShort(t *testing.T) {
	run(t, func(s *scenario) {
		pool, node := s.withTheUsualGrace()
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.protect(true, 1, endlessHold)
		s.nodeClaim(pool, node, condition("Initialized", "Initialized")+condition("DisruptionReason", "Drifted"))
		s.admin("taint", "node", node, disrupted)
		s.admin("delete", "nodeclaim", s.ns, "--wait=false")
		s.expectHeld(s.podsOn(node)[0].Name)
		s.expectHold(10 * time.Minute)

		warning := &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: node + "."}, InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: node},
			Type: corev1.EventTypeWarning, Reason: "SpotInterrupted", Message: "Spot interruption warning was triggered",
		}
		s.must(s.cluster.Client.Create(s.ctx, warning))
		hold := warning.CreationTimestamp.Add(90 * time.Second).Sub(s.balancer().Status.Evictions[0].Since.Time)
		s.expectHold(hold)
	})
}

func TestAPodOfAPausedReleaseIsStoppedBeforeItsNodeGoes(t *testing.T) {
	run(t, func(s *scenario) {
		pool, released, _ := s.pausedInARelease()
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.admin("taint", "node", released.Spec.NodeName, fixture.Notice+"=x:NoSchedule")
		s.awaitEmpty(released.Spec.NodeName)
		s.expectFloor(4)
	})
}
