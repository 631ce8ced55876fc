package balancer

import "time"

// tracking says whether the Balancer is at its goal, and if not whether it still comes closer.
type tracking struct {
	settled, atRest, stalled bool
	refilling                int64
	progress                 *Progress
	// idleSince has, for each target that is waited for, when it last gained a replica.
	idleSince []time.Time
	wake      time.Time
}

// gap is how far the targets are from their goals, in replicas.
type gap struct {
	wanting, excess int64
	// refilling is left out of wanting.
	refilling int64
	// returning is what blocked targets have yet to take back, and withdrawing counts the fallbacks that are finishing.
	returning, withdrawing int64
	// held is how far frozen targets are from what they would be given.
	held int64
	// contested is set while a target is held or on probation. Its goal then swings between the two, and means no new work.
	contested bool
	regoaled  bool
}

func measure(a assessment, placed placement, probed []probing, eased easing) (g gap) {
	for i := range a.targets {
		t, at, b := &a.targets[i], &placed.targets[i], probed[i].block
		windowOpened := t.Memory.Held > 0 && !placed.holding
		g.regoaled = g.regoaled || at.goal != t.Memory.Goal || windowOpened
		refilling := eased.targets[i].refill.counted(at.due - t.credit)
		g.wanting, g.refilling = g.wanting+max(at.due-t.credit, 0)-refilling, g.refilling+refilling
		if t.Access == Frozen {
			g.held += distance(at.wanted, t.Requested)
		}
		g.contested = g.contested || g.held > 0 || t.Access == OnProbation
		if b == nil {
			g.excess += max(t.Requested-at.due, 0)
			continue
		}
		// Probes and stuck replicas may stay, but not available ones beyond the goal.
		g.excess += max(min(t.credit, b.Room)-at.due, 0)
		switch {
		case b.FullAt > 0:
			// Its servers return only as its matches end.
		case probed[i].active && b.Phase == Returning:
			g.returning += at.wanted - b.Room
		case eased.targets[i].next < t.Requested && (b.Retries == 0 || !probed[i].active):
			// The end of a retry round is not the end of a fallback.
			g.withdrawing++
		}
	}
	return g
}

func track(s *Snapshot, z size, a assessment, placed placement, probed []probing, eased easing, now time.Time) tracking {
	g := measure(a, placed, probed, eased)
	remaining := g.excess + g.returning + g.withdrawing + g.held + max(g.wanting, z.total-a.available-g.refilling)
	result := tracking{settled: remaining == 0, refilling: g.refilling, idleSince: make([]time.Time, len(a.targets))}
	if result.atRest = result.settled || s.Paused && a.available >= z.total && g.returning == 0; result.atRest || s.Releasing {
		return result
	}

	p := Progress{Started: now, Advanced: now, Remaining: remaining}
	if s.Memory != nil && s.Memory.Progress != nil {
		p = *s.Memory.Progress
	}
	newWork := g.regoaled && !g.contested && z.total == z.previous
	switch {
	case z.total != z.previous:
		p.Remaining = remaining
	case newWork, remaining < p.Remaining:
		p.Remaining, p.Advanced = remaining, now
	}
	// The work that a changing demand causes elsewhere must not hide a target that gets nowhere.
	for i := range a.targets {
		t := &a.targets[i]
		if !awaited(t, &placed, i, eased.targets[i].next) {
			continue
		}
		if result.idleSince[i] = now; !newWork && t.credit <= t.Memory.Available {
			result.idleSince[i] = earliest(t.Memory.IdleSince, now)
		}
		p.Advanced = earliest(p.Advanced, result.idleSince[i])
	}
	p.Moving = !g.contested && (p.Moving || g.returning > 0 || g.excess > 0 && g.wanting > 0 && !s.Paused)

	result.progress = &p
	if deadline := p.Advanced.Add(s.Easing.ProgressDeadline); now.Before(deadline) {
		result.wake = deadline
	} else {
		result.stalled, result.atRest = true, true
	}
	return result
}

// awaited reports whether the Balancer cannot settle until the target delivers, or can be written.
func awaited(t *standing, placed *placement, i int, next int64) bool {
	switch at := &placed.targets[i]; {
	case t.Access == Frozen:
		return at.wanted != t.Requested
	case t.block != nil:
		return t.credit < next && placed.unplaced > 0
	default:
		return t.credit < min(next, at.due)
	}
}
