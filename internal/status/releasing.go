package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// holdup is what keeps a Balancer from being Ready wherever its replicas are. It is empty if nothing does.
type holdup struct {
	reason, message string
	// stalled is the reason of the Stalled condition, if that holds.
	stalled string
}

func holdupOf(p *plan.Plan, status *v1alpha1.BalancerStatus) holdup {
	if len(p.Copies.Troubles) > 0 {
		return copyFailed(p)
	}
	if len(p.WindowErrs) > 0 {
		return holdup{"InvalidWindow", "A window never opens: " + p.WindowErrs.ToAggregate().Error(), "InvalidWindow"}
	}
	if w := p.Copies.Status; w != nil && w.Withdrawn {
		return holdup{v1alpha1.ReasonReleasing, fmt.Sprintf(
			"Version %.8s did not start, and no other pool had room, so the copies are back on version %.8s. Roll %s back, or change its template to try again",
			w.Version, w.WorkingVersion, workloadName(p)), "ReleaseWithdrawn"}
	}
	var h holdup
	var parts []string
	for i := range p.Targets {
		t := &p.Targets[i]
		switch s := &status.Targets[i]; {
		case t.Rollout.Awaited:
			part := fmt.Sprintf("%s to roll out version %.8s (%s)", t.Name, s.Version, s.Image)
			if t.Rollout.Overdue {
				h.stalled = reasonDeadline
				part += fmt.Sprintf(", which has not advanced for %s", spec.Seconds(t.State.Facts.DeadlineSeconds))
			}
			if s.Cause != nil {
				part += ": " + s.Cause.Reason + ": " + s.Cause.Message
			}
			parts = append(parts, part)
		case slices.Contains(p.Copies.Behind, t.Name):
			parts = append(parts, "the copy for "+t.Name+" to be updated")
		}
	}
	if len(parts) == 0 {
		return h
	}
	if h.reason, h.message = v1alpha1.ReasonReleasing, "Waiting for "+strings.Join(parts, ", and for "); len(p.Copies.Waiting) > 0 {
		h.message += ". Then comes " + strings.Join(p.Copies.Waiting, ", ")
	}
	return h
}

func copyFailed(p *plan.Plan) holdup {
	h := holdup{reason: v1alpha1.ReasonCopyFailed}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p.Copies.Troubles)) {
		t := p.Copies.Troubles[name]
		parts = append(parts, fmt.Sprintf("The copy %s cannot be written: %v", name, t.Err))
	}
	if p.Copies.Stalled {
		h.stalled = h.reason
	}
	h.message = strings.Join(parts, ". ")
	return h
}

// heldRelease says what a paused workload holds back, if anything.
func heldRelease(p *plan.Plan) string {
	if !p.Copies.Paused || len(p.Copies.Waiting) == 0 {
		return ""
	}
	return fmt.Sprintf(". %s is paused, which holds back a release to %s", workloadName(p), strings.Join(p.Copies.Waiting, ", "))
}

func workloadName(p *plan.Plan) string { return "Deployment " + p.Seen.Balancer.Spec.WorkloadRef.Name }
