// Package scale is the room of the targets that are objects of their own. It moves replicas by writing their sizes.
package scale

import (
	"context"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Room is a room.Room.
type Room struct {
	Targets []*room.Target
	Find    func(context.Context, target.Query) (target.Target, error)
	// Query has what is the same for all targets.
	Query target.Query
	// Failures and Ahead are the last pass's, by a target's Key.
	Failures map[string]room.Failure
	Ahead    map[string]string
}

// Read finds the object, unless its last read has only just failed.
func (r *Room) Read(ctx context.Context, t *room.Target) {
	q := r.Query
	q.Ref, q.Previous, q.Ahead = t.ScaleTargetRef, &t.Previous, r.Ahead[t.Key]
	if f := r.Failures[t.Key]; f.Reading && q.Now.Before(f.RetryAt) {
		t.Err = f.Err
	} else if found, err := r.Find(ctx, q); err != nil {
		t.Err = err
	} else {
		t.Found, t.State, t.Explain = found, found.State(), found.Explain
	}
	t.Host, t.Running, t.Rollout = t.Index, t.State.Reading.Requested, followRollout(t, q.Now)
}

// Amend marks the targets whose pending replicas spend a PodDisruptionBudget, and restarts the clock for a new template.
func (r *Room) Amend(s *balancer.Snapshot) {
	shipped := false
	for _, t := range r.Targets {
		s.Targets[t.Index].Budgeted = slices.ContainsFunc(t.State.Budgets, budget.Budget.CountsPending)
		shipped = shipped || t.Rollout.Shipped
	}
	// A rollback would otherwise begin as Stalled.
	if m := s.Memory; shipped && m != nil && m.Progress != nil {
		m.Progress.Advanced = r.Query.Now
		for i := range s.Targets {
			s.Targets[i].Memory.IdleSince = time.Time{}
		}
	}
}

// Move carries the orders out, but for the raises that rest on replicas which another room could not remove.
func (r *Room) Move(s *balancer.Snapshot, g *balancer.Goals, m *room.Moves) {
	// A Fleet's size may need a write that leaves its request as it is. Those come last.
	var held []target.Step
	for _, t := range r.Targets {
		order, access := g.Orders[t.Index], s.Targets[t.Index].Access
		step := g.Step(t.Index, order.Next)
		if cut := min(step.To-step.From, m.Withheld); cut > 0 && step.Reason == balancer.Move {
			step, m.Withheld = g.Step(t.Index, step.To-cut), m.Withheld-cut
		}
		move := &m.Targets[t.Index]
		move.Requested = step.To
		if t.State.Removable {
			// Free game servers on leaving nodes go before a match starts on one.
			move.Spent = order.Spent
		} else {
			move.Stoppable = order.Replaced
		}
		if t.Found == nil {
			continue
		}
		switch write := sized(t, order, step, s.Sizing); {
		case access == balancer.Frozen:
			move.Rehearsal = rehearsal(t, order, s.Sizing)
		case write.Size == t.State.Size:
		case step.To == step.From:
			held = append(held, write)
		default:
			m.Steps = append(m.Steps, write)
		}
	}
	m.Steps = append(m.Steps, held...)
}

func sized(t *room.Target, order balancer.Order, step balancer.Step, sizing balancer.Sizing) target.Step {
	order.Next = step.To
	return target.Step{Step: step, Size: t.Found.SizeFor(order, sizing)}
}

// rehearsal is a dry run, since a real try would have to start a move, and take it back each time that the target refused.
func rehearsal(t *room.Target, order balancer.Order, sizing balancer.Sizing) *target.Step {
	step := sized(t, order, balancer.Step{Target: t.Index, From: order.Next, To: order.Wanted}, sizing)
	// Probes and replacements come on top of what is wanted, and a total that keeps capacity free changes once it thaws.
	if step.Size == t.State.Size && order.Blocked == nil && order.Kept == 0 && sizing.Unit == "" {
		return nil
	}
	step.DryRun = true
	return &step
}
