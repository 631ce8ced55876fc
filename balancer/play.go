package balancer

import "time"

// While matches start and end, a Fleet is never whole, and its counts alone mislead. A server that has gone may have
// finished its match. One that has come up may only have taken that one's place on a full node. And some are always
// starting, in place of those that were allocated, so that a move which waited for all of them would never end.

// Play is what a Fleet's servers say beyond their counts. It is empty for any other kind.
type Play struct {
	// Matches is a digest of which servers are occupied, or 0 if none is.
	Matches int64
	// Oldest is when the oldest server that has yet to start was created, and Newest the same for the newest that has started.
	Oldest, Newest time.Time
}

// PlayMemory is what one decision leaves for the next about a Fleet that has matches.
type PlayMemory struct {
	// Matches and Occupied are the reading's.
	Matches, Occupied int64
	// Refills is how many of the servers that it is short of were requested for the play, and not for a move.
	Refills int64
	// Full is since when it has had some server with no node and no promise of one.
	Full time.Time
}

func (t *Target) inPlay() bool { return t.Play.Matches != 0 || t.Memory.Play.Matches != 0 }

// mayHaveEnded is the most matches that can have ended since the last decision. As many may have begun, so no count shows them.
func (t *Target) mayHaveEnded() int64 {
	if t.Play.Matches == t.Memory.Play.Matches {
		return 0
	}
	return t.Memory.Play.Occupied
}

// fullSince is zero unless the target is in play, and has had a server with no node since before this decision.
func (t *Target) fullSince() time.Time {
	if !t.inPlay() || t.Nodeless == 0 {
		return time.Time{}
	}
	return t.Memory.Play.Full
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

// overdueAt is when the oldest server that is starting has taken too long. It is zero if there is none, or no play.
func (t *Target) overdueAt(s *Snapshot) time.Time {
	switch {
	case !t.inPlay() || t.Play.Oldest.IsZero():
		return time.Time{}
	case s.Fallback != nil:
		return t.Play.Oldest.Add(t.timeout(s.Fallback))
	}
	return t.Play.Oldest.Add(s.Easing.ProgressDeadline)
}

// keepsUp reports whether nothing is known against the replicas that a target is starting.
func (t *Target) keepsUp(s *Snapshot, now time.Time) bool {
	overdue := t.overdueAt(s)
	return t.Nodeless == 0 && (overdue.IsZero() || now.Before(overdue))
}

// fillsUp reports whether a Fleet that starts servers again would be full as soon as the matches had moved back to it.
// It stays blocked, so that the other Fleets keep the buffer, and goes on taking as many matches as it has room for.
func (t *Target) fillsUp(b *Blocked, total int64) bool {
	return t.inPlay() && b.Room <= b.Full && b.Full < total && b.Full > 0
}

// refill is the servers that a Fleet is starting for the play. They would be missing without a move too, so no move waits for them.
type refill struct {
	// called is how many of the servers have yet to be requested.
	servers, called int64
	// relied is set if the Fleet has something free, and nothing says that they will not start. until is when time alone ends that.
	relied bool
	until  time.Time
}

// counted is how many count as available, in a target that is short by so many.
func (r refill) counted(short int64) int64 {
	if !r.relied {
		return 0
	}
	return clamp(short, 0, r.servers)
}

func (t *standing) refills() bool { return t.inPlay() && t.Access == Managed && t.block == nil }

// recallRefill adds what Agones starts for the matches that have ended.
func (t *standing) recallRefill(s *Snapshot, now time.Time) refill {
	if !t.refills() {
		return refill{}
	}
	was := t.Memory.Play
	r := refill{servers: min(was.Refills+max(was.Occupied-t.Occupied, 0), t.Requested-t.up())}
	if r.relied = t.keepsUp(s, now) && t.expiring == 0 && (t.credit > t.Occupied || t.Capacity != nil && t.Capacity.Vacant > 0); r.relied {
		r.until = t.overdueAt(s)
	}
	return r
}

// playedOut is how many more servers the play has called for since the last decision. The total alone does not show
// a match that begins in one Fleet as another ends elsewhere.
func playedOut(s *Snapshot, z size) int64 {
	if !s.Sizing.Allocations || s.Edited {
		return 0
	}
	var begun int64
	for i := range s.Targets {
		if t := &s.Targets[i]; t.inPlay() {
			begun += max(t.Occupied-t.Memory.Play.Occupied, 0)
		}
	}
	grown := z.total - z.previous
	if s.Sizing.Unit != "" {
		// The total also grows in a move to smaller servers.
		grown = min(grown, ceilDiv(max(z.demand-s.Demand, 0), z.gauge.fresh.least))
	}
	return max(grown, begun)
}

// refills is each target's refill, with the raise that the play now calls for.
func refills(s *Snapshot, z size, a assessment, probed []probing) []refill {
	all, left := make([]refill, len(a.targets)), playedOut(s, z)
	for i := range a.targets {
		if t := &a.targets[i]; t.refills() {
			all[i] = t.refill
			all[i].called = clamp(probed[i].aim-t.Requested, 0, left)
			all[i].servers, left = all[i].servers+all[i].called, left-all[i].called
		}
	}
	return all
}

// after is the refill once the target requests so many. Servers come up in the order of their requests, but the first to come
// are taken for a move's. So as many of the earlier ones as a move adds no longer count, or it would seem to end too soon.
func (r refill) after(t *standing, next int64) refill {
	r.servers = clamp(r.servers-distance(next, t.Requested+r.called), 0, max(next-t.up(), 0))
	return r
}

// rememberedPlay is what the next decision needs of a target's play.
func (t *standing) rememberedPlay(after refill, now time.Time) PlayMemory {
	if t.Play.Matches == 0 && after.servers == 0 {
		return PlayMemory{}
	}
	m := PlayMemory{Matches: t.Play.Matches, Occupied: t.Occupied, Refills: after.servers}
	if t.Nodeless > 0 && t.block == nil {
		m.Full = earliest(t.Memory.Play.Full, now)
	}
	return m
}
