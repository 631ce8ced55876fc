package sim

import (
	"math/rand/v2"
	"sort"
	"time"
)

// History is how many replicas some targets had room for over time. A target that it does not name always had room.
type History struct {
	// Began is when its time starts.
	Began  time.Time
	Length time.Duration
	// Capacity has each target's changes in order. The first is at 0.
	Capacity map[string][]Change
}

// Change is a capacity, and from when it holds.
type Change struct {
	At       time.Duration
	Capacity int64
}

// Epoch is when a history with no dates begins. It is a Monday.
var Epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// Add appends a sample, which must be no earlier than the target's last.
func (h *History) Add(target string, at time.Duration, capacity int64) {
	changes := h.Capacity[target]
	if n := len(changes); n == 0 || changes[n-1].Capacity != capacity {
		h.Capacity[target] = append(changes, Change{at, capacity})
	}
}

// capacityAt also returns when it next changes, or the end of time.
func capacityAt(changes []Change, at time.Duration) (capacity int64, until time.Duration) {
	next := sort.Search(len(changes), func(i int) bool { return changes[i].At > at })
	if until = never; next < len(changes) {
		until = changes[next].At
	}
	return changes[next-1].Capacity, until
}

// MadeUp is a history in steps of five minutes. Each target holds for about twice as long as the one before, and some outages strike all.
func MadeUp(seed uint64, length time.Duration, most int64, targets ...string) History {
	const step, shortestRun, outage = 5 * time.Minute, 2 * time.Hour, time.Hour
	r, h := rand.New(rand.NewPCG(seed, 0)), History{Began: Epoch, Length: length, Capacity: map[string][]Change{}}
	about := func(mean time.Duration) time.Duration { return step + time.Duration(r.ExpFloat64()*float64(mean)) }
	capacity, until, allBack := make([]int64, len(targets)), make([]time.Duration, len(targets)), time.Duration(0)
	for at := time.Duration(0); at < length; at += step {
		for i, name := range targets {
			switch {
			case at < until[i]:
			case capacity[i] < most:
				capacity[i], until[i] = most, at+about(shortestRun<<min(i, 4))
			case r.IntN(3*len(targets)) == 0:
				allBack = at + about(outage)
				fallthrough
			default:
				capacity[i], until[i] = r.Int64N(2)*r.Int64N(most), at+about(outage)
			}
			if at < allBack {
				h.Add(name, at, 0)
			} else {
				h.Add(name, at, capacity[i])
			}
		}
	}
	return h
}
