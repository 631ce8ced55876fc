package balancer

// size derives the total and the budgets from the demand.
func (p *plan) size() {
	sizing := p.in.Sizing
	occupied := p.sum(func(t *target) int64 { return t.Occupied })
	p.Demand = p.in.Demand
	if sizing.Allocations {
		p.Demand = occupied
	}
	p.Asked = sizing.withSpare(p.Demand) + p.in.Claims

	least := sizing.Min
	if sizing.MinOnScaleIn {
		least = min(least, p.previousTotal)
	}
	p.Sized = clamp(p.Asked, least, sizing.Max)

	seats := p.seats(func(t *target) (int64, int64) { return t.Min, t.Max })
	p.Total = apportion(p.in.Policy, p.in.Key, seats, p.Sized)
	unpinned := p.Total
	if occupied > 0 {
		// Occupied replicas stay where they are, whatever the policy says.
		for i, t := range p.targets {
			t.retired = t.Occupied > 0 && seats[i].count == 0
			seats[i].count, seats[i].room = t.healthyBounds()
		}
		p.Total = apportion(p.in.Policy, p.in.Key, seats, p.Sized)
	}
	for i, t := range p.targets {
		t.healthy = seats[i].count
	}
	p.Held = min(unpinned, p.Total) > p.Asked

	p.surge, p.unavailable = p.in.Easing.budgets(p.Total, occupied)
	p.Floor, p.Ceiling = p.Total-p.unavailable, p.Total+p.surge
	if p.surge > 0 {
		// A move that can surge has no need to go below the total's minimum.
		p.Floor = max(p.Floor, min(least, p.Total))
	}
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
