package balancer

import (
	"slices"
	"time"
)

// size is the total, and the budgets of a move at that total.
type size struct {
	demand, asked, sized, total int64
	held                        bool
	// homeless is how much of the total is beyond the targets' bounds.
	homeless int64
	// spare is what is to stay free: replicas or, with a unit, capacity.
	spare int64
	// gauge is empty without a unit.
	gauge gauge
	delayed
	// delayedUntil is zero unless it is the delay that holds the total.
	delayedUntil time.Time

	surge, unavailable int64
	floor, ceiling     int64

	// previous is the last decision's total.
	previous int64
	// wanting is how much of the total is not requested yet of nodes that stay, and owed how
	// many requested replicas neither the total, a move nor an evacuation accounts for.
	wanting, owed int64
}

// scalingIn returns the targets. If the replicas that refuse to be moved are alone more than the total, none counts as occupied.
func scalingIn(s Snapshot, now time.Time) []Target {
	var pinned int64
	for i := range s.Targets {
		if t := &s.Targets[i]; t.Exact {
			pinned += t.Occupied
		}
	}
	if pinned == 0 {
		return s.Targets
	}
	free := s
	free.Targets = slices.Clone(s.Targets)
	for i := range free.Targets {
		if t := &free.Targets[i]; t.Exact {
			t.Occupied = 0
		}
	}
	if z, _ := sizeUp(&free, now); z.total < pinned {
		return free.Targets
	}
	return s.Targets
}

// sizeUp derives the total and the budgets from the demand. It returns the targets with their bounds as counts.
func sizeUp(s *Snapshot, now time.Time) (size, []Target) {
	var requested, evacuating, occupied, reserved int64
	for i := range s.Targets {
		t := &s.Targets[i]
		requested += t.Requested
		evacuating += t.requestedEvacuating()
		occupied, reserved = occupied+t.Occupied, reserved+t.Reserved
	}
	memory := Memory{Total: s.previousTotal()}
	if s.Memory != nil {
		memory = *s.Memory
	}

	z := size{demand: s.Demand, previous: memory.Total}
	if s.Sizing.Allocations {
		if z.demand = occupied; s.Sizing.ReservedIsSpare {
			z.demand -= reserved
		}
	}
	// With no unit, the size of a total is the total itself.
	running, sizeOf := z.previous, func(total int64) int64 { return total }
	if s.Sizing.Unit == "" {
		z.spare = s.Sizing.spareFor(z.demand)
		z.asked = z.demand + z.spare + s.Claims
	} else {
		g, inUse := newGauge(s, z.previous, now), z.demand
		z.gauge, z.demand, z.spare = g, g.count, g.spare
		z.asked = g.ask(inUse) + s.Claims
		running, sizeOf = g.running(), g.size
	}
	z.delayed = delay(s, memory, z.asked, running, sizeOf, now)

	least := s.Sizing.Min
	if s.Sizing.MinOnScaleIn {
		least = min(least, z.previous)
	}
	z.sized = clamp(z.kept, least, s.Sizing.Max)
	var targets []Target
	z.total, targets = totalWithin(s, z.sized)
	z.homeless = max(z.total-reach(s.Groups, targets, (*Target).span).most, 0)
	bounds := reach(s.Groups, targets, (*Target).bounds)
	z.held = min(clamp(z.sized, bounds.least, bounds.most), z.total) > z.asked
	if z.kept > z.asked {
		if prompt, _ := totalWithin(s, clamp(z.asked, least, s.Sizing.Max)); z.total > prompt {
			z.held, z.delayedUntil = true, z.wake
		}
	}
	z.wanting, z.owed = max(z.total-requested+evacuating, 0), max(requested-z.total-memory.Surplus, 0)

	z.surge, z.unavailable = s.Easing.budgets(z.total, occupied)
	z.floor, z.ceiling = z.total-z.unavailable, z.total+max(z.surge-s.Borrowed, min(z.surge, 1))
	if z.surge > 0 {
		// A move that can surge has no need to go below the total's minimum.
		z.floor = max(z.floor, min(least, z.total))
	}
	return z, targets
}

func (s Sizing) spareFor(demand int64) int64 {
	spare := s.Spare.Value
	if s.Spare.Percent {
		spare = ceilDiv(demand*100, 100-s.Spare.Value) - demand
	}
	if s.Allocations && s.Spare.Value > 0 {
		// With nothing free, nothing could ever be allocated.
		spare = max(spare, 1)
	}
	return max(spare, s.MinSpare)
}

// Adopt returns the largest demand that, with its spare, fits in the replicas already running.
func (s Sizing) Adopt(running int64) int64 {
	running = min(running, Unlimited)
	demand := running - s.Spare.Value
	if s.Spare.Percent {
		demand = running * (100 - s.Spare.Value) / 100
	}
	return max(min(demand, running-s.MinSpare), 0)
}

// Surge is how many replicas MaxSurge comes to.
func (e Easing) Surge(total int64) int64 {
	if e.MaxSurge.Percent {
		return ceilDiv(total*e.MaxSurge.Value, 100)
	}
	return e.MaxSurge.Value
}

func (e Easing) budgets(total, occupied int64) (surge, unavailable int64) {
	surge, unavailable = e.Surge(total), e.MaxUnavailable.Value
	if e.MaxUnavailable.Percent {
		unavailable = (total - occupied) * unavailable / 100
	}
	unavailable = min(unavailable, total)
	if surge == 0 && unavailable == 0 && total > 0 {
		surge = 1
	}
	return surge, unavailable
}
