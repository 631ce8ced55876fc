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
	// Held is set when a minimum or the scale-in delay keeps the total above Asked.
	Held bool
	// DelayedUntil is when the delay next lets the total fall. It is zero unless that is what holds it.
	DelayedUntil time.Time
	// Free is the capacity that the available replicas have free, if there is a Sizing.Unit.
	Free int64

	Floor, Ceiling int64
	// Available is how many replicas count toward the floor.
	Available int64
	// Lacking is how many more replacements must be available, once the steps are taken, before no evacuating replica is needed.
	// Coming is how many are then on their way, with some prospect of starting.
	Lacking, Coming int64
	// Queued is set while a replacement can be created only once an old pod has gone, so that more will come than are Coming.
	Queued bool
	// Futile is set while replicas run without being ready wherever they start. No eviction should wait for another.
	Futile bool
	// Unplaced is how much of the total no working target has room for, and Kept how much of it is there only because it already runs.
	Unplaced, Kept int64
	// Displaced is how many replicas are placed elsewhere because a target is blocked.
	Displaced int64
	// Deferred is how many replicas wait for a window or a turn to move.
	Deferred int64
	// Settled is set when every target has what it is due, and the total is available.
	// Refilling is how many game servers it does not wait for, since they are only starting for the play.
	Settled   bool
	Refilling int64
	Stalled   bool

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
	Replace    Reason = "Replace"
	Vacate     Reason = "Vacate"
	Yield      Reason = "Yield"
)

// Outcome is the decision for one target.
type Outcome struct {
	// Min and Max are its bounds at this total.
	Min, Max int64
	Goal     int64
	// Due is what it is to hold for now: the goal, unless a move waits for a window or a turn.
	Due int64
	// Aim is what its request heads for, probes aside: what is due, but for a pause and for replicas with nowhere to go.
	Aim int64
	// Wanted is how many replicas it would be given if it were neither blocked nor frozen.
	Wanted int64
	// Requested is the request once the steps are taken.
	Requested int64
	// Evacuating is how many of those are on leaving nodes. They come on top of the goal.
	Evacuating int64
	// Spent is how many of the evacuating are available and no longer needed.
	Spent int64
	// Replaced is the same as Spent, but also where a successor could land on the same node.
	Replaced int64
	// Available is how many replicas can be relied on before the steps are taken.
	Available int64
	// Needed is set when the target is blocked and would otherwise get more. It is then probed, unless the Balancer is out of turn.
	Needed bool
	// Futile is set when the target is blocked by such replicas, and is not probed.
	Futile bool
	// Retired is set when the target holds occupied replicas where the policy would place none.
	Retired bool
	Memory  TargetMemory
}
