package balancer

import "time"

// assessment is what the targets can be relied on for.
type assessment struct {
	targets []standing
	// available is how many replicas count toward the floor.
	available int64
}

// standing is one target's part of an assessment.
type standing struct {
	*Target
	// credit is how many replicas count as available. limit is set while the status is in doubt.
	credit int64
	limit  *CreditLimit
	// starting is the replicas that it is short of, if it is not blocked.
	starting queue

	// block is set if the target is blocked and can be written. Its room is up to date, and its phase is not.
	block *Blocked
	// news is what has happened to the block, and gained how much its room has grown.
	news   event
	gained int64
}

func (t *Target) writable() bool { return t.Access == Managed || t.Access == OnTrial }

// up is how many of the requested replicas the status shows as available.
func (t *Target) up() int64 { return min(t.Available, t.Requested) }

// running is how much of its request the target can be expected to run.
func (t standing) running() int64 {
	if t.block != nil {
		return min(t.Requested, t.block.Room)
	}
	return t.Requested
}

// assess finds what each target has available, which are blocked, and how much room those have.
func assess(s *Snapshot, total int64, now time.Time) assessment {
	a := assessment{targets: make([]standing, len(s.Targets))}
	wanting := total
	for i := range s.Targets {
		t := stand(&s.Targets[i], s.Fallback, now)
		if t.Access != OnTrial {
			a.available += t.credit
		}
		a.targets[i], wanting = t, wanting-min(t.credit, t.running())
	}
	for i, t := range a.targets {
		if t.block != nil {
			a.targets[i] = t.withArrivals(max(wanting, 0), s.Fallback.ReturnAfter, now)
			wanting -= a.targets[i].gained
		}
	}
	return a
}

// stand assesses one target alone, but for the replicas that have come up while it is blocked.
func stand(target *Target, fallback *Fallback, now time.Time) standing {
	t := standing{Target: target}
	if t.Access == Missing {
		return t
	}
	t.credit, t.limit = credit(target)
	if fallback == nil || !t.writable() {
		return t
	}
	if was := t.Memory.Blocked; was != nil {
		t.block = new(*was)
		t.block.Room = clamp(was.Room, t.Occupied, t.up())
		if t.up() < was.Room && t.Requested >= was.Room {
			t.news = lost
		}
		return t
	}
	t.starting = waiting(target, now)
	if deadline := t.starting.deadline(fallback.Timeout); !deadline.IsZero() && !now.Before(deadline) {
		t.starting, t.block, t.news = nil, &Blocked{Since: now, Room: t.up()}, stuck
	}
	return t
}

// withArrivals raises a blocked target's room by the replicas that have come up
// in it. They count at once as far as the total is still wanting; beyond that
// they are probes, and must stay up first.
func (t standing) withArrivals(wanting int64, returnAfter time.Duration, now time.Time) standing {
	b := *t.block
	if arrived := t.credit - b.Room; arrived > 0 {
		b.UpSince = earliest(b.UpSince, now)
		t.gained = min(arrived, wanting)
		if b.Phase == Returning && t.news != lost || !now.Before(b.UpSince.Add(returnAfter)) {
			t.gained, t.news = arrived, proved
		}
		b.Room += t.gained
	}
	if b.Room >= t.credit {
		b.UpSince = time.Time{}
	}
	t.block = &b
	return t
}
