package balancer_test

import (
	"fmt"

	"github.com/evenkeel/evenkeel/balancer"
)

// check holds one decision to the guarantees. It works out the total and the
// budgets for itself, and counts the world's pods rather than trust a reading.
type check struct {
	w     *world
	s     balancer.Snapshot
	d     balancer.Decision
	views []view

	total, surge, floor int64
}

func newCheck(w *world, s balancer.Snapshot, d balancer.Decision, views []view) *check {
	c := &check{w: w, s: s, d: d, views: views}
	var occupied int64
	for _, t := range s.Targets {
		occupied += t.Occupied
	}
	demand := s.Demand
	if s.Sizing.Allocations {
		demand = occupied
	}
	_, c.total = oneAtATime(s.Policy, s.Targets, min(max(demand+s.Sizing.Spare.Value+s.Claims, s.Sizing.Min), s.Sizing.Max))
	surge, unavailable := s.Easing.MaxSurge, s.Easing.MaxUnavailable
	if surge.Percent {
		surge.Value = (c.total*surge.Value + 99) / 100
	}
	if unavailable.Percent {
		unavailable.Value = (c.total - occupied) * unavailable.Value / 100
	}
	if surge.Value == 0 && unavailable.Value == 0 {
		surge.Value = 1
	}
	c.surge, c.floor = surge.Value, c.total-unavailable.Value
	return c
}

func (c *check) fail(guarantee, problem string) {
	if c.w.violation == nil {
		c.w.violation = fmt.Errorf("%s: %s\nsnapshot: %+v\ndecision: %+v", guarantee, problem, c.s, c.d)
	}
}

// decision checks what must hold once all its steps are taken.
func (c *check) decision() {
	var requested int64
	allManaged := true
	for i, t := range c.s.Targets {
		next := c.d.Targets[i].Requested
		requested += next
		allManaged = allManaged && t.Access == balancer.Managed
		switch blocked := c.d.Targets[i].Memory.Blocked; {
		case t.Access != balancer.Managed:
			if next != t.Requested {
				c.fail("bounds", t.Name+" is written, though it is frozen or missing")
			}
		case next < max(t.Min, t.Occupied):
			c.fail("bounds", t.Name+" is left below its minimum")
		case next > t.Requested && next > t.Max:
			c.fail("bounds", t.Name+" is raised above its maximum")
		case blocked != nil && t.Memory.Blocked == nil && t.Available >= t.Requested:
			c.fail("fallback", t.Name+" is blocked with nothing stuck")
		}
	}
	switch {
	case c.d.Total != c.total:
		c.fail("size", fmt.Sprintf("the total is %d, not %d", c.d.Total, c.total))
	case allManaged && requested < c.total:
		c.fail("demand", fmt.Sprintf("%d requested of a total of %d", requested, c.total))
	case !c.d.Wake.IsZero() && c.d.Wake.Before(c.w.now):
		c.fail("rest", "the next look is in the past")
	}
}

// write checks the world just after one write, given how many replicas were going to last before it.
func (c *check) write(step balancer.Step, before int64) {
	m := c.w.targets[step.Target]
	after := c.w.sum((*model).lasting)
	// A reader cannot know of replicas lost, or of replicas come up in the way of a shrink, since the status was written.
	m.losses += min(m.gains-c.views[step.Target].gains, max(before-after, 0))
	var unseen int64
	for i, other := range c.w.targets {
		unseen += other.losses - c.views[i].losses
	}
	if after+unseen < min(c.floor, before) {
		c.fail("floor", fmt.Sprintf("%s to %d takes available from %d to %d, under %d", m.name, step.To, before, after, c.floor))
	}
	if step.To <= step.From || step.To <= m.min {
		return
	}

	if blocked := m.memory.Blocked; blocked != nil {
		if width := max(c.surge, 4, c.s.Fallback.Probes); step.To > blocked.Room+max(width, c.d.Unplaced) {
			c.fail("probes", fmt.Sprintf("%s is flooded with %d", m.name, step.To))
		}
		return
	}
	var counted int64
	for i, other := range c.w.targets {
		t := c.s.Targets[i]
		requested := max(other.spec, t.Occupied)
		canShed := other.kind == deployment && t.Outdated == 0
		if t.Access == balancer.Managed && !canShed && (requested > c.d.Targets[i].Goal || c.s.Paused) {
			requested = min(requested, t.Available) - t.Overshoot
		}
		if t.Access == balancer.Managed && other.memory.Blocked != nil {
			requested = min(requested, other.memory.Blocked.Room)
		}
		counted += requested
	}
	if counted > c.total+c.surge {
		c.fail("ceiling", fmt.Sprintf("%s to %d takes requested to %d, over %d", m.name, step.To, counted, c.total+c.surge))
	}
}
