package pass

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// event records an event on the Balancer.
func (p *pass) event(about *observed, eventType, reason, message string) {
	var ref *v1alpha1.TargetReference
	if about != nil {
		ref = &about.ScaleTargetRef
	}
	p.cluster.Event(p.b, ref, eventType, reason, printable.Clip(message, MostText))
}

func (p *pass) announceStep(w Write) {
	o, d := p.observed[w.Target], &p.decision
	if w.From == w.To {
		p.event(o, corev1.EventTypeNormal, "Held", fmt.Sprintf("Set %s to %d: its %d servers are all occupied, and it needs no other", o.Name, w.Replicas, w.To))
		return
	}
	var why string
	switch w.Reason {
	case balancer.Resize:
		why = fmt.Sprintf("the total is now %d", d.Total)
	case balancer.Minimum:
		why = fmt.Sprintf("its minimum is %d", d.Targets[w.Target].Min)
	case balancer.Substitute:
		why = "substitutes for " + health.Targets(&p.b.Status, v1alpha1.TargetBlocked)
	case balancer.Withdraw:
		why = "its stuck replicas are no longer needed"
	case balancer.Probe:
		why = "probing whether it can start more replicas"
	case balancer.Replace:
		why = "replacing replicas that are on leaving nodes"
	case balancer.Vacate:
		why = "its replicas on leaving nodes have been replaced"
	case balancer.Move:
		why = fmt.Sprintf("moving toward its goal of %d, with %d available, floor %d and ceiling %d", d.Targets[w.Target].Due, d.Available, d.Floor, d.Ceiling)
	}
	reason := "ScaledUp"
	if w.To < w.From {
		reason = "ScaledDown"
	}
	p.event(o, corev1.EventTypeNormal, reason, fmt.Sprintf("Scaled %s from %d to %d: %s", o.Name, w.From, w.To, why))
}

func (p *pass) announceFailure(w Write, err error) {
	o := p.observed[w.Target]
	p.event(o, corev1.EventTypeWarning, "ScaleFailed", fmt.Sprintf("Could not scale %s from %d to %d: %v", o.Name, w.From, w.To, err))
}

// announceChanges tells of what has begun or ended since an earlier status.
func (p *pass) announceChanges(before *v1alpha1.BalancerStatus) {
	earlier := &v1alpha1.Balancer{Status: *before}
	for _, o := range p.observed {
		was, is := convert.Previous(earlier, o.Name), convert.Previous(p.b, o.Name)
		p.announceEvacuation(o, &was, &is)
		p.announceRollout(o, &was, &is)
		p.announceDrain(o, &was, &is)
		p.announceTrouble(o, &was, &is)
	}
	// A conflict is told of by its target, or else it is a stall.
	for _, conditionType := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionScalingLimited} {
		if c := meta.FindStatusCondition(p.b.Status.Conditions, conditionType); meta.IsStatusConditionTrue(p.b.Status.Conditions, conditionType) &&
			!meta.IsStatusConditionTrue(before.Conditions, conditionType) {
			p.event(nil, corev1.EventTypeWarning, c.Reason, c.Message)
		}
	}
	if meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionStalled) && !meta.IsStatusConditionTrue(p.b.Status.Conditions, v1alpha1.ConditionStalled) {
		p.event(nil, corev1.EventTypeNormal, "StallEnded", "The Balancer is no longer stalled")
	}
	p.announceDeniedNodes(before)
	if before.DeferredReplicas == 0 && p.b.Status.DeferredReplicas > 0 {
		p.event(nil, corev1.EventTypeNormal, reasonWaitingForWindow, p.deferred())
	}
	if move := before.Progress; move != nil && move.Moving && p.decision.Settled && p.decision.Deferred == 0 {
		took := p.now.Sub(move.StartTime.Time)
		p.cluster.MoveFinished(took)
		p.event(nil, corev1.EventTypeNormal, "AtGoal", fmt.Sprintf("The move took %.1fs, and the total of %d is available", took.Seconds(), p.decision.Total))
	}
}

func (p *pass) announceTrouble(o *observed, was, is *v1alpha1.TargetStatus) {
	switch before, now := health.InConflict(was), health.InConflict(is); {
	case now && !before:
		p.event(o, corev1.EventTypeWarning, reasonScaledByAnother, o.describeConflict())
	case before && !now && is.Reason != v1alpha1.ReasonUnreadable:
		p.event(o, corev1.EventTypeNormal, "ConflictEnded", "Nothing else scales "+o.Name+" any more")
	}
	switch troubled := is.State == v1alpha1.TargetBlocked || is.State == v1alpha1.TargetMissing || is.State == v1alpha1.TargetUnknown; {
	case troubled && was.State != is.State && is.Reason != v1alpha1.ReasonConflict:
		p.event(o, corev1.EventTypeWarning, "Target"+string(is.State), o.Name+": "+is.Message)
	case was.Blocked != nil && is.Blocked == nil && is.State != v1alpha1.TargetMissing:
		p.event(o, corev1.EventTypeNormal, "TargetUnblocked", fmt.Sprintf("%s is no longer blocked, with %d available", o.Name, is.AvailableReplicas))
	case was.Blocked != nil && is.Blocked != nil && was.Blocked.Phase != is.Blocked.Phase && is.Blocked.Phase == v1alpha1.ProbeReturning:
		p.event(o, corev1.EventTypeNormal, "TargetReturning", "A probe has stayed up in "+o.Name+", so replicas return to it")
	}
}
