package balancer

import (
	"math"
	"time"
)

// Unlimited is the maximum of a target or a total that has none.
const Unlimited = math.MaxInt32

// Snapshot is all that a decision depends on. Counts lie between 0 and Unlimited.
type Snapshot struct {
	// Key identifies the Balancer. It seeds Webster's tie-break.
	Key string
	// Demand is what was asked for, unless Sizing.Allocations is set.
	Demand int64
	// Claims is how many claims wait for a replica.
	Claims int64
	Paused bool

	Sizing   Sizing
	Policy   Policy
	Easing   Easing
	Fallback *Fallback // nil: no target is ever blocked
	Targets  []Target

	// Memory comes from the previous decision. It is nil for the first.
	Memory *Memory
}

// Amount is a count of replicas, or a percent.
type Amount struct {
	Value   int64
	Percent bool
}

// Sizing turns the demand into the total.
type Sizing struct {
	// Allocations makes the occupied replicas the demand.
	Allocations bool
	Spare       Amount
	Min, Max    int64
	// MinOnScaleIn keeps the total from falling below Min but does not raise it.
	MinOnScaleIn bool
}

// Policy is a way to place replicas by the targets' weights.
type Policy int

// The policies.
const (
	// Priority fills the heaviest target first.
	Priority Policy = iota
	// DHondt gives each next replica to the largest weight / (count + 1).
	DHondt
	// Webster gives each next replica to the largest weight / (2·count + 1).
	Webster
)

// Easing holds the budgets of a move.
type Easing struct {
	MaxSurge, MaxUnavailable Amount
	ProgressDeadline         time.Duration
}

// Fallback says when a target is blocked and how it is probed.
type Fallback struct {
	Timeout     time.Duration
	Probes      int64
	ReturnAfter time.Duration
}

// Access says how far a target can be relied on.
type Access int

// The levels of access.
const (
	// Managed is read and written by this Balancer alone.
	Managed Access = iota
	// OnTrial is written again after a conflict or a failure, but does not yet earn credit for a move.
	OnTrial
	// Frozen is not written and earns no credit for a move.
	Frozen
	// Missing does not exist, and has room for nothing.
	Missing
)

// Target is one target's bounds, reading and memory.
type Target struct {
	Name     string
	Min, Max int64
	// Weight is the target's standing in the policy. At 0 it gets only its minimum.
	Weight int64
	Access Access
	Reading
	Memory TargetMemory
}

// Reading is what a kind's adapter knows about a target. All but Requested
// comes from a status, which may lag.
type Reading struct {
	// Requested is how many replicas are asked of the target, and at least Occupied.
	Requested int64
	Existing  int64
	Available int64
	// Warming is how many replicas are ready, and only wait out a delay to be available.
	Warming int64
	// Leaving is how many of the available replicas an earlier shrink may still remove.
	Leaving int64
	// Free is how many replicas a shrink removes before it reaches an available one.
	Free int64
	// Overshoot is how many more available replicas a shrink may remove than it asks for.
	Overshoot int64
	// Occupied is how many of the available replicas are in use and cannot be removed.
	Occupied int64
	// Outdated is how many replicas a rollout has yet to replace.
	Outdated int64
	// Stale is set when the status is known to predate the request.
	Stale bool
}

// Memory is what one decision leaves for the next. It must be stored before
// the decision's steps are taken.
type Memory struct {
	Total int64
	// PausedTotal is the total at which the targets' paused shares were taken.
	PausedTotal int64
	// Progress is nil while the Balancer is at its goal, or is paused with the total available.
	Progress *Progress
}

// Progress follows a move or a resize.
type Progress struct {
	Started, Advanced time.Time
	// Remaining is the least distance from the goal so far.
	Remaining int64
	// Moving is set once replicas have had to leave one target for another.
	Moving bool
}

// TargetMemory is what one decision leaves for the next about a target.
type TargetMemory struct {
	Goal     int64
	Outdated int64
	// PausedShare is the target's weight while the Balancer is paused.
	PausedShare *int64
	CreditLimit *CreditLimit
	// Starting holds the replicas that are requested and not available, oldest first.
	Starting []Batch
	Blocked  *Blocked
}

// CreditLimit caps what counts as available until a stale status has caught up.
type CreditLimit struct {
	Replicas int64
	// Since is when the target's own controller was first seen to have caught up, and zero until then.
	Since time.Time
	// Exceeded is set once the status has shown more available, so that it can be seen to fall.
	Exceeded bool
}

// Batch is replicas that were requested, or lost, at the same time.
type Batch struct {
	Replicas int64
	Since    time.Time
}

// Phase says what is being tried in a blocked target.
type Phase string

// The phases of probing.
const (
	Resting   Phase = "Resting"
	Retrying  Phase = "Retrying"
	Returning Phase = "Returning"
)

// Blocked is the state of a target that could not start its replicas in time.
type Blocked struct {
	Since time.Time
	// Room is how many replicas the target has shown that it can hold.
	Room  int64
	Phase Phase
	// Until is when the phase ends, unless a replica comes up first.
	Until time.Time
	// Width is how many probes the latest round keeps in flight.
	Width int64
	// Retries counts the rounds since a probe last came up.
	Retries int64
	// UpSince is when a probe came up, while Fallback.ReturnAfter runs.
	UpSince time.Time
}
