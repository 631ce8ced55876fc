package balancer

import (
	"cmp"
	"slices"
)

// span is the least and the most replicas that one target, or several together, can be given.
type span struct{ least, most int64 }

func (t *Target) bounds() span { return span{t.Min, t.Max} }

// span is the target's bounds. Occupied replicas stay where they are, whatever those say.
func (t *Target) span() span { return span{max(t.Min, t.Occupied), max(t.Max, t.Occupied)} }

// bounded returns the targets with their percents of a total worked into Min and Max.
// A minimum outranks a percent maximum. Max outranks a percent minimum, so that 0 always drains.
func bounded(targets []Target, total int64) []Target {
	copied := false
	for i := range targets {
		t := &targets[i]
		least, most := max(t.Min, min(ceilDiv(total*t.MinPercent, 100), t.Max)), t.Max
		if t.MaxPercent != nil {
			most = min(most, max(total**t.MaxPercent/100, least))
		}
		if (span{least, most}) == t.bounds() {
			continue
		}
		if !copied {
			targets, copied = slices.Clone(targets), true
		}
		targets[i].Min, targets[i].Max = least, most
	}
	return targets
}

// totalWithin is a total within the bounds of the targets, which it returns as counts.
func totalWithin(s *Snapshot, sized int64) (int64, []Target) {
	targets := roundedUp(s, bounded(s.Targets, sized), sized)
	if i := slices.IndexFunc(targets, func(t Target) bool { return t.Overflow }); i >= 0 {
		targets = fitted(s.Groups, targets, i, sized)
	}
	pinned := reach(s.Groups, targets, (*Target).span)
	if min(sized, s.previousTotal()) > pinned.most {
		pinned.most = max(pinned.most, running(s, targets, pinned.most))
	}
	return clamp(sized, pinned.least, pinned.most), targets
}

// running is how much of the last total fits if no target has to give up what it requests. So the targets' maximums and the
// policy keep a total from growing, and never cut it. Only to set every maximum to 0 says that nothing is to run.
func running(s *Snapshot, targets []Target, room int64) int64 {
	if !slices.ContainsFunc(s.Targets, func(t Target) bool { return t.Max > 0 }) {
		return 0
	}
	seats, n := make([]seat, len(targets)), s.Unassigned
	for i := range targets {
		seats[i] = seat{count: targets[i].span().least, room: targets[i].span().most}
	}
	for i, full := range newPolicies(s).place(seats, room) {
		n += max(full.count, targets[i].Requested)
	}
	return min(n, s.previousTotal())
}

// previousTotal is the last decision's, or before any what the targets request.
func (s *Snapshot) previousTotal() (total int64) {
	if s.Memory != nil {
		return s.Memory.Total
	}
	total = s.Unassigned
	for i := range s.Targets {
		total += s.Targets[i].Requested
	}
	return total
}

// roundedUp gives room back where only the rounding of percent maximums leaves too little, as 50% and 50% of 11 do.
// The targets that have lost the most to it get one more each.
func roundedUp(s *Snapshot, targets []Target, total int64) []Target {
	lost := func(i int) int64 {
		t, most := &s.Targets[i], targets[i].Max
		if t.MaxPercent == nil || most >= t.Max || t.Weight == 0 || t.Group > 0 && s.Groups[t.Group-1].Weight == 0 {
			return 0
		}
		return max(total**t.MaxPercent-100*most, 0)
	}
	var rounded []int
	var hundredths int64
	for i := range targets {
		if n := lost(i); n > 0 {
			rounded, hundredths = append(rounded, i), hundredths+n
		}
	}
	if hundredths < 100 {
		return targets
	}
	short := total - reach(s.Groups, targets, (*Target).bounds).most
	if short <= 0 || 100*short > hundredths {
		return targets
	}
	slices.SortStableFunc(rounded, func(a, b int) int { return cmp.Compare(lost(b), lost(a)) })
	targets = slices.Clone(targets)
	for _, i := range rounded[:short] {
		targets[i].Max++
	}
	return targets
}

// fitted returns the targets with bounds that admit a total. The minimums are met in the order of the targets.
func fitted(groups []Group, targets []Target, overflow int, total int64) []Target {
	targets, left := slices.Clone(targets), total
	for i := range targets {
		left -= targets[i].Occupied
	}
	for i := range targets {
		t := &targets[i]
		more := clamp(t.Min-t.Occupied, 0, left)
		t.Min, left = min(t.Min, t.Occupied+more), left-more
	}
	// An evacuating replica takes up room under its target's maximum, beside its replacement.
	room := func(t *Target) span {
		most := max(t.span().most-t.requestedEvacuating(), t.Occupied)
		return span{min(t.span().least, most), most}
	}
	if t, rest := &targets[overflow], total-reach(groups, targets, room).most; rest > 0 {
		t.Base, t.Max = t.Occupied+rest, t.Occupied+rest+t.requestedEvacuating()
	}
	return targets
}

// reach is the least and the most that the policies can place on the targets together.
func reach(groups []Group, targets []Target, bounds func(*Target) span) span {
	sums := make([]seat, 1+len(groups))
	for i := range targets {
		t := &targets[i]
		s := bounds(t)
		sums[t.Group].add(&party{seat: seat{s.least, s.most}, weight: t.Weight, base: t.Base})
	}
	for i, g := range groups {
		sums[0].add(&party{seat: sums[i+1], weight: g.Weight, base: g.Base})
	}
	return span{sums[0].count, sums[0].room}
}
