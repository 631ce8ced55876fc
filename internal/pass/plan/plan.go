// Package plan is the second step of a pass. It judges what was observed, has the goals set, asks the rooms for the writes,
// and concludes from those what to remember. It makes no request.
package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Plan is what one pass is to do, and why.
type Plan struct {
	Seen *observe.Observation
	// Halt, if set, is the reason for which there is no decision. Overdue is set if that has lasted for the progress deadline.
	Halt    string
	Overdue bool
	// Adopts is set if the absent spec.replicas is to become the snapshot's demand.
	Adopts bool

	// Targets, the snapshot's and the decision's are in the order of the observation's.
	Targets  []Target
	Snapshot balancer.Snapshot
	Decision balancer.Decision
	// Moves has its steps in the order in which they must be taken, and none after one that fails.
	Moves room.Moves

	Window     spec.Window
	WindowErrs field.ErrorList
	Evictions  evict.Settlement

	// Notes are those for the next pass, if no write fails.
	Notes observe.Notes
	// Wake is when the next pass is due even if nothing changes. It is zero for never.
	Wake time.Time
}

// Target is what the plan makes of one target.
type Target struct {
	*room.Target
	Standing
	// DrainedBy names the PoolDrain that empties it.
	DrainedBy string
	Inquiry   Inquiry
}

// Options are what a plan needs beside the observation.
type Options struct {
	// Observed is when the reads ended. The wait after a failed one counts from there.
	Observed time.Time
	// PollPeriod is how often to look at what cannot be watched.
	PollPeriod time.Duration
}

// Make plans one pass.
func Make(seen *observe.Observation, options Options) *Plan {
	b, now := seen.Balancer, seen.Now
	p := &Plan{Seen: seen, Halt: seen.Obstacle, Notes: seen.Notes}
	if p.Halt != v1alpha1.ReasonUndecodable && p.Halt != v1alpha1.ReasonInvalidSpec {
		p.Notes.Valid = b.Generation
	}
	if p.Halt == "" {
		p.Targets, p.Notes, p.Wake = judgeAll(seen, p.Notes, options)
		p.Window, p.WindowErrs = spec.WindowAt(b, now)
		p.Snapshot = snapshot(seen, p.Targets, p.Window)
		if p.Awaited() != nil {
			p.Halt = v1alpha1.ReasonAwaitingTargets
		}
	}
	if p.Halt != "" {
		var wake time.Time
		p.Overdue, wake = haltClock(p, options)
		p.Wake = pace.Earliest(p.Wake, wake)
		return p
	}
	if p.Adopts = spec.Adopts(b) && !seen.Follows(); p.Adopts {
		p.Snapshot = adopted(b, p.Snapshot, p.Targets)
	}

	goals := balancer.Aim(p.Snapshot, now)
	p.Moves = move(seen.Rooms, &p.Snapshot, &goals)
	requested := make([]int64, len(p.Targets))
	for i, m := range p.Moves.Targets {
		requested[i] = m.Requested
	}
	p.Decision = goals.Conclude(requested)

	p.Notes.Evicted = stillShown(p)
	p.Evictions = settle(p)
	for i := range p.Targets {
		t := &p.Targets[i]
		var wake time.Time
		t.Inquiry, wake = inquire(seen, t, &p.Decision, p.Decision.Targets[i].Memory.Blocked)
		p.Wake = pace.Earliest(p.Wake, wake)
	}
	var look time.Time
	look, p.Notes.Looks = nextLook(p)
	p.Wake = pace.Earliest(p.Wake, p.Decision.Wake, look, nextWindow(p), p.Moves.Wake, p.Evictions.Wake)
	return p
}

// move asks each room in turn. The shrinks come before the raises, so that the floor and the ceiling hold after every single write.
func move(rooms []room.Room, s *balancer.Snapshot, goals *balancer.Goals) room.Moves {
	m := room.Moves{Targets: make([]room.Move, len(s.Targets))}
	for _, r := range rooms {
		r.Move(s, goals, &m)
	}
	shrinks := slices.DeleteFunc(slices.Clone(m.Steps), func(s target.Step) bool { return !s.Shrinks() })
	m.Steps = slices.Concat(shrinks, slices.DeleteFunc(m.Steps, target.Step.Shrinks))
	return m
}

// Acts reports whether the plan changes a target.
func (p *Plan) Acts() bool {
	return len(p.Moves.Steps) > 0 || p.Moves.Pods != nil || slices.ContainsFunc(p.Moves.Targets, func(m room.Move) bool { return m.Spent > 0 })
}

// haltClock reports whether a halt has lasted too long, and when to look at it again.
func haltClock(p *Plan, options Options) (overdue bool, wake time.Time) {
	b, now := p.Seen.Balancer, p.Seen.Now
	switch p.Halt {
	case v1alpha1.ReasonCycle:
		return false, now.Add(options.PollPeriod)
	case v1alpha1.ReasonWorkloadNotFound, v1alpha1.ReasonAwaitingTargets:
		// What is missing may come later in the same apply.
		wake = pace.Ahead(b.CreationTimestamp.Add(spec.ProgressDeadline(b)), now)
		return wake.IsZero(), wake
	}
	return false, time.Time{}
}

// longestLook is the most time between two looks at a status that is in doubt.
const longestLook = 4 * time.Second

// nextLook asks for another pass while a status stays in doubt, since what a look reads is not watched.
// A status that is known to be stale needs none: its next change brings a pass.
func nextLook(p *Plan) (at time.Time, looks int) {
	for i := range p.Targets {
		if t := &p.Targets[i]; t.Found != nil && !t.State.Reading.Stale && p.Decision.Targets[i].Memory.CreditLimit != nil {
			return p.Seen.Now.Add(pace.BackOff(room.FirstRetry, p.Notes.Looks, longestLook)), p.Notes.Looks + 1
		}
	}
	return time.Time{}, 0
}

// nextWindow is when a window opens or closes, if that changes anything.
func nextWindow(p *Plan) time.Time {
	d := &p.Decision
	holds := slices.ContainsFunc(d.Targets, func(t balancer.Outcome) bool { return t.Memory.Held > 0 || t.Memory.Blocked != nil })
	// Replicas that run elsewhere for a target's fault, or its leaving nodes, may have to wait for a window too.
	faulty := slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Access != balancer.Managed || t.State.Reading.Evacuating > 0 })
	if p.Snapshot.Paused || d.Settled && d.Deferred == 0 && !holds && !faulty {
		return time.Time{}
	}
	return p.Window.Until
}
