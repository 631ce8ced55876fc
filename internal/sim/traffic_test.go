package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// This is the part of the simulation in which the demand never holds still.

// traffic is matches that start and end all the time or, for any other Balancer, a demand that keeps changing.
type traffic struct {
	// every is the time between two matches, or two changes.
	every time.Duration
	// shortest and longest bound a match. A demand rises by one to most, and then falls back to least.
	shortest, longest time.Duration
	least, most       int64
	// order is the Fleets as the matchmaker prefers them. With none, it makes claims.
	order []*model

	random        *rand.Rand
	due           time.Time
	asked, failed int64
}

// open starts traffic.
func (w *world) open(t traffic) {
	t.random, t.due = rand.New(rand.NewPCG(1, 3)), w.now
	w.traffic = &t
}

// play is one tick of the traffic. Matches that have begun also end after it has been closed.
func (w *world) play() {
	for _, m := range w.targets {
		for i := len(m.pods) - 1; i >= 0; i-- {
			if p := &m.pods[i]; p.occupied && !p.endsAt.IsZero() && !w.now.Before(p.endsAt) {
				m.end(i)
			} else if p.occupied && p.claim > 0 && p.endsAt.IsZero() && w.traffic != nil {
				p.endsAt = w.now.Add(w.traffic.length())
			}
		}
	}
	for t := w.traffic; t != nil && !w.now.Before(t.due); t.due = t.due.Add(t.every) {
		switch t.asked++; {
		case t.most > 0:
			if w.spec.Demand++; w.spec.Demand > t.most {
				w.spec.Demand = t.least
			}
		case t.order == nil:
			w.claims, w.unserved = w.claims+1, w.unserved+1
		case !w.match(false) && !w.match(true):
			t.failed++
		}
	}
}

func (t *traffic) length() time.Duration {
	return t.shortest + time.Duration(t.random.Int64N(int64(t.longest-t.shortest)))
}

// match takes a Ready server, as the sample's selectors do, and fills it.
func (w *world) match(leaving bool) bool {
	for _, m := range w.traffic.order {
		if i := slices.IndexFunc(m.pods, func(p pod) bool { return p.ready && !p.occupied && m.leaving(p) == leaving }); i >= 0 {
			m.begin(i, 0)
			m.pods[i].players, m.pods[i].endsAt = m.pods[i].seats, w.now.Add(w.traffic.length())
			return true
		}
	}
	return false
}

// free is how many of a Fleet's servers are Ready, and idle how many have no match.
func (m *model) free() int64 { return m.count(func(p pod) bool { return p.ready && !p.occupied }) }
func (m *model) idle() int64 { return int64(len(m.pods)) - m.count(isOccupied) }

// unused is how many of a Fleet's servers have gone without a match.
func (m *model) unused() int64 { return m.created - m.matches - m.idle() }

// refills reports whether the Balancer takes some servers to be starting for the play.
func (w *world) refills() bool {
	return slices.ContainsFunc(w.stored.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Memory.Play.Refills > 0 })
}

// played is how many servers the players may have made necessary, in all that a pass can see.
func (v *visit) played() int64 {
	n := v.claims
	for i := range v.targets {
		n += v.views[i].played
	}
	return n
}

// refilling is the most servers of a Fleet that the pass may take to be starting for the play: those that it is short
// of, and no more than the players have caused since it last was whole.
func (v *visit) refilling(i int) int64 {
	if v.readings[i] == nil || !v.targets[i].fleet() || v.statusOf(v.targets[i]).Blocked != nil {
		return 0
	}
	r, status := v.readings[i].Reading, v.statusOf(v.targets[i])
	wanted := max(r.Requested, int64(status.RequestedReplicas), int64(status.GoalReplicas)+r.Evacuating)
	return max(min(wanted-r.Available+r.Leaving, v.played()-v.wholeAt[i]), 0)
}

// weatherTraffic requires a Balancer whose faults are over to recover, although its demand never holds still.
func (w *world) weatherTraffic() {
	for _, m := range w.targets {
		m.heal()
		m.drained, m.max, m.maxPercent = false, unlimited, nil
	}
	w.spec.Paused, w.spec.Window, w.trouble = false, v1alpha1.Window{}, 0
	for !slices.ContainsFunc(w.targets, w.weighted) {
		w.note(newPolicy(w, nil))
	}
	w.note("healed, and the traffic goes on")
	// With a timeout that is shorter than a start, each new replica blocks its target again.
	hasty := w.spec.Fallback != nil && w.spec.Fallback.Timeout < 12*time.Second
	for _, m := range w.targets {
		if !hasty && !w.until(5*time.Minute, func() bool { return w.statusOf(m).Blocked == nil }) {
			w.fail("traffic", m.name+" stays blocked")
		}
	}
	if w.traffic.most == 0 && !hasty && !w.until(5*time.Minute, func() bool { return w.is(ready) }) {
		w.fail("traffic", fmt.Sprint("never Ready: ", w.condition(ready).Message))
	}
}

// addTraffic has one of its own kind begin in a random world.
func (w *world) addTraffic() {
	t := traffic{every: pick(w.random, time.Second, 2*time.Second), least: 5, most: 30}
	if w.targets[0].fleet() {
		t = traffic{every: t.every, shortest: 4 * time.Second, longest: pick(w.random, 6*time.Second, 20*time.Second), order: slices.Clone(w.targets)}
		w.random.Shuffle(len(t.order), func(i, j int) { t.order[i], t.order[j] = t.order[j], t.order[i] })
		if s := &w.spec.Sizing; s.Unit == "" {
			s.Spare = count(pick[int64](w.random, 3, 8))
		}
		w.spec.Sizing.KeepsLeftovers = w.spec.Sizing.Allocations && w.spec.Sizing.ScaleInDelay == 0 && w.random.IntN(3) > 0
	}
	w.open(t)
}

// rollFleet is one pass of Agones over a Fleet with two templates. It takes a quarter of the Ready servers from the old
// set whenever fewer than that are starting in the new, and surges as far as the Fleet's size allows.
func (m *model) rollFleet() {
	of := func(outdated bool, holds func(pod) bool) int64 {
		return m.count(func(p pod) bool { return p.outdated == outdated && holds(p) })
	}
	exists := func(pod) bool { return true }
	room, starting := max(m.spec-of(true, isOccupied), 0), m.newSize-of(false, isAvailable)
	if m.oldSize == 0 || m.newSize >= room {
		m.newSize = room
	} else {
		m.newSize = max(min(m.newSize+(m.spec+3)/4, rolloutSize(m.spec)-of(true, exists), room), 0)
	}
	if step := max(min(max(m.free()/4, 1), m.spec), m.free()-m.spec); starting < step {
		m.oldSize = max(m.oldSize-step, 0)
	}
	if of(true, exists) == of(true, isOccupied) {
		m.oldSize = 0
	}
	m.keep(m.trim(m.trim(m.pods, true, m.oldSize), false, m.newSize))
	for outdated, size := range [2]int64{m.newSize, m.oldSize} {
		for of(outdated == 1, exists) < size && int64(len(m.pods)) < m.quota {
			m.pods = append(m.pods, pod{ordinal: m.created, seats: m.seats, outdated: outdated == 1})
			m.created++
		}
	}
	m.rolling = m.oldSize > 0 || of(true, exists) > 0
}

// expiring is how many of the lasting servers a rollout that the pass can see, and that is not broken, is about to remove.
func (v *visit) expiring() (n int64) {
	for i, m := range v.targets {
		if m.fleet() && v.readings[i] != nil && v.readings[i].Reading.Outdated > 0 && !v.mayBeBroken(i) {
			n += (&model{pods: m.survivors()}).count(func(p pod) bool { return p.available && p.outdated && !p.occupied })
		}
	}
	return n
}
