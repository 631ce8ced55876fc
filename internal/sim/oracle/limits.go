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
	// Homeless is how much of the total the drains leave no room for.
	Homeless int64
}

// At takes the size that is asked for, after the bounds of the total. Of the snapshot it reads
// the policies, the budgets, the total's minimum, and each target's bounds, standing and occupied replicas.
func At(s *balancer.Snapshot, sized int64) Limits {
	l, occupied := Limits{Bounds: make([]balancer.Target, len(s.Targets))}, int64(0)
	for i := range s.Targets {
		l.Bounds[i], occupied = InCounts(s.Targets[i], sized), occupied+s.Targets[i].Occupied
	}
	l.Goals, l.Total = Place(s.Policy, s.Groups, l.Bounds, sized)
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
