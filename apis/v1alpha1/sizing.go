package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Demand names what the total is derived from.
//
// +kubebuilder:validation:Enum=Replicas;Allocations;Counter;List
type Demand string

// The sources of demand.
const (
	DemandReplicas    Demand = "Replicas"
	DemandAllocations Demand = "Allocations"
	DemandCounter     Demand = "Counter"
	DemandList        Demand = "List"
)

// ReservedAs says what a Reserved game server counts as.
//
// +kubebuilder:validation:Enum=Demand;Spare
type ReservedAs string

// The ways to count a Reserved game server.
const (
	ReservedAsDemand ReservedAs = "Demand"
	ReservedAsSpare  ReservedAs = "Spare"
)

// MinReplicasMode says when the total's minimum applies.
//
// +kubebuilder:validation:Enum=Always;OnScaleIn
type MinReplicasMode string

// The modes of the total's minimum.
const (
	MinReplicasAlways    MinReplicasMode = "Always"
	MinReplicasOnScaleIn MinReplicasMode = "OnScaleIn"
)

// Sizing turns the demand into the total: demand plus spare plus waiting
// claims, held between minReplicas and maxReplicas.
//
// +kubebuilder:validation:XValidation:rule="has(self.minReplicas) && has(self.maxReplicas) ? self.minReplicas <= self.maxReplicas : true",fieldPath=".minReplicas",message="minReplicas must not be above maxReplicas"
// +kubebuilder:validation:XValidation:rule="has(self.key) == (self.demand in ['Counter', 'List'])",fieldPath=".key",message="key is required when demand is Counter or List, and not allowed otherwise"
// +kubebuilder:validation:XValidation:rule="!has(self.reserved) || self.reserved == 'Demand' || self.demand != 'Replicas'",fieldPath=".reserved",message="Spare needs a demand of Allocations, Counter or List"
type Sizing struct {
	// demand is Replicas, for spec.replicas. The others need every target to be
	// a Fleet. Allocations counts the Allocated and Reserved game servers. Counter
	// and List add up the counts, or the lengths, of key on all game servers.
	// +optional
	// +kubebuilder:default=Replicas
	Demand Demand `json:"demand,omitempty"`

	// key names the counter or the list. Every Fleet's template must have it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`

	// spare is how many replicas run beyond the demand: a count, or a percent
	// of the total below 100%. With Counter or List it is free capacity, in the
	// key's units. Unless demand is Replicas, a percent keeps at least one.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 2147483647 : self.matches('^[0-9]{1,2}%$')",message="must be a count from 0 to 2147483647, or a whole percent below 100% such as 20%"
	Spare *intstr.IntOrString `json:"spare,omitempty"`

	// minSpare is the least that the spare may be, in the same units. It is of use with a percent.
	// +optional
	MinSpare Natural `json:"minSpare,omitempty"`

	// reserved is what a Reserved game server counts as: Demand, the default,
	// or Spare, which makes it part of the buffer as for a FleetAutoscaler.
	// +optional
	Reserved ReservedAs `json:"reserved,omitempty"`

	// scaleInDelaySeconds keeps the total at the highest that was asked for in
	// this long. Growth is never delayed, and neither is a lower maxReplicas.
	// Left out, there is no delay if demand is Replicas. With any other, a game
	// server that is left over stays for up to 3 minutes while matches come and go.
	// +optional
	ScaleInDelaySeconds *Natural `json:"scaleInDelaySeconds,omitempty"`

	// minReplicas is the least that the total may be.
	// +optional
	MinReplicas *WideNatural `json:"minReplicas,omitempty"`

	// minReplicasMode is Always, or OnScaleIn: never shrink below minReplicas,
	// but do not grow to it either.
	// +optional
	// +kubebuilder:default=Always
	MinReplicasMode MinReplicasMode `json:"minReplicasMode,omitempty"`

	// maxReplicas is the most that the total may be. The targets' own minimums
	// outrank it. Left out, there is no limit.
	// +optional
	MaxReplicas *WideNatural `json:"maxReplicas,omitempty"`
}

// ScaleInDelay is what sizing.scaleInDelaySeconds remembers.
type ScaleInDelay struct {
	// unit is the counter or the list whose capacity the sizes are. Left out, they are replicas.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	Unit string `json:"unit,omitempty"`

	// asked is the size that is asked for now.
	Asked int64 `json:"asked"`

	// since is when that last changed. It is set only while scaleInDelaySeconds is left out.
	// +optional
	Since metav1.MicroTime `json:"since,omitzero"`

	// highs are the larger sizes that were asked for within the delay, the largest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Highs []High `json:"highs,omitempty"`
}

// High is a size that is no longer asked for.
type High struct {
	// size is how large it was.
	Size int64 `json:"size"`

	// endTime is when it was last asked for.
	EndTime metav1.MicroTime `json:"endTime"`
}
