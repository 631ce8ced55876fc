// Package balancer decides how many replicas each target of a Balancer should
// request next. It is pure: a Snapshot and a time go in, and a Decision comes out.
//
// A decision is a row of stages. Each takes the values of earlier ones, changes
// none of them, and returns its own.
package balancer

import "time"

// Decide returns the next steps for a snapshot, which it does not change.
func Decide(s Snapshot, now time.Time) Decision {
	size, targets := sizeUp(&s, now)
	s.Targets = targets
	assessed := assess(&s, size.total, mostTotalsEvacuating*size.total, now)
	placed := place(&s, size, assessed.targets, now)
	probed := probe(&s, size, assessed, placed, now)
	refilled := refills(&s, size, assessed, probed)
	reserve := reserveOf(&s, size, assessed, placed, refilled)
	eased := ease(&s, size, assessed, placed, probed, refilled, reserve)
	tracked := track(&s, size, assessed, placed, probed, eased, now)

	queued, queueEnds := assessed.evacuation.queues(now)
	if assessed.evacuation.cornered && eased.coming == 0 && placed.unplaced >= max(eased.lacking, 1) {
		// Room in the quota is of no use while no target has a node.
		queued = false
	}
	d := Decision{
		Demand: size.demand, Asked: size.asked, Sized: size.sized, Total: size.total, Held: size.held, DelayedUntil: size.delayedUntil,
		Floor: size.floor, Ceiling: eased.ceiling, Available: assessed.available, Lacking: eased.lacking, Coming: eased.coming, Free: reserve.free,
		Kept: size.homeless, Unplaced: placed.unplaced, Displaced: placed.displaced, Deferred: placed.deferred, Queued: queued, Futile: assessed.futile,
		Settled: tracked.settled, Refilling: tracked.refilling, Stalled: tracked.stalled, Wake: earliest(earliest(tracked.wake, size.wake), earliest(placed.wake, queueEnds)),
		Steps: eased.steps, Targets: make([]Outcome, len(s.Targets)),
		Memory: Memory{
			Total: size.total, Surplus: eased.surplus, PausedTotal: placed.pausedTotal, Progress: tracked.progress, Delay: size.delay, Evacuation: assessed.evacuation.Evacuation,
		},
	}
	for i := range assessed.targets {
		t, at, probing, change := &assessed.targets[i], &placed.targets[i], probed[i], eased.targets[i]
		memory := TargetMemory{
			Goal: at.goal, PausedShare: at.share, Held: at.held, Sure: at.sure, Outdated: t.Outdated,
			Available: min(t.credit, change.next), CreditLimit: limitAfter(t, change), IdleSince: tracked.idleSince[i],
			Blocked: probing.block, Evacuating: t.Evacuating, Reclaimed: t.Reclaimed, Serving: min(t.serving, change.kept), CrowdedUntil: t.crowded,
			Rollout: t.rollout, Record: t.record.after(change.next, now), Play: t.rememberedPlay(at, change.refill, now),
		}
		if t.Overshoot > 0 && change.next > at.aim || t.expiring > 0 {
			d.Wake = earliest(d.Wake, t.breaks)
		}
		wake := probing.wake
		switch {
		case s.Fallback == nil, t.Access == Missing:
		case t.Access == Frozen:
			// Its reading may be empty, so no replica joins the queue, and a block waits as it is.
			was := queue(t.Memory.Starting)
			memory.Starting = was.withoutOldest(was.length() - (t.Requested - t.up()))
			memory.Outdated, memory.Blocked = t.Memory.Outdated, t.Memory.Blocked
			memory.ReturnAfter, memory.Returned = t.Memory.ReturnAfter, t.Memory.Returned
		default:
			c := t.remembered(s.Fallback, probing.block, now)
			if memory.ReturnAfter, memory.Returned = c.wait, c.returned; probing.block == nil {
				starting := t.starting.resized(change.next-t.up(), now)
				memory.Starting = starting
				planned, _ := starting.deadline(t.Target, s.Fallback)
				if !planned.IsZero() && planned.Before(now) {
					// A game server that was beyond the request is overdue, and the raise has made it count.
					planned = now
				}
				// A shrink that is not carried out leaves the queue as it was found.
				found, _ := t.starting.deadline(t.Target, s.Fallback)
				wake = earliest(earliest(planned, found), c.forgotten(s.Fallback))
			}
		}
		if change.refill.servers > 0 {
			wake = earliest(wake, change.refill.until)
		}
		d.Wake = earliest(earliest(d.Wake, wake), t.strands)
		d.Targets[i] = Outcome{
			Min: t.whole.Min, Max: t.whole.Max, Goal: at.goal, Due: at.due, Aim: at.aim, Wanted: at.wanted,
			Requested: change.next + change.kept, Evacuating: change.kept, Replaced: change.spent,
			Available: t.credit, Needed: probing.active || probing.deferred, Futile: t.futile(), Retired: at.retired, Memory: memory,
		}
		if !t.Unbarred {
			d.Targets[i].Spent = change.spent
		}
	}
	return d
}

// Split is how many replicas of a total each target would be asked for first, whatever the demand.
func Split(s Snapshot, total int64, now time.Time) []int64 {
	g := gauge{s: &s, previous: total, now: now}
	if s.Memory != nil {
		g.previous = s.Memory.Total
	}
	counts, sure := make([]int64, len(s.Targets)), int64(0)
	for i := range s.Targets {
		counts[i], sure = s.Targets[i].Memory.Sure, sure+s.Targets[i].Memory.Sure
	}
	// Only a decision can tell a loss from the dip of a move, so its word counts.
	if sure != total {
		for i, at := range g.aims(total) {
			counts[i] = at.aim
		}
	}
	return counts
}

// earliest is the earlier of two times, where the zero time means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func clamp(n, low, high int64) int64 { return max(low, min(n, high)) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func distance(a, b int64) int64 { return max(a-b, b-a) }
