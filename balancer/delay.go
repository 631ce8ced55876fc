package balancer

import (
	"slices"
	"time"
)

// maxHighs is the most that the status's schema lets a delay remember.
const maxHighs = 16

// delayed is what the scale-in delay makes of the total that is asked for.
type delayed struct {
	kept int64
	// wake is when kept may next fall.
	wake  time.Time
	delay *Delay
}

// delay keeps the total at the largest size that was asked for within the delay. It never raises it.
// running is the size to start from if nothing is remembered.
func delay(s *Snapshot, memory Memory, asked, running int64, sizeOf func(total int64) int64, now time.Time) delayed {
	if s.Sizing.ScaleInDelay == 0 {
		return delayed{kept: asked}
	}
	was := memory.Delay
	if was == nil || was.Unit != s.Sizing.Unit {
		was = &Delay{Asked: running}
	}
	is := &Delay{Unit: s.Sizing.Unit, Asked: sizeOf(asked)}
	for _, h := range append(slices.Clip(was.Highs), High{Size: was.Asked, Ended: now}) {
		if h.Size > is.Asked && now.Before(h.Ended.Add(s.Sizing.ScaleInDelay)) {
			is.Highs = append(is.Highs, h)
		}
	}
	if len(is.Highs) == 0 {
		return delayed{kept: asked, delay: is}
	}
	is.Highs = thinned(is.Highs)
	highest, end := is.Highs[0].Size, is.Highs[0].Ended.Add(s.Sizing.ScaleInDelay)
	kept := fewest(asked, max(asked, Unlimited), func(sized int64) bool {
		total, _ := totalWithin(s, sized)
		return total >= memory.Total || sizeOf(sized) >= highest
	})
	return delayed{kept: kept, wake: end, delay: is}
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
