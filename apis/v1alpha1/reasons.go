package v1alpha1

// The reasons, of conditions and of targets, that code looks for in a status.
const (
	ReasonConflict           = "Conflict"
	ReasonCopyFailed         = "CopyFailed"
	ReasonMoving             = "Moving"
	ReasonNoNodeLeaving      = "NoNodeLeaving"
	ReasonNodesForbidden     = "NodesForbidden"
	ReasonNodesUnreadable    = "NodesUnreadable"
	ReasonNoRoom             = "NoRoom"
	ReasonReleasing          = "Releasing"
	ReasonTargetUnknown      = "TargetUnknown"
	ReasonUndecodable        = "Undecodable"
	ReasonUnreadable         = "Unreadable"
	ReasonWorkloadNotFound   = "WorkloadNotFound"
	ReasonWorkloadUnreadable = "WorkloadUnreadable"
)
