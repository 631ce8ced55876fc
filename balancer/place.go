package balancer

import (
	"slices"
	"time"
)

// placement says where the total should run.
type placement struct {
	targets                       []position
	unplaced, displaced, deferred int64
	// pausedTotal is the total at which the paused shares were taken.
	pausedTotal int64
	// holding is set if moves wait for a window or a turn.
	holding bool
	// wake is when a move comes to pay.
	wake time.Time
}

// position is one target's part of a placement.
type position struct {
	// goal is what the policy gives it, with the room that each target really has. due is the same, but for a window or a turn.
	goal, due int64
	// aim is the request to head for. It is what is due, but for a pause and for replicas with nowhere to go.
	aim int64
	// sure is what it is asked for first, while replicas are missing and the aims rest on capacity that is unproven. It is 0 for all otherwise.
	sure int64
	// wanted is what it would be given if it alone were neither blocked nor frozen.
	wanted int64
	// unpinned is what the policy would give it once every match has moved. It is 0 while no replica is occupied.
	unpinned int64
	// substitutes is set when part of the aim belongs in a blocked target.
	substitutes bool
	retired     bool
	share       *int64
	held        int64
}

// placing is the policy at work: on weights and groups, or on prices.
type placing interface {
	// place adds replicas to the seats until they hold the total or are full, and returns them.
	place(seats []seat, total int64) []seat
	// placeOne is what place would give one target.
	placeOne(seats []seat, total int64, target int) int64
}

// placer places one total on one set of targets, under different assumptions.
type placer struct {
	placing
	total   int64
	turn    Turn
	targets []standing
	// split is nil unless the Balancer is paused.
	split *split
}

func place(s *Snapshot, z size, targets []standing, now time.Time) placement {
	p := placer{total: z.total, turn: s.Turn, targets: targets, split: pausedSplit(s, z.previous)}
	result := placement{targets: make([]position, len(targets)), unplaced: z.total, holding: (s.OutsideWindow || s.Turn != InTurn) && !s.Paused}
	if s.Policy == Cheapest {
		m := newMarket(s, targets, now)
		p.placing, result.wake = m, m.wake()
	} else {
		p.placing = newPolicies(s)
	}
	rooms, healthy := p.seats((*standing).room), p.seats(func(t *standing) span { return t.span() })
	troubled := !slices.Equal(rooms, healthy)
	p.place(healthy, z.total)
	goals := healthy
	if troubled {
		goals = p.place(slices.Clone(rooms), z.total)
	}
	// In a pause and while moves wait, the goals stay what the policy wants, so that the status shows what is held back.
	due, shares := goals, goals
	switch {
	case p.split != nil && s.Turn != InTurn:
		// To go back to the paused split is a move too.
		shares = p.hold(slices.Clone(rooms))
	case p.split != nil:
		shares = p.anyTime(slices.Clone(rooms))
	case result.holding:
		due = p.hold(slices.Clone(rooms))
		// Replicas that wait can use up a group's base, and leave the policy no room for the rest.
		topUp(due, z.total, func(i int) int64 { return goals[i].count })
		shares = due
	}

	var blockedShort, elsewhere int64
	for i := range targets {
		result.unplaced = max(result.unplaced-shares[i].count, 0)
		result.deferred += max(due[i].count-goals[i].count, 0)
		elsewhere += max(goals[i].count-healthy[i].count, 0)
		if targets[i].block != nil {
			blockedShort += max(healthy[i].count-goals[i].count, 0)
		}
	}
	result.displaced = min(blockedShort, elsewhere)

	aims, unpinned := p.withRemainder(shares, healthy, result.unplaced), p.unpinned(z.sized)
	var supposed []seat
	for i := range targets {
		t, at := &targets[i], &result.targets[i]
		*at = position{
			goal: goals[i].count, due: due[i].count, aim: aims[i].count, wanted: shares[i].count,
			substitutes: result.displaced > 0 && aims[i].count > healthy[i].count,
		}
		if unpinned != nil {
			at.unpinned, at.retired = unpinned[i].count, t.Occupied > 0 && unpinned[i].count == 0
		}
		if t.block != nil || t.Access == Frozen {
			supposed = append(supposed[:0], rooms...)
			if t.returning() && result.unplaced == 0 {
				p.withReturns(supposed)
			}
			at.wanted = p.supposing(supposed, i, result.holding, at.aim)
			if s.Policy == Cheapest && p.split == nil && !result.holding {
				// Two that return may thin out a third, where neither would alone.
				at.wanted = max(at.wanted, min(healthy[i].count, p.total-p.frozenBeside(i)))
			}
		}
		if t.Access == Frozen && t.Drained && result.unplaced > 0 {
			// It would be the last resort.
			at.wanted = clamp(t.undrained.most, t.Requested, t.Requested+result.unplaced)
		}
		if p.split != nil {
			at.share, result.pausedTotal = &p.split.shares[i], p.split.total
		}
	}
	if s.Policy == Cheapest && p.split == nil {
		for i, n := range p.sure(rooms, aims) {
			result.targets[i].sure = n.count
		}
	}
	if result.holding && s.OutsideWindow {
		for i, n := range p.held(due, goals, healthy, z.total != z.previous) {
			result.targets[i].held = n
		}
	}
	return result
}

// frozenBeside is how many replicas the other targets hold and cannot give up.
func (p placer) frozenBeside(target int) (n int64) {
	for i := range p.targets {
		if t := &p.targets[i]; i != target && t.Access == Frozen {
			n += t.Requested
		}
	}
	return n
}

// sure places the total on proven capacity. It is nil if that is no better than the aims.
func (p placer) sure(rooms, aims []seat) []seat {
	seats, missing, risked := slices.Clone(rooms), p.total, false
	for i := range seats {
		t := &p.targets[i]
		seats[i].room = clamp(t.proven(), seats[i].count, seats[i].room)
		missing, risked = missing-t.running(), risked || aims[i].count > max(seats[i].room, t.running())
	}
	if missing <= 0 || !risked {
		return nil
	}
	p.turn = max(p.turn, MinimumsOnly)
	seats = p.hold(seats)
	for i := range seats {
		seats[i].room = rooms[i].room
	}
	return p.place(seats, p.total)
}

// room is the least and the most that a target can really hold.
func (t *standing) room() span {
	switch s := t.span(); {
	case t.Access == Missing:
		return span{}
	case t.Access == Frozen:
		return span{t.Requested, t.Requested}
	case t.block != nil:
		return span{min(s.least, t.block.holds()), min(s.most, t.block.holds())}
	case t.closed && t.Unbarred:
		// To withdraw those that are starting might take the evacuating ones, open the target, and begin again.
		return span{s.least, clamp(t.Requested, s.least, s.most)}
	case t.closed:
		return span{s.least, clamp(t.up(), s.least, s.most)}
	default:
		return s
	}
}

func (p placer) seats(bounds func(*standing) span) []seat {
	seats := make([]seat, len(p.targets))
	for i := range p.targets {
		s := bounds(&p.targets[i])
		seats[i] = seat{count: s.least, room: s.most}
	}
	return seats
}

// anyTime places the total with no regard to windows.
func (p placer) anyTime(seats []seat) []seat {
	if p.split != nil {
		seats = p.split.apply(seats, p.targets, p.total)
	}
	return p.place(seats, p.total)
}

// withReturns gives all the returning targets their whole room, so that each heads for its own goal and not for those of the others too.
func (p placer) withReturns(seats []seat) {
	for i := range p.targets {
		if t := &p.targets[i]; t.returning() {
			seats[i] = seat{count: t.span().least, room: t.span().most}
		}
	}
}

// supposing is what the i-th target would be given if it were in working order.
func (p placer) supposing(seats []seat, i int, holding bool, aim int64) int64 {
	t := &p.targets[i]
	seats[i] = seat{count: t.span().least, room: t.span().most}
	switch {
	case holding && t.block == nil:
		return p.hold(seats)[i].count
	case holding && aim < t.block.Room:
		// Probes go on outside a window, but they would keep it from shrinking.
		return aim
	case p.split != nil:
		return p.anyTime(seats)[i].count
	}
	return p.placeOne(seats, p.total, i)
}

// unpinned is where the policy would put replicas if none were occupied. It is nil if none is.
func (p placer) unpinned(sized int64) []seat {
	for i := range p.targets {
		if p.targets[i].Occupied > 0 {
			return p.place(p.seats(func(t *standing) span { return t.bounds() }), sized)
		}
	}
	return nil
}

// withRemainder adds the replicas that no working target has room for. They
// stay where they run, even above a maximum, so that a drain waits for its
// destination. Next a drained target takes them, since a drain never lowers the
// total. The rest is asked of the blocked targets, where a node autoscaler can
// see it and the first to deliver wins. Of those, the ones that are known to run
// replicas come first. Last, a target that is to get none keeps its stuck
// replicas, and replaces its evacuating ones as far as its maximum allows.
func (p placer) withRemainder(placed, healthy []seat, left int64) []seat {
	if left == 0 {
		return placed
	}
	seats := slices.Clone(placed)
	raiseTo := func(level func(*standing) int64) {
		topUp(seats, p.total, func(i int) int64 { return level(&p.targets[i]) })
	}
	raiseTo((*standing).running)
	raiseTo(func(t *standing) int64 {
		if !t.writable() {
			return 0
		}
		return t.undrained.least
	})
	placeIn := func(open func(*standing) bool) {
		for i := range seats {
			t := &p.targets[i]
			if seats[i].room = seats[i].count; t.writable() && open(t) {
				seats[i].room = max(seats[i].count, t.Max, t.undrained.most)
			}
		}
		p.place(seats, p.total)
	}
	failing := func(t *standing) bool { return t.block != nil || t.closed }
	placeIn(func(t *standing) bool { return !failing(t) })
	raiseTo(func(t *standing) int64 { return t.rehoused })
	placeIn((*standing).futile)
	placeIn(failing)
	raiseTo(func(t *standing) int64 {
		if !t.writable() {
			return 0
		}
		return min(t.Requested+t.outside, max(t.Requested, t.Max, t.undrained.most))
	})
	// Replicas that stay where they run can use up a group's base, though the total counts on the share of another in that group.
	topUp(seats, p.total, func(i int) int64 {
		if !p.targets[i].writable() {
			return 0
		}
		return healthy[i].count
	})
	return seats
}

// topUp raises each seat in turn to its level, as far as the total goes. It returns what is left of that.
func topUp(seats []seat, total int64, level func(int) int64) (left int64) {
	left = total
	for i := range seats {
		left -= seats[i].count
	}
	for i := range seats {
		n := clamp(level(i)-seats[i].count, 0, left)
		seats[i].count, left = seats[i].count+n, left-n
	}
	return left
}
