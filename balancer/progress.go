package balancer

// track measures how far the targets are from the goal, and whether they still come closer.
func (p *plan) track() {
	var wanting, excess, returning, remaining int64
	regoaled := false
	for _, t := range p.targets {
		regoaled = regoaled || t.goal != t.Memory.Goal
		wanting += max(t.goal-t.credit, 0)
		if !t.blocked() {
			excess += max(t.Requested-t.goal, 0)
			continue
		}
		// Probes and stuck replicas may stay, but not available ones beyond the goal.
		b := t.memory.Blocked
		excess += max(min(t.credit, b.Room)-t.goal, 0)
		switch {
		case t.probed() && b.Phase == Returning && !p.in.Paused:
			returning += t.cured - b.Room
		case t.next < t.Requested && (b.Retries == 0 || !t.probed()):
			// The withdrawal finishes a fallback. The end of a retry round is no such event.
			remaining++
		}
	}
	remaining += excess + returning + max(wanting, p.Total-p.Available)
	p.Settled = remaining == 0
	if p.Settled || p.in.Paused && p.Available >= p.Total {
		return
	}

	progress := Progress{Started: p.now, Advanced: p.now, Remaining: remaining}
	if p.in.Memory != nil && p.in.Memory.Progress != nil {
		progress = *p.in.Memory.Progress
	}
	switch {
	case p.Total != p.previousTotal:
		// An autoscaler's changes are no advance, or they would hide a stalled move.
		progress.Remaining = remaining
	case regoaled, remaining < progress.Remaining:
		progress.Remaining, progress.Advanced = remaining, p.now
	}
	progress.Moving = progress.Moving || returning > 0 || excess > 0 && wanting > 0 && !p.in.Paused
	p.Memory.Progress = &progress
	p.Stalled = p.due(progress.Advanced.Add(p.in.Easing.ProgressDeadline))
}
