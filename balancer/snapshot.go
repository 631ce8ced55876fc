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
	// Demand is what was asked for, unless Sizing.Allocations is set. With a Sizing.Unit it is the last decision's.
	Demand int64
	// Claims is how many claims wait for a replica.
	Claims int64
	// Unassigned is how many replicas are requested and in no target yet, as when a rollout has removed a pod before its successor exists.
	Unassigned int64
	// Borrowed is how much of the surge goes to replacing replicas that someone evicts from nodes that stay. A move always keeps one.
	Borrowed int64
	// MoreToEvict is set while such replicas have their turn or wait for it. The evacuation then lasts from one turn to the next.
	MoreToEvict bool
	Paused      bool
	// Edited is set if the spec has changed since the last decision.
	Edited bool
	// OutsideWindow holds back every move that only the policy asks for.
	OutsideWindow bool
	Turn          Turn

	Sizing   Sizing
	Policy   Policy
	Easing   Easing
	Fallback *Fallback // nil: no target is ever blocked
	Targets  []Target
	Groups   []Group
	// ReplaceElsewhere keeps the replacements of reclaimed replicas out of their own target.
	ReplaceElsewhere bool
	// CreationRefused is set if a pod could not be created, as for a quota, though no reading counts it as Uncreated.
	CreationRefused bool
	// Expecting is set while the exact targets count replicas that are about to be created.
	Expecting bool
	// Releasing is set during a rollout for which all moves wait. That has its own deadline, so the Balancer's does not run.
	Releasing bool

	// Memory comes from the previous decision. It is nil for the first.
	Memory *Memory
}

// Turn is how far a Balancer that is one of many may act now. Demand, fallback, evacuation and drains never wait for it.
type Turn int

// The turns.
const (
	// InTurn holds nothing back.
	InTurn Turn = iota
	// MinimumsOnly holds back every move but one to meet a minimum, even a move that a maximum asks for.
	MinimumsOnly
	// OutOfTurn holds back those too, and probes.
	OutOfTurn
)

// Amount is a count of replicas, or a percent.
type Amount struct {
	Value   int64
	Percent bool
}

// Sizing turns the demand into the total.
type Sizing struct {
	// Allocations makes the occupied replicas the demand.
	Allocations bool
	// Unit, with Allocations, names what the targets' Capacity counts. The demand and the spare are then in that unit.
	Unit string
	// ReservedIsSpare takes the reserved replicas out of the demand.
	ReservedIsSpare bool
	Spare           Amount
	MinSpare        int64
	Min, Max        int64
	// MinOnScaleIn keeps the total from falling below Min but does not raise it.
	MinOnScaleIn bool
	// ScaleInDelay is how long the total stays at a size that is no longer asked for.
	ScaleInDelay time.Duration
	// KeepsLeftovers, in its place, keeps the game servers that a falling demand leaves over, while matches come and go.
	KeepsLeftovers bool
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
	// Cheapest goes by the targets' prices and records, and takes any weight above 0 as the same. It has no groups, and needs a Fallback.
	Cheapest
)

// Group is targets that the Balancer's policy treats as one, and that share their replicas by a policy of their own.
type Group struct {
	Name string
	// Weight and Base are its standing in the Balancer's policy, as a target's are.
	Weight, Base int64
	Policy       Policy
}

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
	// MaxReturnAfter is how far ReturnAfter grows for a target that keeps failing.
	MaxReturnAfter time.Duration
	// Unschedulable is the timeout of a replica that has no node. With nil, only Timeout applies.
	Unschedulable *time.Duration
	// MostProbes, if set, is how wide a round may get.
	MostProbes int64
	// Brief keeps probes few and short-lived. An HPA counts a pending pod as idle, so one that stays holds a scale-up back.
	Brief bool
}

// Access says how far a target can be relied on.
type Access int

// The levels of access.
const (
	// Managed is read and written by this Balancer alone.
	Managed Access = iota
	// OnProbation is written again after a conflict. Its replicas may be taken back, so no other target shrinks on their account.
	OnProbation
	// Frozen is not written. It keeps its request, and the others share the rest.
	Frozen
	// Missing does not exist, and has room for nothing.
	Missing
)

// Target is one target's bounds, reading and memory.
type Target struct {
	Name     string
	Min, Max int64
	// MinPercent and MaxPercent, if set, tighten those. They are percents of Decision.Sized.
	MinPercent int64
	MaxPercent *int64
	// Group is the place of its group in the snapshot's, from 1. It is 0 for a target in no group.
	Group int
	// Weight is the target's standing in the policy, or in its group's. At 0 it gets only its minimum and its base.
	Weight int64
	// Base is placed before the weights share the rest.
	Base int64
	// Price is that of one replica for an hour.
	Price float64
	// Drained leaves it only the replicas that have nowhere else to go. Its bounds still count toward the total.
	Drained bool
	// Overflow makes the total the demand, whatever the bounds: minimums give way, and this target takes what no other has room for.
	Overflow bool
	// Late has it shrink only after the targets that are not.
	Late bool
	// Exact is set if its replicas are seen and picked one by one. Waits then says since when each is waited for,
	// and its occupied replicas only refuse to be moved: a scale-in may take them.
	Exact bool
	Waits []Batch
	// Budgeted is set if each replica that is requested and not available spends a PodDisruptionBudget, which drains need.
	Budgeted bool
	// Timeout, if set, replaces the fallback's.
	Timeout *time.Duration
	Access  Access
	Reading
	// Capacity is nil without a Sizing.Unit, and for a target that could not be read.
	Capacity *Capacity
	Memory   TargetMemory
}

// Capacity is what a target's replicas hold, in the Sizing's Unit. Those on leaving nodes have nothing free.
type Capacity struct {
	// Size is the capacity of a new replica, and Fresh how much of that is free. Both are 0 if it has none free.
	Size, Fresh int64
	// Count is what all its replicas hold, and InUse what those hold that are part of the demand.
	Count, InUse int64
	// Vacant is how much of the spare its occupied replicas have free.
	Vacant int64
	// Idle is what each other replica has free, the least first, and Ready the same for the available ones alone.
	Idle, Ready []int64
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
	// Reserved is how many of those are only set aside for a time.
	Reserved int64
	Play     Play
	// Outdated is how many replicas a rollout has yet to replace.
	Outdated int64
	// Divided is set while that rollout shares any change of size between its versions, whether or not they work.
	Divided bool
	// Unpaced is set if that rollout may remove any replica that is not occupied, before there is a new one for it.
	Unpaced bool
	// Evacuating is how many replicas are on leaving nodes, the occupied aside, and EvacuatingAvailable how many of those are in Available.
	Evacuating, EvacuatingAvailable int64
	// Reclaimed is how many of the evacuating are on nodes that are being taken away. Only those say anything about the target.
	Reclaimed int64
	// Bystanders is empty unless the Balancer evacuates.
	Bystanders Bystanders
	// Pods is how many a quota would count, terminating ones too. Uncreated is how many replicas were refused their pod, and is part of Nodeless.
	Pods, Uncreated int64
	// Unready is how many replicas stay, and run without being ready. It is needed only when a block begins, when its phase ends, and while it is Futile.
	Unready int64
	// Nodeless is how many replicas have no node and no promise of one, and Unschedulable since when one of them has had no answer.
	Nodeless      int64
	Unschedulable time.Time
	// Refused is set when a replica could not be created, or has been denied a node. BackedOff is set if that was for an earlier failure.
	Refused, BackedOff bool
	// Unbarred is set when nothing keeps new replicas off one of the leaving nodes.
	Unbarred bool
	// Serial is set if it starts one replica at a time.
	Serial bool
	// Stale is set when the status is known to predate the request.
	Stale bool
	// Silent is set when the kind never says which request it has acted on.
	Silent bool
	// Watched is set when the counts come from a watch on the replicas, which may be behind even after a write.
	Watched bool
	// Look is what came of checking the status against the replicas themselves.
	// That is worth doing only while the target's memory has a CreditLimit.
	Look Look
}

// Bystanders are the replicas that are not available, are not evacuating, and existed before the evacuation began.
type Bystanders struct {
	// Fallen have lost their readiness since then, and Older are the rest. Nodeless is how many of those have found no node.
	Fallen, Older, Nodeless int64
}

// Look says whether a status that was in doubt holds.
type Look int

// The results of a look.
const (
	// StatusOnly means that there are no replicas to look at, so the status is all there is.
	StatusOnly Look = iota
	// Undecided means that the look failed, or that the target's controllers have yet to catch up.
	Undecided
	// Overstated means that fewer replicas serve than the status says. Available is how many do.
	Overstated
	// Confirmed means that the status counts no replica that does not serve.
	Confirmed
)
