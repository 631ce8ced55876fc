package room

import (
	"context"
	"time"

	"github.com/evenkeel/evenkeel/internal/target"
)

// Moves is what the rooms do about the goals in one pass.
type Moves struct {
	// Targets has one for each of the Balancer's.
	Targets []Move
	// Steps set the sizes of objects.
	Steps []target.Step
	// Pods, if set, makes the writes to pods, so many at once. They come between the shrinks and the raises, since they may be either.
	// Implied says what they do to each target.
	Pods    func(ctx context.Context, atOnce int, now func() time.Time) Written
	Implied []target.Step
	// Withheld is how many replicas stay that were ordered to go. No other target may grow on their account.
	Withheld int64

	// Removed names the pods that the writes take away.
	Removed []string
	// Heirless names the pods on leaving nodes that have no replacement, however many others are available.
	Heirless []string
	// Awaited is how many replacements are coming that the decision does not count.
	Awaited int64
	// Settling is set if pods are about to be replaced, once their own controllers have acted.
	Settling bool

	Holdup Holdup
	// Remarks are further sentences for the status. Each begins with the full stop of the one before.
	Remarks string
	Wake    time.Time
}

// Move is what becomes of one target.
type Move struct {
	// Requested is its request once the writes are made.
	Requested int64
	// Spent is how many of its evacuating replicas are to be removed, and Stoppable the most that may be evicted with nobody asking.
	Spent, Stoppable int64
	// Cramped is set if no replacement can be created for its evacuating replicas.
	Cramped bool
	// Rehearsal is the dry run that it must take if it could not be written. If that is nil, nothing is wanted of it.
	Rehearsal *target.Step
}

// PastDeadline is the reason for which a move or a rollout counts as stalled.
const PastDeadline = "ProgressDeadlineExceeded"

// Holdup is what keeps a Balancer from being Ready wherever its replicas are. It is empty if nothing does.
type Holdup struct {
	Reason, Message string
	// Stalled is the reason of the Stalled condition, if that holds.
	Stalled string
}

// Written is what has come of the writes to pods.
type Written struct {
	// Whole is set if all were made. Raced is the error of those that were lost to a newer version.
	Whole bool
	Raced error
	News  []News
	Wake  time.Time
}

// News is something to tell in an event.
type News struct {
	Warning         bool
	Reason, Message string
}
