package balancer

import (
	"cmp"
	"slices"
)

// ease takes the largest step toward the aims that the floor and the ceiling
// allow. Shrinks come before raises, so both hold after every single write.
func (p *plan) ease() {
	var over, under []*target
	for _, t := range p.targets {
		// A Fleet replaces an ended session before it can be shrunk, and the shrink
		// might then take the older starting server, which a claim is waiting for.
		if p.in.Claims > 0 && !t.blocked() && t.up() < t.aim {
			t.aim = max(t.aim, t.Requested)
		}
		if t.writable() && t.Requested > t.aim {
			over = append(over, t)
		} else if t.writable() && t.Requested < t.aim {
			under = append(under, t)
		}
	}
	slices.SortStableFunc(over, func(a, b *target) int {
		return cmp.Or(cmp.Compare(max(b.Requested-b.Max, 0), max(a.Requested-a.Max, 0)), p.preference(b, a), byDistance(a, b))
	})
	slices.SortStableFunc(under, func(a, b *target) int { return cmp.Or(p.preference(a, b), byDistance(a, b)) })

	fall := max(p.previousTotal-p.Total, 0)
	p.shedFree(over, fall)
	p.shedAvailable(over, fall)
	if fall > 0 && p.in.Claims == 0 {
		p.shedAboveCeiling()
	}
	p.raise(under)

	for _, shrinks := range []bool{true, false} {
		for _, t := range p.targets {
			if t.next != t.Requested && t.next < t.Requested == shrinks {
				p.limitCredit(t)
				p.Steps = append(p.Steps, Step{Target: t.index, From: t.Requested, To: t.next, Reason: p.reason(t)})
			}
		}
	}
}

func (p *plan) preference(a, b *target) int {
	if p.in.Policy != Priority {
		return 0
	}
	return cmp.Compare(b.Weight, a.Weight)
}

func byDistance(a, b *target) int {
	return cmp.Compare(max(b.aim-b.next, b.next-b.aim), max(a.aim-a.next, a.next-a.aim))
}

// free is how many more replicas can go at no cost in availability.
func (t *target) free() int64 { return max(t.Free-(t.Requested-t.next), 0) }

// shedFree removes replicas that are not available. Those may be about to start
// or to recover, so in a move they too wait for their replacements; otherwise a
// stalled move would lose a replica for good each time one restarts.
func (p *plan) shedFree(over []*target, fall int64) {
	hopeful := p.Available
	for _, t := range over {
		if !t.blocked() && t.Access == Managed {
			hopeful += t.Requested - t.credit
		}
	}
	budget := max(hopeful-p.Floor, fall)
	for _, t := range over {
		n := min(t.next-t.aim, t.free())
		if !t.blocked() && t.Access == Managed {
			n = min(n, budget)
			budget -= n
		}
		t.next -= n
	}
}

// shedAvailable removes available replicas as far as the floor allows.
func (p *plan) shedAvailable(over []*target, fall int64) {
	slack := p.Available - p.Floor
	// Replicas of a contested target can back a fall in demand, or its own shrink, but no other move.
	contested := p.sum(func(t *target) int64 { return t.credit }) - p.Available
	for _, t := range over {
		if t.next == t.aim || t.free() > 0 {
			continue
		}
		budget := max(slack, min(slack+contested, fall))
		if t.Access == OnTrial {
			budget = max(budget, slack+t.credit)
		}
		if t.blocked() {
			// Its stuck replicas cannot be picked out, so it keeps all that it holds of the goal.
			budget = min(budget, t.credit-min(t.aim, t.memory.Blocked.Room))
		}
		n, removable := t.next-t.aim, t.credit-t.Occupied
		if budget < removable {
			n = min(n, budget-t.Overshoot)
		}
		if n <= 0 {
			continue
		}
		t.next -= n
		t.lost = min(n+t.Overshoot, removable)
		slack -= t.lost
		fall -= t.lost
	}
}

// shedAboveCeiling takes back a surge that a fall in demand has left too wide.
func (p *plan) shedAboveCeiling() {
	excess := p.sum((*target).counted) - p.Ceiling
	for _, t := range p.targets {
		if excess > 0 && t.writable() && !t.blocked() && t.lost == 0 {
			n := clamp(t.next-max(t.Min, t.Occupied), 0, min(excess, t.free()))
			t.next -= n
			excess -= n
		}
	}
}

// counted is how much of the target's next request counts toward the ceiling.
// Probes, stuck replicas and dead replicas that a draining target cannot shed
// do not, because a move could not get past them.
func (t *target) counted() int64 {
	n := t.next
	if t.blocked() {
		n = min(n, t.memory.Blocked.Room)
	}
	if current := t.lost == 0 && t.Leaving == 0 && !t.Stale && t.credit == t.up(); current && t.writable() && t.next > t.aim {
		n = clamp(t.credit+t.Warming+t.free()-t.Overshoot, 0, n)
	}
	return n
}

// raise requests replicas as far as the ceiling allows, and minimums whatever it says.
func (p *plan) raise(under []*target) {
	under = slices.DeleteFunc(under, func(t *target) bool { return t.next < t.Requested })
	for _, t := range under {
		t.next = max(t.next, min(t.Min, t.aim))
	}
	counted := p.sum((*target).counted)
	for _, t := range under {
		if t.blocked() {
			continue
		}
		limit := p.Ceiling
		if p.settling(t) {
			limit = p.Total
		}
		n := clamp(limit-counted, 0, t.aim-t.next)
		t.next += n
		counted += n
	}
	for _, t := range under {
		if t.blocked() {
			// A return goes no faster than the other targets give way.
			first := min(t.aim, t.memory.Blocked.Room+p.in.Fallback.Probes)
			t.next = max(t.next, first, t.aim-max(counted-p.Ceiling, 0))
		}
	}
}

func (p *plan) reason(t *target) Reason {
	raised := t.next > t.Requested
	switch {
	case raised && t.next <= t.Min:
		return Minimum
	case t.blocked() && !raised && t.lost == 0:
		return Withdraw
	case t.blocked() && raised && p.Total <= p.previousTotal:
		return Probe
	case p.Total != p.previousTotal:
		return Resize
	case raised && p.Displaced > 0 && t.next > t.healthy:
		return Substitute
	}
	return Move
}
