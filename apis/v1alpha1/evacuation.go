package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ReplaceIn says where an evacuating replica's replacement runs.
//
// +kubebuilder:validation:Enum=SameTarget;OtherTargets
type ReplaceIn string

// The places for a replacement.
const (
	ReplaceInSameTarget   ReplaceIn = "SameTarget"
	ReplaceInOtherTargets ReplaceIn = "OtherTargets"
)

// Evacuation says which nodes are leaving, where their replicas are replaced, and how long an eviction waits for that.
type Evacuation struct {
	// holdSeconds is the longest that an eviction waits for the pod's replacement. With 0, none waits.
	// The controller's --max-hold-seconds, which is 600 by default, has the last word.
	// +optional
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	HoldSeconds *int32 `json:"holdSeconds,omitempty"`

	// cordon says whether a cordon starts the replacements where no eviction can wait for them:
	// with holdSeconds 0, with the webhook off, and for game servers. Elsewhere only the eviction does.
	// +optional
	// +kubebuilder:default=true
	Cordon *bool `json:"cordon,omitempty"`

	// taints are the keys of further taints that give notice of a reclaim. Those
	// of Kubernetes, Karpenter, the cluster autoscaler, AWS, GKE and AKS are always read.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')",message="must be a taint's key alone, such as example.com/maintenance, with no value or effect"
	Taints []string `json:"taints,omitempty"`

	// replaceIn applies to a reclaim. SameTarget asks the replica's own target
	// first. OtherTargets is for a pool whose nodes tend to go together.
	// +optional
	// +kubebuilder:default=SameTarget
	ReplaceIn ReplaceIn `json:"replaceIn,omitempty"`
}

// EvacuationStatus lasts from the first evacuating replica until there is none.
type EvacuationStatus struct {
	// since is when it began. An older pod is no replacement, so no eviction waits for one.
	Since metav1.MicroTime `json:"since"`

	// shortReplicas is how much of the total was not available then.
	// +optional
	ShortReplicas int32 `json:"shortReplicas,omitempty"`

	// onTopReplicas is how many more pods were not available then, such as a rollout's surge.
	// +optional
	OnTopReplicas int32 `json:"onTopReplicas,omitempty"`

	// rationed is true once a pod could not be created, as under a quota.
	// +optional
	Rationed bool `json:"rationed,omitempty"`

	// roomUntil is then until when evictions wait for room for one extra pod. It is absent while there is such a pod.
	// +optional
	RoomUntil metav1.MicroTime `json:"roomUntil,omitzero"`
}

// LeavingNode is a node that is about to go, with some of a target's replicas on it.
type LeavingNode struct {
	// name is the node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// reason is the taint, condition or state that says that it is leaving.
	// +kubebuilder:validation:MaxLength=400
	Reason string `json:"reason"`

	// replicas is how many of the target's replicas are evacuating from it.
	Replicas int32 `json:"replicas"`
}

// Eviction is one that has been asked for: of all the Balancer's pods on a leaving node, or of one pod on a node that stays.
type Eviction struct {
	// node is where the pods run.
	// +kubebuilder:validation:MaxLength=253
	Node string `json:"node"`

	// pod is the one pod, if the node stays.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod,omitempty"`

	// uid is that pod's.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	UID types.UID `json:"uid,omitempty"`

	// queued is true while that pod waits for its turn to be replaced.
	// +optional
	Queued bool `json:"queued,omitempty"`

	// since is when it was first asked for, or when its turn began.
	Since metav1.Time `json:"since"`

	// until is when the hold ends.
	Until metav1.Time `json:"until"`

	// held is how many pods wait for a replacement. It is absent until the controller has seen them.
	// +optional
	Held *int32 `json:"held,omitempty"`

	// released names the pods that may be evicted now.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	Released []string `json:"released,omitempty"`
}
