package balancer

// size is the total, and the budgets of a move at that total.
type size struct {
	demand, asked, sized, total int64
	held                        bool

	surge, unavailable int64
	floor, ceiling     int64

	// previous is the last decision's total.
	previous int64
	// wanting is how much of the total is not requested yet of nodes that stay, and owed how
	// many requested replicas neither the total, a move nor an evacuation accounts for.
	wanting, owed int64
}

// sizeUp derives the total and the budgets from the demand. It returns the targets with their bounds as counts.
func sizeUp(s *Snapshot) (size, []Target) {
	var requested, evacuating, occupied int64
	for i := range s.Targets {
		t := &s.Targets[i]
		requested += t.Requested
		evacuating += t.requestedEvacuating()
		occupied += t.Occupied
	}
	memory := Memory{Total: requested}
	if s.Memory != nil {
		memory = *s.Memory
	}

	z := size{demand: s.Demand, previous: memory.Total}
	if s.Sizing.Allocations {
		z.demand = occupied
	}
	z.asked = s.Sizing.withSpare(z.demand) + s.Claims
	least := s.Sizing.Min
	if s.Sizing.MinOnScaleIn {
		least = min(least, z.previous)
	}
	z.sized = clamp(z.asked, least, s.Sizing.Max)
	targets := bounded(s.Targets, z.sized)
	bounds, pinned := reach(s.Groups, targets, (*Target).bounds), reach(s.Groups, targets, (*Target).span)
	z.total = clamp(z.sized, pinned.least, pinned.most)
	z.held = min(clamp(z.sized, bounds.least, bounds.most), z.total) > z.asked
	z.wanting, z.owed = max(z.total-requested+evacuating, 0), max(requested-z.total-memory.Surplus, 0)

	z.surge, z.unavailable = s.Easing.budgets(z.total, occupied)
	z.floor, z.ceiling = z.total-z.unavailable, z.total+z.surge
	if z.surge > 0 {
		// A move that can surge has no need to go below the total's minimum.
		z.floor = max(z.floor, min(least, z.total))
	}
	return z, targets
}

func (s Sizing) withSpare(demand int64) int64 {
	if !s.Spare.Percent {
		return demand + s.Spare.Value
	}
	total := ceilDiv(demand*100, 100-s.Spare.Value)
	if s.Allocations && s.Spare.Value > 0 {
		// With no free server nothing could ever be allocated.
		return max(total, demand+1)
	}
	return total
}

// Adopt returns the largest demand that, with its spare, fits in the replicas already running.
func (s Sizing) Adopt(running int64) int64 {
	running = min(running, Unlimited)
	if s.Spare.Percent {
		return running * (100 - s.Spare.Value) / 100
	}
	return max(running-s.Spare.Value, 0)
}

func (e Easing) budgets(total, occupied int64) (surge, unavailable int64) {
	surge, unavailable = e.MaxSurge.Value, e.MaxUnavailable.Value
	if e.MaxSurge.Percent {
		surge = ceilDiv(total*surge, 100)
	}
	if e.MaxUnavailable.Percent {
		unavailable = (total - occupied) * unavailable / 100
	}
	unavailable = min(unavailable, total)
	if surge == 0 && unavailable == 0 && total > 0 {
		surge = 1
	}
	return surge, unavailable
}
