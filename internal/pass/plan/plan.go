// Package plan is the second step of a pass. It judges what was observed, has the decision made, and says what to write.
// It is pure, and it words nothing.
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
	// Steps must be taken in order, and none after one that fails.
	Steps []target.Step

	Window     spec.Window
	WindowErrs field.ErrorList
	Pools      Pools
	Evictions  evict.Settlement

	// Notes are those for the next pass, if no write fails.
	Notes observe.Notes
	// Wake is when the next pass is due even if nothing changes. It is zero for never.
	Wake time.Time
}

// Target is what the plan makes of one target.
type Target struct {
	*observe.Target
	Standing
	Rollout Rollout
	// DrainedBy names the PoolDrain that empties it.
	DrainedBy string
	Inquiry   Inquiry
	// Spent is how many of its evacuating replicas are to be removed.
	Spent int64
	// Rehearsal is the dry run that an unwritable target must take. If that is nil, nothing is wanted of it.
	Rehearsal *target.Step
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
		for i := range p.Targets {
			p.Wake = pace.Earliest(p.Wake, p.Targets[i].Rollout.wake)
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

	if seen.Census != nil {
		p.Snapshot = unpinnedIfTooMany(seen, p.Snapshot)
	}
	if p.Decision = balancer.Decide(p.Snapshot, now); seen.Census != nil {
		p.Pools, p.Decision = planPools(p)
		p.Notes.Pods, p.Notes.Pools.Waits = p.Pools.Failures, p.Pools.Waits
	}
	p.Notes.Evicted = stillShown(p)
	p.Steps, p.Evictions = steps(p), settle(p)
	for i := range p.Targets {
		t := &p.Targets[i]
		var wake time.Time
		t.Inquiry, wake = inquire(seen, t, &p.Decision, p.Decision.Targets[i].Memory.Blocked)
		t.Spent, t.Rehearsal, p.Wake = spent(p, i), rehearsal(p, i), pace.Earliest(p.Wake, wake)
	}
	var look time.Time
	look, p.Notes.Looks = nextLook(p)
	p.Wake = pace.Earliest(p.Wake, p.Decision.Wake, look, nextWindow(p), p.Pools.Wake, p.Evictions.Wake)
	return p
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
			return p.Seen.Now.Add(pace.BackOff(observe.FirstRetry, p.Notes.Looks, longestLook)), p.Notes.Looks + 1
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
