package balancer

import "time"

// In a rollout, the smallest shrink can cost more available replicas than a move's budgets cover. The move then waits for
// the rollout to end. Only for one that is broken, and so would never end, does the ceiling give way.

// followRollout brings the memory of a target's rollout up to date. It returns when that will count as broken, or zero if it already does.
func followRollout(s *Snapshot, t *Target, now time.Time) (r Rollout, breaks time.Time) {
	if t.Outdated == 0 {
		return r, breaks
	}
	r = Rollout{Available: max(t.Available-t.Outdated, 0), Advanced: t.Memory.Rollout.Advanced}
	if t.Unpaced {
		// An old server that is allocated is no progress. And the play takes new ones away, so only a new high is.
		r.Available = max(r.Available-t.Occupied, t.Memory.Rollout.Available)
	}
	if r.Advanced.IsZero() || r.Available > t.Memory.Rollout.Available {
		r.Advanced = now
	}
	if breaks = r.Advanced.Add(s.Easing.ProgressDeadline); s.Fallback != nil {
		breaks = earliest(breaks, r.Advanced.Add(t.timeout(s.Fallback)))
	}
	if !now.Before(breaks) {
		return r, time.Time{}
	}
	return r, breaks
}
