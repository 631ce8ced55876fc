package balancer

import "time"

// A blocked target is given only as many replicas as it has shown room for. These follow that room from one decision to the next.

// withBlock brings the room down to what the target still runs, and up to what is occupied.
// A match that ends is no loss. But it is not known to leave room for another, since its node may take no more.
func (t standing) withBlock(s *Snapshot, b Blocked, now time.Time) standing {
	ended, dead := t.mayHaveEnded(), t.up() == 0 && t.Nodeless > 0
	if t.reclaimed > 0 || dead {
		ended = 0
	}
	b.FullAt = t.fullAt(b)
	if t.up() < b.Room-ended && t.Requested+t.reclaimed >= b.Room {
		t.news, b.FullAt = lost, 0
	}
	if dead || t.Available < t.Memory.Available-ended || t.overdue(s, now) {
		b.ProbeTaken = false
	}
	if t.inPlay() {
		// A server on a leaving node that is allocated was no probe.
		t.played = max(t.Occupied-b.Room-t.reprieved, 0)
	}
	b.Room = clamp(b.Room, t.Occupied, t.up())
	t.block = &b
	return t
}

// withArrivals raises the room by the replicas that have come up. They count at once as far as the total is still
// wanting, and so do those that were awaited, or whose notice was withdrawn. Beyond that they are probes, and must stay up first.
//
// A probe that is allocated, or that a growing demand needs, has not failed. So the wait that it began goes on.
func (t standing) withArrivals(wanting int64, now time.Time) standing {
	b := *t.block
	arrived := max(t.credit-b.Room, 0)
	came := arrived+t.played > 0
	if came {
		b.UpSince = earliest(b.UpSince, now)
	}
	t.gained = min(arrived, max(wanting, b.Awaited)+t.reprieved)
	b.ProbeTaken = b.ProbeTaken || t.played > 0 || t.gained > b.Awaited+t.reprieved
	waited := (arrived > b.Awaited || b.ProbeTaken) && !now.Before(b.UpSince.Add(t.wait))
	if waited || came && t.returning() {
		t.gained, t.news, b.ProbeTaken = arrived, proved, false
	}
	b.Room += t.gained
	if b.Room >= t.credit && !b.ProbeTaken {
		b.UpSince = time.Time{}
	}
	t.block = &b
	return t
}

// withReturn counts a return down, and ends the block once as many replicas have come up as were to return. It cannot wait
// for the target to be whole: one whose demand keeps growing never is, nor a Fleet whose servers keep being allocated.
func (t standing) withReturn(s *Snapshot, now time.Time) standing {
	b := *t.block
	if b.ToReturn == 0 || t.news != proved {
		return t
	}
	b.ToReturn = max(b.ToReturn-t.gained-t.played, 0)
	t.block = &b
	if b.ToReturn == 0 && t.keepsUp(s, now) && !b.fillsUp() {
		t.block, t.starting = nil, queue(nil).resized(t.Requested-t.up(), now)
	}
	return t
}
