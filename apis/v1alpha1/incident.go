package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Incident is a time in which replicas were short, or their nodes were being reclaimed.
type Incident struct {
	// start is when it began.
	Start metav1.Time `json:"start"`

	// until is when it ended. While it goes on, it is when the counts last changed.
	Until metav1.Time `json:"until"`

	// ongoing is true until it has ended.
	// +optional
	Ongoing bool `json:"ongoing,omitempty"`

	// cause has the reason NodeLost, NodeLeaving, TargetBlocked, Stalled or ReplicasLost.
	Cause Cause `json:"cause"`

	// wantedReplicas is how many should have been available when the most were short.
	WantedReplicas int32 `json:"wantedReplicas"`

	// fewestAvailable is how many were available then.
	FewestAvailable int32 `json:"fewestAvailable"`

	// replicaSecondsShort counts up to until. Two replicas that are missing for 10 s make 20.
	ReplicaSecondsShort int64 `json:"replicaSecondsShort"`

	// shortReplicas is how many have been short since until.
	// +optional
	ShortReplicas int32 `json:"shortReplicas,omitempty"`

	// deployments is, in a policy, how many were hit. The counts are then their sums, and the cause is the most telling.
	// +optional
	Deployments int32 `json:"deployments,omitempty"`
}
