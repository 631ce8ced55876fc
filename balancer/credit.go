package balancer

import "time"

const (
	// creditLimitLife ends a credit limit whose status never falls to it. That
	// happens when a workload's controller sees a shrink and a raise as one change.
	// After an outage, that controller's watches can back off for this long.
	creditLimitLife = time.Minute
	// settleTime is how long a move waits for a shrink to show before it raises the same target.
	settleTime = 5 * time.Second
)

// assessCredit works out how many of a target's replicas can be relied on.
func (p *plan) assessCredit(t *target) {
	t.credit = clamp(t.Available-t.Leaving, 0, t.Requested)
	if t.memory.CreditLimit == nil {
		return
	}
	limit := *t.memory.CreditLimit
	limit.Exceeded = limit.Exceeded || t.Available > limit.Replicas
	fallen := t.Available <= limit.Replicas && (limit.Exceeded || t.Existing <= limit.Replicas)
	if t.Access != Frozen && !t.Stale {
		// The limit's life starts once the workload's controller has seen the request that set it.
		if limit.Since.IsZero() {
			limit.Since = p.now
		}
		if fallen || p.due(limit.Since.Add(creditLimitLife)) {
			t.memory.CreditLimit = nil
			return
		}
	}
	t.memory.CreditLimit = &limit
	t.credit = min(t.credit, max(limit.Replicas, t.Occupied))
}

// shrinking reports whether the status still shows replicas that an earlier
// shrink removes. Those that are not available yet could be before they go.
func (t *target) shrinking() bool {
	return t.Leaving > 0 || t.Existing > t.Requested && t.Outdated == 0
}

// limitCredit guards the cases in which a target's next request and its
// present status, taken together, would hide replicas that are being removed.
func (p *plan) limitCredit(t *target) {
	raisedOverShrink := t.next > t.Requested && t.shrinking()
	shrunkOverRaise := t.lost > 0 && (t.Stale || t.Existing < t.Requested || t.memory.CreditLimit != nil)
	if !raisedOverShrink && !shrunkOverRaise {
		return
	}
	n := t.credit - t.lost
	if t.Leaving == 0 && t.lost == 0 && t.memory.CreditLimit == nil {
		n = t.Requested
	}
	t.memory.CreditLimit = &CreditLimit{Replicas: n, Exceeded: t.Available > n}
}

// settling reports whether a recent shrink of the target has yet to show in its status.
func (p *plan) settling(t *target) bool {
	if !t.shrinking() || p.in.Memory == nil || p.in.Memory.Progress == nil {
		return false
	}
	return !p.due(p.in.Memory.Progress.Advanced.Add(settleTime))
}
