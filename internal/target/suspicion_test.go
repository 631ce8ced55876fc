package target

import (
	"context"
	"errors"
	"testing"

	"github.com/go-logr/logr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// unlistable has pods that cannot be listed in time.
type unlistable struct {
	Store
	filling bool
	lists   *int
}

func (u unlistable) Filling(context.Context, *Scalable) bool { return u.filling }

func (u unlistable) Watched(context.Context, *Scalable) Lister {
	return func(*Members) ([]Member, error) {
		*u.lists++
		return nil, context.DeadlineExceeded
	}
}

func TestASlowSurveyFreezesOnlyATargetThatWasEvacuating(t *testing.T) {
	for _, test := range []struct {
		evacuating int32
		filling    bool
		lists      int
		want       error
	}{{0, false, 1, nil}, {0, true, 0, nil}, {1, true, 1, context.DeadlineExceeded}} {
		var lists int
		_, err := surveyIfNeeded(logr.NewContext(t.Context(), logr.Discard()), unlistable{filling: test.filling, lists: &lists}, Query{
			Balancer: &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Evacuation: &v1alpha1.Evacuation{}}},
			Previous: &v1alpha1.TargetStatus{EvacuatingReplicas: test.evacuating}, Notices: Notices{Nodes: nodes.View{}},
		}, &Scalable{adapter: &deployment, Object: Object{Selector: "app=web"}})
		if !errors.Is(err, test.want) || lists != test.lists {
			t.Errorf("%+v: %d lists, and %v", test, lists, err)
		}
	}
}
