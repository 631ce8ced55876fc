package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Balancer spreads one workload's replicas over several scalable targets, and
// moves them between targets without losing availability.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=bal
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.scaleReplicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=".spec.policy.policyName"
// +kubebuilder:printcolumn:name="Demand",type=integer,JSONPath=".status.demand"
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=".status.desiredReplicas"
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=".status.availableReplicas"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.state"
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=".status.placement"
// +kubebuilder:printcolumn:name="Hourly",type=string,priority=1,JSONPath=".status.cost.hourly"
// +kubebuilder:printcolumn:name="Saving",type=string,priority=1,JSONPath=".status.cost.saving"
// +kubebuilder:printcolumn:name="Reason",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Balancer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how many replicas to run, where, and how to move them.
	Spec BalancerSpec `json:"spec"`

	// status says where the replicas are and what the controller waits for.
	// +optional
	// +kubebuilder:default={observedGeneration: 0}
	Status BalancerStatus `json:"status,omitzero"`
}

// BalancerList is a list of Balancers.
//
// +kubebuilder:object:root=true
type BalancerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Balancer `json:"items"`
}

// BalancerSpec says how many replicas to run, where, and how to move them.
//
// +kubebuilder:validation:XValidation:rule="has(self.selector) || has(self.workloadRef) || (has(self.sizing) && self.sizing.demand != 'Replicas')",fieldPath=".selector",reason=FieldValueRequired,message="a selector is required unless workloadRef is set or sizing.demand is Allocations, Counter or List"
// +kubebuilder:validation:XValidation:rule="has(self.sizing) ? self.sizing.demand == 'Replicas' || !has(self.workloadRef) && self.targets.all(t, has(t.scaleTargetRef) && t.scaleTargetRef.kind == 'Fleet' && has(t.scaleTargetRef.apiVersion) && t.scaleTargetRef.apiVersion.startsWith('agones.dev/')) : true",fieldPath=".sizing.demand",message="Allocations, Counter and List are read from game servers, so every target must be an agones.dev Fleet"
// +kubebuilder:validation:XValidation:rule="has(self.workloadRef) || size(self.targets.filter(t, has(t.overlay))) == 0",fieldPath=".workloadRef",reason=FieldValueRequired,message="a target with an overlay needs a workload"
type BalancerSpec struct {
	PlacementRules `json:",inline"`

	// replicas is the demand. An HPA, KEDA or a person owns it. When it is left
	// out, the controller sets it to the demand it last saw, or for a new
	// Balancer to what the targets already run. But a Balancer that has only
	// pools, no sizing and no autoscaler leaves it out, and follows the size of
	// its workload. It is ignored when sizing.demand is Allocations, Counter or List.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas *int32 `json:"replicas,omitempty"`

	// paused stops moves. Changes in demand are still served, in proportion to
	// what each target requested when the pause began. So is fallback, after
	// which the replicas return to that split.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// selector matches the pods of all targets, and no others. It is published
	// on /scale, where an HPA reads it, and may be 64 KiB long. With workloadRef
	// it defaults to the workload's. Otherwise it is required, unless
	// sizing.demand is Allocations, Counter or List.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// workloadRef names a Deployment whose pods are spread over the targets that
	// have an overlay. It keeps its replicas, its ReplicaSets and its rollouts.
	// +optional
	WorkloadRef *WorkloadReference `json:"workloadRef,omitempty"`

	// The rules on targets compare every pair, so they pass over a list that has
	// not changed. Otherwise each write of a status would pay for them.

	// targets are the objects that run the replicas, all in the Balancer's
	// namespace. A target that is removed from the list keeps the size it has;
	// to empty it, first set its maxReplicas to 0. A pool's pods are moved to the others.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="self == oldSelf.orValue([]) || self.all(a, self.exists_one(b, a.name == b.name))",message="duplicate target name: each name must be unique"
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="self == oldSelf.orValue([]) || self.all(a, !has(a.scaleTargetRef) || self.exists_one(b, has(b.scaleTargetRef) && a.scaleTargetRef.name == b.scaleTargetRef.name && a.scaleTargetRef.kind == b.scaleTargetRef.kind && (a.scaleTargetRef.apiVersion == b.scaleTargetRef.apiVersion || (a.scaleTargetRef.apiVersion.contains('/') ? b.scaleTargetRef.apiVersion.startsWith(a.scaleTargetRef.apiVersion.substring(0, a.scaleTargetRef.apiVersion.indexOf('/') + 1)) : !b.scaleTargetRef.apiVersion.contains('/')))))",message="the same object is listed twice: each scaleTargetRef must be unique"
	Targets []Target `json:"targets"`

	// policy says how replicas are placed and moved. A single target needs none.
	// +optional
	Policy *Policy `json:"policy,omitempty"`

	// sizing turns the demand into the total number of replicas. When it is
	// left out, the total is spec.replicas.
	// +optional
	Sizing *Sizing `json:"sizing,omitempty"`

	// evacuation replaces the replicas on a node that is about to go, while
	// they still serve. {} takes the defaults. Left out, nodes are not looked at.
	// +optional
	Evacuation *Evacuation `json:"evacuation,omitempty"`
}

// Target is one object, or one pool of the workload, that runs some of the replicas.
//
// +kubebuilder:validation:XValidation:rule="has(self.minReplicas) && has(self.maxReplicas) ? self.minReplicas <= self.maxReplicas : true",fieldPath=".minReplicas",message="minReplicas must not be above maxReplicas"
// +kubebuilder:validation:XValidation:rule="has(self.minPercent) && has(self.maxPercent) ? self.minPercent <= self.maxPercent : true",fieldPath=".minPercent",message="minPercent must not be above maxPercent"
// +kubebuilder:validation:XValidation:rule="has(self.scaleTargetRef) != has(self.overlay)",fieldPath=".scaleTargetRef",message="exactly one of scaleTargetRef and overlay is required"
// +kubebuilder:validation:XValidation:rule="has(self.overlay) ? self.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$') : true",fieldPath=".name",message="with an overlay it goes into a label, so it must be at most 63 lower-case letters, digits and inner dashes"
type Target struct {
	// name identifies the target in the policy, the status and the metrics.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// scaleTargetRef points to a Deployment, a StatefulSet, an Agones Fleet or
	// any other object with a /scale subresource.
	// +optional
	ScaleTargetRef TargetReference `json:"scaleTargetRef,omitzero"`

	// overlay, in place of scaleTargetRef, makes the target a pool: those pods
	// of spec.workloadRef that carry the overlay. {} leaves them as they are.
	// +optional
	Overlay *Overlay `json:"overlay,omitempty"`

	// price is that of one replica for an hour, such as "0.012", in any one currency.
	// +optional
	// +kubebuilder:validation:MaxLength=19
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,9}([.][0-9]{1,9})?$')",message="must be a number in quotes, with at most 9 digits on each side of a point, and no currency"
	Price string `json:"price,omitempty"`

	// minReplicas is always requested of this target, even when the minimums
	// add up to more than the total or the policy leaves the target out.
	// +optional
	MinReplicas *WideNatural `json:"minReplicas,omitempty"`

	// maxReplicas is the most that this target is raised to. Lowering it starts
	// an eased move, so 0 drains the target. Replicas that no other target has room
	// for stay, unless every target's maximum is 0. Left out, there is no limit.
	// +optional
	MaxReplicas *WideNatural `json:"maxReplicas,omitempty"`

	// minPercent is a minimum in percent of the total, rounded up. The higher
	// of it and minReplicas applies, but it never passes maxReplicas.
	// +optional
	MinPercent *Percent `json:"minPercent,omitempty"`

	// maxPercent is a maximum in percent of the total, rounded down unless the
	// total would not fit. The lower of it and maxReplicas applies, but it never
	// goes below a minimum.
	// +optional
	MaxPercent *Percent `json:"maxPercent,omitempty"`

	// startupTimeoutSeconds replaces policy.fallback.startupTimeoutSeconds for
	// this target. It has no effect without policy.fallback.
	// +optional
	StartupTimeoutSeconds *Natural `json:"startupTimeoutSeconds,omitempty"`
}

// TargetReference names an object in the Balancer's namespace.
type TargetReference struct {
	// apiVersion is the object's API group and version, such as apps/v1.
	// +optional
	// +kubebuilder:default="v1"
	// +kubebuilder:validation:MaxLength=128
	APIVersion string `json:"apiVersion,omitempty"`

	// kind is the object's kind, such as Deployment.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self != '.' && self != '..' && !self.contains('/') && !self.contains('%')",message="must name an object: not . or .., and without / or %"
	Name string `json:"name"`
}
