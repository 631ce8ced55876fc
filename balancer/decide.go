// Package balancer decides how many replicas each target of a Balancer should
// request next. It is pure: a Snapshot and a time go in, and a Decision comes out.
//
// A decision sizes the total, assesses which targets are blocked, places the
// total on the targets, and eases toward that goal under the floor and the ceiling.
package balancer

import "time"

// Decision is what to do now, why, and when to look again.
type Decision struct {
	Demand int64
	// Asked is the demand plus spare and claims, before any bound.
	Asked int64
	// Sized is Asked within the bounds of the total.
	Sized int64
	// Total is Sized within the bounds of the targets.
	Total int64
	// Held is set when a minimum keeps the total above Asked.
	Held bool

	Floor, Ceiling int64
	// Available is how many replicas count toward the floor.
	Available int64
	// Unplaced is how much of the total no working target has room for.
	Unplaced int64
	// Displaced is how many replicas are placed elsewhere because a target is blocked.
	Displaced int64
	// Settled is set when every target is at its goal and the total is available.
	Settled bool
	Stalled bool

	// Steps must be taken in order, and none after one that fails.
	Steps []Step
	// Targets is in the order of the snapshot's.
	Targets []Outcome
	Memory  Memory
	// Wake is when time alone changes the decision, or zero if it never does.
	Wake time.Time
}

// Step changes the request of one target.
type Step struct {
	// Target is an index into the snapshot's targets.
	Target   int
	From, To int64
	Reason   Reason
}

// Reason says why a step is taken.
type Reason string

// The reasons for a step.
const (
	Resize     Reason = "Resize"
	Move       Reason = "Move"
	Minimum    Reason = "Minimum"
	Substitute Reason = "Substitute"
	Withdraw   Reason = "Withdraw"
	Probe      Reason = "Probe"
)

// Outcome is the decision for one target.
type Outcome struct {
	Goal int64
	// Requested is the request once the steps are taken.
	Requested int64
	// Available is how many replicas can be relied on before the steps are taken.
	Available int64
	// Probed is set when the target is blocked and would otherwise get more.
	Probed bool
	// Retired is set when the target holds occupied replicas where the policy would place none.
	Retired bool
	Memory  TargetMemory
}

// Decide returns the next steps for a snapshot, which it does not change.
func Decide(s Snapshot, now time.Time) Decision {
	p := newPlan(&s, now)
	p.size()
	p.assess()
	p.place()
	p.probe()
	p.ease()
	p.track()

	p.Targets = make([]Outcome, len(p.targets))
	for i, t := range p.targets {
		p.rememberStarting(t)
		t.memory.Goal = t.goal
		p.Targets[i] = Outcome{
			Goal: t.goal, Requested: t.next, Available: t.credit,
			Probed: t.probed(), Retired: t.retired, Memory: t.memory,
		}
	}
	p.Memory.Total = p.Total
	return p.Decision
}

// plan is a decision in the making.
type plan struct {
	Decision
	in      *Snapshot
	now     time.Time
	targets []*target

	previousTotal      int64
	surge, unavailable int64
}

// target is one target's part of a plan.
type target struct {
	*Target
	index  int
	memory TargetMemory

	credit  int64 // replicas that count as available
	healthy int64 // its goal if every target existed and worked
	goal    int64 // its place, given the room that each target really has
	cured   int64 // if it is blocked, its place were it not
	aim     int64 // the request to head for: the goal, but for a pause, probes and replicas with nowhere to go
	next    int64 // the request once this decision's steps are taken
	lost    int64 // available replicas that those steps may remove

	retired  bool
	advanced bool // it is blocked, and its room grew in this decision
}

func newPlan(s *Snapshot, now time.Time) *plan {
	p := &plan{in: s, now: now, targets: make([]*target, len(s.Targets))}
	all := make([]target, len(s.Targets))
	for i := range s.Targets {
		t := &s.Targets[i]
		all[i] = target{Target: t, index: i, memory: t.Memory, next: t.Requested}
		p.targets[i] = &all[i]
		p.previousTotal += t.Requested
	}
	if s.Memory != nil {
		p.previousTotal = s.Memory.Total
	}
	return p
}

// due reports whether a time has come, and otherwise asks to be woken for it.
func (p *plan) due(at time.Time) bool {
	if !p.now.Before(at) {
		return true
	}
	p.wakeFor(at)
	return false
}

func (p *plan) wakeFor(at time.Time) {
	if p.Wake.IsZero() || at.Before(p.Wake) {
		p.Wake = at
	}
}

func (p *plan) sum(of func(*target) int64) (n int64) {
	for _, t := range p.targets {
		n += of(t)
	}
	return n
}

func (t *target) writable() bool { return t.Access == Managed || t.Access == OnTrial }

func (t *target) blocked() bool { return t.memory.Blocked != nil && t.writable() }

// probed reports whether a blocked target would get more if it were healthy.
func (t *target) probed() bool { return t.blocked() && t.cured > t.memory.Blocked.Room }

// up is how many of the requested replicas the status shows as available.
func (t *target) up() int64 { return min(t.Available, t.Requested) }

func clamp(n, low, high int64) int64 { return max(low, min(n, high)) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
