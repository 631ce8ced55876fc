package balancer

import (
	"slices"
	"time"
)

const (
	// maxHighs is the most that the status's schema lets a delay remember.
	maxHighs = 16

	// Agones replaces a server the moment that its match ends, so to follow the demand down would start a server for nothing.
	// The number of matches swings, and it takes minutes to see how far. With this delay, under half as many servers go
	// unused as with a FleetAutoscaler, which looks every 30 s. The simulation compares the two.
	leftoverDelay = 3 * time.Minute
	// leftoverQuiet is how long the demand may hold still before no more matches are expected. It is the FleetAutoscaler's period.
	leftoverQuiet = 30 * time.Second
)

// delayed is what the scale-in delay makes of the total that is asked for.
type delayed struct {
	kept int64
	// wake is when kept may next fall.
	wake  time.Time
	delay *Delay
}

// sizer is the size of a total: that number itself or, with a unit, its capacity.
type sizer func(total int64) int64

// delay keeps the total at the largest size that was asked for within the delay. It never raises it.
// running is the size to start from if nothing is remembered.
func delay(s *Snapshot, memory Memory, asked, running int64, sizeOf sizer, now time.Time) delayed {
	if s.Sizing.KeepsLeftovers {
		return leftovers(s, memory, asked, sizeOf, now)
	}
	if s.Sizing.ScaleInDelay == 0 {
		return delayed{kept: asked}
	}
	was := memory.Delay
	if was == nil || was.Unit != s.Sizing.Unit {
		was = &Delay{Asked: running}
	}
	is := &Delay{Unit: s.Sizing.Unit, Asked: sizeOf(asked)}
	is.Highs = was.highsAbove(is.Asked, s.Sizing.ScaleInDelay, now)
	return is.hold(s, asked, memory.Total, s.Sizing.ScaleInDelay, sizeOf)
}

// leftovers is a delay that keeps the servers which the Fleets have anyway, and has none started. It does not hold up
// a change of the spec, nor keep the server of a claim that has gone.
func leftovers(s *Snapshot, memory Memory, asked int64, sizeOf sizer, now time.Time) delayed {
	was, is := memory.Delay, &Delay{Unit: s.Sizing.Unit, Asked: sizeOf(asked - s.Claims), Since: now}
	if was == nil || was.Unit != is.Unit || s.Edited {
		return delayed{kept: asked, delay: is}
	}
	if is.Asked == was.Asked {
		is.Since = was.Since
	}
	var have int64
	for i := range s.Targets {
		have += s.Targets[i].keepsAnyway(s, now)
	}
	quiet := is.Since.Add(leftoverQuiet)
	if have > asked-s.Claims && now.Before(quiet) {
		is.Highs = was.highsAbove(is.Asked, leftoverDelay, now)
	}
	d := is.hold(s, asked, min(have, memory.Total), leftoverDelay, sizeOf)
	if len(is.Highs) > 0 {
		d.wake = earliest(d.wake, quiet)
	}
	return d
}

// keepsAnyway is how many servers a Fleet has, or is starting, that can stay where they are. If any other counted,
// it would be started again elsewhere.
func (t *Target) keepsAnyway(s *Snapshot, now time.Time) int64 {
	var stuck int64
	if s.Fallback != nil && t.Memory.Blocked == nil && waiting(t, now).verdict(t, s.Fallback, now) != "" {
		stuck = t.Requested - t.up()
	}
	most := t.Memory.Goal
	switch free := t.Memory.Goal - t.Memory.Play.Occupied; {
	case t.Drained:
		most = 0
	case free <= 0, t.Memory.Blocked != nil:
		// What Agones starts here for an ended match is taken back.
		most = min(most, t.Occupied+free)
	}
	return max(min(t.Requested-t.requestedEvacuating()-stuck, most), t.Occupied)
}

// highsAbove is the larger sizes that were asked for within some time, if the last of them ends now.
func (d *Delay) highsAbove(size int64, within time.Duration, now time.Time) (highs []High) {
	for _, h := range append(slices.Clip(d.Highs), High{Size: d.Asked, Ended: now}) {
		if h.Size > size && now.Before(h.Ended.Add(within)) {
			highs = append(highs, h)
		}
	}
	return thinned(highs)
}

// hold keeps the highest size for some time, but no total above most.
func (d *Delay) hold(s *Snapshot, asked, most int64, lasts time.Duration, sizeOf sizer) delayed {
	if len(d.Highs) == 0 {
		return delayed{kept: asked, delay: d}
	}
	kept := fewest(asked, max(asked, Unlimited), func(sized int64) bool {
		total, _ := totalWithin(s, sized)
		return total >= most || sizeOf(sized) >= d.Highs[0].Size
	})
	return delayed{kept: kept, wake: d.Highs[0].Ended.Add(lasts), delay: d}
}

// thinned makes room by letting one high last as long as the next, the two that ended closest together.
// That can only put a scale-in off.
func thinned(highs []High) []High {
	if len(highs) <= maxHighs {
		return highs
	}
	gap := func(i int) time.Duration { return highs[i+1].Ended.Sub(highs[max(i-1, 0)].Ended) }
	closest := 1
	for i := 2; i < len(highs)-1; i++ {
		if gap(i) < gap(closest) {
			closest = i
		}
	}
	highs[closest].Ended = highs[closest+1].Ended
	return slices.Delete(highs, closest+1, closest+2)
}
