package balancer

import (
	"cmp"
	"slices"
)

// easing is the largest step toward the aims that the floor and the ceiling allow.
type easing struct {
	targets []change
	// ceiling is the size's, with room for the replicas that stay only for their free capacity.
	ceiling int64
	// lacking and coming are as in the Goals.
	lacking, coming int64
}

// change is what that step does to one target.
type change struct {
	next int64
	// lost is how many available replicas it may remove.
	lost int64
	// kept is how many evacuating replicas stay requested on top of next, and spent how many of those are not needed.
	kept, spent int64
	refill      refill
	// reason is given by the last rule that changed next.
	reason Reason
}

// leg is one target on its way to its aim.
type leg struct {
	*Target
	aside
	change
	index       int
	credit, aim int64
	expiring    int64
	// sure is the part of the aim that comes before any other target's rest.
	sure int64
	// rank is its place in the priority policies, the most preferred highest.
	rank        int64
	block       *Blocked
	substitutes bool
	doubted     bool
	// rolling is set during a rollout that is not broken.
	rolling bool
}

func (l *leg) add(replicas int64, reason Reason) {
	if replicas != 0 {
		l.next, l.reason = l.next+replicas, reason
	}
}

// costless is how many more replicas can go at no cost in availability.
func (l *leg) costless() int64 { return max(l.Free-(l.Requested-l.next), 0) }

func ease(s *Snapshot, z size, a assessment, placed placement, probed []probing, refilled []refill, r reserve) easing {
	legs := make([]leg, len(a.targets))
	for i := range a.targets {
		t := &a.targets[i]
		legs[i] = leg{
			Target: t.Target, aside: t.aside, index: i, change: change{next: t.Requested}, credit: t.credit, expiring: t.expiring, doubted: t.limit != nil, rolling: !t.breaks.IsZero(),
			aim: max(probed[i].aim, placed.targets[i].sure), sure: placed.targets[i].sure, block: probed[i].block, substitutes: placed.targets[i].substitutes, rank: rank(s, t.Target),
		}
		// A claim may be waiting for a replica that is starting, and a shrink might take that one.
		if l := &legs[i]; s.Claims > 0 && l.block == nil && l.up() < l.aim {
			l.aim = max(l.aim, l.Requested)
		}
	}
	lasting, available := reliedOn(s, z, a, probed, refilled)
	over, under := inOrder(legs)
	shedUnavailable(over, z, available)
	z.ceiling += shedAvailable(over, z, available, &r)
	if z.owed > 0 && s.Claims == 0 {
		shedAboveCeiling(legs, z)
	}
	raise(under, legs, z, s.Fallback, z.raiseReason(a))
	if a.evacuating {
		dismiss(legs, z, lasting, r)
		yield(legs, a.targets, z.total)
	}

	e := easing{targets: make([]change, len(legs)), ceiling: z.ceiling}
	for i := range legs {
		legs[i].refill = refilled[i].after(&a.targets[i], legs[i].next)
		e.targets[i] = legs[i].change
	}
	e.lacking, e.coming = outlook(s, legs, a, z.total)
	return e
}

// reliedOn is how many replicas are available and will last, and how many a shrink may count on.
// A move waits for a rollout that may remove some, and a scale-in does not.
func reliedOn(s *Snapshot, z size, a assessment, probed []probing, refilled []refill) (lasting, counted int64) {
	available, expiring := a.available, int64(0)
	for i := range a.targets {
		t := &a.targets[i]
		// Say a Fleet has one server too many, and it is starting. If that counted, the shrink might take a Ready one. The next
		// match takes the surplus up anyway, unless the total is fixed.
		short := probed[i].aim - t.credit
		if !s.Sizing.Allocations {
			short = t.Requested - t.credit
		}
		available += refilled[i].counted(short)
		if t.Access != OnProbation {
			expiring += t.expiring
		}
	}
	if lasting = available - expiring; z.owed == 0 {
		return lasting, lasting
	}
	return lasting, clamp(z.floor+z.owed, lasting, available)
}

// inOrder returns the targets that are over their aim and those that are under it, the first to be served first.
func inOrder(legs []leg) (over, under []*leg) {
	over, under = make([]*leg, 0, len(legs)), make([]*leg, 0, len(legs))
	for i := range legs {
		if l := &legs[i]; l.writable() && l.Requested > l.aim {
			over = append(over, l)
		} else if l.writable() && l.Requested < l.aim {
			under = append(under, l)
		}
	}
	// first puts the preferred first, or with a sign of -1 last, and then the one that is farther from its aim.
	first := func(a, b *leg, sign int) int {
		if a.rank != b.rank {
			return sign * cmp.Compare(b.rank, a.rank)
		}
		return cmp.Or(cmp.Compare(distance(b.aim, b.next), distance(a.aim, a.next)), a.index-b.index)
	}
	slices.SortFunc(over, func(a, b *leg) int {
		if a.Late && !b.Late {
			return 1
		} else if b.Late && !a.Late {
			return -1
		}
		if aboveA, aboveB := max(a.Requested-a.Max, 0), max(b.Requested-b.Max, 0); aboveA != aboveB {
			return cmp.Compare(aboveB, aboveA)
		}
		return first(a, b, -1)
	})
	slices.SortFunc(under, func(a, b *leg) int { return first(a, b, 1) })
	return over, under
}

// shrinkReason tells a scale-in from the shrink of a move.
func (z size) shrinkReason() Reason {
	if z.owed > 0 {
		return Resize
	}
	return Move
}

// raiseReason tells growth and replacements from the raise of a move.
func (z size) raiseReason(a assessment) Reason {
	switch {
	case z.total <= z.previous && (a.noticed || a.evacuating && z.wanting > 0):
		return Replace
	case z.wanting > 0:
		return Resize
	}
	return Move
}

// shedUnavailable removes replicas that are not available. Those may be about to start
// or to recover, so in a move they too wait for their replacements; otherwise a
// stalled move would lose a replica for good each time one restarts.
func shedUnavailable(over []*leg, z size, available int64) {
	hopeful := available
	for _, l := range over {
		if l.block == nil && l.Access == Managed {
			hopeful += l.Requested - l.credit
		}
	}
	budget := max(hopeful-z.floor, z.owed)
	for _, l := range over {
		switch n := min(l.next-l.aim, l.costless()); {
		case l.block != nil:
			l.add(-n, Withdraw)
		case l.Access == OnProbation:
			l.add(-n, z.shrinkReason())
		default:
			n = min(n, budget)
			budget -= n
			l.add(-n, z.shrinkReason())
		}
	}
}

// shedAvailable removes available replicas as far as the floor and the reserve allow. It returns how many only the reserve keeps.
func shedAvailable(over []*leg, z size, available int64, r *reserve) (kept int64) {
	slack := available - z.floor
	for _, l := range over {
		if l.next == l.aim || l.costless() > 0 {
			continue
		}
		budget := slack
		if l.Access == OnProbation {
			// Its replicas are not in the slack, but they can back its own shrink.
			budget += l.credit - l.expiring
		}
		if z.owed == 0 && budget >= 0 {
			// The floor holds without the replicas that its rollout may remove.
			budget += l.expiring
		}
		if l.block != nil {
			// Its stuck replicas cannot be picked out, so it keeps all that it holds of the goal.
			budget = min(budget, l.credit-min(l.aim, l.block.Room))
		}
		n, removable := l.next-l.aim, l.credit-l.Occupied
		if budget < removable {
			n = min(n, budget-l.Overshoot)
		}
		if n <= 0 {
			continue
		}
		cost := min(n+l.Overshoot, removable)
		slack -= cost
		if l.outside > 0 && r.short() {
			// The shrink might take the evacuating replicas.
			kept += cost
			continue
		}
		if l.lost = r.spend(l, cost); l.lost < cost {
			// A kind with a capacity has no overshoot.
			n, kept = l.lost, kept+cost-l.lost
		}
		if l.block != nil && l.lost == 0 {
			l.add(-n, Withdraw)
		} else {
			l.add(-n, z.shrinkReason())
		}
	}
	return kept
}

// shedAboveCeiling takes back a surge that a scale-in has left too wide.
func shedAboveCeiling(legs []leg, z size) {
	excess := counted(legs, z) - z.ceiling
	for i := range legs {
		if l := &legs[i]; excess > 0 && l.writable() && l.block == nil && l.lost == 0 {
			n := clamp(l.next-max(l.Min, l.Occupied), 0, min(excess, l.costless()))
			excess -= n
			l.add(-n, Resize)
		}
	}
}

// counted is how much of the next requests counts toward the ceiling. Probes,
// stuck replicas and dead replicas that a draining target cannot shed do not,
// because a move could not get past them.
func counted(legs []leg, z size) (sum int64) {
	for i := range legs {
		l := &legs[i]
		n := l.next
		if l.block != nil {
			n = min(n, l.block.Room)
		}
		if current := l.lost == 0 && l.Leaving == 0 && !l.Stale && !l.doubted; current && l.writable() && l.next > l.aim {
			// The smallest shrink may cost 1 + Overshoot. The ceiling gives way only if the budgets cannot cover that.
			uncovered := clamp(1+l.Overshoot-(z.ceiling-z.floor), 0, l.Overshoot)
			if l.rolling {
				uncovered = 0
			}
			n = clamp(l.credit+l.Warming+l.costless()-uncovered, 0, n)
		}
		sum += n
	}
	return sum
}

// raise requests replicas as far as the ceiling allows, and minimums whatever it says.
func raise(under []*leg, legs []leg, z size, fallback *Fallback, cause Reason) {
	under = slices.DeleteFunc(under, func(l *leg) bool { return l.next < l.Requested })
	for _, l := range under {
		l.add(max(min(l.Min, l.aim)-l.next, 0), Minimum)
	}
	used := counted(legs, z)
	raiseTo := func(l *leg, level int64) {
		limit, reason := z.ceiling, cause
		if l.Silent && l.Leaving > 0 {
			// Raising it now would cause a doubt that no look can fully settle, so a move waits for its shrink to show.
			limit = z.total
		}
		if cause == Move && l.substitutes {
			reason = Substitute
		}
		if n := clamp(limit-used, 0, level-l.next); l.block == nil {
			used += n
			l.add(n, reason)
		}
	}
	for _, l := range under {
		raiseTo(l, l.sure)
	}
	for _, l := range under {
		raiseTo(l, l.aim)
	}
	for _, l := range under {
		if l.block == nil {
			continue
		}
		reason := Probe
		if z.wanting > 0 {
			reason = cause
		}
		// A return goes no faster than the other targets give way.
		first := min(l.aim, max(l.block.holds(), l.block.Room+max(fallback.Probes, 1)))
		l.add(max(l.next, first, l.aim-max(used-z.ceiling, 0))-l.next, reason)
	}
}
