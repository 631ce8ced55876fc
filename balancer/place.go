package balancer

import "slices"

// place gives each target its goal and its aim.
func (p *plan) place() {
	p.rememberShares()
	if !p.in.Paused && !slices.ContainsFunc(p.targets, func(t *target) bool { return !t.writable() || t.blocked() }) {
		for _, t := range p.targets {
			t.goal, t.aim = t.healthy, t.healthy
		}
		return
	}
	for i, s := range p.placement(nil) {
		p.targets[i].goal, p.targets[i].aim = s.count, s.count
	}
	if p.in.Paused {
		// The goal stays what the policy wants, so that a pause shows what it holds back.
		for i, s := range p.byPolicy(p.seats((*target).bounds)) {
			p.targets[i].goal = s.count
		}
	}
	p.Unplaced = max(p.Total-p.sum(func(t *target) int64 { return t.aim }), 0)

	var blockedShort, elsewhere int64
	for _, t := range p.targets {
		elsewhere += max(t.goal-t.healthy, 0)
		if t.blocked() {
			blockedShort += max(t.healthy-t.goal, 0)
			t.cured = p.placement(t)[t.index].count
		}
	}
	p.Displaced = min(blockedShort, elsewhere)

	if p.Unplaced > 0 {
		p.placeRemainder()
	}
	if p.in.Paused {
		p.extendShares()
	}
}

// healthyBounds are the least and the most that a target would hold if it existed and worked.
func (t *target) healthyBounds() (least, most int64) {
	return max(t.Min, t.Occupied), max(t.Max, t.Occupied)
}

// bounds are the least and the most that a target can really hold.
func (t *target) bounds() (least, most int64) {
	least, most = t.healthyBounds()
	switch {
	case t.Access == Missing:
		return 0, 0
	case t.Access == Frozen:
		return t.Requested, t.Requested
	case t.blocked():
		return min(least, t.memory.Blocked.Room), min(most, t.memory.Blocked.Room)
	}
	return least, most
}

func (p *plan) seats(bounds func(*target) (least, most int64)) []seat {
	seats := make([]seat, len(p.targets))
	for i, t := range p.targets {
		least, most := bounds(t)
		seats[i] = seat{name: t.Name, weight: t.Weight, count: least, room: most}
	}
	return seats
}

func (p *plan) byPolicy(seats []seat) []seat {
	apportion(p.in.Policy, p.in.Key, seats, p.Total)
	return seats
}

// placement places the total, as if the cured target, if any, were not blocked.
func (p *plan) placement(cured *target) []seat {
	seats := p.seats(func(t *target) (int64, int64) {
		if t == cured {
			return t.healthyBounds()
		}
		return t.bounds()
	})
	if p.in.Paused {
		p.byShares(seats)
	}
	return p.byPolicy(seats)
}

// placeRemainder deals with replicas that no working target has room for. They
// stay where they run, even above a maximum, so that a drain waits for its
// destination. The rest is asked of the blocked targets, where a node
// autoscaler can see it and the first to deliver wins.
func (p *plan) placeRemainder() {
	left := p.Unplaced
	for _, t := range p.targets {
		if !t.writable() {
			continue
		}
		running := t.Requested
		if t.blocked() {
			running = min(running, t.memory.Blocked.Room)
		}
		n := clamp(running-t.aim, 0, left)
		t.aim += n
		left -= n
	}
	seats := p.byPolicy(p.seats(func(t *target) (int64, int64) {
		if t.blocked() {
			return t.aim, max(t.aim, t.Max)
		}
		return t.aim, t.aim
	}))
	for i, t := range p.targets {
		t.aim = seats[i].count
	}
}
