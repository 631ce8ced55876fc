package balancer

import "time"

// In a rollout, the smallest shrink can cost more available replicas than a move's budgets cover. The move then waits for
// the rollout to end. Only for one that is broken, and so would never end, does the ceiling give way.

// With is the rollout once so many of its new replicas are available. Where those come and go, only a new high is an advance.
func (r Rollout) With(available int64, comeAndGo bool, now time.Time) Rollout {
	if r.Advanced.IsZero() || available > r.Available {
		r.Advanced = now
	}
	if available > r.Available || !comeAndGo {
		r.Available = max(available, 0)
	}
	return r
}

// followRollout brings the memory of a target's rollout up to date. It returns when that will count as broken, or zero if it already does.
func followRollout(s *Snapshot, t *Target, now time.Time) (r Rollout, breaks time.Time) {
	if t.Outdated == 0 {
		return r, breaks
	}
	if t.Unpaced {
		// An old server that is allocated is no progress, and the play takes new ones away.
		r = t.Memory.Rollout.With(t.Available-t.Outdated-t.Occupied, true, now)
	} else {
		r = t.Memory.Rollout.With(t.Available-t.Outdated, false, now)
	}
	if breaks = r.Advanced.Add(s.Easing.ProgressDeadline); s.Fallback != nil {
		breaks = earliest(breaks, r.Advanced.Add(t.timeout(s.Fallback)))
	}
	if !now.Before(breaks) {
		return r, time.Time{}
	}
	return r, breaks
}
