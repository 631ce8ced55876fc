package balancer

import "time"

// A busy Fleet always has servers starting, in place of those that were allocated or have ended their match. They would
// be missing without a move too. A move that waited for them would never end, and the Balancer would never be Ready.

// refill is those servers of one Fleet.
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

func (t *standing) hasRefill() bool { return t.inPlay() && t.Access == Managed && t.block == nil }

// recallRefill adds what Agones starts for the matches that have ended.
func (t *standing) recallRefill(s *Snapshot, now time.Time) refill {
	if !t.hasRefill() {
		return refill{}
	}
	was := t.Memory.Play
	r := refill{servers: min(was.Refills+max(was.Occupied-t.Occupied, 0), t.Requested-t.up())}
	free := t.credit > t.Occupied || t.Capacity != nil && t.Capacity.Vacant > 0
	if free && t.expiring == 0 && t.keepsUp(s, now) {
		r.relied, r.until = true, t.overdueAt(s)
	}
	return r
}

// calledFor is how many more servers the play needs since the last decision. The total alone does not show
// a match that begins in one Fleet as another ends elsewhere.
func calledFor(s *Snapshot, z size) int64 {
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
	all, left := make([]refill, len(a.targets)), calledFor(s, z)
	for i := range a.targets {
		if t := &a.targets[i]; t.hasRefill() {
			all[i] = t.refill
			all[i].called = clamp(probed[i].aim-t.Requested, 0, left)
			all[i].servers, left = all[i].servers+all[i].called, left-all[i].called
		}
	}
	return all
}

// after is the refill once the target requests so many.
//
// Say a move adds 10 servers behind 15 that are starting for the play. The counts do not tell which come up, so the first 10
// are taken for the move's, and it would seem to be done too soon. So 10 of the 15 stop counting as a refill.
func (r refill) after(t *standing, next int64) refill {
	r.servers = clamp(r.servers-distance(next, t.Requested+r.called), 0, max(next-t.up(), 0))
	return r
}
