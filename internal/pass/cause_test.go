package pass

import (
	"context"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

type explainer struct{ Cluster }

func (explainer) Explain(context.Context, *target.Target) v1alpha1.Cause {
	return v1alpha1.Cause{Reason: "FailedCreate", Message: "exceeded quota"}
}

// shortTarget is a Balancer's one target, which has not advanced since it was asked for a replica.
type shortTarget struct {
	Notes
	status v1alpha1.TargetStatus
	next   time.Time
}

func (s *shortTarget) pass(t *testing.T, r Runner, since, now time.Time) {
	p := &pass{Runner: r, Notes: &s.Notes, cluster: explainer{}, now: now, b: &v1alpha1.Balancer{}}
	p.decision.Memory.Progress = &balancer.Progress{Advanced: since}
	found := &target.Target{Reading: balancer.Reading{Requested: 1}}
	s.status.Cause = p.cause(t.Context(), &observed{found: found, previous: s.status}, &s.status)
	s.lastPass, s.next = now, p.At
}

func TestManySlowTargetsAreExplainedInTurn(t *testing.T) {
	r, since := NewRunner(time.Minute), time.Unix(1e9, 0)
	slow := make([]shortTarget, 200)
	explained := 0
	for waited := patience; waited <= 10*time.Minute; waited += time.Second {
		explained = 0
		for i := range slow {
			if now := since.Add(waited); !slow[i].next.After(now) {
				slow[i].pass(t, r, since, now)
			}
			if slow[i].status.Cause != nil {
				explained++
			}
		}
		if most := 20 + 2*int((waited-patience).Seconds()); explained > most {
			t.Fatalf("after %v, %d targets were asked about, want at most %d", waited, explained, most)
		}
	}
	if explained != len(slow) {
		t.Errorf("%d of %d targets have a cause", explained, len(slow))
	}
}

func TestBlockedTargetIsExplainedAtOnce(t *testing.T) {
	r, since := NewRunner(time.Minute), time.Unix(1e9, 0)
	for i := range 200 {
		s := shortTarget{status: v1alpha1.TargetStatus{Blocked: &v1alpha1.Blocked{Phase: v1alpha1.ProbeResting}}}
		if s.pass(t, r, since, since.Add(time.Minute)); s.status.Cause == nil || s.status.Cause.Message != "exceeded quota" {
			t.Fatalf("target %d has the cause %+v", i, s.status.Cause)
		}
	}
}
