package status

import (
	"fmt"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func holdupOf(p *plan.Plan, status *v1alpha1.BalancerStatus) room.Holdup {
	if len(p.WindowErrs) > 0 {
		return room.Holdup{Reason: "InvalidWindow", Message: "A window never opens: " + p.WindowErrs.ToAggregate().Error(), Stalled: "InvalidWindow"}
	}
	h := p.Moves.Holdup
	if h.Reason != "" {
		return h
	}
	var parts []string
	for i := range p.Targets {
		t := &p.Targets[i]
		if s := &status.Targets[i]; t.Rollout.Awaited {
			part := fmt.Sprintf("%s to roll out version %.8s (%s)", t.Name, s.Version, s.Image)
			if t.Rollout.Overdue {
				h.Stalled = room.PastDeadline
				part += fmt.Sprintf(", which has not advanced for %s", spec.Seconds(t.State.Facts.DeadlineSeconds))
			}
			if s.Cause != nil {
				part += ": " + s.Cause.Reason + ": " + s.Cause.Message
			}
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 {
		h.Reason, h.Message = v1alpha1.ReasonReleasing, "Waiting for "+strings.Join(parts, ", and for ")
	}
	return h
}
