package pool

import (
	"maps"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

func (c *Census) releasing() bool { return c.Status.Hold == v1alpha1.HoldRollout }

// alone reports whether all of the Balancer's targets are pools.
func (c *Census) alone(s *balancer.Snapshot) bool { return len(c.pools()) == len(s.Targets) }

// Amend tells the decision what the Deployment does by itself.
func (c *Census) Amend(s *balancer.Snapshot) {
	s.Targets[c.Rest()].Overflow = c.Status.Follows
	if c.Status.Follows {
		s.Demand = c.Spec
	}
	s.Unassigned = c.Spec
	for _, i := range c.pools() {
		t := &s.Targets[i]
		t.Exact, t.Waits = true, c.starting[i]
		s.Unassigned = max(s.Unassigned-t.Requested, 0)
	}
	if s.Memory != nil && c.alone(s) {
		// The Deployment sees to a scale-in, so none is ever owed.
		s.Memory.Surplus = balancer.Unlimited
	}
	s.Expecting, s.Releasing = c.Failure == "" && slices.Max(c.missing) > 0, c.releasing()
	s.CreationRefused = c.Failure != "" || c.query.cramped
}

// Move follows the orders as far as the Deployment can bear it.
func (c *Census) Move(s *balancer.Snapshot, g *balancer.Goals, m *room.Moves) {
	orders := c.ordersOf(s, g)
	p := c.plan(orders)
	c.keepFailures(orders.Barred, p.actions)

	cramped := s.CreationRefused && (!g.Queued || c.releasing() && c.Failure != "" || p.jammed && c.failures[Create].Count >= room.FirmRefusals)
	for _, i := range c.pools() {
		order, step := &g.Orders[i], g.Step(i, p.requested[i])
		m.Targets[i] = room.Move{Requested: step.To, Stoppable: balancer.Unlimited, Cramped: cramped}
		if c.Status.Hold != "" {
			// It is not known which pods are replacements, so the total must be available without the evacuating ones.
			m.Targets[i].Stoppable = g.Available + s.Targets[i].EvacuatingAvailable - g.Total
		}
		if step.To != step.From && p.size == c.Spec {
			m.Implied = append(m.Implied, target.Step{Step: step})
		}
		m.Withheld += max(step.To-(order.Next-order.Spent), 0)
	}
	// The Deployment's size is written through the rest.
	rest := &m.Targets[c.Rest()]
	resize := balancer.Step{Target: c.Rest(), From: rest.Requested, To: rest.Requested, Reason: balancer.Resize}
	rest.Rehearsal = &target.Step{Step: resize, Size: c.Spec, DryRun: true}
	if p.size != c.Spec {
		m.Steps = append(m.Steps, target.Step{Step: resize, Size: p.size})
	}
	if len(p.actions) > 0 {
		m.Pods = writes{c, p.actions}.take
	}
	m.Removed, m.Heirless, m.Awaited, m.Settling = p.removed, p.heirless, p.coming, c.settling
	m.Holdup, m.Remarks, m.Wake = c.holdup(g), c.remarks(g), pace.Earliest(m.Wake, c.Wake)
}

// keepFailures forgets the failed writes of the kinds that are no longer wanted.
func (c *Census) keepFailures(barred []Kind, actions []Action) {
	maps.DeleteFunc(c.failures, func(kind Kind, _ room.Failure) bool {
		return !slices.Contains(barred, kind) && !slices.ContainsFunc(actions, func(a Action) bool { return a.Kind == kind })
	})
	for _, f := range c.failures {
		c.wakeAt(f.RetryAt)
	}
}
