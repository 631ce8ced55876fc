package pool

import (
	"maps"
	"time"

	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// A drain or a lost node can take a standby or two. After those the pause before the next doubles, up to longestPause.
const freeLosses, longestPause = 2, 2 * time.Minute

// scouting stands for the scouts, among the digests of overlays.
const scouting = "scouts"

// Losses spaces the creation of a pool's standbys while they come to nothing, whatever ends them. Its keys are the overlays' digests.
type Losses map[string]loss

type loss struct {
	// expected is how many standbys the last writes should have left, and count how often there have been fewer since the last hand-in.
	expected, count int
	retry           time.Time
}

func (p *Pod) lossKey() string {
	if p.IsScout() {
		return scouting
	}
	return p.Digest
}

func (r Route) lossKey() string {
	switch {
	case r.Overlay != nil:
		return r.Overlay.Digest
	case !r.Span.Empty():
		return scouting
	}
	return ""
}

// After is the losses once an action has been taken.
func (all Losses) After(a Action) Losses {
	key := a.Pod.lossKey()
	if a.Kind == Create {
		key = a.lossKey()
	}
	l := all[key]
	switch {
	case a.Kind == Create:
		l.expected++
	case a.Kind == HandIn:
		l = loss{expected: l.expected - 1}
	case a.Kind == Delete && a.Pod.Standby != "" && !a.Pod.Ended && !a.Wasted:
		l.expected--
	default:
		return all
	}
	next := Losses{}
	maps.Copy(next, all)
	next[key] = l
	return next
}

// countLosses compares the standbys with those that were expected. Only the API server's own list is fit for that.
func (c *Census) countLosses() {
	if c.Losses = c.query.Losses; c.Live {
		present := map[string]int{scouting: len(c.scouts)}
		for _, r := range c.where(func(r *Replica) bool { return r.Standby != "" && !r.Leaving }) {
			present[r.lossKey()]++
		}
		c.Losses = Losses{}
		for key, l := range c.query.Losses {
			if c.Now.After(l.retry.Add(2 * longestPause)) {
				l.count = 0
			}
			if present[key] < l.expected {
				if l.count, l.retry = l.count+1, c.Now; l.count > freeLosses {
					l.retry = c.Now.Add(pace.BackOff(time.Second, l.count-freeLosses-1, longestPause))
				}
			}
			if l.expected = present[key]; l.expected+l.count > 0 {
				c.Losses[key] = l
			}
		}
	}
	for _, l := range c.Losses {
		c.wakeAt(l.retry)
	}
}
