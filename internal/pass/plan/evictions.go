package plan

import (
	"slices"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// stoppable is the most of a target's pods that may be evicted with nobody asking.
func stoppable(p *Plan, i int) int64 {
	if p.Targets[i].Access != balancer.Managed {
		return 0
	}
	// The decision has counted on the pods that this pass removes, and on those that an earlier one has.
	return p.Moves.Targets[i].Stoppable - int64(len(p.Moves.Removed)+len(p.Notes.Evicted))
}

// stillShown leaves out the evicted pods that the watches have seen go.
func stillShown(p *Plan) []evict.Pod {
	return slices.DeleteFunc(slices.Clone(p.Notes.Evicted), func(pod evict.Pod) bool {
		return !slices.ContainsFunc(p.Targets, func(t Target) bool {
			return slices.ContainsFunc(t.State.Evacuees, func(e evict.Evacuee) bool { return e.Pod == pod && e.Serves })
		})
	})
}

// turns is how many queued evictions may be served at once. They get the surge that nothing else is using, and at least one.
func turns(p *Plan) int64 {
	d := &p.Decision
	used := -d.Total
	waits := func(e evict.Evacuee) bool { return e.Released && e.Notice.Reason == evict.Asked }
	for i, t := range d.Targets {
		if p.Snapshot.Targets[i].Budgeted && slices.ContainsFunc(p.Targets[i].State.Evacuees, waits) && p.Notes.Evicting.Count <= room.FirmRefusals {
			// The budget would expect the next replacement too, and refuse this pod until that had started. One that it keeps refusing is passed by.
			return 0
		}
		used += t.Requested - t.Evacuating
	}
	return max(p.Snapshot.Easing.Surge(d.Total)-max(used, 0), 1)
}

// settle says which of the evictions that have been asked for may go ahead.
func settle(p *Plan) evict.Settlement {
	b, d := p.Seen.Balancer, &p.Decision
	entries := b.Status.Evictions
	if spec.HoldFor(b) == 0 {
		entries = nil
	}
	s := evict.Situation{
		Lacking: d.Lacking, Coming: d.Coming + p.Moves.Awaited, Queued: d.Queued, Turns: turns(p), Hold: spec.HoldFor(b), Longest: p.Seen.LongestHold,
	}
	var heirless int64
	for i := range p.Targets {
		t := &p.Targets[i]
		s.Partial = s.Partial || t.Found == nil && t.Access == balancer.Frozen
		var serving int64
		stoppable := stoppable(p, i)
		for _, e := range t.State.Evacuees {
			if e.Serves {
				serving++
			}
			e.Removed = slices.Contains(p.Moves.Removed, e.Name) || slices.Contains(p.Notes.Evicted, e.Pod)
			if e.Heirless = slices.Contains(p.Moves.Heirless, e.Name); e.Heirless && e.Serves && !e.Removed {
				heirless++
			}
			e.Irreplaceable = e.Irreplaceable || t.State.Once != "" || d.Futile || p.Moves.Targets[i].Cramped
			if e.Stops = !e.Removed && e.Stops && e.Serves && stoppable > 0; e.Stops {
				stoppable--
			}
			if entries == nil {
				e.Entry = -1
			}
			s.Evacuees = append(s.Evacuees, e)
		}
		// One that serves and does not count, as when a rollout is about to remove it, has no replacement of its own. It waits with the others, if any do.
		uncounted := max(serving-t.State.Reading.EvacuatingAvailable, 0)
		if s.Lacking > 0 || s.Coming > 0 || s.Queued {
			s.Lacking += uncounted
		}
		if s.Coming > 0 {
			s.Coming += uncounted
		}
	}
	// The decision has counted a pod in the wrong zone as a replacement, and the right one follows it. With objects among the targets, one of those may have it.
	if miscounted := heirless - s.Lacking; miscounted > 0 && spec.OnlyPools(b) {
		s.Lacking, s.Coming = heirless, s.Coming+miscounted
	}
	settled := evict.Settle(entries, s, p.Seen.Now)
	if p.Moves.Settling {
		// An eviction now would have the ReplicaSet start a pod for nothing.
		settled.Due = nil
	}
	return settled
}
