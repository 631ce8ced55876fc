package v1alpha1

// The reasons for which no decision is made. Every condition then has the same one.
const (
	ReasonUndecodable        = "Undecodable"
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonCycle              = "Cycle"
	ReasonWorkloadNotFound   = "WorkloadNotFound"
	ReasonWorkloadUnreadable = "WorkloadUnreadable"
	ReasonWorkloadHeld       = "WorkloadHeld"
	ReasonAwaitingTargets    = "AwaitingTargets"
)

// ReasonNoTarget is that of a Balancer none of whose targets can be scaled.
const ReasonNoTarget = "NoTarget"

// The reasons of Ready that code looks for.
const (
	ReasonPodWriteFailed = "PodWriteFailed"
	ReasonAtGoal         = "AtGoal"
	ReasonOutOfQuota     = "OutOfQuota"
	ReasonMoving         = "Moving"
	ReasonWaitingForTurn = "WaitingForTurn"
	ReasonNoRoom         = "NoRoom"
	ReasonReleasing      = "Releasing"
	// These three say that a target cannot be read, cannot be written, or adds no free capacity.
	ReasonTargetUnknown    = "TargetUnknown"
	ReasonTargetUnwritable = "TargetUnwritable"
	ReasonTargetUnfit      = "TargetUnfit"
)

// The reasons of Evacuating while it is False.
const (
	ReasonNoNodeLeaving       = "NoNodeLeaving"
	ReasonNodesForbidden      = "NodesForbidden"
	ReasonNodesUnreadable     = "NodesUnreadable"
	ReasonBudgetStopsPatching = "BudgetStopsPatching"
)

// The reasons of a target that is Missing or Unknown. Ready has Conflict too.
const (
	ReasonNotFound       = "NotFound"
	ReasonUnreadable     = "Unreadable"
	ReasonUnwritable     = "Unwritable"
	ReasonConflict       = "Conflict"
	ReasonKeyNotFound    = "KeyNotFound"
	ReasonNoCapacity     = "NoCapacity"
	ReasonOverlayRefused = "OverlayRefused"
)

// The reasons for which a target is polled.
const (
	ReasonWatchForbidden = "WatchForbidden"
	ReasonScaleOnly      = "ScaleOnly"
)
