package e2e

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func (s *scenario) evict(pod string, options metav1.DeleteOptions) error {
	return s.cluster.Evict(s.ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: pod}}, options)
}

// expectHeld requires an eviction to be refused as by a PodDisruptionBudget, with all these words.
func (s *scenario) expectHeld(pod string, words ...string) {
	s.Helper()
	if err := s.evict(pod, metav1.DeleteOptions{}); !apierrors.IsTooManyRequests(err) || !mentions(err.Error(), words...) {
		s.Fatalf("want the eviction of %s refused with %q, have %v", pod, words, err)
	}
}

func (s *scenario) podsOn(node string) []corev1.Pod {
	s.Helper()
	return slices.DeleteFunc(s.pods("web"), func(pod corev1.Pod) bool { return pod.Spec.NodeName != node || pod.DeletionTimestamp != nil })
}

// protect gives "web" a Balancer that only holds its evictions, as a pool or as an object of its own.
func (s *scenario) protect(pooled bool, replicas int, e v1alpha1.Evacuation) {
	s.Helper()
	b := fixture.Priority(s.ns, int32(replicas), "web")
	if b.Spec.Policy, b.Spec.Evacuation = nil, &e; pooled {
		b.Spec = v1alpha1.BalancerSpec{WorkloadRef: &v1alpha1.WorkloadReference{Name: "web"}, Targets: []v1alpha1.Target{{Name: "all", Overlay: &v1alpha1.Overlay{}}}, Evacuation: &e}
	}
	s.start(b, sizes{"web": replicas})
}

// onOneNode runs "web" on a pool that has no other node.
func (s *scenario) onOneNode(replicas int32) (fixture.Pool, string) {
	s.Helper()
	s.needsSimulatedNodes()
	pool := s.deployment("web", replicas)
	s.settle(sizes{"web": int(replicas)})
	return pool, s.pods("web")[0].Spec.NodeName
}

func asPoolAndAsObject(t *testing.T, body func(s *scenario, pooled bool)) {
	t.Parallel()
	for name, pooled := range map[string]bool{"pool": true, "object": false} {
		t.Run(name, func(t *testing.T) { run(t, func(s *scenario) { body(s, pooled) }) })
	}
}

func TestEvictionOfALoneReplicaWaits(t *testing.T) {
	t.Parallel()
	for kind, build := range workloadKinds {
		for _, budget := range []string{"", "--min-available=1"} {
			t.Run(kind+budget, func(t *testing.T) {
				run(t, func(s *scenario) {
					if kind == "ReplicaSet" {
						s.observe(appsv1.SchemeGroupVersion.WithKind(kind))
					}
					node := s.spread("only", 1, 1, build)
					if budget != "" {
						s.budget(budget)
					}
					b := fixture.Priority(s.ns, 1, "only")
					b.Spec.Policy, b.Spec.Evacuation, b.Spec.Targets[0].ScaleTargetRef.Kind = nil, &v1alpha1.Evacuation{}, kind
					s.start(b, sizes{"only": 1})

					s.drain(node)
					s.settle(sizes{"only": 1})
					s.expectBounds(1, 2)
					s.awaitCondition(v1alpha1.ConditionEvacuating, false)
				})
			})
		}
	}
}

func TestEvictionWaitsWithWhatInitWritesForNoPools(t *testing.T) {
	run(t, func(s *scenario) {
		node := s.spread("web", 1, 1, asDeployment)
		expectStarts := s.countStarts()
		s.initialize("--no-pools")
		s.pluginSays(pluginWait(), true)
		s.mark()

		s.admin("drain", node, "--dry-run=server")
		time.Sleep(calm)
		expectStarts(0, 0)

		s.drain(node)
		s.settle(sizes{"web": 1})
		s.expectBounds(1, 2)
		expectStarts(1, 1)
		if generation := s.workloadNow().Generation; generation != 1 {
			s.Errorf("the Deployment is at generation %d", generation)
		}
	})
}

func TestEvictionThatNeedNotWait(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(3)
		s.protect(pooled, 3, v1alpha1.Evacuation{})
		pods := s.pods("web")
		s.must(s.evict(pods[0].Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
		if err := s.evict(pods[0].Name, *metav1.NewPreconditionDeleteOptions("another")); !apierrors.IsConflict(err) {
			s.Errorf("want a conflict for another pod of that name, have %v", err)
		}
		s.makeUnready(pods[0], 2)
		s.must(s.evict(pods[0].Name, metav1.DeleteOptions{}))
		s.settle(sizes{"web": 3})
		if entries := s.balancer().Status.Evictions; len(entries) > 0 {
			s.Errorf("the status has %+v", entries)
		}

		// It must not run twice.
		s.editDeployment("web", func(spec *appsv1.DeploymentSpec) {
			spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		})
		s.pluginSays(pluginWait(), true)
		s.mark()
		s.eventually(func() error { return s.evict(pods[1].Name, metav1.DeleteOptions{}) })
		s.await("a loss", func(now observe.Sample) bool { return now.Available() == 2 })
		s.settle(sizes{"web": 3})
		s.expectBounds(2, 3)
	})
}

// The hold may last for longer than the test has patience.
func TestEvictionWithNoRoomForAReplacementGoesAhead(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		_, node := s.onOneNode(2)
		s.protect(pooled, 2, v1alpha1.Evacuation{HoldSeconds: new(int32(3600))})
		s.drain(node)
		s.await("only the pods that the Deployment would have anyway", func(now observe.Sample) bool {
			return now.Targets["web"] == observe.Count{Requested: 2, Pods: 2}
		})
	})
}

func TestEvictionWhoseReplacementHangsRunsOut(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		const hold = 10 * time.Second
		pool, node := s.onOneNode(1)
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.protect(pooled, 1, v1alpha1.Evacuation{HoldSeconds: new(seconds(hold))})
		began := time.Now()
		if s.drain(node); time.Since(began) < hold-time.Second {
			s.Errorf("want the drain held for %s", hold)
		}
		s.awaitEvent("HoldRanOut", "After 10s, 1 on node "+node)
	})
}

// The pod that the Deployment starts after the eviction has no node, since the standby has taken the last room.
func TestEvictionThatRunsOutKeepsTheReplacementsHeadStart(t *testing.T) {
	run(t, func(s *scenario) {
		pool, node := s.onOneNode(1)
		s.must(pool.AddFaulty(s.ctx, 1, fixture.Hang))
		s.protect(true, 1, v1alpha1.Evacuation{HoldSeconds: new(int32(3))})
		s.admin("taint", "node", node, scaleDown)
		var standby corev1.Pod
		s.await("a standby on a node", func(observe.Sample) bool {
			return slices.ContainsFunc(s.pods("web"), func(pod corev1.Pod) bool { standby = pod; return pod.Spec.NodeName != node && pod.Spec.NodeName != "" })
		})
		s.drain(node)
		time.Sleep(calm)
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, standby))
		s.settle(sizes{"web": 1})
		if left := s.pods("web")[0]; left.UID != standby.UID {
			s.Errorf("%s has taken the place of %s", left.Name, standby.Name)
		}
	})
}

func TestEvictionWithTheControllerDownGoesAhead(t *testing.T) {
	runAlone(t, func(s *scenario) {
		pool, node := s.onOneNode(1)
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.protect(true, 1, v1alpha1.Evacuation{HoldSeconds: new(int32(3600))})
		s.admin("cordon", node)
		s.expectHeld(s.podsOn(node)[0].Name)
		s.must(s.controller.Kill())
		defer func() { s.must(s.controller.Start()) }()
		s.drain(node)
	})
}

// Without Evenkeel the drain would evict four pods that find room, and one more that spends the budget.
func TestDrainWithRoomForSomeGetsAsFarAsWithoutABalancer(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		pool, node := s.onOneNode(10)
		s.must(pool.Add(s.ctx, 4))
		s.budget("--max-unavailable=1")
		s.protect(pooled, 10, v1alpha1.Evacuation{})
		drain, _ := s.pluginStarts("drain " + node)
		s.await("five pods to have left the node", func(observe.Sample) bool { return len(s.podsOn(node)) == 5 })
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.must(drain.Wait())
		s.settle(sizes{"web": 10})
		s.expectBounds(9, 20)
	})
}

// A pending probe would spend the budget, so none stands between rounds.
func TestDrainBesideABlockedTargetEnds(t *testing.T) {
	t.Parallel()
	for name, evacuation := range map[string]*v1alpha1.Evacuation{"with evacuation": {}, "without": nil} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.starved("spot")
				node := s.spread("ondemand", 2, 6, asDeployment)
				b := impatient(fixture.Priority(s.ns, 6, "spot", "ondemand"), time.Second)
				b.Spec.Evacuation = evacuation
				s.create(b)
				s.awaitTarget("spot", v1alpha1.TargetBlocked)
				s.awaitCounts(sizes{"spot": 1, "ondemand": 6}, sizes{"ondemand": 6})

				s.budget("--max-unavailable=1")
				s.drain(node)
				s.settle(sizes{"spot": 0, "ondemand": 6})
			})
		})
	}
}

func TestCordonBlocksNoPool(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(fixture.OnSpot(fixture.Priority(s.ns, 0, "spot", "ondemand")), 4)
		node, expectStarts := s.pods("web")[0].Spec.NodeName, s.countStarts()
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.drain(node)
		s.restAt(sizes{"spot": 4})
		s.expectBounds(4, 8)
		expectStarts(4, 4)
		s.expectNeverBlocked()
	})
}

func (s *scenario) expectNeverBlocked() {
	s.Helper()
	if i := slices.IndexFunc(s.events(), func(event string) bool { return mentions(event, "TargetBlocked") }); i >= 0 {
		s.Error(s.events()[i])
	}
}

// A Deployment that grows in a rollout gives some of the new pods the broken template, and the budget expects those too.
func TestDrainUnderABudgetEndsDuringABrokenRelease(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		pool, node := s.onOneNode(3)
		s.protect(pooled, 3, v1alpha1.Evacuation{})
		s.budget("--max-unavailable=1")
		s.ship("web", "v2", fixture.Unready)
		s.await("the release's first pod", func(observe.Sample) bool { return len(s.pods("web")) == 4 })
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.mark()
		s.drain(node)
		s.expectFloor(2)
	})
}

func TestNoHoldOutlastsTheAdministratorsCap(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		node := s.spread("web", 1, 1, asDeployment)
		s.protect(pooled, 1, v1alpha1.Evacuation{HoldSeconds: new(int32(86400))})
		s.expectHeld(s.podsOn(node)[0].Name)
		if e := s.balancerNamed("web").Status.Evictions; len(e) != 1 || e[0].Until.Sub(e[0].Since.Time) != 10*time.Minute {
			s.Fatalf("want a hold of 10 minutes, have %+v", e)
		}
	})
}
