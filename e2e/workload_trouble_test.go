package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func surgeOnly(spec *appsv1.DeploymentSpec) {
	spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("50%")), MaxUnavailable: new(intstr.FromInt32(0))}
}

// onSpotFirst runs "web" on spot nodes, with on-demand nodes to fall back to.
func (s *scenario) onSpotFirst(b *v1alpha1.Balancer, replicas int32, changes ...func(*appsv1.DeploymentSpec)) map[string]fixture.Pool {
	s.Helper()
	s.needsSimulatedNodes()
	s.ownDeployment(0, changes...)
	b, pools := s.overlaid(b)
	s.balance(b, sizes{})
	s.awaitSteering()
	s.editDeployment("web", func(spec *appsv1.DeploymentSpec) { spec.Replicas = &replicas })
	s.restAt(sizes{"spot": int(replicas)})
	s.mark()
	return pools
}

func TestWorkloadFallsBackAndReturns(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 6)
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitPools(sizes{"ondemand": 6, "waiting standby spot": 1})
		s.awaitCondition(v1alpha1.ConditionFallbackActive, true, "6 replicas run elsewhere", "nodes are available")

		s.mark()
		s.expectReported(6)
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.restAt(sizes{"spot": 6})
		s.expectBounds(6, 10)
	})
}

func TestWorkloadGetsSubstitutesForPodsThatHang(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2)
		s.must(pools["spot"].AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.kubectl("scale", "deployment/web", "--replicas=4")
		s.awaitPools(sizes{"spot": 2, "ondemand": 2, "waiting standby spot": 1})
		s.must(pools["spot"].RemoveFaulty(s.ctx))
		s.restAt(sizes{"spot": 4})
		s.expectBounds(2, 8)
	})
}

func TestWorkloadLeavesItsNodes(t *testing.T) {
	t.Parallel()
	for replaceIn, want := range map[v1alpha1.ReplaceIn]string{v1alpha1.ReplaceInSameTarget: "spot", v1alpha1.ReplaceInOtherTargets: "ondemand"} {
		t.Run(string(replaceIn), func(t *testing.T) {
			run(t, func(s *scenario) {
				b := fixture.OnSpot(fixture.Priority(s.ns, 0, "spot", "ondemand"))
				b.Spec.Evacuation.ReplaceIn, b.Spec.Policy.Fallback.ProbeReplicas = replaceIn, new(int32(0))
				pools := s.onSpotFirst(b, 4)
				s.expectReported(4)
				old, expectStarts := s.pods("web")[0].Spec.NodeName, s.countStarts()
				s.must(pools["spot"].Warn(s.ctx))
				s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
				s.awaitEvent("Evacuated")
				s.restAt(sizes{want: 4})
				for _, pod := range s.pods("web") {
					if pod.Spec.NodeName == old && pod.DeletionTimestamp == nil {
						s.Fatalf("%s is still on %s", pod.Name, old)
					}
				}
				expectStarts(4, 4)
				s.expectBounds(4, 8)
			})
		})
	}
}

func TestWorkloadUnderADrainAPauseAndAWindow(t *testing.T) {
	run(t, func(s *scenario) {
		s.onSpotFirst(fixture.Priority(s.ns, 0, "spot", "ondemand"), 2)
		expectStarts := s.countStarts()
		s.kubectl("balancer", "pause", "web")
		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.prefer("ondemand", "spot")
		s.awaitCondition(v1alpha1.ConditionReady, false, "Paused")
		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.awaitPools(sizes{"spot": 3})

		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Paused, spec.Policy.Easing = false, &v1alpha1.Easing{Windows: []v1alpha1.Window{{Start: "0 0 29 2 *", DurationSeconds: 1}}}
		})
		s.awaitCondition(v1alpha1.ConditionReady, true, "3 replicas wait to move")
		s.kubectl("rollout", "restart", "deployment/web")
		s.restAt(sizes{"spot": 3})
		expectStarts(4, 4)

		s.apply(`{apiVersion: balancer.x-k8s.io/v1alpha1, kind: PoolDrain, metadata: {name: ` + s.ns + `},
spec: {names: [spot], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + s.ns + `}}}}`)
		s.Cleanup(func() { s.kubectl("delete", "pooldrain", s.ns) })
		s.restAt(sizes{"ondemand": 3})
		expectStarts(3, 3)
	})
}

func TestReleaseFinishesWhenThePreferredPoolHasNoNodes(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 4, surgeOnly)
		nodes, err := pools["spot"].Nodes(s.ctx)
		s.must(err)
		s.admin("cordon", nodes[0])
		s.expectReported(4)
		s.ship("web", "v2", fixture.Healthy)
		s.kubectl("rollout", "status", "deployment/web", "--timeout="+patience.String())
		s.awaitPools(sizes{"ondemand": 4, "waiting standby spot": 1})
		s.must(s.checkServing("v2", 4))
		s.expectBounds(4, 8)
	})
}

func TestBrokenReleaseBlocksNoPoolAndOutlastsALostOne(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 4, surgeOnly, quickDeadline)
		s.ship("web", "v2", fixture.CrashLoop)
		if out, err := s.tryKubectl("", "rollout", "status", "deployment/web"); err == nil || !mentions(out, "exceeded its progress deadline") {
			s.Fatalf("want the rollout to fail, have %s", out)
		}
		s.pluginSays(pluginWait(), false, "is stalled", "Deployment web to roll out")
		s.awaitPools(sizes{"spot": 4, "waiting spot": 2})
		s.expectCondition(v1alpha1.ConditionFallbackActive, false, "NoTargetBlocked")

		// The old ReplicaSet's pods fall back, although the rollout is stuck.
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitPools(sizes{"ondemand": 4, "waiting ondemand": 2})
		s.must(s.checkServing("v1", 4))
		s.mark()
		s.kubectl("rollout", "undo", "deployment/web")
		s.pluginSays(pluginWait(), true, "on fallback")
		s.must(s.checkServing("v1", 4))
		s.expectBounds(4, 8)
	})
}

func TestPausedReleaseStillLeavesItsNodes(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(fixture.OnSpot(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2, surgeOnly, func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 4 })
		s.ship("web", "v2", fixture.Healthy)
		s.kubectl("wait", "deployment/web", "--for=jsonpath={.status.updatedReplicas}=1", "--timeout="+patience.String())
		s.kubectl("rollout", "pause", "deployment/web")
		s.kubectl("wait", "deployment/web", "--for=jsonpath={.status.availableReplicas}=3", "--timeout="+patience.String())
		s.awaitCondition(v1alpha1.ConditionReady, false, "Releasing", "paused")
		time.Sleep(time.Second) // the new template is noted as working

		// The old pods are replaced. The new one is evicted once its replacement serves, and its ReplicaSet starts another.
		s.expectReported(2)
		s.must(pools["spot"].Warn(s.ctx))
		s.awaitPools(sizes{"ondemand": 3})
	})
}

// With every replica elsewhere the Deployment has size 0, and its pool must still be probed.
func TestWorkloadFallsBackToATargetOfItsOwnAndReturns(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(4)
		s.deployment("far", 0)
		b, pools := s.overlaid(withFallback(fixture.Priority(s.ns, 0, "spot")))
		b.Spec.Targets = append(b.Spec.Targets, fixture.Entry("far"))
		b.Spec.Policy.Priorities.TargetOrder = []string{"spot", "far"}
		s.balance(b, sizes{"spot": 4})
		expectStarts := s.countStarts()
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitCondition(v1alpha1.ConditionFallbackActive, true, "4 replicas run elsewhere")
		s.awaitPools(sizes{"waiting standby spot": 1})

		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"web": 4, "far": 0})
		s.restAt(sizes{"spot": 4})
		// Each replica starts in the lost pool, far away and back again. The rest are probes and scouts.
		expectStarts(12, 30)
	})
}
