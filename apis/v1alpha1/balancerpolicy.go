package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// PolicyLabel is on each Balancer that a policy has made, and names the policy.
	PolicyLabel = "balancer.x-k8s.io/policy"
	// IgnoreLabel keeps every policy away from a Deployment or a namespace, if its value is "true".
	IgnoreLabel = "balancer.x-k8s.io/ignore"
	// OverridesAnnotation is a Deployment's merge patch of its policy's evacuation, policy.fallback and policy.easing.
	OverridesAnnotation = "balancer.x-k8s.io/overrides"
	// IgnoredAnnotation says, on a Balancer, why those are invalid. Its team may have no right to read the policy.
	IgnoredAnnotation = "balancer.x-k8s.io/overrides-ignored"
)

// BalancerPolicy gives each selected Deployment a Balancer of the same name, which spreads
// its pods over pools. It has only a few of them move at a time.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=balpol
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name goes into a label, so it must be at most 63 characters"
// +kubebuilder:printcolumn:name="Matched",type=integer,JSONPath=".status.matchedDeployments"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.readyDeployments"
// +kubebuilder:printcolumn:name="Moving",type=integer,JSONPath=".status.movingDeployments"
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=".status.waitingDeployments"
// +kubebuilder:printcolumn:name="Trouble",type=integer,JSONPath=".status.troubledDeployments"
// +kubebuilder:printcolumn:name="Skipped",type=integer,JSONPath=".status.skippedDeployments"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=".status.placement"
// +kubebuilder:printcolumn:name="Priority",type=integer,priority=1,JSONPath=".spec.priority"
// +kubebuilder:printcolumn:name="Hourly",type=string,priority=1,JSONPath=".status.cost.hourly"
// +kubebuilder:printcolumn:name="Saving",type=string,priority=1,JSONPath=".status.cost.saving"
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type BalancerPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which Deployments get which Balancer.
	Spec BalancerPolicySpec `json:"spec"`

	// status says how far they have come.
	// +optional
	// +kubebuilder:default={observedGeneration: 0}
	Status BalancerPolicyStatus `json:"status,omitzero"`
}

// BalancerPolicyList is a list of BalancerPolicies.
//
// +kubebuilder:object:root=true
type BalancerPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BalancerPolicy `json:"items"`
}

// BalancerPolicySpec says which Deployments get which Balancer.
type BalancerPolicySpec struct {
	// workloadSelector picks Deployments by their own labels. {} picks all.
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",fieldPath=".matchExpressions",message="operator must be In or NotIn with values, or Exists or DoesNotExist with none"
	WorkloadSelector metav1.LabelSelector `json:"workloadSelector"`

	// namespaceSelector picks namespaces by their labels. Left out, it picks all.
	// kube-system and the controller's own are picked only by name.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",fieldPath=".matchExpressions",message="operator must be In or NotIn with values, or Exists or DoesNotExist with none"
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// priority decides between policies that pick one Deployment. The highest wins, then the first name.
	// +optional
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
	Priority int32 `json:"priority,omitempty"`

	// maxConcurrentMoves is how many Balancers have a turn at once.
	// +optional
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
	MaxConcurrentMoves *int32 `json:"maxConcurrentMoves,omitempty"`

	// template has metadata.labels for the Balancers, and a spec with their targets, policy,
	// evacuation and paused. Every target is a pool. As JSON it may be 128 KiB long.
	Template BalancerTemplate `json:"template"`
}

// BalancerTemplate describes the Balancers of a policy.
type BalancerTemplate struct {
	// metadata is given to each Balancer.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// spec is a Balancer's, with pools only.
	Spec TemplateSpec `json:"spec"`
}

// TemplateMetadata is given to each Balancer.
type TemplateMetadata struct {
	// labels are added to each Balancer.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`
}

// TemplateSpec is the part of a Balancer's spec that a policy sets.
type TemplateSpec struct {
	PlacementRules `json:",inline"`

	// targets are the pools.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="self == oldSelf.orValue([]) || self.all(a, self.exists_one(b, a.name == b.name))",message="duplicate target name: each name must be unique"
	// +kubebuilder:validation:XValidation:rule="self.all(t, !has(t.scaleTargetRef))",message="a BalancerPolicy has only pools: give each target an overlay, and no scaleTargetRef"
	Targets []Target `json:"targets"`

	// policy says how replicas are placed and moved. A single pool needs none.
	// +optional
	Policy *Policy `json:"policy,omitempty"`

	// evacuation replaces the pods on a node that is about to go, while they still serve.
	// +optional
	Evacuation *Evacuation `json:"evacuation,omitempty"`

	// paused pauses all the Balancers at once, and gives none a turn.
	// +optional
	Paused bool `json:"paused,omitempty"`
}
