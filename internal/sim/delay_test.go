package sim_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestDelaySurvivesARestartAndDelaysNothingElse(t *testing.T) {
	a := newModel("a", deployment, 10)
	s := tell(t, 10, a)
	s.spec.Sizing.ScaleInDelay = time.Minute
	s.run(5 * time.Second)
	s.spec.Demand = 4
	s.run(30 * time.Second)
	s.restart()
	s.run(29 * time.Second)
	if s.expect(10); !s.is(ready) || s.condition(v1alpha1.ConditionHeldAtMinimum).Reason != "ScaleInDelay" {
		t.Errorf("the conditions are %+v", s.stored.Status.Conditions)
	}
	s.reach(2*time.Second, 4)

	s.spec.Demand = 20
	s.run(tick)
	s.expect(20)

	// A target's maximum cuts nothing that the delay still wants.
	s.spec.Demand, a.max = 5, 8
	s.run(59 * time.Second)
	s.expect(20)
	s.reach(5*time.Second, 5)
}
