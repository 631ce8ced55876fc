package balancer

// Say a target goes from 20 to 12 and back to 20 before its status changes. The
// status says 20 throughout, whether or not 8 replicas were removed. The step
// that causes such a doubt leaves a CreditLimit, and only evidence ends it.

// credit is how many of a target's replicas can be relied on, with the limit that still stands, if any.
func credit(t *Target) (int64, *CreditLimit) {
	reported, limit := clamp(t.Available-t.Leaving, 0, t.Requested), t.Memory.CreditLimit
	switch {
	case limit == nil, t.Look == Confirmed:
		return reported, nil
	case t.Look == Overstated:
		return reported, &CreditLimit{Replicas: reported, Exceeded: true}
	}
	if unread := t.Access == Frozen && t.Existing == 0; t.Look == StatusOnly && !t.Stale && !unread {
		fallen := t.Available <= limit.Replicas && (limit.Exceeded || t.Existing <= limit.Replicas)
		if caughtUp := t.Leaving == 0 && t.Existing >= t.Requested; fallen || caughtUp {
			return reported, nil
		}
	}
	// A replica that has become ready meanwhile may stay in place of an available one.
	return min(reported, max(limit.Replicas-t.Warming, t.Occupied)),
		&CreditLimit{Replicas: limit.Replicas, Exceeded: limit.Exceeded || t.Available > limit.Replicas}
}

// limitAfter is the limit that stands once a target requests next, which may cost it so many available replicas.
func limitAfter(t *standing, next, lost int64) *CreditLimit {
	// Replicas above the request may be on their way out, and a raise would hide that.
	raisedOverShrink := next > t.Requested && (t.Leaving > 0 || t.Existing > t.Requested)
	// A shrink shows as replicas above the request, unless an unseen raise or a rollout hides it.
	// Even one that takes no available replica may, once those that the status has yet to show are up.
	hiddenShrink := (lost > 0 || next < t.Requested && (!t.Silent || t.Watched)) &&
		(t.Stale || t.Existing < t.Requested || t.Outdated > 0 || t.limit != nil)
	if !raisedOverShrink && !hiddenShrink {
		return t.limit
	}
	n := t.credit - lost
	return &CreditLimit{Replicas: n, Exceeded: t.Available > n}
}
