package pass

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// holdup is what keeps a Balancer from being Ready wherever its replicas are. It is empty if nothing does.
type holdup struct {
	reason, message string
	// stalled is the reason of the Stalled condition, if that holds.
	stalled string
}

func (p *pass) holdup(status *v1alpha1.BalancerStatus) holdup {
	if len(p.Troubles) > 0 {
		return p.copyFailed()
	}
	if len(p.windowErrs) > 0 {
		return holdup{"InvalidWindow", "A window never opens: " + p.windowErrs.ToAggregate().Error(), "InvalidWindow"}
	}
	if w := p.planned; w != nil && w.Withdrawn {
		return holdup{v1alpha1.ReasonReleasing, fmt.Sprintf(
			"Version %.8s did not start, and no other pool had room, so the copies are back on version %.8s. Roll %s back, or change its template to try again",
			w.Version, w.WorkingVersion, p.workload), "ReleaseWithdrawn"}
	}
	var h holdup
	var parts []string
	for i, o := range p.observed {
		switch s := &status.Targets[i]; {
		case o.awaited:
			part := fmt.Sprintf("%s to roll out version %.8s (%s)", o.Name, s.Version, s.Image)
			if o.overdue {
				h.stalled = reasonDeadline
				part += fmt.Sprintf(", which has not advanced for %s", spec.Seconds(o.found.Facts.DeadlineSeconds))
			}
			if s.Cause != nil {
				part += ": " + s.Cause.Reason + ": " + s.Cause.Message
			}
			parts = append(parts, part)
		case slices.Contains(p.behind, o.Name):
			parts = append(parts, "the copy for "+o.Name+" to be updated")
		}
	}
	if len(parts) == 0 {
		return h
	}
	if h.reason, h.message = v1alpha1.ReasonReleasing, "Waiting for "+strings.Join(parts, ", and for "); len(p.waiting) > 0 {
		h.message += ". Then comes " + strings.Join(p.waiting, ", ")
	}
	return h
}

func (p *pass) copyFailed() holdup {
	h := holdup{reason: v1alpha1.ReasonCopyFailed}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p.Troubles)) {
		t := p.Troubles[name]
		parts = append(parts, fmt.Sprintf("The copy %s cannot be written: %v", name, t.Err))
		if t.Lasting || p.waitingSince(t.Since) == v1alpha1.ConditionStalled {
			h.stalled = h.reason
		}
	}
	h.message = strings.Join(parts, ". ")
	return h
}

// heldRelease says what a paused workload holds back, if anything.
func (p *pass) heldRelease() string {
	if p.workload == nil || !p.workload.Object.Paused || len(p.waiting) == 0 {
		return ""
	}
	return fmt.Sprintf(". %s is paused, which holds back a release to %s", p.workload, strings.Join(p.waiting, ", "))
}

func (p *pass) announceRollout(o *observed, was, is *v1alpha1.TargetStatus) {
	switch {
	case is.RequestedReplicas == 0:
	case is.Release != nil && (was.Release == nil || !was.Release.StartTime.Equal(&is.Release.StartTime)):
		p.event(o, corev1.EventTypeNormal, v1alpha1.ReasonReleasing, fmt.Sprintf("%s is rolling out version %.8s (%s)", o.Name, is.Version, is.Image))
	case is.Release == nil && was.Release != nil && is.AvailableReplicas > 0:
		p.event(o, corev1.EventTypeNormal, "Released", fmt.Sprintf("%s runs version %.8s (%s)", o.Name, is.Version, is.Image))
	}
}
