package health

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

type change func(*v1alpha1.Balancer)

func raise(kind string) change {
	return func(b *v1alpha1.Balancer) {
		meta.SetStatusCondition(&b.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Message: kind + " says why"})
	}
}

func waitFor(reason string) change {
	return func(b *v1alpha1.Balancer) {
		meta.SetStatusCondition(&b.Status.Conditions, metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: "waiting"})
	}
}

func add(state v1alpha1.TargetState) change {
	return func(b *v1alpha1.Balancer) {
		b.Status.Targets = append(b.Status.Targets, v1alpha1.TargetStatus{Name: "spot", State: state, Message: "the cause"})
	}
}

// Each change comes on top of all those before it.
func TestTheWorstStateWins(t *testing.T) {
	var b v1alpha1.Balancer
	var all []v1alpha1.Balancer
	for _, c := range []struct {
		change  change
		state   State
		message string
	}{
		{func(*v1alpha1.Balancer) {}, Pending, "No controller"},
		{raise(v1alpha1.ConditionReady), Ready, "Ready says"},
		{waitFor("Scaling"), Scaling, "waiting"},
		{waitFor(v1alpha1.ReasonWaitingForTurn), Waiting, "waiting"},
		{waitFor(v1alpha1.ReasonMoving), Moving, "waiting"},
		{func(b *v1alpha1.Balancer) { b.Spec.Paused = true }, Paused, "waiting"},
		{raise(v1alpha1.ConditionEvacuating), Evacuating, "Evacuating says"},
		{waitFor(v1alpha1.ReasonReleasing), Releasing, "waiting"},
		{func(b *v1alpha1.Balancer) { b.Generation = 2 }, Pending, "generation 2"},
		{raise(v1alpha1.ConditionFallbackActive), Fallback, "FallbackActive says"},
		{func(b *v1alpha1.Balancer) { b.Status.DesiredReplicas = 1 }, NoRoom, "waiting"},
		{waitFor(v1alpha1.ReasonNoRoom), NoRoom, "waiting"},
		{waitFor(v1alpha1.ReasonPodWriteFailed), TargetError, "waiting"},
		{waitFor(v1alpha1.ReasonWorkloadNotFound), MissingTarget, "waiting"},
		{raise(v1alpha1.ConditionReady), Fallback, "FallbackActive says"},
		{add(v1alpha1.TargetUnknown), TargetError, "spot (the cause)"},
		{add(v1alpha1.TargetMissing), MissingTarget, "spot (the cause)"},
		{raise(v1alpha1.ConditionConflict), Conflict, "Conflict says"},
		{raise(v1alpha1.ConditionStalled), Stalled, "Stalled says"},
	} {
		c.change(&b)
		if s := Summarize(&b); s.State != c.state || !strings.Contains(s.Message, c.message) {
			t.Errorf("want %s with %q, have %s: %s", c.state, c.message, s.State, s.Message)
		}
		all = append(all, *b.DeepCopy())
	}
	for onlyTrouble, want := range map[bool][]State{false: States, true: {Stalled, Conflict, MissingTarget, TargetError, NoRoom, Fallback, Pending}} {
		var have []State
		for _, s := range ListOf(all, onlyTrouble).Items {
			have = append(have, s.State)
		}
		if have = slices.Compact(have); !slices.Equal(have, want) {
			t.Errorf("want the list %v, have %v", want, have)
		}
	}
}

func TestPlacement(t *testing.T) {
	target := func(name string, available, requested int32) v1alpha1.TargetStatus {
		return v1alpha1.TargetStatus{Name: name, AvailableReplicas: available, RequestedReplicas: requested}
	}
	for want, targets := range map[string][]v1alpha1.TargetStatus{
		"none":                   {target("spot", 0, 0)},
		"spot=0/1,on-demand=10":  {target("spot", 0, 1), target("idle", 0, 0), target("on-demand", 10, 10)},
		"a_b_[2J=1":              {target("a b\x1b[2J", 1, 1)},
		"a=1,a=1,a=1,a=1,a=1,+2": slices.Repeat([]v1alpha1.TargetStatus{target("a", 1, 1)}, 7),
	} {
		if have := Placement(&v1alpha1.BalancerStatus{Targets: targets}); have != want {
			t.Errorf("want %q, have %q", want, have)
		}
	}
	longest := slices.Repeat([]v1alpha1.TargetStatus{target(strings.Repeat("x", 253), 1<<31-2, 1<<31-1)}, 6)
	if have := Placement(&v1alpha1.BalancerStatus{Targets: longest}); len(have) > 512 {
		t.Errorf("the schema would refuse %d bytes", len(have))
	}
}
