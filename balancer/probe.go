package balancer

import (
	"cmp"
	"time"
)

const (
	// shortestRound keeps a timeout near 0 from causing a write at every look: a pod needs about this long to start.
	shortestRound = 3 * time.Second
	// longestRest is the most rounds' worth of time between two rounds: half an hour at the usual timeout of 180 s.
	longestRest = 10
	// leastWidth lets a round get past a node that accepts three pods and never starts them, however small the surge.
	leastWidth = 4
	// briefWait gives a node autoscaler, which looks every 10 s, three turns to promise a node.
	briefWait = 30 * time.Second
	// usualRound is the usual timeout. Where no probe stands between rounds, shorter ones grow to it, or a slow replica could never come up.
	usualRound = 3 * time.Minute
)

// event is what moves a blocked target from one phase to the next.
type event int

const (
	nothing event = iota
	stuck         // a replica has waited for the timeout
	proved        // probes have come up, and have stayed up long enough
	lost          // a replica that it was known to have room for is down
	elapsed       // the phase's time is over
	warned        // more of the Balancer's replicas are evacuating, and the drain needs the budget
)

// probing is what is tried next in one target.
type probing struct {
	// block is nil if the target is not blocked, or no longer is.
	block *Blocked
	// active is set when it would get more if it were healthy, so that probes are worth their cost.
	active bool
	// deferred is set in its place while they wait for a turn.
	deferred bool
	// aim is the placement's, with the stuck replicas and probes that should stay.
	aim  int64
	wake time.Time
}

// prober holds what a target's rounds depend on.
type prober struct {
	*Fallback
	size size
	now  time.Time
	// wanting is how much of the total is not available.
	wanting int64
	// missing is set if other targets have yet to start that, and starting if any target has a replica that is not available.
	missing, starting bool
	warned            bool
	// serving is set if any replica is available, evacuating or not.
	serving bool
	// deferring is set while a return is not needed, and so waits for a window or a turn. waiting is set while probes do too.
	deferring, waiting bool
	// returns is how many targets share the budgets to take replicas back.
	returns int64
	// round is how long a round lasts with no news.
	round time.Duration
	// overdue is set if one of the target's game servers is.
	overdue bool
	// brief is the fallback's, or is set because a pending probe would spend a PodDisruptionBudget.
	brief bool
}

// probe moves each blocked target on to its next phase, and unblocks those that need no more proof.
func probe(s *Snapshot, z size, a assessment, placed placement, now time.Time) []probing {
	fallback := s.Fallback
	p := prober{Fallback: fallback, size: z, now: now, wanting: max(z.total-a.available-a.refilling, 0), warned: a.noticed}
	p.deferring, p.waiting = placed.holding && placed.unplaced == 0, s.Turn == OutOfTurn && placed.unplaced == 0
	p.missing = p.wanting > 0 && placed.unplaced == 0
	for i := range a.targets {
		if a.targets[i].returning() {
			p.returns++
		}
		p.starting = p.starting || a.targets[i].up() < a.targets[i].Requested
		p.serving = p.serving || a.targets[i].credit+a.targets[i].serving > 0
	}
	all := make([]probing, len(a.targets))
	for i := range a.targets {
		t := &a.targets[i]
		if all[i].aim = placed.targets[i].aim; t.block != nil {
			p.round, p.brief = max(t.timeout(fallback), shortestRound), fallback.Brief || t.Budgeted
			p.overdue = t.overdue(s, now)
			all[i] = p.probe(t, placed.targets[i])
		}
		if b := all[i].block; b != nil && t.up() < t.Requested && now.Before(b.Until) {
			// Its stuck replicas are reviewed then, even if it is not probed.
			all[i].wake = earliest(all[i].wake, b.Until)
		}
		if b := all[i].block; b != nil {
			all[i].wake = earliest(all[i].wake, earliest(b.AwaitedUntil, b.opens(now)))
			if overdue := t.overdueAt(s); (b.ProbeTaken || t.inPlay()) && now.Before(overdue) {
				all[i].wake = earliest(all[i].wake, overdue)
			}
		}
	}
	return all
}

func (p prober) probe(t *standing, at position) probing {
	if t.futile() {
		return p.idle(t, at)
	}
	b := p.next(*t.block, t.news)
	if t.lapsed(p.now) && b.Invites() {
		b = p.rest(b)
	}
	b = p.backOff(t, b)
	// The number of matches swings, so its share must fit with a margin.
	if min(at.unpinned+p.size.surge, t.Max) <= b.FullAt {
		b.FullAt = 0
	}
	aim := max(at.aim, t.Min)
	if p.wanting > 0 {
		// A stuck replica goes only once its substitute is available.
		aim = max(aim, min(t.Requested, t.credit+p.wanting))
	}
	var proof time.Time
	if !b.UpSince.IsZero() {
		proof = b.UpSince.Add(t.wait)
	} else if p.warned && t.Budgeted {
		b = p.next(b, warned)
	}

	if p.deferring && b.Phase == Returning {
		if at.wanted <= b.Room && t.up()+t.Free < t.Requested && p.now.Before(b.Until) {
			// Its last probes get their round, since withdrawing them now might take those that are up.
			return probing{block: &b, aim: max(aim, t.Requested), wake: b.Until}
		}
		// It has shown that it works. Its replicas come back in a move like any other.
		return probing{aim: aim}
	}
	if at.wanted > b.Room && p.waiting {
		if b.UpSince, b.ProbeTaken, b.ToReturn = (time.Time{}), false, 0; !b.between() {
			// The next round begins with the next turn.
			if b.Phase, b.Until = Resting, p.now; b.BackedOff {
				b.Phase = Open
			}
		}
		return probing{block: &b, deferred: true, aim: aim}
	}
	if at.wanted > b.Room {
		if b.Phase == Returning {
			b.ToReturn = min(cmp.Or(b.ToReturn, Unlimited), at.wanted-b.Room)
		}
		b.Width = clamp(b.Width, p.Probes, p.widest())
		if p.brief && !b.between() {
			b.Until = earliest(b.Until, p.hopeless(t))
		} else if p.brief && !b.BackedOff {
			// It may have begun under a longer timeout, or with no HPA.
			b.Until = earliest(b.Until, p.now.Add(p.round))
		}
		if proof.IsZero() && !p.now.Before(p.ends(b)) {
			b = p.next(b, elapsed)
		}
		probes := p.inFlight(t, b, at.wanted)
		if p.missing && b.between() {
			probes = clamp(t.Requested-b.Room, 0, probes)
		}
		if t.inPlay() && !p.overdue {
			// Agones replaces each match that ends. To take that server back might remove the probe, each time before it is Ready.
			probes = max(probes, min(t.hopeful(b.Room), at.wanted-b.Room))
		}
		return probing{block: &b, active: true, aim: max(aim, min(b.Room+probes, t.Max)), wake: cmp.Or(proof, p.ends(b))}
	}
	if whole := t.up() == t.Requested && t.up() >= t.Min && at.aim <= b.Room; !whole {
		return probing{block: &b, aim: aim, wake: proof}
	}
	if (t.gained == 0 && b.Phase == Resting || b.fillsUp()) && p.now.Before(b.Until) {
		// Nothing has shown that it works. The block is kept for one rest, in case demand comes back.
		return probing{block: &b, aim: aim, wake: earliest(proof, b.Until)}
	}
	return probing{aim: at.aim}
}

// between reports whether no round is going on.
func (b *Blocked) between() bool { return b.Phase == Resting || b.Phase == Open }

// ends is when a block's phase does. The cluster autoscaler grows one node group at a time, so a new probe could take the turn of
// replicas that are missing. It waits for those, but no longer than a round, since a demand that keeps growing always has some.
func (p prober) ends(b Blocked) time.Time {
	if p.missing && b.between() && !b.BackedOff {
		return b.Until.Add(p.round)
	}
	if p.missing && b.between() {
		return b.Until.Add(punctual)
	}
	return b.Until
}

// hopeless is when a brief round is given up for want of a node. It is zero while its probes have one, or the promise of one.
func (p prober) hopeless(t *standing) time.Time {
	switch {
	case t.Refused:
		return p.now
	case t.Unschedulable.IsZero():
		return time.Time{}
	}
	return t.Unschedulable.Add(nodeWait(p.Fallback))
}

// next is the table of transitions. A pair that it does not list changes nothing.
func (p prober) next(b Blocked, e event) Blocked {
	type on struct {
		Phase
		event
	}
	switch (on{b.Phase, e}) {
	case on{"", stuck}:
		b.Width = p.Probes
		return p.rest(b)
	case on{Resting, elapsed}, on{Open, elapsed}:
		b.Width, b.Retries = clamp(2*b.Width, 1, p.widest()), min(b.Retries+1, longestRest)
		if b.Phase, b.Until = Retrying, p.now.Add(p.round); p.brief && p.round < usualRound {
			b.Until = p.now.Add(min(p.round<<(b.Retries-1), usualRound))
		}
		return b
	case on{Resting, proved}, on{Open, proved}:
		b.Width, b.Retries = max(p.Probes, 1), 0
		return p.widen(b)
	case on{Retrying, proved}, on{Returning, proved}:
		b.Retries = min(b.Retries, 1)
		return p.widen(b)
	case on{Retrying, elapsed}, on{Retrying, warned}, on{Returning, elapsed}, on{Returning, lost}:
		return p.rest(b)
	}
	return b
}

// rest waits twice as long after each round that brought nothing.
func (p prober) rest(b Blocked) Blocked {
	b.Phase, b.Until, b.BackedOff, b.ToReturn = Resting, p.now, false, 0
	if p.brief {
		// With no probe between rounds, a long rest would hide that the target works again.
		b.Until = b.Until.Add(p.round)
		return b
	}
	// Added one by one, since ten of the longest timeouts overflow a Duration.
	for range min(1<<clamp(b.Retries, 0, longestRest), longestRest) {
		b.Until = b.Until.Add(p.round)
	}
	return b
}

// widen has the replicas return in full steps. A node autoscaler sizes a node for each wave, so small waves would leave small nodes.
func (p prober) widen(b Blocked) Blocked {
	b.Width = max(b.Width, min((p.size.surge+p.size.unavailable)/max(p.returns, 1), p.widest()))
	b.Phase, b.Until = Returning, p.now.Add(p.round)
	return b
}

// inFlight is how many replicas to request beyond the target's room.
func (p prober) inFlight(t *standing, b Blocked, wanted int64) int64 {
	switch {
	case b.between() && (t.credit > b.Room || t.Warming > 0):
		// One that is up stays until it has proved itself, or failed.
		return max(p.Probes, 1)
	case b.between() && b.BackedOff:
		return 0
	case b.Phase == Resting && (p.brief || t.Evacuating > 0):
		// A probe would keep the target from being scaled to 0 ahead of its nodes, or request a replica again that has yet to go.
		return 0
	case b.Phase == Resting:
		return p.Probes
	case b.Retries == 0, b.BackedOff:
		// Nothing suggests a bad node, so do not ask past the goal.
		return min(b.Width, wanted-b.Room)
	}
	return b.Width
}

func (p prober) widest() int64 {
	return min(max(p.size.surge, leastWidth, p.Probes), cmp.Or(p.MostProbes, Unlimited))
}
