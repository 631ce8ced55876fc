package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// ClaimLabel is put on an allocated game server. Its value is the claim's UID.
	ClaimLabel = "balancer.x-k8s.io/claim"
	// ConditionBound is True while a ReplicaClaim has a game server.
	ConditionBound = "Bound"
)

// ReplicaClaim asks a Balancer of Agones Fleets for one game server, which is
// started if none is free and is not replaced when its session ends.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rclaim
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Balancer",type=string,JSONPath=".spec.balancerName"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=".status.address"
// +kubebuilder:printcolumn:name="Port",type=integer,JSONPath=".status.ports[0].port"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Bound')].reason"
// +kubebuilder:printcolumn:name="Server",type=string,priority=1,JSONPath=".status.gameServerName"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ReplicaClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the Balancer and the time limits. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: create another claim"
	Spec ReplicaClaimSpec `json:"spec"`

	// status holds the game server's address once there is one.
	// +optional
	Status ReplicaClaimStatus `json:"status,omitzero"`
}

// ReplicaClaimList is a list of ReplicaClaims.
//
// +kubebuilder:object:root=true
type ReplicaClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ReplicaClaim `json:"items"`
}

// ReplicaClaimSpec names the Balancer and the time limits.
type ReplicaClaimSpec struct {
	// balancerName is a Balancer in the claim's namespace whose sizing.demand is Allocations.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	BalancerName string `json:"balancerName"`

	// timeoutSeconds is how long to wait for a game server before the claim expires.
	// +optional
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`

	// ttlSecondsAfterFinished is how long a Finished or Expired claim is kept.
	// +optional
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// ClaimPhase says how far a claim has come.
type ClaimPhase string

// The phases of a claim.
const (
	// ClaimPending waits for a game server.
	ClaimPending ClaimPhase = "Pending"
	// ClaimBound has one.
	ClaimBound ClaimPhase = "Bound"
	// ClaimFinished had one, and its session has ended.
	ClaimFinished ClaimPhase = "Finished"
	// ClaimExpired got none in time.
	ClaimExpired ClaimPhase = "Expired"
)

// ReplicaClaimStatus holds the game server's address once there is one.
type ReplicaClaimStatus struct {
	// phase is Pending, Bound, Finished or Expired.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Phase ClaimPhase `json:"phase,omitempty"`

	// target is the Balancer's name for the Fleet that holds the game server.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Target string `json:"target,omitempty"`

	// gameServerName is the allocated GameServer.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	GameServerName string `json:"gameServerName,omitempty"`

	// address is where players connect.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Address string `json:"address,omitempty"`

	// ports are the game server's ports at that address.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1024
	Ports []Port `json:"ports,omitempty"`

	// allocationTime is set while an allocation for this claim may be in
	// flight. No second one is tried until that can no longer succeed.
	// +optional
	AllocationTime *metav1.MicroTime `json:"allocationTime,omitempty"`

	// finishTime is when the claim became Finished or Expired.
	// +optional
	FinishTime *metav1.MicroTime `json:"finishTime,omitempty"`

	// conditions holds Bound, whose reason says what a Pending claim waits for.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Port is one port of a game server.
type Port struct {
	// name is the port's name in the Fleet's template.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// port is the number to connect to.
	Port int32 `json:"port"`
}
