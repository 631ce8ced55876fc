package balancer

import "slices"

// A paused Balancer places replicas by the shares that its targets held when
// the pause began. Keeping those shares, rather than reading them off the
// current requests, stops rounding from advancing the move as demand swings.

// rememberShares takes the shares when a pause begins and drops them when it ends.
func (p *plan) rememberShares() {
	taken := false
	for _, t := range p.targets {
		if !p.in.Paused {
			t.memory.PausedShare = nil
		}
		taken = taken || t.memory.PausedShare != nil
	}
	if !p.in.Paused {
		return
	}
	total := p.previousTotal
	if taken && p.in.Memory != nil {
		total = p.in.Memory.PausedTotal
	}
	p.takeShares(total, func(t *target) int64 {
		switch {
		case t.memory.PausedShare != nil:
			return *t.memory.PausedShare
		case t.blocked():
			return t.memory.Blocked.Room
		}
		return t.Requested
	})
}

func (p *plan) takeShares(total int64, share func(*target) int64) {
	p.Memory.PausedTotal = total
	for _, t := range p.targets {
		t.memory.PausedShare = new(share(t))
	}
}

// extendShares takes the shares anew if the policy had to place replicas on a
// target that has none. Otherwise a change of policy would move those replicas.
func (p *plan) extendShares() {
	if !slices.ContainsFunc(p.targets, func(t *target) bool { return *t.memory.PausedShare == 0 && t.aim > max(t.Min, t.Occupied) }) {
		return
	}
	share := func(t *target) int64 {
		if t.blocked() {
			return *t.memory.PausedShare
		}
		return t.aim
	}
	p.takeShares(p.sum(share), share)
}

// byShares places the total by the shares, with the surge that was in use when they were taken.
func (p *plan) byShares(seats []seat) {
	then := p.Memory.PausedTotal
	surge := clamp(p.sum(func(t *target) int64 { return *t.memory.PausedShare })-then, 0, Unlimited)
	if p.Total < then {
		surge = surge * p.Total / then
	}
	shares := make([]seat, len(seats))
	for i, t := range p.targets {
		shares[i] = seats[i]
		shares[i].weight = *t.memory.PausedShare
		switch {
		case p.Total == 0, t.Access == Missing:
			surge = 0
		case t.blocked():
			surge = 0
			shares[i].room = max(seats[i].room, min(t.Requested, t.memory.Blocked.Room))
		default:
			// A drain is a move too.
			shares[i].room = max(seats[i].room, t.Requested)
		}
	}
	apportion(DHondt, p.in.Key, shares, p.Total+surge)
	for i := range seats {
		seats[i].count = shares[i].count
	}
}
