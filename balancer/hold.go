package balancer

// Outside a window, no target gives up a replica so that another can have it,
// unless its room forces that. The total still changes, and that alone would
// finish a move: say 20 replicas wait to leave a target, the demand goes to 40
// and the 20 new ones follow the policy. A scale-in by the policy would then
// remove the 20 old ones. So the split at which the move came to wait is
// remembered. It is the last to be given up, and the first to be filled again.
//
// To wait for a turn is the same, but bounds wait too, and no split is remembered:
// what the demand or a rollout moves meanwhile has cost no restart, and stays moved.

// hold places the total as near as it can to what the targets run.
func (p placer) hold(seats []seat) []seat {
	most := make([]int64, len(seats))
	for i := range seats {
		t := &p.targets[i]
		if most[i] = seats[i].room; p.turn != InTurn && !t.Drained {
			most[i] = max(most[i], t.running())
		}
		if p.turn == OutOfTurn {
			seats[i].count = min(seats[i].count, t.Requested)
		}
	}
	// Available replicas come before those that are starting, so a surge is withdrawn and not seen through.
	for _, level := range []func(*standing) int64{
		func(t *standing) int64 { return min(t.credit, t.Memory.Held) },
		func(t *standing) int64 { return min(t.Requested, t.Memory.Held) },
		func(t *standing) int64 { return t.Memory.Held },
		func(t *standing) int64 { return t.credit },
		func(t *standing) int64 { return t.Requested },
	} {
		var sum int64
		for i := range seats {
			seats[i].room = clamp(level(&p.targets[i]), seats[i].count, most[i])
			sum += seats[i].room
		}
		if sum > p.total {
			// The policy may have no use for a target that still runs replicas.
			byWeights(p.place(seats, p.total), p.targets, func(i int) int64 { return seats[i].room }, p.total)
			return seats
		}
		for i := range seats {
			seats[i].count = seats[i].room
		}
	}
	for i := range seats {
		seats[i].room = most[i]
	}
	return p.anyTime(seats)
}

// held is the split to remember. It is taken when a move comes to wait. It is taken anew when the goals change
// at the same total, or when a fault or a bound keeps a target below its part, so that what those have moved stays moved.
func (p placer) held(due, goals, healthy []seat, resized bool) []int64 {
	split := make([]int64, len(due))
	var taken, waits, regoaled, broken, outgrown bool
	for i := range due {
		was := &p.targets[i].Memory
		split[i], taken = was.Held, taken || was.Held > 0
		waits, regoaled = waits || due[i].count > max(healthy[i].count, was.Held), regoaled || goals[i].count != was.Goal
		// Until a substitute is available nothing has moved, and stuck replicas that start first keep their place.
		broken, outgrown = broken || due[i].count < was.Held, outgrown || min(due[i].count, p.targets[i].credit) > was.Held
	}
	if waits && (!taken || regoaled && !resized) || broken && outgrown {
		for i := range split {
			if split[i] = due[i].count; resized {
				// This change of the total must not become part of the split.
				split[i] = p.targets[i].running()
			}
		}
	}
	return split
}
