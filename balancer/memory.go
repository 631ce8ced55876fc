package balancer

import "time"

// Memory is what one decision leaves for the next. It must be stored before
// the decision's steps are taken.
type Memory struct {
	Total int64
	// Surplus is how far above Total the decision meant the requests to be.
	// Whatever is found beyond that is a scale-in that is still owed.
	Surplus int64
	// PausedTotal is the total at which the targets' paused shares were taken.
	PausedTotal int64
	// Progress is nil while the Balancer is at its goal, or is paused with the total available.
	Progress *Progress
	// Delay is nil without a scale-in delay.
	Delay *Delay
	// Evacuation is nil while no replica is evacuating.
	Evacuation *Evacuation
}

// Evacuation lasts from the first evacuating replica until there is none.
type Evacuation struct {
	Since time.Time
	// Short is how much of the total was not available then, and OnTop how many more bystanders there were, such as a rollout's surge.
	Short, OnTop int64
	// Rationed is set once a pod could not be created. RoomUntil is then until when room for one more is expected. It is zero while one has it.
	Rationed  bool
	RoomUntil time.Time
}

// Delay is the sizes that were asked for within the scale-in delay.
type Delay struct {
	// Unit is the Sizing's. With one, a size is the capacity of a total, so that it holds when the replicas move.
	Unit  string
	Asked int64
	// Since is when Asked last changed. It is zero unless the sizing keeps leftovers.
	Since time.Time
	// Highs are larger than Asked. The largest, which is also the oldest, comes first.
	Highs []High
}

// High is a size, and when it was last asked for.
type High struct {
	Size  int64
	Ended time.Time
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
	// Available is how many of the requested replicas counted. The evacuating do not.
	Available int64
	// Evacuating and Reclaimed are the reading's, and Serving how many of the former were requested and sure to be available.
	Evacuating, Reclaimed, Serving int64
	// CrowdedUntil is when replacements that found no room are next requested.
	CrowdedUntil time.Time
	// ReturnAfter is the fallback's, as it has grown, and Returned when replicas last returned.
	ReturnAfter time.Duration
	Returned    time.Time
	// IdleSince is when the target last gained a replica, while the Balancer waits for it.
	IdleSince time.Time
	// PausedShare is the target's weight while the Balancer is paused.
	PausedShare *int64
	// Held is what the target had when a move came to wait for a window.
	Held int64
	// Sure is its part of the total on proven capacity, while that is asked for first.
	Sure        int64
	CreditLimit *CreditLimit
	Rollout     Rollout
	Play        PlayMemory
	// Record is empty unless the policy is Cheapest.
	Record Record
	// Starting holds the replicas that are requested and not available, oldest first.
	Starting []Batch
	Blocked  *Blocked
}

// Record is what a target has shown of how it holds replicas.
type Record struct {
	// Since is when it got its first replica or, while it has none, lost its last.
	Since time.Time
	// Age is how long it had held them when the total last changed, or any target last failed or returned.
	Age time.Duration
	// Usual is how long it has lately held them, and 0 until it has failed. Losses is how often it has lost some.
	Usual  time.Duration
	Losses int64
	// Held is how many it should have available, and Shown how many it is known to have room for.
	Held, Shown int64
}

// Rollout is how many of a rollout's new replicas are sure to be available, and when that last rose. It is empty if there is no rollout.
type Rollout struct {
	Available int64
	Advanced  time.Time
}

// CreditLimit marks a status as in doubt. It caps what counts as available until
// a Look settles the doubt.
type CreditLimit struct {
	Replicas int64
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
	Open      Phase = "Open"
	Retrying  Phase = "Retrying"
	Returning Phase = "Returning"
)

// Verdict says what blocked a target.
type Verdict string

// The verdicts.
const (
	StartupTimeout       Verdict = "StartupTimeout"
	UnschedulableTimeout Verdict = "UnschedulableTimeout"
	Refused              Verdict = "Refused"
	NodeLeaving          Verdict = "NodeLeaving"
)

// Blocked is the state of a target that could not start its replicas in time.
type Blocked struct {
	Since   time.Time
	Verdict Verdict
	// Room is how many replicas the target has shown that it can hold.
	Room int64
	// Awaited is how many more it is given until AwaitedUntil, since nothing has refused them.
	Awaited      int64
	AwaitedUntil time.Time
	// BackedOff is set while its node autoscaler is taken to be backing off.
	BackedOff bool
	Phase     Phase
	// Until is when the phase ends, unless a replica comes up first.
	Until time.Time
	// Width is how many probes the latest round keeps in flight.
	Width int64
	// Retries counts the rounds since a probe last came up.
	Retries int64
	// UpSince is when a probe came up, while Fallback.ReturnAfter runs.
	// ProbeTaken is set once it has been allocated, or is needed for the total. The wait then goes on without it.
	UpSince    time.Time
	ProbeTaken bool
	// ToReturn is how many more replicas must come up to complete a return.
	ToReturn int64
	// FullAt is how many servers a Fleet's nodes held when new ones could start only as matches ended. It is 0 unless its share is more.
	FullAt int64
	// Unready is set if its stuck replicas all ran when the block began, or a phase last ended.
	// Futile is set while that is no fault of the target's, so that it is not probed.
	Unready, Futile bool
}
