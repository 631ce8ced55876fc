package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// ClaimLabel is put on an allocated game server. Its value is the claim's UID.
	ClaimLabel = "balancer.x-k8s.io/claim"
	// ClaimFinalizer keeps a claim while an allocation for it may be in flight.
	ClaimFinalizer = "balancer.x-k8s.io/allocation"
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

	// spec names the Balancer, the time limits and what to pass to the game server. It cannot be changed.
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

// ReplicaClaimSpec names the Balancer, the time limits and what to pass to the game server.
type ReplicaClaimSpec struct {
	// balancerName is a Balancer in the claim's namespace whose sizing.demand is Allocations, Counter or List.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	BalancerName string `json:"balancerName"`

	// timeoutSeconds is how long to wait for a game server before the claim expires.
	// +optional
	// +kubebuilder:default=300
	TimeoutSeconds *Positive `json:"timeoutSeconds,omitempty"`

	// ttlSecondsAfterFinished is how long a Finished or Expired claim is kept.
	// +optional
	// +kubebuilder:default=300
	TTLSecondsAfterFinished *Natural `json:"ttlSecondsAfterFinished,omitempty"`

	// metadata is put on the game server in the same write that allocates it.
	// +optional
	Metadata *ServerMetadata `json:"metadata,omitempty"`
}

// ServerMetadata is what a claim passes to its game server.
type ServerMetadata struct {
	// labels are added to the game server's.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !k.matches('^[^/]{254}'))",message="each key must be a name of at most 63 letters, digits and inner -_. with an optional DNS prefix, such as example.com/mode"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('balancer.x-k8s.io/') && (!k.startsWith('agones.dev/') || k.startsWith('agones.dev/sdk-')))",message="keys under balancer.x-k8s.io/ and agones.dev/ belong to the controllers; only agones.dev/sdk- may be set"
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// annotations are added to the game server's. Their values may have 60,000 characters in all.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !k.matches('^[^/]{254}'))",message="each key must be a name of at most 63 letters, digits and inner -_. with an optional DNS prefix, such as example.com/mode"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('balancer.x-k8s.io/') && (!k.startsWith('agones.dev/') || k.startsWith('agones.dev/sdk-')))",message="keys under balancer.x-k8s.io/ and agones.dev/ belong to the controllers; only agones.dev/sdk- may be set"
	// +kubebuilder:validation:XValidation:rule="self.map(k, size(self[k])).sum() <= 60000",message="the values may have at most 60000 characters in all"
	Annotations map[string]string `json:"annotations,omitempty"`
}

// LabelValue is the value of a label.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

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

	// readyTime is when the claim got its game server.
	// +optional
	ReadyTime *metav1.Time `json:"readyTime,omitempty"`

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
