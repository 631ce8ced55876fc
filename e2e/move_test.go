package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// spotFirst creates the Deployments spot, which runs n replicas, and ondemand, and
// returns a Balancer that prefers spot.
func (s *scenario) spotFirst(n int32) *v1alpha1.Balancer {
	s.Helper()
	s.deployment("spot", n)
	s.deployment("ondemand", 0)
	s.settle(sizes{"spot": int(n)})
	return fixture.Priority(s.ns, n, "spot", "ondemand")
}

// starved creates an empty Deployment on a pool with no nodes.
func (s *scenario) starved(name string) fixture.Pool {
	s.Helper()
	pool := s.pool(name, 0)
	s.create(s.target(name, pool, 0).Deployment())
	return pool
}

func (s *scenario) awaitAvailable(target string, atLeast int) {
	s.Helper()
	s.await(fmt.Sprintf("%d available in %s", atLeast, target), func(now observe.Sample) bool {
		return now.Targets[target].Available >= atLeast
	})
}

func (s *scenario) editDeployment(name string, change func(*appsv1.DeploymentSpec)) {
	s.Helper()
	var d appsv1.Deployment
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: s.ns, Name: name}, &d))
	patch := client.MergeFrom(d.DeepCopy())
	change(&d.Spec)
	s.must(s.cluster.Client.Patch(s.ctx, &d, patch))
}

func TestMoveKeepsAllAvailable(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(100)
		b.Spec.Policy.Easing = fixture.Easing("25%", "0")
		s.start(b, sizes{"spot": 100, "ondemand": 0})

		s.prefer("ondemand", "spot")
		s.awaitCondition(v1alpha1.ConditionReconciling, true)
		s.awaitTarget("spot", v1alpha1.TargetDraining)
		s.awaitTarget("ondemand", v1alpha1.TargetFilling)
		s.settle(sizes{"spot": 0, "ondemand": 100})
		s.expectBounds(100, 125)

		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.expectCondition(v1alpha1.ConditionReconciling, false)
		if have := s.awaitTarget("ondemand", v1alpha1.TargetSteady); have.GoalReplicas != 100 || have.RequestedReplicas != 100 || have.AvailableReplicas != 100 {
			s.Errorf("ondemand's status is %+v, want 100 as goal, requested and available", have)
		}
	})
}

func TestMoveToStatefulSetWithoutSurge(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 12)
		s.create(s.target("ondemand", s.pool("ondemand", fixture.Unlimited), 0).StatefulSet())
		b := fixture.Priority(s.ns, 12, "spot", "ondemand")
		b.Spec.Targets[1].ScaleTargetRef.Kind = "StatefulSet"
		b.Spec.Policy.Easing = fixture.Easing("0", "3")
		s.start(b, sizes{"spot": 12, "ondemand": 0})

		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 12})
		s.expectBounds(9, 12)

		s.mark()
		s.prefer("spot", "ondemand")
		s.settle(sizes{"spot": 12, "ondemand": 0})
		s.expectBounds(9, 12)
	})
}

func TestMoveBetweenProportions(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 20)
		s.deployment("ondemand", 20)
		s.start(fixture.Proportional(s.ns, 40, map[string]int64{"spot": 50, "ondemand": 50}), sizes{"spot": 20, "ondemand": 20})

		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Policy.Proportions.TargetProportions = map[string]int64{"spot": 10, "ondemand": 90}
		})
		s.settle(sizes{"spot": 4, "ondemand": 36})
		s.expectBounds(40, 50)
	})
}

func TestMoveWaitsForCapacity(t *testing.T) {
	run(t, func(s *scenario) {
		moveWithoutCapacity(s, func(spec *v1alpha1.BalancerSpec) { slices.Reverse(spec.Policy.Priorities.TargetOrder) })
	})
}

func TestMoveDrainWaitsForCapacity(t *testing.T) {
	run(t, func(s *scenario) {
		moveWithoutCapacity(s, func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(0)) })
	})
}

func moveWithoutCapacity(s *scenario, begin func(*v1alpha1.BalancerSpec)) {
	const deadline = 5
	s.deployment("spot", 12)
	pool := s.starved("ondemand")
	b := fixture.Priority(s.ns, 12, "spot", "ondemand")
	b.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(deadline))}
	s.start(b, sizes{"spot": 12, "ondemand": 0})

	began := time.Now()
	s.edit(begin)
	s.awaitCondition(v1alpha1.ConditionStalled, true, "ondemand")
	if took := time.Since(began); took < deadline*time.Second {
		s.Errorf("Stalled after %s, before the deadline of %d s", took, deadline)
	}
	s.expectCondition(v1alpha1.ConditionReady, false)
	s.expectUntouched("spot", 12)

	s.must(pool.Add(s.ctx, fixture.Unlimited))
	s.settle(sizes{"spot": 0, "ondemand": 12})
	s.expectBounds(12, 15)
	s.awaitCondition(v1alpha1.ConditionStalled, false)
}

func moveSurvivesFlipsAndKills(s *scenario) {
	s.start(s.spotFirst(40), sizes{"spot": 40, "ondemand": 0})
	s.Cleanup(func() { s.must(s.controller.Kill()); s.must(s.controller.Start()) })

	// Pods take 2 s, so the long waits end about when a step's pods arrive.
	order := []string{"spot", "ondemand"}
	for i, ms := range []int{2100, 20, 2300, 45, 10, 4200, 5, 30, 2050, 700, 15, 2150, 40, 1900} {
		slices.Reverse(order)
		s.prefer(order...)
		time.Sleep(time.Duration(ms+rand.IntN(5)) * time.Millisecond)
		if i%4 == 1 {
			s.must(s.controller.Kill())
			s.must(s.controller.Start())
		}
	}
	s.prefer("ondemand", "spot")
	s.settle(sizes{"spot": 0, "ondemand": 40})
	s.expectBounds(40, 50)
}

func TestMoveOutOfBrokenRollout(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("spot", 40)
		s.deployment("ondemand", 0)
		s.start(fixture.Priority(s.ns, 40, "spot", "ondemand"), sizes{"spot": 40, "ondemand": 0})
		broken := s.target("spot", pool, 40)
		broken.Fault = fixture.Unready
		s.editDeployment("spot", func(spec *appsv1.DeploymentSpec) { spec.Template = broken.Template() })
		s.await("30 old and 20 broken pods", func(now observe.Sample) bool {
			return now.Targets["spot"] == observe.Count{Requested: 40, Pods: 50, Available: 30}
		})

		s.mark()
		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 40})
		// The 10 dead replicas are outside the ceiling of 50.
		s.expectBounds(30, 60)
	})
}

func TestMoveServesGrowthAtOnce(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(20)
		b.Spec.Policy.Easing = fixture.Easing("1", "0")
		s.start(b, sizes{"spot": 20, "ondemand": 0})
		s.prefer("ondemand", "spot")
		s.awaitAvailable("ondemand", 2)

		s.demand(60)
		s.await("60 available", func(now observe.Sample) bool { return now.Available() >= 60 })
		requests := s.expectBounds(20, 61).Requests()
		// One write for each target may stop short of 60; an eased growth would take 40.
		if partial := slices.DeleteFunc(slices.Clone(requests), func(n int) bool { return n <= 21 || n >= 60 }); len(partial) > 1 {
			s.Fatalf("the requests went %v, want a jump to 60", requests)
		}

		s.mark()
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = fixture.Easing("20", "0") })
		s.settle(sizes{"spot": 0, "ondemand": 60})
		s.expectBounds(60, 80)
	})
}

func TestMovePausedDoesNotAdvance(t *testing.T) {
	run(t, func(s *scenario) {
		const surge = 2
		b := s.spotFirst(20)
		b.Spec.Policy.Easing = fixture.Easing(fmt.Sprint(surge), "0")
		s.start(b, sizes{"spot": 20, "ondemand": 0})
		s.prefer("ondemand", "spot")
		s.awaitAvailable("ondemand", 6)

		// rest waits until the targets run what the current spec calls for, and returns ondemand's share.
		rest := func(demand int) (share float64) {
			s.awaitCondition(v1alpha1.ConditionBalancing, true)
			s.await(fmt.Sprintf("%d requested and available", demand), func(now observe.Sample) bool {
				share = float64(now.Targets["ondemand"].Requested) / float64(now.Requested())
				return now.Available() == now.Requested() && now.Requested() >= demand && now.Requested() <= demand+surge &&
					now.Requested() == int(s.targetStatus("spot").RequestedReplicas+s.targetStatus("ondemand").RequestedReplicas)
			})
			return share
		}
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Paused = true })
		paused := rest(20)
		for _, demand := range []int{40, 10, 30, 5, 20} {
			s.demand(demand)
			share := rest(demand)
			s.Logf("demand %d: ondemand has %.0f%%, and had %.0f%% when paused", demand, 100*share, 100*paused)
			if math.Abs(share-paused)*float64(demand) > 1 {
				s.Fatal("the shares are more than one replica apart")
			}
		}

		s.mark()
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Paused, spec.Policy.Easing = false, fixture.Easing("10", "0") })
		s.settle(sizes{"spot": 0, "ondemand": 20})
		s.expectBounds(20, 30)
	})
}
