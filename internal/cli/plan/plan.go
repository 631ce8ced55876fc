// Package plan says what applying manifests would do. It builds a world for each Balancer
// from the files and the cluster, and plays the controller's own code in that.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// mostDecisions bounds one plan, whatever the numbers of replicas.
const mostDecisions = 2000

const (
	lateFallback   = "The progress deadline passes before the fallback acts, so Stalled is reported meanwhile."
	delayedScaleIn = "The total falls only after sizing.scaleInDelaySeconds."
	lostPods       = "Some pods cannot be replaced in time. They go down with their nodes, and then start again."
	tooManyPods    = "The move is too long to play pod by pod. The plan shows only sizes, and cannot tell which pods would stay."
)

// Outcome says how a plan ends.
type Outcome string

// The outcomes.
const (
	Settles Outcome = "Settles"
	Stalls  Outcome = "Stalls"
	Paused  Outcome = "Paused"
	// Cut means that the move goes on beyond the steps that were worked out.
	Cut Outcome = "Cut"
)

// Plan is what the controller would do.
type Plan struct {
	Balancer string `json:"balancer"`
	// Notes say what was assumed, and what holds the total.
	Notes   []string `json:"notes,omitempty"`
	Demand  int64    `json:"demand"`
	Total   int64    `json:"total"`
	Floor   int64    `json:"floor"`
	Ceiling int64    `json:"ceiling"`
	Targets []Target `json:"targets"`
	Writes  []Write  `json:"writes"`
	Stays   []Stay   `json:"stays,omitempty"`

	Steps           int     `json:"steps"`
	FewestAvailable int64   `json:"fewestAvailable"`
	MostRequested   int64   `json:"mostRequested"`
	Outcome         Outcome `json:"outcome"`
	Message         string  `json:"message"`
}

// Target is one target's request before the plan, and its state at the end.
type Target struct {
	Name      string `json:"name"`
	From      int64  `json:"from"`
	Goal      int64  `json:"goal"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

// Write changes one target's request. The writes of one step go out together.
type Write struct {
	Step int `json:"step"`
	// WaitSeconds is how long the controller first waits, for a fallback timer, a window or the scale-in delay.
	WaitSeconds int64           `json:"waitSeconds,omitempty"`
	Target      string          `json:"target"`
	From        int64           `json:"from"`
	To          int64           `json:"to"`
	Reason      balancer.Reason `json:"reason"`
	// Available and Requested are the sums over all targets just after the write.
	Available int64 `json:"available"`
	Requested int64 `json:"requested"`
}

// run plays a workload's pods if the effort is enough for that. Otherwise it plays counts, as for any other target.
func run(ctx context.Context, w World, now time.Time, effort int) (p Plan, spent int) {
	if w.pods == nil {
		return play(ctx, w, now, effort)
	}
	if _, requested := w.Sums(); max(w.Demand, requested) <= int64(min(mostPods, effort/(leastPasses*podEffort))) {
		if p, spent = play(ctx, w, now, effort/2); p.Outcome != Cut {
			return p, spent
		}
	}
	p, more := play(ctx, w.withoutPods(), now, effort-spent)
	return p, spent + more
}

// play goes on until only a failing target could change the decision, or the effort is spent.
func play(ctx context.Context, w World, now time.Time, effort int) (p Plan, spent int) {
	w.Targets, w.OutsideWindow = slices.Clone(w.Targets), !w.Window.Open && !w.Window.Until.IsZero()
	p = Plan{Balancer: w.Key, Notes: slices.Concat(w.Notes, w.Unread), Writes: []Write{}}
	w.CatchUp()
	for _, t := range w.Targets {
		p.Targets = append(p.Targets, Target{Name: t.Name, From: t.Requested, Requested: t.Requested})
	}
	p.FewestAvailable, p.MostRequested = w.Sums()
	if obstacle := w.obstacle(); obstacle != "" {
		p.Outcome, p.Message = Stalls, "The Balancer would stall: "+obstacle+"."
		p.finish(&w)
		return p, 0
	}
	if w.Adopt {
		w.Demand, w.Memory = w.Sizing.Adopt(p.MostRequested), nil
	}
	if w.Follows {
		p.Notes = append(p.Notes, fmt.Sprintf("The Balancer follows its Deployment, which has %d replicas.", w.Demand))
	} else if w.Adopt {
		p.Notes = append(p.Notes, fmt.Sprintf("spec.replicas is absent and would be set to %d, since the targets run %d.", w.Demand, p.MostRequested))
	}

	if w.Window.Open && !w.Window.Until.IsZero() {
		p.Notes = append(p.Notes, "A window is open until at least "+w.Window.Until.Format(time.RFC3339)+". What has not moved when it closes waits for the next.")
	}
	var d balancer.Decision
	var waited time.Duration
	for n := 0; n < mostDecisions && (n == 0 || spent < effort); n++ {
		var busy bool
		if w.pods == nil {
			d = w.Decide(now)
		} else {
			d, busy = w.pass(ctx, now, p.Targets)
		}
		spent += effortOf(&w, &d)
		if d.Stalled && waited > 0 && w.Fallback != nil && !slices.Contains(p.Notes, lateFallback) {
			p.Notes = append(p.Notes, lateFallback)
		}
		if len(d.Steps) > 0 {
			p.take(&w, d.Steps, waited)
			waited = 0
		}
		if w.start() || busy || len(d.Steps) > 0 || d.Settled && w.EndNodes() {
			continue
		}
		until := d.Wake
		switch {
		case !until.IsZero() && (w.TimerRunning() || w.awaitsPods(until)):
		case !d.DelayedUntil.IsZero():
			if !slices.Contains(p.Notes, delayedScaleIn) {
				p.Notes = append(p.Notes, delayedScaleIn)
			}
		case d.Deferred > 0:
			until, w.OutsideWindow = w.Window.Until, false
			p.Notes = append(p.Notes, fmt.Sprintf("%d replicas wait to move until a window opens at %s.", d.Deferred, until.Format(time.RFC3339)))
		case w.pods != nil && w.Evacuates && w.pods.EndNodes():
			// The nodes go even with pods that could not be moved.
			w.recount()
			available, _ := w.Sums()
			p.FewestAvailable, until = min(p.FewestAvailable, available), now
			p.Notes = append(p.Notes, lostPods)
		default:
			p.conclude(&w, &d)
			if p.Stays = w.stays(); len(p.Stays) > 0 {
				p.Message += fmt.Sprintf(" Pods that would not be moved: %d.", len(p.Stays))
			}
			return p, spent
		}
		if until.After(now) {
			waited, now = waited+until.Sub(now), until
		}
	}
	p.conclude(&w, &d)
	p.Outcome = Cut
	p.Message = fmt.Sprintf("The plan is cut after %d steps, short of the goal. The figures cover only those steps; the floor and the ceiling hold for the rest too.", p.Steps)
	return p, spent
}

func (p *Plan) take(w *World, steps []balancer.Step, waited time.Duration) {
	p.Steps++
	for i := range w.Targets {
		if w.isPool(i) {
			// A pod that joins a pool leaves one and enters the other at once.
			w.Targets[i].Available = w.pods.Reading(i).Available
		}
	}
	for _, step := range steps {
		t := &w.Targets[step.Target]
		w.scale(step)
		p.Targets[step.Target].Requested = step.To
		available, requested := w.Sums()
		p.FewestAvailable, p.MostRequested = min(p.FewestAvailable, available), max(p.MostRequested, requested)
		p.Writes = append(p.Writes, Write{
			Step: p.Steps, WaitSeconds: int64(waited.Round(time.Second).Seconds()),
			Target: t.Name, From: step.From, To: step.To, Reason: step.Reason, Available: available, Requested: requested,
		})
		waited = 0
	}
}

func (p *Plan) finish(w *World) {
	for i, t := range w.Targets {
		end := &p.Targets[i]
		end.Goal, end.Requested, end.Available = t.Memory.Goal, t.Requested, t.Available
	}
}

func (p *Plan) conclude(w *World, d *balancer.Decision) {
	p.finish(w)
	p.Demand, p.Total, p.Floor, p.Ceiling = d.Demand, d.Total, d.Floor, d.Ceiling
	if w.Sizing.Unit != "" {
		p.Notes = append(p.Notes, fmt.Sprintf("The demand is what the game servers hold. At the end they have room for %d more.", d.Free))
	}
	if d.Total < d.Asked {
		p.Notes = append(p.Notes, fmt.Sprintf("A maximum holds the total at %d, below the %d asked for.", d.Total, d.Asked))
	} else if d.Held {
		p.Notes = append(p.Notes, fmt.Sprintf("A minimum holds the total at %d, above the %d asked for.", d.Total, d.Asked))
	}
	switch {
	case d.Settled && p.Steps == 0:
		p.Outcome, p.Message = Settles, "No target would be scaled: each is at its goal."
	case d.Settled && d.Displaced > 0:
		p.Outcome, p.Message = Settles, fmt.Sprintf("Settles with %d available, %d of them on fallback targets.", d.Available, d.Displaced)
	case d.Settled:
		p.Outcome, p.Message = Settles, fmt.Sprintf("Settles with %d available.", d.Available)
	case w.Paused:
		p.Outcome, p.Message = Paused, "The Balancer is paused, and would stay short of its goal until it is resumed."
	default:
		available, _ := w.Sums()
		p.Outcome, p.Message = Stalls, fmt.Sprintf("The move would stall with %d of %d available: %s.", available, d.Total, obstacles(w, d))
	}
}

func obstacles(w *World, d *balancer.Decision) string {
	var found []string
	for _, t := range w.Targets {
		switch {
		case t.Access == balancer.Missing:
			found = append(found, t.Name+" does not exist")
		case t.Access == balancer.Frozen:
			found = append(found, t.Name+" cannot be scaled")
		case t.Available < t.Requested:
			found = append(found, t.Name+" cannot start replicas")
		}
	}
	switch {
	case d.Kept > 0:
		found = append(found, fmt.Sprintf("no working target has room for %d replicas, so they stay where they run", d.Unplaced))
	case d.Unplaced > 0:
		found = append(found, fmt.Sprintf("no working target has room for %d replicas", d.Unplaced))
	case w.Fallback == nil && len(w.Failing) > 0:
		found = append(found, "spec.policy.fallback is not set")
	}
	// Only a workload's pods can hold a move up in another way.
	return cmp.Or(strings.Join(found, "; "), "no further pod can be moved")
}
