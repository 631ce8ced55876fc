package status

import (
	"fmt"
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
	if len(p.WindowErrs) > 0 {
		return holdup{"InvalidWindow", "A window never opens: " + p.WindowErrs.ToAggregate().Error(), "InvalidWindow"}
	}
	h := workloadHoldup(p)
	if h.reason != "" {
		return h
	}
	var parts []string
	for i := range p.Targets {
		t := &p.Targets[i]
		if s := &status.Targets[i]; t.Rollout.Awaited {
			part := fmt.Sprintf("%s to roll out version %.8s (%s)", t.Name, s.Version, s.Image)
			if t.Rollout.Overdue {
				h.stalled = reasonDeadline
				part += fmt.Sprintf(", which has not advanced for %s", spec.Seconds(t.State.Facts.DeadlineSeconds))
			}
			if s.Cause != nil {
				part += ": " + s.Cause.Reason + ": " + s.Cause.Message
			}
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 {
		h.reason, h.message = v1alpha1.ReasonReleasing, "Waiting for "+strings.Join(parts, ", and for ")
	}
	return h
}
