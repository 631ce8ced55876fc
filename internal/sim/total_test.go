package sim_test

import (
	"cmp"
	"fmt"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
)

// The total is worked out from the wishes, the pods that a pass could see, and the world's own record of what has been asked for.
// It is one number, except with a counter while trouble, a pause or a window decides which Fleets get the servers. Then it
// lies between what the largest and the smallest servers would need, and the status may only choose within that.

// span is a number that is known to lie between two others.
type span struct{ low, high int64 }

// ask is a size that has been asked for, in seats if there is a counter. ended is zero while it still is.
type ask struct {
	size  span
	ended time.Time
}

// sight is what can be seen of the world.
type sight struct {
	*world
	// pods has none for a target that cannot be read. Its occupied replicas are those that were last seen.
	pods           [mostTargets][]pod
	readable, gone [mostTargets]bool
	// requests has what each target requests.
	requests [mostTargets]int64
	claims   int64
	// status is the latest, whose total is to be checked.
	status *v1alpha1.BalancerStatus
	wishes balancer.Snapshot
	// sessions is how many replicas are occupied, and inUse how many of those are demand.
	sessions, inUse int64
}

// limits are those of the world as it is.
func (w *world) limits() oracle.Limits {
	s := sight{world: w, status: &w.stored.Status}
	for i, m := range w.targets {
		if s.pods[i], s.readable[i], s.gone[i] = m.pods, !m.missing && !m.unreadable, m.missing; !m.missing {
			s.requests[i] = m.requested()
		}
	}
	l, _ := s.limits(func(i int) int64 { return w.targets[i].count(isOccupied) })
	return l
}

// limits are those that follow from what the pass could see.
func (v *visit) limits() oracle.Limits {
	if v.worked == nil {
		v.workOut(&v.stored.Status)
	}
	return *v.worked
}

// workOut settles a pass's limits, and returns the size that it has seen asked for.
func (v *visit) workOut(status *v1alpha1.BalancerStatus) span {
	s := sight{world: v.world, status: status, claims: v.claims, gone: v.gone}
	for i, m := range v.targets {
		seen := v.views[i]
		s.pods[i], s.readable[i], s.claims = seen.pods, v.readings[i] != nil, max(s.claims-seen.allocations, 0)
		if s.readable[i] {
			s.requests[i] = max(seen.object.Spec, v.occupied(i))
		} else if !s.gone[i] {
			s.requests[i] = convert.LastSeenRequest(v.statusOf(m))
		}
	}
	l, asked := s.limits(v.occupied)
	v.worked = &l
	return asked
}

// checkTotal checks a status that is about to be stored, and adds to the record of what has been asked for.
func (v *visit) checkTotal(status *v1alpha1.BalancerStatus) {
	if v.worked != nil {
		return // it only corrects the pass's first
	}
	asked := v.workOut(status)
	if total := int64(status.DesiredReplicas); total != v.worked.Total {
		v.fail("size", fmt.Sprintf("the total is %d, not %d", total, v.worked.Total))
	}
	v.asks = append(v.recentAsks(), ask{size: asked})
}

// recentAsks are those within the scale-in delay, if the latest ends now. Before any, what runs is taken to be asked for.
func (w *world) recentAsks() (recent []ask) {
	asks := w.asks
	if asks == nil {
		// The first pass may find in its cache a size that another has just changed.
		least := w.sum(func(m *model) int64 { return (m.requested() + min(m.cached.object.Spec-m.spec, 0)) * w.sizeOf(m) })
		most := w.sum(func(m *model) int64 { return (m.requested() + max(m.cached.object.Spec-m.spec, 0)) * w.sizeOf(m) })
		asks = []ask{{size: span{least, most}}}
	}
	delay := w.spec.Sizing.ScaleInDelay
	if w.spec.Sizing.KeepsLeftovers {
		delay = 3 * time.Minute
	}
	for _, a := range asks {
		if a.ended = cmp.Or(a.ended, w.now); w.now.Before(a.ended.Add(delay)) {
			recent = append(recent, a)
		}
	}
	return recent
}

// sizeOf is what one of a target's replicas adds to a size.
func (w *world) sizeOf(m *model) int64 {
	if w.spec.Sizing.Unit == "" {
		return 1
	}
	return m.seats
}

func (s *sight) limits(occupied func(i int) int64) (_ oracle.Limits, askedSize span) {
	sizing := s.spec.Sizing
	s.wishes = balancer.Snapshot{Policy: s.spec.Policy, Groups: s.spec.Groups[:], Easing: s.spec.Easing, Sizing: sizing}
	s.wishes.Memory = &balancer.Memory{Total: int64(s.stored.Status.DesiredReplicas)}
	for i, m := range s.targets {
		s.wishes.Targets = append(s.wishes.Targets, balancer.Target{
			Name: m.name, Weight: m.weight, Base: m.base, Group: m.group, Drained: m.drained,
			Min: m.min, Max: m.max, MinPercent: m.minPercent, MaxPercent: m.maxPercent, Reading: balancer.Reading{Occupied: occupied(i), Requested: s.requests[i]},
		})
		if len(s.stored.Status.Targets) == 0 {
			s.wishes.Memory.Total += s.requests[i]
		}
		if s.sessions, s.inUse = s.sessions+occupied(i), s.inUse+occupied(i); sizing.ReservedIsSpare && s.readable[i] {
			s.inUse -= (&model{pods: s.pods[i]}).count(isReserved)
		}
	}
	asked := s.asked()
	askedSize = span{s.size(asked.low).low, s.size(asked.high).high}
	kept := s.kept(asked)

	// Where a bound holds the total, several sizes give it, and each has its own percents.
	var found *oracle.Limits
	for sized := max(kept.low, sizing.Min); sized <= max(kept.high, sizing.Min); sized++ {
		switch l := oracle.At(&s.wishes, sized); {
		case kept.low < kept.high && l.Total != int64(s.status.DesiredReplicas):
		case found == nil:
			found = &l
		default:
			for i := range l.Bounds {
				found.Bounds[i].Max = l.Bounds[i].Max
			}
			found.Homeless = max(found.Homeless, l.Homeless)
		}
	}
	if found == nil {
		return oracle.At(&s.wishes, max(kept.low, sizing.Min)), askedSize
	}
	return *found, askedSize
}

// asked is the demand with its spare and its claims.
func (s *sight) asked() span {
	demand, spare := s.spec.Demand, s.spec.Sizing.Spare.Value
	if s.spec.Sizing.Allocations {
		demand = s.inUse
	}
	if s.spec.Sizing.Unit == "" {
		return span{demand + spare + s.claims, demand + spare + s.claims}
	}
	// With percents, one more server can leave fewer seats. So it is any from the first that may do to the first that is sure to.
	n := span{-1, demand}
	for servers, sure := demand, false; !sure; servers++ {
		free, worst := s.free(servers)
		if n.low < 0 && free.high >= spare {
			n.low = servers
		}
		if sure = worst >= spare; free.low < spare {
			n.high = servers + 1
		}
	}
	return span{n.low + s.claims, n.high + s.claims}
}

// kept is what the scale-in delay makes of that. It holds the largest recent size, and never raises the total.
func (s *sight) kept(asked span) span {
	var highest span
	for _, a := range s.recentAsks() {
		highest = span{max(highest.low, a.size.low), max(highest.high, a.size.high)}
	}
	previous := int64(s.stored.Status.DesiredReplicas)
	if s.asks == nil {
		previous = s.requested() + s.sum(func(m *model) int64 { return max(m.cached.object.Spec-m.spec, 0) })
	}
	from := func(sized int64, holds func(size span) bool) int64 {
		for highest.high > 0 && sized < mostServers && !holds(s.size(sized)) && oracle.At(&s.wishes, sized).Total < previous {
			sized++
		}
		return sized
	}
	kept := span{
		from(asked.low, func(size span) bool { return size.high >= highest.low }),
		from(asked.high, func(size span) bool { return size.low >= highest.high }),
	}
	if s.spec.Sizing.KeepsLeftovers {
		// Only those stay that a Fleet has anyway.
		kept.low = asked.low
	}
	return kept
}

// latest is a target's entry in the status that is to be checked. It is empty before the first.
func (s *sight) latest(i int) v1alpha1.TargetStatus {
	if i >= len(s.status.Targets) {
		return v1alpha1.TargetStatus{}
	}
	return s.status.Targets[i]
}
