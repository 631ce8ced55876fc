package oracle

import (
	"slices"

	"github.com/evenkeel/evenkeel/balancer"
)

// Limits is what a Balancer's wishes come to at one size.
type Limits struct {
	Total, Surge, Floor int64
	// Goals is the placement if every target works.
	Goals []int64
	// Bounds has each target's percents as counts. A drained one has no minimum.
	Bounds []balancer.Target
	// Homeless is how much of the total the bounds and the drains leave no room for, and Kept the part of the bounds.
	Homeless, Kept int64
}

// At takes the size that is asked for, after the bounds of the total. Of the snapshot it reads
// the policies, the budgets, the total's minimum, the last total, and each target's bounds, standing, request and occupied replicas.
func At(s *balancer.Snapshot, sized int64) Limits {
	l, occupied := Limits{Bounds: make([]balancer.Target, len(s.Targets))}, int64(0)
	for i := range s.Targets {
		l.Bounds[i], occupied = InCounts(s.Targets[i], sized), occupied+s.Targets[i].Occupied
	}
	roundUp(s, l.Bounds, sized)
	l.Goals, l.Total = Place(s.Policy, s.Groups, l.Bounds, sized)
	if s.Memory != nil && l.Total < sized && slices.ContainsFunc(s.Targets, func(t balancer.Target) bool { return t.Max > 0 }) {
		for i, t := range s.Targets {
			l.Kept += max(t.Requested-l.Goals[i], 0)
		}
		l.Kept = max(min(l.Kept, min(sized, s.Memory.Total)-l.Total), 0)
		l.Total, l.Homeless = l.Total+l.Kept, l.Kept
	}
	if slices.ContainsFunc(s.Targets, func(t balancer.Target) bool { return t.Drained }) {
		left := slices.Clone(l.Bounds)
		for i := range left {
			if left[i].Drained {
				l.Bounds[i].Min, left[i].Min, left[i].Max = 0, 0, 0
			}
		}
		var placed int64
		l.Goals, placed = Place(s.Policy, s.Groups, left, l.Total)
		l.Homeless = l.Total - placed
	}
	surge, unavailable := s.Easing.MaxSurge, s.Easing.MaxUnavailable
	if surge.Percent {
		surge.Value = (l.Total*surge.Value + 99) / 100
	}
	if unavailable.Percent {
		unavailable.Value = (l.Total - occupied) * unavailable.Value / 100
	}
	if surge.Value == 0 && unavailable.Value == 0 {
		surge.Value = 1
	}
	if l.Surge, l.Floor = surge.Value, l.Total-unavailable.Value; l.Surge > 0 {
		l.Floor = max(l.Floor, min(s.Sizing.Min, l.Total))
	}
	return l
}

// roundUp raises percent maximums one by one, if a total would fit them were replicas divisible.
func roundUp(s *balancer.Snapshot, bounds []balancer.Target, total int64) {
	free := slices.Clone(bounds)
	for i := range free {
		free[i].Occupied = 0
	}
	_, placed := Place(s.Policy, s.Groups, free, total)
	fractions, room := make([]int64, len(bounds)), 100*placed
	for i, t := range s.Targets {
		if t.MaxPercent != nil && t.Weight > 0 && (t.Group == 0 || s.Groups[t.Group-1].Weight > 0) {
			fractions[i] = max(min(*t.MaxPercent*total, 100*t.Max)-100*bounds[i].Max, 0)
			room += fractions[i]
		}
	}
	for ; placed < total && room >= 100*total; placed++ {
		i := slices.Index(fractions, slices.Max(fractions))
		bounds[i].Max, fractions[i] = bounds[i].Max+1, 0
	}
}
