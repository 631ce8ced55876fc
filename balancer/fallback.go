package balancer

import "time"

const (
	// shortestRound keeps rounds and pauses apart when the timeout is tiny.
	shortestRound = 3 * time.Second
	// longestPause is the most rounds' worth of time between two rounds.
	longestPause = 10
	// leastWidth lets a retry get past a node that swallows a few pods, however small the surge.
	leastWidth = 4
)

// assess finds what each target has available, which are blocked, and how much room those have.
func (p *plan) assess() {
	for _, t := range p.targets {
		if t.Access == Missing {
			t.memory = TargetMemory{}
			continue
		}
		p.assessCredit(t)
		switch {
		case p.in.Fallback == nil:
			t.memory.Blocked = nil
		case t.blocked():
			t.memory.Blocked = new(*t.memory.Blocked)
			p.noteLosses(t)
		case t.writable() && p.stuck(t):
			t.memory.Blocked = &Blocked{Since: p.now, Room: t.up(), Width: p.in.Fallback.Probes}
			p.rest(t.memory.Blocked)
		}
		if t.Access == Managed {
			p.Available += t.credit
		}
	}

	wanting := p.Total - p.sum(func(t *target) int64 {
		if t.blocked() {
			return min(t.credit, t.memory.Blocked.Room)
		}
		return t.credit
	})
	for _, t := range p.targets {
		if t.blocked() {
			wanting -= p.noteArrivals(t, max(wanting, 0))
		}
	}
}

// noteLosses lowers a blocked target's room to what it still has. A loss ends a return.
func (p *plan) noteLosses(t *target) {
	b := t.memory.Blocked
	if t.up() < b.Room && t.Requested >= b.Room && b.Phase == Returning {
		p.rest(b)
	}
	b.Room = clamp(b.Room, t.Occupied, t.up())
}

// noteArrivals raises a blocked target's room by the replicas that have come up
// in it, and returns by how many. They count at once as far as the total is
// still wanting; beyond that they are probes, and must stay up first.
func (p *plan) noteArrivals(t *target, wanting int64) int64 {
	b := t.memory.Blocked
	arrived := t.credit - b.Room
	if arrived <= 0 {
		b.UpSince = time.Time{}
		return 0
	}
	if b.UpSince.IsZero() {
		b.UpSince = p.now
	}
	if !p.in.Paused && (b.Phase == Returning || p.due(b.UpSince.Add(p.in.Fallback.ReturnAfter))) {
		b.Retries = min(b.Retries, 1)
		if b.Phase == Resting {
			b.Width, b.Retries = p.in.Fallback.Probes, 0
		}
		// One more in flight for each that arrives doubles the width with every wave.
		b.Width = max(b.Width, min(b.Width+arrived, p.surge+p.unavailable, p.widest()))
		b.Phase, b.Until = Returning, p.now.Add(p.round())
	} else {
		arrived = min(arrived, wanting)
	}
	b.Room += arrived
	t.advanced = arrived > 0
	if b.Room == t.credit {
		b.UpSince = time.Time{}
	}
	return arrived
}

// probe sets the aim of each blocked target, and unblocks those that need no more proof.
func (p *plan) probe() {
	wanting := max(p.Total-p.Available, 0)
	for _, t := range p.targets {
		if !t.blocked() {
			continue
		}
		b := t.memory.Blocked
		whole := t.up() == t.Requested && t.up() >= t.Min
		if !t.probed() && whole && t.aim <= b.Room && (t.advanced || b.Phase != Resting || p.due(b.Until)) {
			t.memory.Blocked = nil
			continue
		}
		t.aim = max(t.aim, t.Min)
		if wanting > 0 {
			// A stuck replica goes only once its substitute is available.
			t.aim = max(t.aim, min(t.Requested, t.credit+wanting))
		}
		if t.probed() {
			t.aim = max(t.aim, min(b.Room+p.probesInFlight(t), t.Max))
		}
	}
}

// probesInFlight moves a blocked target on to its next phase when that is due,
// and returns how many replicas to request beyond its room.
func (p *plan) probesInFlight(t *target) int64 {
	b, probes := t.memory.Blocked, p.in.Fallback.Probes
	if p.in.Paused {
		return probes
	}
	b.Width = clamp(b.Width, probes, p.widest())
	if b.UpSince.IsZero() && p.due(b.Until) {
		if b.Phase == Resting {
			b.Phase, b.Until = Retrying, p.now.Add(p.round())
			b.Width, b.Retries = min(2*b.Width, p.widest()), min(b.Retries+1, longestPause)
		} else {
			p.rest(b)
		}
		p.wakeFor(b.Until)
	}
	switch {
	case b.Phase == Resting:
		return probes
	case b.Retries == 0:
		// Nothing suggests that replicas are being swallowed, so do not ask past the goal.
		return min(b.Width, t.cured-b.Room)
	}
	return b.Width
}

func (p *plan) rest(b *Blocked) {
	b.Phase, b.Until = Resting, p.now
	// Added one by one, since ten of the longest timeouts overflow a Duration.
	for range min(1<<min(b.Retries, longestPause), longestPause) {
		b.Until = b.Until.Add(p.round())
	}
}

func (p *plan) round() time.Duration { return max(p.in.Fallback.Timeout, shortestRound) }

func (p *plan) widest() int64 { return min(max(p.surge, leastWidth, p.in.Fallback.Probes), Unlimited) }
