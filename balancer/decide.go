// Package balancer decides where a Balancer's replicas should run, and how far each target may go toward that now.
// It is pure. Aim turns a Snapshot and a time into Goals. Once the caller knows what each target will request,
// Conclude says what to remember, and when to look again.
//
// Aim is a row of stages. Each takes the values of earlier ones, changes none of them, and returns its own.
package balancer

import (
	"cmp"
	"time"
)

// Decide is Aim and Conclude, for targets that all carry their orders out.
func Decide(s Snapshot, now time.Time) Decision {
	g := Aim(s, now)
	requested := make([]int64, len(g.Orders))
	for i := range requested {
		requested[i] = g.Orders[i].Next
	}
	d := g.Conclude(requested)
	for _, direction := range []int{-1, 1} {
		for i, n := range requested {
			if cmp.Compare(n, s.Targets[i].Requested) == direction {
				d.Steps = append(d.Steps, g.Step(i, n))
			}
		}
	}
	return d
}

// Aim returns the goals for a snapshot, which it does not change.
func Aim(s Snapshot, now time.Time) Goals {
	s.Targets = scalingIn(s, now)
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
	g := Goals{
		Demand: size.demand, Asked: size.asked, Sized: size.sized, Total: size.total, Held: size.held, DelayedUntil: size.delayedUntil,
		Floor: size.floor, Ceiling: eased.ceiling, Available: assessed.available, Lacking: eased.lacking, Coming: eased.coming, Free: reserve.free,
		Kept: size.homeless, Unplaced: placed.unplaced, Displaced: placed.displaced, Deferred: placed.deferred, Futile: assessed.futile,
		Queued: queued, Rationed: assessed.evacuation.rationed(),
		Settled: tracked.settled, Refilling: tracked.refilling, Stalled: tracked.stalled, AtRest: tracked.atRest,
		WaitsForTurn: placed.deferred > 0 && s.Turn != InTurn && !s.OutsideWindow,
		Orders:       make([]Order, len(s.Targets)),
		stages: &stages{
			s: &s, now: now, delay: size.delay, assessed: assessed, placed: placed, probed: probed, eased: eased, tracked: tracked,
			wake: earliest(earliest(tracked.wake, size.wake), earliest(placed.wake, queueEnds)),
		},
	}
	for i := range assessed.targets {
		t, at, probing, change := &assessed.targets[i], &placed.targets[i], probed[i], eased.targets[i]
		g.Orders[i] = Order{
			Min: t.whole.Min, Max: t.whole.Max, Goal: at.goal, Due: at.due, Aim: at.aim, Wanted: at.wanted,
			Next: change.next + change.kept, Reason: change.reason, Kept: change.kept, Replaced: change.spent,
			Available: t.credit, Occupied: t.Occupied, Retired: at.retired,
			Blocked: probing.block, Needed: probing.active || probing.deferred, Futile: t.futile(),
		}
		if !t.Unbarred {
			g.Orders[i].Spent = change.spent
		}
		if t.Access == Frozen && s.Fallback != nil {
			g.Orders[i].Blocked = t.Memory.Blocked
		}
	}
	return g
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
