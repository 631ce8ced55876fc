package status

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Event is something to tell of a Balancer.
type Event struct {
	// About is nil unless it concerns one target.
	About                 *v1alpha1.TargetReference
	Type, Reason, Message string
	// Action is what the controller was doing, if that was not balancing. Of one pass's
	// events that differ only by their message, the recorder keeps the first.
	Action string
}

func normal(about *plan.Target, reason, message string) Event {
	e := Event{Type: corev1.EventTypeNormal, Reason: reason, Message: printable.Clip(message, MostText)}
	if about != nil {
		e.About, e.Action = &about.ScaleTargetRef, action(about)
	}
	return e
}

// action keeps the events of targets apart that share one object.
func action(about *plan.Target) string {
	if about.Shared {
		return printable.Clip("Balance "+about.Name, 128)
	}
	return ""
}

func warning(about *plan.Target, reason, message string) Event {
	e := normal(about, reason, message)
	e.Type = corev1.EventTypeWarning
	return e
}

// Noticed tells of what a pass has seen, and no status keeps.
func Noticed(p *plan.Plan) (events []Event) {
	if b := p.Seen.Balancer; p.Halt == v1alpha1.ReasonUndecodable {
		e := warning(nil, p.Halt, "Balancer "+b.Name+" scales nothing: "+stored.Problem(b))
		e.Action = "Decode"
		events = append(events, e)
	}
	return events
}

// Adopted tells that the absent spec.replicas has been set.
func Adopted(p *plan.Plan) Event {
	why := "the demand last seen"
	if p.Seen.Balancer.Status.ScaleReplicas == nil {
		why = fmt.Sprintf("the targets run %d", plan.Running(p.Targets))
	}
	return normal(nil, "Adopted", fmt.Sprintf("Set the absent spec.replicas to %d: %s", p.Snapshot.Demand, why))
}

// NotWritten says what a status would have, since the stored one is now out of date.
func NotWritten(status *v1alpha1.BalancerStatus, err error) Event {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	return warning(nil, "StatusWriteFailed", fmt.Sprintf("No target is scaled while the status cannot be written: %.500s. It would say %s: %s", err, ready.Reason, ready.Message))
}

// Told makes events of a room's news.
func Told(news []room.News) (events []Event) {
	for _, n := range news {
		tell := normal
		if n.Warning {
			tell = warning
		}
		events = append(events, tell(nil, n.Reason, n.Message))
	}
	return events
}

// resizes reports whether a step is for the size of an object that several targets share.
func resizes(step target.Step) bool { return step.From == step.To && step.Reason == balancer.Resize }

func objectOf(t *plan.Target) string { return t.ScaleTargetRef.Kind + " " + t.ScaleTargetRef.Name }

// StepTaken tells of a step, and why it was taken.
func StepTaken(p *plan.Plan, recorded *v1alpha1.BalancerStatus, step target.Step) Event {
	t, d := &p.Targets[step.Target], &p.Decision
	if resizes(step) {
		reason := "ScaledUp"
		if step.Size < t.State.Size {
			reason = "ScaledDown"
		}
		return normal(t, reason, fmt.Sprintf("Scaled %s from %d to %d: the total is %d", objectOf(t), t.State.Size, step.Size, d.Total))
	} else if step.From == step.To {
		return normal(t, "Held", fmt.Sprintf("Set %s to %d: its %d servers are all occupied, and it needs no other", t.Name, step.Size, step.To))
	}
	why := "its pods make way for better placed ones"
	if step.To > step.From {
		why = "it takes the place of pods that cannot stay where they are"
	}
	switch step.Reason {
	case balancer.Resize:
		why = fmt.Sprintf("the total is now %d", d.Total)
	case balancer.Minimum:
		why = fmt.Sprintf("its minimum is %d", d.Targets[step.Target].Min)
	case balancer.Substitute:
		why = "substitutes for " + health.Targets(recorded, v1alpha1.TargetBlocked)
	case balancer.Withdraw:
		why = "its stuck replicas are no longer needed"
	case balancer.Probe:
		why = "probing whether it can start more replicas"
	case balancer.Replace:
		why = "replacing replicas that have to go"
	case balancer.Vacate:
		why = "its replicas on leaving nodes have been replaced"
	case balancer.Yield:
		why = "its replacements may not start, and would spend the PodDisruptionBudget that a drain needs"
	case balancer.Move:
		why = fmt.Sprintf("moving toward its goal of %d, with %d available, floor %d and ceiling %d", d.Targets[step.Target].Due, d.Available, d.Floor, d.Ceiling)
	}
	reason := "ScaledUp"
	if step.To < step.From {
		reason = "ScaledDown"
	}
	return normal(t, reason, fmt.Sprintf("Scaled %s from %d to %d: %s", t.Name, step.From, step.To, why))
}

// StepFailed tells of a step that was not taken, or got no answer.
func StepFailed(p *plan.Plan, step target.Step, err error) Event {
	t := &p.Targets[step.Target]
	if resizes(step) {
		return warning(t, "ScaleFailed", fmt.Sprintf("Could not scale %s from %d to %d: %v", objectOf(t), t.State.Size, step.Size, err))
	}
	return warning(t, "ScaleFailed", fmt.Sprintf("Could not scale %s from %d to %d: %v", t.Name, step.From, step.To, err))
}

// Removed tells what came of removing a target's spent replicas.
func Removed(t *plan.Target, names []string, err error) (events []Event) {
	if len(names) > 0 {
		events = append(events, normal(t, "ServersDeleted", "Deleted free game servers on leaving nodes, since their replacements are Ready: "+strings.Join(names, ", ")))
	}
	if err != nil && !kube.Raced(err) {
		events = append(events, warning(t, "DeleteFailed", fmt.Sprintf("Could not delete a free game server of %s on a leaving node: %v", t.Name, err)))
	}
	return events
}
