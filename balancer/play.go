package balancer

import "time"

// While matches start and end, a Fleet is never whole, and its counts alone mislead. A server that has gone may have
// finished its match. One that has come up may only have taken that one's place on a full node.

// Play is what a Fleet's servers say beyond their counts. It is empty for any other kind.
type Play struct {
	// Digest changes when a match begins or ends. It is 0 while there is none.
	Digest int64
	// Oldest is when the oldest server that has yet to start was created, and Newest the same for the newest that has started.
	Oldest, Newest time.Time
}

// PlayMemory is what one decision leaves for the next about a Fleet that has matches.
type PlayMemory struct {
	// Digest and Occupied are the reading's.
	Digest, Occupied int64
	// Refills is how many of the servers that it is short of were requested for the play, and not for a move.
	Refills int64
	// FullSince is since when some server has had no node and no promise of one, while no more than FullAt have had one.
	FullSince time.Time
	FullAt    int64
	// Returned is set from the end of a block until the matches have moved back. Only that shows whether it has room for them.
	Returned bool
}

func (t *Target) inPlay() bool { return t.Play.Digest != 0 || t.Memory.Play.Digest != 0 }

// mayHaveEnded is the most matches that can have ended since the last decision. As many may have begun, so no count shows them.
func (t *Target) mayHaveEnded() int64 {
	if t.Play.Digest == t.Memory.Play.Digest {
		return 0
	}
	return t.Memory.Play.Occupied
}

// placed is how many of a target's replicas have a node, or the promise of one.
func (t *Target) placed() int64 { return max(min(t.Requested, t.Existing)-t.Nodeless, 0) }

// fullSince is zero unless the target is in play, and has not grown since an earlier decision found a server with no node.
func (t *Target) fullSince() time.Time {
	if !t.inPlay() || t.Nodeless == 0 || t.placed() > t.Memory.Play.FullAt {
		return time.Time{}
	}
	return t.Memory.Play.FullSince
}

// waitsSince corrects the front of a target's queue. In play, servers that come up would hide one that never does, and
// a match that ends would hide a server that came up at the same moment.
func (t *Target) waitsSince(front time.Time) time.Time {
	if !t.inPlay() {
		return front
	}
	if t.Play.Newest.After(front) {
		front = t.Play.Newest
	}
	return earliest(earliest(front, t.Play.Oldest), t.fullSince())
}

// overfilledAt is when a return has put the buffer in a Fleet that has no room for it, or zero. The other Fleets have just
// given that buffer up, so players do not wait for a timeout.
func (t *Target) overfilledAt() time.Time {
	since := t.fullSince()
	switch {
	case since.IsZero() || !t.Memory.Play.Returned:
		return time.Time{}
	case t.Available == t.Occupied:
		return since
	}
	return since.Add(shortestRound)
}

// overdueAt is when the oldest game server that is starting has taken too long. It is zero if there is none.
func (t *Target) overdueAt(s *Snapshot) time.Time {
	switch {
	case t.Play.Oldest.IsZero():
		return time.Time{}
	case s.Fallback != nil:
		return t.Play.Oldest.Add(t.timeout(s.Fallback))
	}
	return t.Play.Oldest.Add(s.Easing.ProgressDeadline)
}

func (t *Target) overdue(s *Snapshot, now time.Time) bool {
	at := t.overdueAt(s)
	return !at.IsZero() && !now.Before(at)
}

// keepsUp reports whether nothing is known against the replicas that a target is starting.
func (t *Target) keepsUp(s *Snapshot, now time.Time) bool {
	return t.Nodeless == 0 && !t.overdue(s, now)
}

// fullAt brings a block's FullAt up to date. Between rounds, a probe that finds no node also shows that a pool has shrunk.
func (t *Target) fullAt(b Blocked) int64 {
	switch {
	case !t.inPlay():
		return 0
	case t.Nodeless == 0:
		return b.FullAt
	case b.Phase == Returning:
		return max(b.FullAt, t.placed())
	case b.FullAt > 0:
		return t.placed()
	}
	return 0
}

// fillsUp reports whether a Fleet that starts servers again would be full as soon as the matches had moved back to it.
// It stays blocked, so that the other Fleets keep the buffer, and goes on taking as many matches as it has room for.
func (b *Blocked) fillsUp() bool { return b.FullAt > 0 && b.Room <= b.FullAt }

// rememberedPlay is what the next decision needs of a target's play.
func (t *standing) rememberedPlay(at *position, after refill, now time.Time) PlayMemory {
	if t.Play.Digest == 0 && after.servers == 0 {
		return PlayMemory{}
	}
	m := PlayMemory{Digest: t.Play.Digest, Occupied: t.Occupied, Refills: after.servers}
	m.Returned = (t.Memory.Play.Returned || t.Memory.Blocked != nil) && at.goal < at.unpinned
	switch since := t.fullSince(); {
	case t.Nodeless == 0, t.block != nil:
	case since.IsZero():
		m.FullSince, m.FullAt = now, t.placed()
	default:
		m.FullSince, m.FullAt = since, t.Memory.Play.FullAt
	}
	return m
}
