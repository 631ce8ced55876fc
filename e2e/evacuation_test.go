package e2e

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
)

// longTimeout is the manual's start-up timeout. On simulated nodes it is more than any wait's patience.
const longTimeout = 180

func evacuating(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	b.Spec.Evacuation, b.Spec.Policy.Fallback = &v1alpha1.Evacuation{}, &v1alpha1.Fallback{StartupTimeoutSeconds: longTimeout}
	return b
}

// spread creates a workload that fills one node of a new pool, and is then given a second. It returns the first.
func (s *scenario) spread(name string, onFirst, replicas int32, build func(fixture.Target) client.Object) (node string) {
	s.Helper()
	pool := s.pool(name, int(onFirst))
	names, err := pool.Nodes(s.ctx)
	s.must(err)
	s.create(build(s.target(name, pool, replicas)))
	s.awaitAvailable(name, int(onFirst))
	s.must(pool.Add(s.ctx, fixture.Unlimited))
	s.settle(sizes{name: int(replicas)})
	return names[0]
}

func asDeployment(w fixture.Target) client.Object { return w.Deployment() }

// workloadKinds has one kind for each adapter that reads pods. A ReplicaSet is read as any kind with a selector is.
var workloadKinds = map[string]func(fixture.Target) client.Object{
	"Deployment":  asDeployment,
	"StatefulSet": func(w fixture.Target) client.Object { return w.StatefulSet() },
	"ReplicaSet":  func(w fixture.Target) client.Object { return w.ReplicaSet() },
}

// spotOnTwoNodes starts a Balancer of 20 replicas, and returns the node that has 5 of them.
func (s *scenario) spotOnTwoNodes(edit func(*v1alpha1.Evacuation)) (node string) {
	s.Helper()
	node = s.spread("spot", 5, 20, asDeployment)
	s.deployment("ondemand", 0)
	b := evacuating(fixture.Priority(s.ns, 20, "spot", "ondemand"))
	edit(b.Spec.Evacuation)
	s.start(b, sizes{"spot": 20, "ondemand": 0})
	return node
}

func byDefault(*v1alpha1.Evacuation) {}

func (s *scenario) drain(node string) {
	s.Helper()
	began := time.Now()
	s.admin("drain", node, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout="+patience.String())
	s.Logf("the drain took %.0f s", time.Since(began).Seconds())
}

// budget creates a PodDisruptionBudget over all pods, and waits until it is in force.
func (s *scenario) budget(flag string) {
	s.Helper()
	s.kubectl("create", "poddisruptionbudget", fixture.App, "--selector=app="+fixture.App, flag)
	s.kubectl("wait", "pdb/"+fixture.App, "--for=jsonpath={.status.observedGeneration}=1", "--timeout="+patience.String())
}

func reclaimWithNotice(s *scenario, replaceIn v1alpha1.ReplaceIn, unschedulableTimeout *int32) {
	pool := s.pool("spot", 10)
	s.must(pool.Add(s.ctx, 10))
	s.create(s.target("spot", pool, 20).Deployment())
	s.deployment("ondemand", 0)
	s.settle(sizes{"spot": 20})
	b := evacuating(fixture.Priority(s.ns, 20, "spot", "ondemand"))
	b.Spec.Evacuation.ReplaceIn, b.Spec.Policy.Fallback.UnschedulableTimeoutSeconds = replaceIn, unschedulableTimeout
	s.start(b, sizes{"spot": 20, "ondemand": 0})

	s.must(pool.Warn(s.ctx))
	time.Sleep(15 * time.Second)
	s.must(pool.Lose(s.ctx))
	s.awaitCounts(sizes{"spot": 1, "ondemand": 20}, sizes{"ondemand": 20})
	// At most: the evacuating, their replacements in spot, and the substitutes of those.
	r := s.expectBounds(20, 60)
	s.Logf("all replaced after %.1f s", r.From(func(at observe.Sample) bool { return at.Targets["ondemand"].Available == 20 })[0].At.Sub(r[0].At).Seconds())
	if most := r.Of("spot").Most(); replaceIn == v1alpha1.ReplaceInOtherTargets && most > 20 {
		s.Errorf("spot was asked for %d", most)
	}
	s.awaitEvent("Evacuating", "spot has", pool.Name, fixture.Notice)
	s.awaitEvent("Evacuated", "spot")

	s.mark()
	s.must(pool.Add(s.ctx, fixture.Unlimited))
	s.settle(sizes{"spot": 20, "ondemand": 0})
	s.expectBounds(20, 25)
}

func TestEvacuationWithdrawn(t *testing.T) {
	for _, replaceIn := range []v1alpha1.ReplaceIn{v1alpha1.ReplaceInSameTarget, v1alpha1.ReplaceInOtherTargets} {
		t.Run(string(replaceIn), func(t *testing.T) {
			run(t, func(s *scenario) {
				const taint = "example.com/maintenance"
				node := s.spotOnTwoNodes(func(e *v1alpha1.Evacuation) { e.ReplaceIn, e.Taints, e.Cordon = replaceIn, []string{taint}, new(false) })
				s.admin("cordon", node)
				s.admin("taint", "node", node, "DeletionCandidateOfClusterAutoscaler:PreferNoSchedule")
				time.Sleep(calm)
				s.expectBounds(20, 20)

				s.admin("taint", "node", node, taint+":NoSchedule")
				s.await("5 replacements", func(now observe.Sample) bool { return now.Available() == 25 })
				s.awaitCondition(v1alpha1.ConditionEvacuating, true, "spot has 5 evacuating", node, taint)

				s.admin("taint", "node", node, taint+"-")
				s.settle(sizes{"spot": 20, "ondemand": 0})
				s.expectBounds(20, 25)
				s.awaitCondition(v1alpha1.ConditionEvacuating, false)
				s.awaitTarget("spot", v1alpha1.TargetSteady)
			})
		})
	}
}

func TestEvacuationThatLasts(t *testing.T) {
	run(t, func(s *scenario) {
		node := s.spotOnTwoNodes(byDefault)
		const reason = "taint ToBeDeletedByClusterAutoscaler"
		s.admin("taint", "node", node, scaleDown)
		s.settle(sizes{"spot": 25, "ondemand": 0})
		s.awaitCondition(v1alpha1.ConditionReady, true)
		status := s.awaitTarget("spot", v1alpha1.TargetEvacuating, "5 evacuating", node, reason)
		if want := []v1alpha1.LeavingNode{{Name: node, Reason: reason, Replicas: 5}}; status.EvacuatingReplicas != 5 || !slices.Equal(status.LeavingNodes, want) {
			s.Errorf("want %v, have %+v", want, status)
		}
		versions := s.versions()
		s.pluginSays("balancer status web", true, "Ready, evacuating", "spot Evacuating 25 25 20", node, reason, "surge 0 of 5")
		time.Sleep(calm)
		if writes := len(versions()) - 1; writes > 0 {
			s.Errorf("%d status writes at rest", writes)
		}
		s.expectBounds(20, 25)

		// Which pods a shrink takes is the Deployment's choice. Those that stay must make up the total.
		s.mark()
		s.demand(12)
		s.await("12 on the node that stays, and no other surplus", func(now observe.Sample) bool {
			pods := slices.DeleteFunc(s.pods("spot"), func(pod corev1.Pod) bool { return !observe.Available(&pod) })
			requested := len(pods) == now.Requested()
			return requested && len(slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })) == 12
		})
		s.expectBounds(12, 25)

		s.mark()
		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 12})
		s.expectBounds(12, 12+3+5)
	})
}

func evacuationSurvivesRestart(s *scenario) {
	node := s.spotOnTwoNodes(byDefault)
	s.Cleanup(func() { s.must(s.controller.Kill()); s.must(s.controller.Start()) })
	whileDown := func(change string) {
		s.must(s.controller.Kill())
		s.admin(change, node)
		s.must(s.controller.Start())
	}
	whileDown("cordon")
	s.settle(sizes{"spot": 25})
	s.mark()
	whileDown("cordon")
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = fixture.Easing("1", "0") })
	s.awaitCondition(v1alpha1.ConditionEvacuating, true)
	s.expectUntouched("spot", 25)
	whileDown("uncordon")
	s.settle(sizes{"spot": 20})
	s.expectBounds(20, 25)
}

func TestEvacuationAsPlanned(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		pool := s.deployment("spot", 8)
		s.deployment("ondemand", 0)
		s.settle(sizes{"spot": 8})
		b := fixture.OnSpot(fixture.Priority(s.ns, 8, "spot", "ondemand"))
		manifest := s.documents(b)
		s.start(b, sizes{"spot": 8, "ondemand": 0})

		planned := s.plan(manifest, "--evacuate=spot", "--blocked=spot")
		s.must(pool.Warn(s.ctx))
		s.expectPlanned(planned, plan.Settles)
	})
}
