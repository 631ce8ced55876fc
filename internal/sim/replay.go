package sim

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

const never = time.Duration(math.MaxInt64 / 2)

// MostEffort is about a minute's work. A unit is one target in one decision.
const MostEffort = 20_000_000

// ErrTooLong is the answer to a replay that would take more.
var ErrTooLong = errors.New("it takes too many decisions; use a shorter history, fewer targets or a longer tick")

// Rules are how a history is played. Time goes in ticks, and a decision sees the tick before.
type Rules struct {
	// Start is how long a replica takes to become available. It is paid for from when it gets room.
	Start time.Duration
	// Notice is how long beforehand the replicas that will be lost are known.
	Notice time.Duration
	Tick   time.Duration
	// Window, if set, says whether moves may start, and until when that holds. That time is zero for ever.
	Window func(time.Time) (open bool, until time.Time)
}

// Stretch is a time in which nothing changes. Its slices are by target, and are valid only during the visit.
type Stretch struct {
	From, To           time.Duration
	Running, Available []int64
}

// zone is the replicas of one target that have room.
type zone struct {
	changes []Change
	// batches has the oldest first. Those stay when capacity shrinks.
	batches []batch
}

type batch struct {
	replicas  int64
	available time.Duration
}

// count also returns when the next replica becomes available.
func (z *zone) count(at time.Duration) (running, available int64, next time.Duration) {
	next = never
	for _, b := range z.batches {
		if running += b.replicas; b.available <= at {
			available += b.replicas
		} else {
			next = min(next, b.available)
		}
	}
	return running, available, next
}

func (z *zone) keepOldest(n int64) {
	for i := range z.batches {
		b := &z.batches[i]
		b.replicas = min(b.replicas, n)
		n -= b.replicas
	}
	z.batches = slices.DeleteFunc(z.batches, func(b batch) bool { return b.replicas == 0 })
}

// room is the capacity now, and the least until a notice would end. It also returns when either next changes.
func (z *zone) room(at, notice time.Duration) (now, ahead int64, next time.Duration) {
	if z.changes == nil {
		return balancer.Unlimited, balancer.Unlimited, never
	}
	now, next = capacityAt(z.changes, at)
	ahead, until := now, next
	for until <= at+notice {
		var later int64
		later, until = capacityAt(z.changes, until)
		ahead = min(ahead, later)
	}
	return now, ahead, min(next, until-notice)
}

// Replay plays a history against a cluster whose targets are empty, and visits each stretch in turn.
func (c *Cluster) Replay(h History, rules Rules, effort int, visit func(Stretch)) error {
	zones, stretch := make([]zone, len(c.Targets)), Stretch{Running: make([]int64, len(c.Targets)), Available: make([]int64, len(c.Targets))}
	for i := range zones {
		zones[i].changes = h.Capacity[c.Targets[i].Name]
	}
	remembered := make([]balancer.TargetMemory, len(zones))
	for at := time.Duration(0); at < h.Length; effort -= len(zones) {
		if effort < 0 {
			return ErrTooLong
		}
		now, next := h.Began.Add(at), never
		wake := func(when time.Time) {
			if !when.IsZero() {
				next = min(next, when.Sub(h.Began))
			}
		}
		if rules.Window != nil {
			open, until := rules.Window(now)
			c.OutsideWindow = !open
			wake(until)
		}
		for i := range zones {
			// A notice is seen at once.
			running, _, _ := zones[i].count(at)
			_, ahead, _ := zones[i].room(at, rules.Notice)
			if t := &c.Targets[i]; rules.Notice > 0 {
				t.Evacuating = max(running-ahead, 0)
				t.Reclaimed, t.EvacuatingAvailable = t.Evacuating, max(t.Available-ahead, 0)
			}
		}
		for i := range zones {
			remembered[i] = c.Targets[i].Memory
		}
		d := c.Decide(now)
		wake(d.Wake)
		for i := range zones {
			t := &c.Targets[i]
			before := t.Reading
			next = min(next, zones[i].play(t, d.Targets[i].Requested, at, now, rules))
			if stretch.Running[i], stretch.Available[i] = t.Requested-t.Nodeless, t.Available; t.Reading != before || !reflect.DeepEqual(&t.Memory, &remembered[i]) {
				next = at
			}
		}
		ticks := max((min(next, h.Length)-at+rules.Tick-1)/rules.Tick, 1)
		stretch.From, stretch.To = at, min(at+ticks*rules.Tick, h.Length)
		visit(stretch)
		at = stretch.To
	}
	return nil
}

// play has a target run what is requested, cut to its capacity. It returns when its reading next changes by itself.
func (z *zone) play(t *balancer.Target, requested int64, at time.Duration, now time.Time, rules Rules) time.Duration {
	room, ahead, changes := z.room(at, rules.Notice)
	z.keepOldest(min(requested, room))
	if running, _, _ := z.count(at); running < min(requested, ahead) {
		z.batches = append(z.batches, batch{min(requested, ahead) - running, at + rules.Start})
	}
	running, available, starts := z.count(at)
	was := t.Reading
	t.Reading = balancer.Reading{
		Requested: requested, Existing: requested, Available: available, Free: requested - available, Look: balancer.Confirmed,
		Nodeless: requested - running, Refused: running < requested,
		Evacuating: was.Evacuating, EvacuatingAvailable: was.EvacuatingAvailable, Reclaimed: was.Reclaimed,
	}
	if t.Refused {
		if t.Unschedulable = was.Unschedulable; !was.Refused {
			t.Unschedulable = now
		}
	}
	return min(changes, starts)
}
