package balancer

import (
	"slices"
	"time"
)

// assessment is what the targets can be relied on for.
type assessment struct {
	targets []standing
	// available is how many replicas count toward the floor, and refilling how many more are only starting for the play.
	available, refilling int64
	// evacuating is set while any replica is, and noticed when more are than at the last decision.
	evacuating, noticed bool
	evacuation          episode
	// futile is set if probing is, in some target.
	futile bool
}

// standing is one target's part of an assessment.
type standing struct {
	// Target leaves out the evacuating replicas.
	*Target
	aside
	// undrained is the bounds of a drained target, whose Target has 0 for both.
	undrained span
	// closed is set if it gets no new replica while it has reclaimed ones, and there is no fallback to block it.
	closed bool
	// credit is how many replicas count as available. limit is set while the status is in doubt.
	credit int64
	limit  *CreditLimit
	// stranded is how many of its replicas will get no node, here or in another target. crowded is as in its memory, and strands when more will.
	stranded         int64
	crowded, strands time.Time
	// rehoused is, for a target that some other replica has blocked, the request that replaces its evacuating ones.
	rehoused int64
	// starting is the replicas that it is short of, if it is not blocked.
	starting queue
	// breaks is when its rollout will count as broken. Until then, that may take away the expiring part of the credit.
	rollout  Rollout
	breaks   time.Time
	expiring int64

	// block is set if the target is blocked and can be written. Its room is up to date, and its phase is not.
	block *Blocked
	// news is what has happened to the block, and gained how much its room has grown.
	news   event
	gained int64
	// played is how many of its probes have been allocated since the last decision.
	played int64
	refill refill
	comeback
	record Record
}

func (t *Target) writable() bool { return t.Access == Managed || t.Access == OnProbation }

// up is how many of the requested replicas the status shows as available.
func (t *Target) up() int64 { return min(t.Available, t.Requested) }

// running is how much of its request the target can be expected to run.
func (t *standing) running() int64 {
	if t.block != nil {
		return min(t.Requested, t.block.holds())
	}
	return t.Requested
}

// shown is how much of its request the target is known to have room for.
func (t *standing) shown() int64 {
	if t.block != nil {
		return min(t.Requested, t.block.Room)
	}
	return t.Requested
}

// returning reports whether a blocked target has shown that it starts replicas again.
func (t *standing) returning() bool {
	return t.block != nil && (t.news == proved || t.block.Phase == Returning && t.news != lost)
}

// assess finds what each target has available, which are blocked, and how much room those have.
// A target with more than mostEvacuating replicas on leaving nodes gets no new one.
func assess(s *Snapshot, total, mostEvacuating int64, now time.Time) assessment {
	a := assessment{targets: make([]standing, len(s.Targets))}
	wanting := total
	for i := range s.Targets {
		t := &a.targets[i]
		if *t = stand(s, &s.Targets[i], mostEvacuating, now); t.Access != OnProbation {
			a.available += t.credit
		}
		a.evacuating, a.noticed = a.evacuating || t.Evacuating > 0, a.noticed || t.noticed > 0
		wanting -= min(t.credit, t.shown())
		a.refilling += t.refill.counted(t.Requested - t.credit)
	}
	for i := range a.targets {
		if t := &a.targets[i]; t.block != nil {
			*t = t.withArrivals(max(wanting-a.refilling, 0), now)
			*t, wanting = t.withReturn(s, now), wanting-t.gained
		}
	}
	await(s.Fallback, a.targets, total, now)
	a.futile = findFutile(s.Fallback, a.targets, wanting, now)
	if s.Policy == Cheapest {
		eventful := total != s.previousTotal() || slices.ContainsFunc(a.targets, func(t standing) bool { return t.news != nothing || t.reclaimed > 0 })
		for i := range a.targets {
			a.targets[i].record = a.targets[i].learn(eventful, now)
		}
	}
	if a.evacuating {
		for i := range a.targets {
			t := &a.targets[i]
			t.stranded, t.crowded, t.strands = strand(s.Fallback, a.targets, t, now)
		}
	}
	a.evacuation = followEvacuation(s, a, total, now)
	for i := range a.targets {
		if t := &a.targets[i]; t.block != nil && t.chosen() > 0 && a.evacuation.predates(t.block, t.timeout(s.Fallback)) {
			t.rehoused = min(t.running()+t.chosen()+a.evacuation.excused(t.bystanders()), t.Max)
		}
	}
	return a
}

// stand assesses one target alone, but for the replicas that have come up while it is blocked.
func stand(s *Snapshot, whole *Target, mostEvacuating int64, now time.Time) (t standing) {
	if t.Target, t.aside = staying(whole, mostEvacuating); t.Access == Missing {
		return t
	}
	if whole.Drained {
		t.undrained, whole = t.span(), new(*whole)
		whole.Min, whole.Max = 0, 0
		t.Target, t.aside = staying(whole, mostEvacuating)
	}
	if t.credit, t.limit = credit(t.Target); t.limit != nil {
		t.serving = 0
	}
	t.rollout, t.breaks = followRollout(s, whole, now)
	if t.Unpaced && !t.breaks.IsZero() {
		t.expiring = t.credit - t.Occupied
	}
	switch {
	case !t.writable():
	case s.Fallback == nil:
		t.closed = s.ReplaceElsewhere && t.outside > 0 && t.Reclaimed > 0
	default:
		if was := t.Memory.Blocked; was != nil {
			t = t.withBlock(s, *was, now)
		} else {
			t.starting, t.block, t.news = t.judge(s, now)
		}
		t.comeback = recallComeback(t.Memory, s.Fallback, t.news, now)
	}
	t.refill = t.recallRefill(s, now)
	if t.outside > 0 && (t.closed || t.block != nil) {
		// New replicas cannot make up its minimum, so the evacuating ones do.
		t.Min = min(t.Min, max(whole.Min-t.outside, 0))
	}
	return t
}

// judge returns the replicas that a target waits for or, if it has waited too long, its new block.
func (t *standing) judge(s *Snapshot, now time.Time) (queue, *Blocked, event) {
	starting := waiting(t.Target, now)
	verdict := starting.verdict(t.Target, s.Fallback, now)
	if s.ReplaceElsewhere && t.reclaimed > 0 && t.outside > 0 {
		verdict = NodeLeaving
	}
	if verdict == "" {
		return starting, nil, nothing
	}
	b := &Blocked{Since: now, Verdict: verdict, Room: t.up(), Unready: t.Unready >= max(starting.overdue(t.timeout(s.Fallback), now), 1)}
	if !t.fullSince().IsZero() {
		b.FullAt = t.placed()
	}
	if verdict == Refused {
		b.Awaited, b.AwaitedUntil = t.hopeful(b.Room), starting[0].Since.Add(t.timeout(s.Fallback))
	}
	return nil, b, stuck
}
