package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// WorkloadReference names a Deployment in the Balancer's namespace.
type WorkloadReference struct {
	// apiVersion is apps/v1.
	// +optional
	// +kubebuilder:default="apps/v1"
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self == 'apps/v1'",message="must be apps/v1: only a Deployment can be spread over pools"
	APIVersion string `json:"apiVersion,omitempty"`

	// kind is Deployment.
	// +optional
	// +kubebuilder:default=Deployment
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == 'Deployment'",message="must be Deployment: list any other kind under targets, with a scaleTargetRef"
	Kind string `json:"kind,omitempty"`

	// name is the Deployment's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=240
	Name string `json:"name"`
}

// Overlay is how one pool's pods differ from the workload's template. As JSON it may be 32 KiB long.
type Overlay struct {
	// nodeSelector is merged over the workload's, key by key.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// nodeRequirements are added to the workload's required node affinity.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	NodeRequirements []NodeRequirement `json:"nodeRequirements,omitempty"`

	// tolerations are added to the workload's.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tolerations []Toleration `json:"tolerations,omitempty"`

	// labels are added to the pods.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// patch is a strategic merge patch of the pod template, and is applied last.
	// It must leave the pods within the workload's selector, and may not change
	// their pod-template-hash, owners or nodeName.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// NodeRequirement is a condition on a node's label.
type NodeRequirement struct {
	// key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// operator is In, NotIn, Exists or DoesNotExist.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator string `json:"operator"`

	// values are for In and NotIn.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitempty"`
}

// Toleration has the fields of a pod's.
type Toleration struct {
	// key is the taint's key. Left out, any key is tolerated.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key,omitempty"`

	// operator is Equal, the default, or Exists for any value.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	Operator string `json:"operator,omitempty"`

	// value is the taint's value.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`

	// effect is NoSchedule, PreferNoSchedule or NoExecute. Left out, it is any of them.
	// +optional
	// +kubebuilder:validation:Enum="";NoSchedule;PreferNoSchedule;NoExecute
	Effect string `json:"effect,omitempty"`

	// tolerationSeconds is how long a pod stays after a NoExecute taint. Left out, it stays.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
	TolerationSeconds *int64 `json:"tolerationSeconds,omitempty"`
}

// Hold says why a workload's pods are not moved.
type Hold string

// The holds.
const (
	// HoldRollout lasts while the Deployment replaces its pods itself.
	HoldRollout Hold = "Rollout"
	// HoldRunsOnce is for a Deployment whose pods must not run beside their replacements.
	HoldRunsOnce Hold = "RunsOnce"
)

// AnyPool says why new pods are not kept to one pool.
type AnyPool string

// The reasons.
const (
	AnyPoolForRoom   AnyPool = "Room"
	AnyPoolForSpread AnyPool = "Spread"
)

// WorkloadStatus describes the Deployment whose pods the pools hold.
type WorkloadStatus struct {
	// uid identifies the Deployment that the rest describes.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	UID types.UID `json:"uid"`

	// follows is true while the demand is the Deployment's own spec.replicas.
	// Otherwise the Balancer sets that field.
	// +optional
	Follows bool `json:"follows,omitempty"`

	// version is the pod-template-hash of its newest ReplicaSet.
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version"`

	// workingVersion is the latest of which a pod has been available. Until a
	// version has worked, only a lack of nodes lets its pods block a pool.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	WorkingVersion string `json:"workingVersion,omitempty"`

	// hold is Rollout or RunsOnce while new pods are steered and none is moved.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Hold Hold `json:"hold,omitempty"`

	// anyPool is set while a new pod only prefers the pool that it is steered to. It is Room while
	// pods have to find room with no scout, and Spread while the template's spread needs it.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	AnyPool AnyPool `json:"anyPool,omitempty"`

	// onTrial is true while the rest of the status describes a turn in which the Balancer tries pools for its policy.
	// +optional
	OnTrial bool `json:"onTrial,omitempty"`

	// retired names the copies of the Deployment that an earlier release made, while they are emptied into the pools.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	Retired []string `json:"retired,omitempty"`

	// emptyCopies names those that have been emptied. Their owner can delete them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	EmptyCopies []string `json:"emptyCopies,omitempty"`
}

// Release follows a Deployment's rollout of a new pod template.
type Release struct {
	// startTime is when the rollout was first seen.
	StartTime metav1.MicroTime `json:"startTime"`

	// lastAdvanceTime is when a new pod last became available. The Deployment's
	// progressDeadlineSeconds counts from here. It is absent while the rollout is not waited for.
	// +optional
	LastAdvanceTime metav1.MicroTime `json:"lastAdvanceTime,omitzero"`

	// availableReplicas is how many new pods are sure to have been available.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas,omitempty"`

	// followsStuck is true if it replaces a rollout that had left the target blocked.
	// +optional
	FollowsStuck bool `json:"followsStuck,omitempty"`
}
