package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func TestSizingBoundsOfTheTotal(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(2)
		b.Spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromInt32(5)), MinReplicas: new(int64(10)), MaxReplicas: new(int64(50))}
		s.start(b, sizes{"spot": 10})
		s.expectCondition(v1alpha1.ConditionHeldAtMinimum, true, "10", "7")
		s.expectCondition(v1alpha1.ConditionScalingLimited, false)

		s.demand(48)
		s.settle(sizes{"spot": 50})
		s.awaitCondition(v1alpha1.ConditionScalingLimited, true, "50", "53")
		s.expectCondition(v1alpha1.ConditionHeldAtMinimum, false)

		s.demand(20)
		s.settle(sizes{"spot": 25})
		s.awaitCondition(v1alpha1.ConditionScalingLimited, false)
		s.expectCondition(v1alpha1.ConditionHeldAtMinimum, false)
		s.expectBounds(10, 50)
	})
}

func TestSizingBoundsOfTheTargets(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(1)
		for i := range b.Spec.Targets {
			b.Spec.Targets[i].MinReplicas, b.Spec.Targets[i].MaxReplicas = new(int64(2)), new(int64(6))
		}
		s.start(b, sizes{"spot": 2, "ondemand": 2})
		s.expectCondition(v1alpha1.ConditionHeldAtMinimum, true, "4", "1")
		s.expectCondition(v1alpha1.ConditionScalingLimited, false)

		s.demand(15)
		s.settle(sizes{"spot": 6, "ondemand": 6})
		s.awaitCondition(v1alpha1.ConditionScalingLimited, true, "12", "15")
		s.expectCondition(v1alpha1.ConditionHeldAtMinimum, false)
		s.expectBounds(4, 12)
	})
}

func TestSizingPercentSpareToZeroAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(8)
		b.Spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromString("20%"))}
		s.start(b, sizes{"spot": 10})

		s.demand(0)
		s.settle(sizes{"spot": 0, "ondemand": 0})
		s.awaitCondition(v1alpha1.ConditionReady, true)

		s.demand(9)
		s.settle(sizes{"spot": 12, "ondemand": 0})
	})
}

func TestSizingMinimumOnScaleIn(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(3)
		b.Spec.Sizing = &v1alpha1.Sizing{MinReplicas: new(int64(8)), MinReplicasMode: v1alpha1.MinReplicasOnScaleIn}
		s.start(b, sizes{"spot": 3})
		for _, step := range []struct{ demand, total int }{{5, 5}, {1, 5}, {12, 12}, {1, 8}} {
			s.demand(step.demand)
			s.awaitCondition(v1alpha1.ConditionHeldAtMinimum, step.total > step.demand)
			s.settle(sizes{"spot": step.total})
		}
	})
}

func TestSizingMinimumHoldsAsDemandCollapses(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(40)
		b.Spec.Sizing = &v1alpha1.Sizing{MinReplicas: new(int64(10))}
		s.start(b, sizes{"spot": 40})

		// Mid-move, so that most of what the policy prefers is not yet available.
		s.prefer("ondemand", "spot")
		for _, ms := range []time.Duration{500, 20, 2100, 50, 1000} {
			s.demand(40)
			time.Sleep(ms * time.Millisecond)
			s.demand(0)
			time.Sleep(ms * time.Millisecond)
		}
		s.settle(sizes{"spot": 0, "ondemand": 10})
		s.expectBounds(10, 50)
	})
}

func TestSizingMinimumLeavesMaxUnavailableNoRoom(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 4)
		s.starved("ondemand")
		b := fixture.Priority(s.ns, 4, "spot", "ondemand")
		b.Spec.Sizing, b.Spec.Policy.Easing = &v1alpha1.Sizing{MinReplicas: new(int64(4))}, fixture.Easing("1", "2")
		s.start(b, sizes{"spot": 4})
		s.prefer("ondemand", "spot")
		s.awaitTarget("ondemand", v1alpha1.TargetFilling, "0 of 1")
		s.expectUntouched("spot", 4)

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = fixture.Easing("0", "2") })
		s.awaitCounts(sizes{"spot": 2, "ondemand": 2}, sizes{"spot": 2})
	})
}

// The floor keeps one more replica than the total, and the StatefulSet then keeps another.
func TestSizingOfAnOrderedStatefulSetWaitsForAnUnreadyPod(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		set := s.target("spot", s.pool("spot", fixture.Unlimited), 4).StatefulSet()
		set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		s.create(set)
		b := fixture.Priority(s.ns, 4, "spot")
		b.Spec.Targets[0].ScaleTargetRef.Kind = "StatefulSet"
		s.start(b, sizes{"spot": 4})
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, s.pods("spot")[0]))
		s.awaitTarget("spot", v1alpha1.TargetFilling, "3 of 4")

		s.demand(2)
		s.await("a size of 3", func(now observe.Sample) bool { return now.Targets["spot"].Requested == 3 })
		time.Sleep(2 * time.Second)
		if have := s.observer.Now().Targets["spot"]; have != (observe.Count{Requested: 3, Pods: 4, Available: 3}) {
			s.Errorf("want a size of 3 with all 4 pods left, have %+v", have)
		}
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, s.pods("spot")[0]))
		s.settle(sizes{"spot": 2})
	})
}

func sizingDelaySurvivesARestart(s *scenario) {
	const delay = 8 * time.Second
	b := s.spotFirst(2)
	b.Spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromString("20%")), MinSpare: 2, ScaleInDelaySeconds: new(int32(3600))}
	s.start(b, sizes{"spot": 4})
	s.demand(12)
	s.settle(sizes{"spot": 15})

	lowered := time.Now()
	s.demand(1)
	before := s.awaitCondition(v1alpha1.ConditionHeldAtMinimum, true, "3 asked, total 15", "scaleInDelaySeconds")
	s.must(s.controller.Kill())
	s.must(s.controller.Start())
	s.demand(2)
	if after := s.awaitCondition(v1alpha1.ConditionHeldAtMinimum, true, "4 asked, total 15"); after.Message[1:] != before.Message[1:] {
		s.Fatalf("the delay was %q, and after a restart is %q", before.Message, after.Message)
	}
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Sizing.ScaleInDelaySeconds = new(seconds(delay)) })
	s.await("a scale-in", func(now observe.Sample) bool { return now.Targets["spot"].Requested == 4 })
	if waited := time.Since(lowered); waited < delay {
		s.Fatalf("scaled in after %s, before the delay of %s", waited, delay)
	}
}

func TestEmptyingATargetKeepsWhatHasNowhereToGo(t *testing.T) {
	for name, edit := range map[string]func(*v1alpha1.BalancerSpec){
		"maximum": func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(0)) },
		"policy":  func(spec *v1alpha1.BalancerSpec) { spec.Policy.Priorities.TargetOrder = []string{"ondemand"} },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.useWebhook()
				b := s.spotFirst(20)
				b.Spec.Targets[1].MaxReplicas, b.Spec.Paused = new(int64(4)), true
				s.start(b.DeepCopy(), sizes{"spot": 20, "ondemand": 0})
				edit(&b.Spec)
				if out, err := s.admit(b); err != nil || !mentions(out, "room for only 4 of 20", "16 stay") {
					s.Errorf("want a warning, have: %s", out)
				}
				s.edit(edit)
				s.awaitCondition(v1alpha1.ConditionReady, false, "Paused")
				s.expectUntouched("spot", 20)

				s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Paused = false })
				s.settle(sizes{"spot": 16, "ondemand": 4})
				s.Log(s.awaitCondition(v1alpha1.ConditionReady, false, "NoRoom", "16 of 20", "stay", "ondemand has maxReplicas 4").Message)
				s.expectBounds(20, 24)

				s.demand(12)
				s.settle(sizes{"spot": 8, "ondemand": 4})
				s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Sizing = &v1alpha1.Sizing{MaxReplicas: new(int64(9))} })
				s.settle(sizes{"spot": 5, "ondemand": 4})
				s.edit(func(spec *v1alpha1.BalancerSpec) {
					spec.Targets[0].MaxReplicas, spec.Targets[1].MaxReplicas = new(int64(0)), new(int64(0))
				})
				s.settle(sizes{"spot": 0, "ondemand": 0})
			})
		})
	}
}

func TestEmptyingAPoolKeepsWhatHasNowhereToGo(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(6)
		b, _ := s.twoToOne()
		const ondemand, spot = 0, 1
		b.Spec.Replicas, b.Spec.Targets[ondemand].MaxReplicas = new(int32(6)), new(int64(3))
		s.balance(b, sizes{"spot": 4, "ondemand": 2})
		s.expectReported(6)
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[spot].MaxReplicas = new(int64(0)) })
		s.awaitPools(sizes{"spot": 3, "ondemand": 3})
		s.awaitCondition(v1alpha1.ConditionReady, false, "NoRoom", "3 of 6", "stay")

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[ondemand].MaxReplicas = nil })
		s.restAt(sizes{"ondemand": 6})
	})
}
