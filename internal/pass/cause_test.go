package pass

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// shortTarget is a Balancer's one target, which starts no replica. It is that Balancer's cluster too.
type shortTarget struct {
	target.Target
	Cluster
	last Result
	now  time.Time
}

func newShortTarget(fallback *v1alpha1.Fallback) *shortTarget {
	return &shortTarget{last: Result{Balancer: &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{
		Replicas: new(int32(1)), Targets: []v1alpha1.Target{{Name: "a", ScaleTargetRef: spec.Deployment("a")}},
		Policy: &v1alpha1.Policy{
			PolicyName: v1alpha1.PolicyPriority, Priorities: &v1alpha1.Priorities{TargetOrder: []string{"a"}}, Fallback: fallback,
			Easing: &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(3600))},
		},
	}}}}
}

func (s *shortTarget) Now() time.Time { return s.now }

func (s *shortTarget) Find(context.Context, target.Query) (target.Target, error) { return s, nil }

func (*shortTarget) SetReplicas(context.Context, *v1alpha1.Balancer, int32) (*v1alpha1.Balancer, error) {
	return nil, errors.ErrUnsupported
}

func (*shortTarget) WriteStatus(_ context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	return b, nil
}

func (*shortTarget) State() target.State {
	return target.State{UID: "a", Size: 1, Reading: balancer.Reading{Requested: 1}}
}

func (*shortTarget) SizeFor(o balancer.Order, _ balancer.Sizing) int64 { return o.Next }

func (*shortTarget) Explain(context.Context) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "FailedCreate", Message: "exceeded quota"}
}

func (s *shortTarget) pass(t *testing.T, r Runner, now time.Time) {
	var err error
	s.now = now
	if s.last, err = r.Run(t.Context(), s, observe.Input{Now: now, Balancer: s.last.Balancer, Notes: s.last.Notes}); err != nil {
		t.Fatal(err)
	}
}

func (s *shortTarget) cause() *v1alpha1.Cause { return s.last.Balancer.Status.Targets[0].Cause }

func TestManySlowTargetsAreExplainedInTurn(t *testing.T) {
	r, since := NewRunner(time.Minute, 1), time.Unix(1e9, 0)
	slow := make([]*shortTarget, 200)
	for i := range slow {
		slow[i] = newShortTarget(nil)
		slow[i].pass(t, r, since)
	}
	explained := 0
	for waited := plan.Patience; waited <= 10*time.Minute; waited += time.Second {
		explained = 0
		for i := range slow {
			if now := since.Add(waited); !slow[i].last.Wake.After(now) {
				slow[i].pass(t, r, now)
			}
			if slow[i].cause() != nil {
				explained++
			}
		}
		if most := 20 + 2*int((waited-plan.Patience).Seconds()); explained > most {
			t.Fatalf("after %v, %d targets were asked about, want at most %d", waited, explained, most)
		}
	}
	if explained != len(slow) {
		t.Errorf("%d of %d targets have a cause", explained, len(slow))
	}
}

func TestBlockedTargetIsExplainedAtOnce(t *testing.T) {
	r, since := NewRunner(time.Minute, 1), time.Unix(1e9, 0)
	for i := range 200 {
		s := newShortTarget(&v1alpha1.Fallback{StartupTimeoutSeconds: 60})
		s.pass(t, r, since)
		if s.pass(t, r, since.Add(time.Minute)); s.cause() == nil || s.cause().Message != "exceeded quota" {
			t.Fatalf("target %d has the cause %+v", i, s.cause())
		}
	}
}
