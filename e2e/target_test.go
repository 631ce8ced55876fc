package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func TestTargetMissing(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("ondemand", 0)
		s.create(fixture.Priority(s.ns, 8, "spot", "ondemand"))
		s.awaitTarget("spot", v1alpha1.TargetMissing, "spot")
		s.settle(sizes{"ondemand": 8})

		s.mark()
		s.deployment("spot", 0)
		s.settle(sizes{"spot": 8, "ondemand": 0})
		s.expectBounds(8, 10)

		s.kubectl("delete", "deployment", "spot")
		s.awaitTarget("spot", v1alpha1.TargetMissing)
		s.settle(sizes{"ondemand": 8})
	})
}

func TestTargetMissingHoldsUpADrain(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 4)
		b := fixture.Priority(s.ns, 4, "spot", "ondemand")
		b.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(3))}
		s.start(b, sizes{"spot": 4})

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(0)) })
		s.awaitCondition(v1alpha1.ConditionStalled, true, "ondemand")
		s.expectUntouched("spot", 4)

		s.deployment("ondemand", 0)
		s.settle(sizes{"spot": 0, "ondemand": 4})
		s.expectBounds(4, 5)
	})
}

// The controller may read HPAs, so it is the kind that stands in the way and no missing permission.
func TestTargetWithoutScale(t *testing.T) {
	run(t, func(s *scenario) {
		hpa := pinSpot("spot")
		s.create(hpa)
		s.deployment("ondemand", 0)
		b := fixture.Priority(s.ns, 4, "spot", "ondemand")
		b.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: hpa.Name}
		s.create(b)
		s.settle(sizes{"ondemand": 4})
		s.awaitTarget("spot", v1alpha1.TargetUnknown, "HorizontalPodAutoscaler spot has no /scale subresource")
	})
}

func TestTargetThatIsRepointedStartsAfresh(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(6), sizes{"spot": 6})
		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: "v1", Kind: "ReplicationController", Name: "other"}
		})
		if have := s.awaitTarget("spot", v1alpha1.TargetUnknown, "forbidden"); have.RequestedReplicas != 0 {
			s.Errorf("an object that was never read is taken to request %d", have.RequestedReplicas)
		}
		s.settle(sizes{"ondemand": 6})
	})
}

func TestTargetKeepsItsSizeWhenLetGo(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 0)
		s.deployment("ondemand", 0)
		s.start(fixture.Proportional(s.ns, 8, map[string]int64{"spot": 1, "ondemand": 1}), sizes{"spot": 4, "ondemand": 4})
		if marks := s.kubectl("get", "deployments,balancers", "-o", "jsonpath={.items[*].metadata['finalizers','ownerReferences']}"); strings.TrimSpace(marks) != "" {
			s.Errorf("want no finalizers or owner references, have %s", marks)
		}
		if scaler := s.kubectl("get", "deployment", "spot", "-o", `jsonpath={.metadata.managedFields[?(@.subresource=="scale")].manager}`); scaler != "evenkeel" {
			s.Errorf("/scale was written by %q, want evenkeel", scaler)
		}

		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Targets, spec.Policy = []v1alpha1.Target{fixture.Entry("ondemand")}, nil
		})
		s.settle(sizes{"spot": 4, "ondemand": 8})
		s.expectUntouched("spot", 4)

		s.mark()
		s.kubectl("delete", "balancer", "web")
		time.Sleep(3 * time.Second)
		s.expectUntouched("ondemand", 8)
	})
}

func TestTargetOfLateKindWithReadyCount(t *testing.T) {
	run(t, func(s *scenario) { moveToLateKind(s, true) })
}

func TestTargetOfLateKindWithoutReadyCount(t *testing.T) {
	run(t, func(s *scenario) { moveToLateKind(s, false) })
}

func moveToLateKind(s *scenario, reportsReady bool) {
	s.deployment("ondemand", 8)
	w := widgets{s, reportsReady}
	w.grant()
	s.start(w.balancer(8), sizes{"ondemand": 8})
	s.awaitTarget("spot", v1alpha1.TargetMissing)

	w.install(0)
	s.settle(sizes{"spot": 8, "ondemand": 0})
	s.expectBounds(8, 10)

	s.mark()
	s.prefer("ondemand", "spot")
	s.settle(sizes{"spot": 0, "ondemand": 8})
	s.expectBounds(8, 10)
}

func TestTargetUnreadable(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("ondemand", 0)
		w := widgets{s, true}
		w.install(3)
		s.settle(sizes{"spot": 3})
		s.mark()
		s.create(w.balancer(8))
		s.awaitTarget("spot", v1alpha1.TargetUnknown, "forbidden")
		s.settle(sizes{"ondemand": 8})
		s.expectUntouched("spot", 3)

		s.mark()
		w.grant()
		s.settle(sizes{"spot": 8, "ondemand": 0})
		s.expectBounds(8, 11)

		// Unknown is not zero: it is frozen at its last request, and the policy places the rest.
		s.awaitCondition(v1alpha1.ConditionReady, true)
		w.revoke()
		s.mark()
		s.demand(12)
		s.awaitTarget("spot", v1alpha1.TargetUnknown, "forbidden")
		s.settle(sizes{"spot": 8, "ondemand": 4})
		s.expectUntouched("spot", 8)
	})
}

func TestTargetThatIsPolledSaysSo(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("ondemand", 0)
		w := widgets{s, true}
		w.install(3)
		expectPolled := func(reason string, verbs ...string) {
			s.Helper()
			s.grantVerbs(w.kind().Group, "widgets", verbs...)
			s.eventually(func() error {
				if have := s.targetStatus("spot"); ptr.Deref(have.Polled, v1alpha1.Cause{}).Reason != reason || have.State != v1alpha1.TargetSteady {
					return fmt.Errorf("with the verbs %v, want spot steady and polled for %q, have %+v", verbs, reason, have)
				}
				return nil
			})
		}
		s.create(w.balancer(3))
		expectPolled(v1alpha1.ReasonScaleOnly)
		s.expectCondition(v1alpha1.ConditionBalancing, true, "spot is polled", "may not get widgets."+w.kind().Group)
		s.awaitEvent("TargetPolled", "may not get")
		s.pluginSays("balancer status web", true, "Polled: spot")
		s.demand(4)
		s.settle(sizes{"spot": 4, "ondemand": 0})

		expectPolled(v1alpha1.ReasonWatchForbidden, "get")
		expectPolled("", "get", "list", "watch")
	})
}
