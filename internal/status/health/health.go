// Package health sums a Balancer's status up, for those who look at many at once.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// State is the worst thing that is true of a Balancer.
type State string

// The states. Pending is never stored: it stands for a status that has yet to be written.
const (
	Stalled       State = "Stalled"
	Conflict      State = "Conflict"
	MissingTarget State = "MissingTarget"
	TargetError   State = "TargetError"
	NoRoom        State = "NoRoom"
	Fallback      State = "Fallback"
	Pending       State = "Pending"
	Releasing     State = "Releasing"
	Evacuating    State = "Evacuating"
	Paused        State = "Paused"
	Moving        State = "Moving"
	Waiting       State = "Waiting"
	Scaling       State = "Scaling"
	Ready         State = "Ready"
)

// States has the worst first.
var States = []State{Stalled, Conflict, MissingTarget, TargetError, NoRoom, Fallback, Pending, Releasing, Evacuating, Paused, Moving, Waiting, Scaling, Ready}

// Compare puts the worse of two states first.
func (s State) Compare(other State) int {
	return cmp.Compare(slices.Index(States, s), slices.Index(States, other))
}

// Trouble reports whether someone may have to act.
func (s State) Trouble() bool { return s.Compare(Pending) <= 0 }

// Of is the state that a status describes, with a sentence that explains it.
func Of(status *v1alpha1.BalancerStatus, paused bool) (State, string) {
	holds := func(kind string) bool { return meta.IsStatusConditionTrue(status.Conditions, kind) }
	message := func(kind string) string { return meta.FindStatusCondition(status.Conditions, kind).Message }
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil:
		return Pending, "No controller has seen it"
	case holds(v1alpha1.ConditionStalled):
		return Stalled, message(v1alpha1.ConditionStalled)
	case holds(v1alpha1.ConditionConflict):
		return Conflict, message(v1alpha1.ConditionConflict)
	case ready.Reason == v1alpha1.ReasonWorkloadNotFound:
		return MissingTarget, ready.Message
	case Has(status, v1alpha1.TargetMissing):
		return MissingTarget, Targets(status, v1alpha1.TargetMissing)
	case ready.Reason == v1alpha1.ReasonWorkloadUnreadable, ready.Reason == v1alpha1.ReasonPodWriteFailed:
		return TargetError, ready.Message
	case Has(status, v1alpha1.TargetUnknown):
		return TargetError, Targets(status, v1alpha1.TargetUnknown)
	case unplaced(status, ready):
		return NoRoom, ready.Message
	case holds(v1alpha1.ConditionFallbackActive):
		return Fallback, message(v1alpha1.ConditionFallbackActive)
	case ready.Reason == v1alpha1.ReasonReleasing:
		return Releasing, ready.Message
	case holds(v1alpha1.ConditionEvacuating):
		return Evacuating, message(v1alpha1.ConditionEvacuating)
	case paused:
		return Paused, ready.Message
	case ready.Reason == v1alpha1.ReasonMoving, ready.Reason == v1alpha1.ReasonOutOfQuota:
		return Moving, ready.Message
	case ready.Reason == v1alpha1.ReasonWaitingForTurn:
		return Waiting, ready.Message
	case ready.Status != metav1.ConditionTrue:
		return Scaling, ready.Message
	}
	return Ready, ready.Message
}

// unplaced also sees a lack of room that a release hides, by taking the reason of Ready for itself.
func unplaced(status *v1alpha1.BalancerStatus, ready *metav1.Condition) bool {
	return ready.Reason == v1alpha1.ReasonNoRoom || ready.Reason == v1alpha1.ReasonReleasing && convert.Unplaced(status) > 0
}

// InConflict reports whether something else scales a target. That outlasts the times at which the target is tried again.
func InConflict(t *v1alpha1.TargetStatus) bool {
	return t.Reason == v1alpha1.ReasonConflict || t.Overwrites != nil && t.Overwrites.ConflictUntil != nil
}

// Has reports whether some target is in a state.
func Has(status *v1alpha1.BalancerStatus, state v1alpha1.TargetState) bool {
	return slices.ContainsFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.State == state })
}

// Targets lists the targets in the given states, each with its message.
func Targets(status *v1alpha1.BalancerStatus, states ...v1alpha1.TargetState) string {
	var parts []string
	for _, state := range states {
		for i := range status.Targets {
			if t := &status.Targets[i]; t.State == state {
				parts = append(parts, fmt.Sprintf("%s (%s)", t.Name, t.Message))
			}
		}
	}
	return strings.Join(parts, ", ")
}

// Placement says where the replicas are. It is short and has no spaces, so that it makes one column of a table.
func Placement(status *v1alpha1.BalancerStatus) string {
	const mostNamed, longestName = 6, 40
	var parts []string
	for i := range status.Targets {
		t := &status.Targets[i]
		if t.RequestedReplicas == 0 {
			continue
		}
		part := fmt.Sprintf("%s=%d", strings.ReplaceAll(printable.Clip(t.Name, longestName), " ", "_"), t.AvailableReplicas)
		if t.AvailableReplicas != t.RequestedReplicas {
			part += fmt.Sprint("/", t.RequestedReplicas)
		}
		parts = append(parts, part)
	}
	if n := len(parts); n > mostNamed {
		parts = append(parts[:mostNamed-1], fmt.Sprint("+", n-mostNamed+1))
	}
	return cmp.Or(strings.Join(parts, ","), "none")
}

// UnknownReason is the reason that Ready and an event give for a target whose state is Unknown.
func UnknownReason(t *v1alpha1.TargetStatus) string {
	switch t.Reason {
	case v1alpha1.ReasonConflict:
		return v1alpha1.ReasonConflict
	case v1alpha1.ReasonUnwritable:
		return v1alpha1.ReasonTargetUnwritable
	case v1alpha1.ReasonKeyNotFound, v1alpha1.ReasonNoCapacity, v1alpha1.ReasonOverlayRefused:
		return v1alpha1.ReasonTargetUnfit
	}
	return v1alpha1.ReasonTargetUnknown
}

// WaitsForUnknown reports whether a Ready condition has one of those reasons.
func WaitsForUnknown(ready *metav1.Condition) bool {
	return slices.Contains([]string{v1alpha1.ReasonConflict, v1alpha1.ReasonTargetUnwritable, v1alpha1.ReasonTargetUnfit, v1alpha1.ReasonTargetUnknown}, ready.Reason)
}
