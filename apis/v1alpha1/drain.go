package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionDrained is True while a PoolDrain is in force, matches a Balancer, and has no replica left.
const ConditionDrained = "Drained"

// PoolDrain empties the targets or groups of some names in every selected
// Balancer, in eased moves and without editing any. It never lowers a total:
// replicas with nowhere to go stay, and are reported. When it ends, they come back.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Names",type=string,JSONPath=".spec.names"
// +kubebuilder:printcolumn:name="Balancers",type=integer,JSONPath=".status.matchedBalancers"
// +kubebuilder:printcolumn:name="Done",type=integer,JSONPath=".status.doneBalancers"
// +kubebuilder:printcolumn:name="Stalled",type=integer,JSONPath=".status.stalledBalancers"
// +kubebuilder:printcolumn:name="Left",type=integer,JSONPath=".status.remainingReplicas"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Drained')].reason"
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=".status.expireTime"
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Drained')].message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type PoolDrain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to empty, in which Balancers, and for how long.
	Spec PoolDrainSpec `json:"spec"`

	// status says how far the Balancers have come.
	// +optional
	Status PoolDrainStatus `json:"status,omitzero"`
}

// PoolDrainList is a list of PoolDrains.
//
// +kubebuilder:object:root=true
type PoolDrainList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PoolDrain `json:"items"`
}

// PoolDrainSpec says what to empty, in which Balancers, and for how long.
type PoolDrainSpec struct {
	// names are the targets or groups to empty, whatever their minimums.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Names []string `json:"names"`

	// namespaceSelector picks namespaces by their labels. Left out, it picks all.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",fieldPath=".matchExpressions",message="operator must be In or NotIn with values, or Exists or DoesNotExist with none"
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// balancerSelector picks Balancers by their own labels. Left out, it picks all.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",fieldPath=".matchExpressions",message="operator must be In or NotIn with values, or Exists or DoesNotExist with none"
	BalancerSelector *metav1.LabelSelector `json:"balancerSelector,omitempty"`

	// durationSeconds is how long after its creation the drain expires. Left
	// out, it lasts until it is deleted.
	// +optional
	DurationSeconds *Positive `json:"durationSeconds,omitempty"`
}

// PoolDrainStatus says how far the Balancers have come. The counts are 0 once the drain has expired.
type PoolDrainStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// matchedBalancers is how many selected Balancers have a target or a group of one of the names.
	// +optional
	MatchedBalancers int32 `json:"matchedBalancers"`

	// doneBalancers is how many of those request no replica there.
	// +optional
	DoneBalancers int32 `json:"doneBalancers"`

	// stalledBalancers is how many cannot finish as things stand.
	// +optional
	StalledBalancers int32 `json:"stalledBalancers"`

	// remainingReplicas is how many replicas are still requested there.
	// +optional
	RemainingReplicas int32 `json:"remainingReplicas"`

	// stalls describes the stalled Balancers, the first 20 by namespace and name.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Stalls []Stall `json:"stalls,omitempty"`

	// expireTime is when durationSeconds ends.
	// +optional
	ExpireTime *metav1.Time `json:"expireTime,omitempty"`

	// conditions holds Drained. While that is False, its reason is Draining,
	// Stalled, NoMatch, Expired or InvalidSpec.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Stall is a Balancer that cannot finish a drain.
type Stall struct {
	// namespace is the Balancer's.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// name is the Balancer's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// replicas is how many it has left in the drained targets.
	Replicas int32 `json:"replicas"`

	// reason is the cause in one word, such as NoRoom or Paused.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`

	// message is what the Balancer says of it, cut to 300 characters.
	// +kubebuilder:validation:MaxLength=300
	Message string `json:"message"`
}
