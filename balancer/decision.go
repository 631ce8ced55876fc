package balancer

import "time"

// Goals is where the replicas should run, and how far each target may go toward that now.
type Goals struct {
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
	// Lacking is how many more replacements must be available, once the orders are carried out, before no evacuating replica is needed.
	// Coming is how many are then on their way, with some prospect of starting.
	Lacking, Coming int64
	// Rationed is set during an evacuation for which a pod has been refused, as under a quota.
	// Queued is set while a replacement can be created only once an old pod has gone, so that more will come than are Coming.
	Rationed, Queued bool
	// Futile is set while replicas run without being ready wherever they start. No eviction should wait for another.
	Futile bool
	// Unplaced is how much of the total no working target has room for, and Kept how much of it is there only because it already runs.
	Unplaced, Kept int64
	// Displaced is how many replicas are placed elsewhere because a target is blocked.
	Displaced int64
	// Deferred is how many replicas wait for a window or a turn to move. WaitsForTurn is set if only a turn is missing.
	Deferred     int64
	WaitsForTurn bool
	// Settled is set when every target has what it is due, and the total is available.
	// Refilling is how many game servers it does not wait for, since they are only starting for the play.
	Settled   bool
	Refilling int64
	// AtRest is set if no move is advancing. Stalled is set if one has passed its deadline.
	AtRest, Stalled bool

	// Orders is in the order of the snapshot's targets.
	Orders []Order
	stages *stages
}

// Decision is the goals, what is done about them now, and what to keep for the next time.
type Decision struct {
	Goals
	// Steps is set by Decide alone. It has the shrinks before the raises, so that the floor and the ceiling hold after every single one.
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

// Shrinks reports whether the step lowers the request.
func (s Step) Shrinks() bool { return s.To < s.From }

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

// Order is the goal of one target, and how far the floor and the ceiling let it go now.
type Order struct {
	// Min and Max are its bounds at this total.
	Min, Max int64
	Goal     int64
	// Due is what it is to hold for now: the goal, unless a move waits for a window or a turn.
	Due int64
	// Aim is what its request heads for, probes aside: what is due, but for a pause and for replicas with nowhere to go.
	Aim int64
	// Wanted is how many replicas it would be given if it were neither blocked nor frozen.
	Wanted int64

	// Next is what it may request now, and Reason says why that differs from what it does.
	Next   int64
	Reason Reason
	// Kept is how many of those are on leaving nodes. They come on top of the goal.
	Kept int64
	// Spent is how many of the kept are available and no longer needed.
	Spent int64
	// Replaced is the same as Spent, but also where a successor could land on the same node.
	Replaced int64

	// Available is how many replicas can be relied on before anything is written, and Occupied how many of those cannot be removed.
	Available, Occupied int64
	// Retired is set when the target holds occupied replicas where the policy would place none.
	Retired bool

	// Blocked is nil unless the target is.
	Blocked *Blocked
	// Needed is set when it is blocked and would otherwise get more. It is then probed, unless the Balancer is out of turn.
	Needed bool
	// Futile is set when it is blocked by replicas that are unready everywhere, and is not probed.
	Futile bool
}

// Outcome is what comes of one target's order.
type Outcome struct {
	*Order
	// Requested is the request once the writes are made, and Evacuating how many of those are on leaving nodes.
	Requested, Evacuating int64
	Memory                TargetMemory
}
