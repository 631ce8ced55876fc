package balancer

import (
	"cmp"
	"slices"
	"time"
)

// stages is what the stages of one decision have found.
type stages struct {
	s        *Snapshot
	now      time.Time
	delay    *Delay
	assessed assessment
	placed   placement
	probed   []probing
	eased    easing
	tracked  tracking
	// wake is when time alone changes the goals, whatever the targets request.
	wake time.Time
}

// Step takes a target to a request. It has the order's reason if it goes the same way.
func (g *Goals) Step(target int, to int64) Step {
	step := Step{Target: target, From: g.stages.s.Targets[target].Requested, To: to}
	if order := &g.Orders[target]; to != step.From && cmp.Compare(to, step.From) == cmp.Compare(order.Next, step.From) {
		step.Reason = order.Reason
	}
	return step
}

// Conclude takes what each target will request once the writes are made, which may fall short of its order.
func (g *Goals) Conclude(requested []int64) Decision {
	st := g.stages
	d := Decision{
		Goals: *g, Wake: st.wake, Targets: make([]Outcome, len(requested)),
		Memory: Memory{Total: g.Total, PausedTotal: st.placed.pausedTotal, Progress: st.tracked.progress, Delay: st.delay, Evacuation: st.assessed.evacuation.Evacuation},
	}
	// Replicas that are yet to be created were counted by the last hedge, so only a new one may replace it.
	keepsSure := st.s.Expecting && !slices.ContainsFunc(st.placed.targets, func(at position) bool { return at.sure > 0 })
	var sum int64
	for i, n := range requested {
		o := &d.Targets[i]
		o.Order, o.Requested, o.Evacuating = &g.Orders[i], n, min(g.Orders[i].Kept, n)
		wake := st.remember(i, o)
		if t := &st.s.Targets[i]; keepsSure && t.Exact {
			o.Memory.Sure = t.Memory.Sure
		}
		sum, d.Wake = sum+n, earliest(d.Wake, wake)
	}
	d.Memory.Surplus = max(sum-g.Total, 0)
	return d
}

// remember fills in an outcome's memory. It returns when time alone changes something for that target.
func (st *stages) remember(i int, o *Outcome) (wake time.Time) {
	t, at, change := &st.assessed.targets[i], &st.placed.targets[i], st.eased.targets[i]
	staying, serving := o.Requested-o.Evacuating, min(t.serving, o.Kept)
	o.Memory = TargetMemory{
		Goal: at.goal, PausedShare: at.share, Held: at.held, Sure: at.sure, Outdated: t.Outdated,
		Available: min(t.credit, staying), CreditLimit: limitAfter(t, staying, change.lost), IdleSince: st.tracked.idleSince[i],
		Blocked: o.Blocked, Evacuating: t.Evacuating, Reclaimed: t.Reclaimed, Serving: serving, CrowdedUntil: t.crowded,
		Rollout: t.rollout, Play: t.rememberedPlay(at, change.refill, st.now),
		// The record goes by the order. A target has not given its replicas up if their replacements cannot be created just now.
		Record: t.record.after(change.next, st.now),
	}
	if t.Exact {
		// What it gives up may be an evacuating replica that does not serve.
		o.Memory.Available = clamp(o.Requested-serving, 0, t.credit)
	}
	wake = earliest(st.probed[i].wake, t.strands)
	if st.s.Fallback != nil && t.Access != Missing {
		wake = earliest(wake, st.rememberWaits(t, &o.Memory, staying))
	}
	if t.Overshoot > 0 && staying > at.aim || t.expiring > 0 {
		wake = earliest(wake, t.breaks)
	}
	if change.refill.servers > 0 {
		wake = earliest(wake, change.refill.until)
	}
	return wake
}

// rememberWaits adds what the fallback needs to the memory of a target that keeps so many replicas on nodes that stay.
func (st *stages) rememberWaits(t *standing, m *TargetMemory, staying int64) (wake time.Time) {
	f, now := st.s.Fallback, st.now
	if t.Access == Frozen {
		// Its reading may be empty, so no replica joins the queue, and a block waits as it is.
		if was := queue(t.Memory.Starting); !t.Exact {
			m.Starting = was.withoutOldest(was.length() - (t.Requested - t.up()))
		}
		m.Outdated, m.ReturnAfter, m.Returned = t.Memory.Outdated, t.Memory.ReturnAfter, t.Memory.Returned
		return time.Time{}
	}
	c := t.remembered(f, m.Blocked, now)
	if m.ReturnAfter, m.Returned = c.wait, c.returned; m.Blocked != nil {
		return time.Time{}
	}
	starting := t.starting.resized(staying-t.up(), now)
	if !t.Exact {
		m.Starting = starting
	}
	planned, _ := starting.deadline(t.Target, f)
	if !planned.IsZero() && planned.Before(now) {
		// A game server that was beyond the request is overdue, and the raise has made it count.
		planned = now
	}
	// A shrink that is not carried out leaves the queue as it was found.
	found, _ := t.starting.deadline(t.Target, f)
	return earliest(earliest(planned, found), c.forgotten(f))
}
