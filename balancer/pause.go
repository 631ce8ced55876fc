package balancer

import "slices"

// split is what each target requested when a pause began, and the total then.
// It never changes during the pause. So neither rounding, as demand swings, nor
// a fault that passes can advance the move.
type split struct {
	shares []int64
	total  int64
}

// pausedSplit recalls the split, or takes it if the pause has just begun. It is nil if there is no pause.
func pausedSplit(s *Snapshot, previousTotal int64) *split {
	if !s.Paused {
		return nil
	}
	sp := &split{shares: make([]int64, len(s.Targets)), total: previousTotal}
	var sum int64
	var recalled bool
	for i := range s.Targets {
		t := &s.Targets[i]
		switch requested := max(t.Requested-t.Memory.Evacuating, 0); {
		case t.Memory.PausedShare != nil:
			if sp.shares[i], recalled = *t.Memory.PausedShare, true; s.Memory != nil {
				sp.total = s.Memory.PausedTotal
			}
		case t.Memory.Blocked != nil && s.Fallback != nil:
			sp.shares[i] = min(requested, t.Memory.Blocked.Room)
		default:
			sp.shares[i] = requested
		}
		sum += sp.shares[i]
	}
	if s.Sizing.Unit != "" && !recalled {
		// Many small replicas may be giving way to a few large ones. They are no surge.
		surge, _ := s.Easing.budgets(previousTotal, 0)
		sp.total = max(sp.total, sum-surge)
	}
	if s.Turn != InTurn {
		// A surge is kept only in turn.
		sp.total = sum
	}
	return sp
}

// apply returns the seats with the total placed by the shares. What those have no
// room for stays where it already runs, so that only new replicas follow the policy.
func (sp *split) apply(seats []seat, targets []standing, total int64) []seat {
	held := slices.Clone(seats)
	for i := range targets {
		// A drain is a move too, so a target keeps what it runs above its maximum.
		held[i].room = max(targets[i].span().most, targets[i].running())
	}
	// The surge is shared out as if every target worked, so that no substitute is started for it.
	shares, running := func(i int) int64 { return sp.shares[i] }, func(i int) int64 { return targets[i].running() }
	byWeights(held, targets, shares, total+sp.surge(total))
	for i := range held {
		held[i].room = max(seats[i].room, running(i))
		held[i].count = min(held[i].count, held[i].room)
	}
	byWeights(held, targets, shares, total)
	for i := range held {
		held[i].room = running(i)
	}
	byWeights(held, targets, running, total)
	for i := range held {
		held[i].room = seats[i].room
	}
	return held
}

// surge is what a paused move keeps above the total.
func (sp *split) surge(total int64) int64 {
	surge := -sp.total
	for _, share := range sp.shares {
		surge += share
	}
	if surge = clamp(surge, 0, Unlimited); total < sp.total || total == 0 {
		return surge * total / max(sp.total, 1)
	}
	return surge
}
