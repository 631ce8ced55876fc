package e2e

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// evenSplit has no spec.replicas.
func evenSplit(s *scenario) *v1alpha1.Balancer {
	b := fixture.Proportional(s.ns, 0, map[string]int64{"spot": 1, "ondemand": 1})
	b.Spec.Replicas = nil
	return b
}

func (s *scenario) yamlOf(b client.Object) string {
	s.Helper()
	text, err := yaml.Marshal(b)
	s.must(err)
	return string(text)
}

func (s *scenario) awaitDemand(want int32) {
	s.Helper()
	s.eventually(func() error {
		if have := s.balancer().Spec.Replicas; have == nil {
			return fmt.Errorf("spec.replicas is not set, want %d", want)
		} else if *have != want {
			s.Fatalf("spec.replicas is %d, want %d", *have, want)
		}
		return nil
	})
}

func TestAdoptionOfRunningTargets(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 7)
		s.deployment("ondemand", 5)
		s.settle(sizes{"spot": 7, "ondemand": 5})
		s.mark()
		s.create(evenSplit(s))
		s.awaitDemand(12)
		s.settle(sizes{"spot": 6, "ondemand": 6})
		s.expectBounds(12, 15)
	})
}

func TestAdoptionAllowsForTheSpare(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 6)
		s.deployment("ondemand", 6)
		s.settle(sizes{"spot": 6, "ondemand": 6})
		s.mark()
		b := evenSplit(s)
		b.Spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromInt32(2))}
		s.create(b)
		s.awaitDemand(10)
		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.expectBounds(12, 12)
	})
}

func TestAdoptionWaitsForEveryTarget(t *testing.T) {
	run(t, func(s *scenario) {
		s.create(evenSplit(s))
		s.awaitCondition(v1alpha1.ConditionReady, false, "ondemand")
		s.deployment("spot", 7)
		s.settle(sizes{"spot": 7})
		s.awaitCondition(v1alpha1.ConditionReady, false, "ondemand")
		if have := s.balancer().Spec.Replicas; have != nil {
			s.Fatalf("it adopted %d before ondemand existed", *have)
		}

		s.deployment("ondemand", 5)
		s.awaitDemand(12)
		s.settle(sizes{"spot": 6, "ondemand": 6})
	})
}

func TestAdoptionUnderClientSideApply(t *testing.T) {
	run(t, func(s *scenario) { reapply(s) })
}

func TestAdoptionUnderServerSideApply(t *testing.T) {
	run(t, func(s *scenario) { reapply(s, "--server-side") })
}

func reapply(s *scenario, flags ...string) {
	s.deployment("spot", 0)
	s.deployment("ondemand", 0)
	without, with := evenSplit(s), evenSplit(s)
	with.Spec.Replicas = new(int32(8))
	s.apply(s.yamlOf(with), flags...)

	// First replicas is dropped from the manifest; then an autoscaler owns it.
	for _, each := range []int{4, 7} {
		if each != 4 {
			s.demand(2 * each)
		}
		s.settle(sizes{"spot": each, "ondemand": each})
		s.awaitCondition(v1alpha1.ConditionReady, true)
		s.mark()
		for range 2 {
			s.apply(s.yamlOf(without), flags...)
			s.awaitDemand(int32(2 * each))
			s.awaitCondition(v1alpha1.ConditionReady, true)
		}
		s.expectUntouched("spot", each)
		s.expectUntouched("ondemand", each)
	}
}
