package agones

import (
	"slices"
	"time"
)

// These are questions about a history with traffic in it.

func (s *GameServer) in(state State) bool { return s != nil && s.Status.State == state }

// idle reports whether a server of a Fleet has no match. The server may be nil.
func (s *GameServer) idle(fleet string) bool { return s != nil && s.Fleet() == fleet && !s.occupied() }

// Unused returns the names of a Fleet's servers that went away without ever having had a match.
func (h History) Unused(fleet string) (names []string) {
	h.replay(func(c step) {
		if c.after == nil && c.before.Fleet() == fleet && c.before.Annotations[allocatedAnnotation] == "" {
			names = append(names, c.before.Name)
		}
	})
	return names
}

// StartedOn returns the names of the servers on a node that were allocated while another node had a Ready one.
// The allocator reads a cache once for each batch, so that one must have been Ready for two batches.
func (h History) StartedOn(node string) (names []string) {
	readySince := map[string]time.Time{}
	h.replay(func(c step) {
		switch {
		case c.after.in(Ready) && !c.before.in(Ready):
			readySince[c.after.Name] = c.at
		case c.after.in(Allocated) && c.before.in(Ready) && c.after.Status.NodeName == node:
			for name, other := range c.all {
				if other.in(Ready) && other.Status.NodeName != node && c.at.Sub(readySince[name]) > 2*allocationBatch {
					names = append(names, c.after.Name)
					return
				}
			}
		}
	})
	return names
}

// Delivered returns when a Fleet had a buffer of n again, or zero. Matches take servers as they come, so n may never be Ready
// at once. It counts those that were Ready when the Fleet first had n with a node and no match, and those that became so afterwards.
func (h History) Delivered(fleet string, n int) (at time.Time) {
	var placed, ready int
	h.replay(func(c step) {
		switch {
		case placed < n:
			placed, ready = 0, 0
			for _, s := range c.all {
				if s.idle(fleet) && s.Status.NodeName != "" {
					placed++
				}
				if s.idle(fleet) && s.in(Ready) {
					ready++
				}
			}
		case c.after.idle(fleet) && c.after.in(Ready) && !c.before.in(Ready):
			ready++
		}
		if ready >= n && at.IsZero() {
			at = c.at
		}
	})
	return at
}

// UsualStart returns the median time from a raise of a Fleet's size until the next server that was created for it was Ready.
func (h History) UsualStart(fleet string) time.Duration {
	var raises []time.Time
	size := h.Sizes()[0][fleet]
	for _, v := range h.fleets[h.firstFleet:] {
		if v.object.Name == fleet {
			if v.object.Spec.Replicas > size {
				raises = append(raises, v.at)
			}
			size = v.object.Spec.Replicas
		}
	}
	requested, starts := map[string]time.Time{}, []time.Duration{0}
	h.replay(func(c step) {
		switch {
		case c.before == nil && c.after.Fleet() == fleet && len(raises) > 0 && raises[0].Before(c.at):
			requested[c.after.Name] = raises[0]
			raises = slices.DeleteFunc(raises, func(at time.Time) bool { return at.Before(c.at) })
		case c.after.in(Ready) && !c.before.in(Ready) && !requested[c.after.Name].IsZero():
			starts = append(starts, c.at.Sub(requested[c.after.Name]))
		}
	})
	slices.Sort(starts)
	return starts[len(starts)/2]
}

// MeanIdle returns how many of a Fleet's servers had no match, on average over time.
func (h History) MeanIdle(fleet string) float64 {
	first := h.servers[h.firstServer].at
	last, idle, sum := first, 0, time.Duration(0)
	h.replay(func(c step) {
		sum, last, idle = sum+time.Duration(idle)*c.at.Sub(last), c.at, 0
		for _, s := range c.all {
			if s.idle(fleet) {
				idle++
			}
		}
	})
	return float64(sum) / float64(last.Sub(first))
}
