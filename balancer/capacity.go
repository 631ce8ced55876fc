package balancer

import (
	"slices"
	"sort"
	"time"
)

// With a unit, the spare is free capacity, and replicas may differ in how much they bring. The total is
// then the fewest replicas that have the spare free where they would be placed. A shrink cannot pick
// its replicas, so it is charged as if it took those with the most free.

// plenty caps a sum of capacities, so that 100 targets' and a percent of them stay within an int64.
const plenty = 1 << 48

// mostPerReplica bounds a total that has no maximum: for a percent spare, the occupied replicas hold on
// average at most this many of the smallest new ones. They report their own counts, and one may be wrong.
const mostPerReplica = 100

// gauge says how much capacity a total comes to.
type gauge struct {
	s        *Snapshot
	previous int64
	now      time.Time
	// count is what the replicas hold, and spare how much is to stay free beside it.
	count, spare int64
	// fresh is the least and the most that a new replica has free, and smallest the least capacity that one has.
	fresh    span
	smallest int64
}

func newGauge(s *Snapshot, previous int64, now time.Time) gauge {
	// While no template is known, one replica is taken to hold any spare.
	g := gauge{s: s, previous: previous, now: now, fresh: span{least: Unlimited}, smallest: Unlimited}
	var inUse, unseen, occupied int64
	for i := range s.Targets {
		t := &s.Targets[i]
		switch occupied += t.Occupied; {
		case t.Capacity != nil:
			g.count, inUse = g.count+t.Capacity.Count, inUse+t.Capacity.InUse
			if c := t.Capacity; c.Fresh > 0 {
				g.fresh, g.smallest = span{min(g.fresh.least, c.Fresh), max(g.fresh.most, c.Fresh)}, min(g.smallest, c.Size)
			}
		case t.Occupied > 0:
			// What it holds cannot be read, and must not be taken to have left.
			unseen = s.Demand
		}
	}
	// A percent leaves out what idle replicas start with, or each new one would ask for more.
	inUse = min(max(inUse, unseen), plenty)
	if most := occupied * mostPerReplica; s.Sizing.Max == Unlimited && inUse/g.fresh.least >= most {
		inUse = most * g.fresh.least
	}
	g.count, g.spare = max(g.count, unseen), s.Sizing.spareFor(inUse)
	return g
}

// aims is where a total would be placed.
func (g gauge) aims(total int64) []position {
	s, z := *g.s, size{sized: min(total, Unlimited), previous: g.previous}
	z.total, s.Targets = totalWithin(g.s, z.sized)
	// The limit on replacements grows with the total, so it must not be a reason for a larger one.
	return place(&s, z, assess(&s, z.total, Unlimited, g.now).targets, g.now).targets
}

// ask is the fewest replicas, from the given number up, that have the spare free.
func (g gauge) ask(least int64) int64 {
	return fewest(least, Unlimited, func(total int64) bool {
		aims := g.aims(total)
		return g.free(aims)+unplaced(aims, total)*g.fresh.least >= g.spare
	})
}

// free is the free capacity once the replicas are where they are placed.
func (g gauge) free(aims []position) (sum int64) {
	for i := range aims {
		if t := &g.s.Targets[i]; t.Capacity != nil {
			sum += t.Capacity.Vacant + t.Capacity.leastOf(t.Capacity.Idle, aims[i].aim-t.Occupied)
		}
	}
	return sum
}

// size is the capacity of a total, going by the templates, so that it changes only when the total does.
func (g gauge) size(total int64) (sum int64) {
	aims := g.aims(total)
	for i := range aims {
		sum += g.sizeOf(i, aims[i].aim)
	}
	return sum + unplaced(aims, total)*g.smallest
}

// running is the size of what the targets request.
func (g gauge) running() (sum int64) {
	for i := range g.s.Targets {
		sum += g.sizeOf(i, g.s.Targets[i].Requested)
	}
	return sum
}

func (g gauge) sizeOf(target int, replicas int64) int64 {
	if c := g.s.Targets[target].Capacity; c != nil {
		return min(replicas*c.Size, plenty)
	}
	return 0
}

// unplaced is how much of a total no target has room for or, below 0, how many replicas the
// minimums or a pause add to it. Either way they are reckoned in the smallest replicas.
func unplaced(aims []position, total int64) int64 {
	for i := range aims {
		total -= aims[i].aim
	}
	return clamp(total, -Unlimited, Unlimited)
}

// leastOf is the least that n replicas have free, if they are the listed ones and then new ones.
func (c *Capacity) leastOf(listed []int64, n int64) (sum int64) {
	for _, free := range listed[:clamp(n, 0, int64(len(listed)))] {
		sum += free
	}
	return min(sum+max(n-int64(len(listed)), 0)*c.Fresh, plenty)
}

// fewest is the least total from low to high that is enough, or else high. It looks near low first.
func fewest(low, high int64, enough func(total int64) bool) int64 {
	top := low
	for step := int64(1); top < high && !enough(top); step *= 2 {
		low, top = top+1, min(top+step, high)
	}
	return low + int64(sort.Search(int(top-low), func(i int) bool { return enough(low + int64(i)) }))
}

// reserve is the free capacity that the available replicas have, as a move spends it.
type reserve struct {
	// free is what they have, need what they must have at rest, and floor what a move must leave them.
	free, need, floor int64
}

// reserveOf is empty without a unit.
func reserveOf(s *Snapshot, z size, a assessment, placed placement, refilled []refill) (r reserve) {
	if s.Sizing.Unit == "" {
		return r
	}
	for i := range a.targets {
		if t := &a.targets[i]; t.Capacity != nil {
			if r.free += t.Capacity.Vacant; t.Access != OnProbation {
				r.free += t.Capacity.leastOf(t.Capacity.Ready, t.credit-t.Occupied)
			}
		}
	}
	// A maximum may leave less than the spare.
	g := z.gauge
	r.need = min(z.spare, g.free(placed.targets)+max(unplaced(placed.targets, z.total), 0)*g.fresh.least)
	if slices.ContainsFunc(a.targets, func(t standing) bool { return t.capped }) {
		// The total was found without that limit, so the servers that stand in may be too small.
		r.need = z.spare
	}
	for i := range a.targets {
		if t := &a.targets[i]; t.Capacity != nil {
			r.need -= refilled[i].counted(placed.targets[i].aim-t.credit) * t.Capacity.Fresh
			if z.owed == 0 {
				r.need += t.Capacity.leastOf(t.Capacity.Ready, t.expiring)
			}
		}
	}
	r.floor = r.need - min(z.total-z.floor, Unlimited)*g.fresh.most
	return r
}

// short reports whether the free capacity rests on evacuating replicas, or on none.
func (r *reserve) short() bool { return r.free < r.floor }

// spend takes up to n available replicas from a target as far as the floor allows, and returns how many.
func (r *reserve) spend(l *leg, n int64) int64 {
	if l.Capacity == nil {
		return n
	}
	left := func(lost int64) int64 { return l.Capacity.leastOf(l.Capacity.Ready, l.credit-l.Occupied-lost) }
	others := r.free
	if l.Access != OnProbation {
		others -= left(0)
	}
	// Replicas with nothing free can always go.
	floor := min(r.floor, others+left(0))
	if n = fewest(0, n, func(lost int64) bool { return others+left(lost+1) < floor }); l.Access != OnProbation {
		r.free = others + left(n)
	}
	return n
}
