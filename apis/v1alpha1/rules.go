package v1alpha1

// The types in this file carry the rules that several fields share. Integers
// have a rule beside their range, because OpenAPI takes 3.0000000000000004 for one and Go does not.

// Natural is a whole number from 0 up.
//
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=2147483647
// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
type Natural = int32

// WideNatural is a Natural in an int64, so that a larger value, which the kubernetes/autoscaler schema admits, can be read and reported.
//
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=2147483647
// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
type WideNatural = int64

// Positive is a whole number from 1 up.
//
// +kubebuilder:validation:Minimum=1
// +kubebuilder:validation:Maximum=2147483647
// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
type Positive = int32

// Percent is a whole number from 0 to 100.
//
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=100
// +kubebuilder:validation:XValidation:rule="type(self) == int",message="must be a whole number"
type Percent = int32

// PlacementRules has no fields. A spec that embeds it gets the rules that tie its policy to its targets.
//
// +kubebuilder:validation:XValidation:rule="has(self.policy) || size(self.targets) <= 1",fieldPath=".policy",reason=FieldValueRequired,message="a policy is required with more than one target"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && has(self.policy.priorities) && self.policy.policyName == 'priority' ? self.policy.priorities.targetOrder.all(n, self.targets.exists(t, t.name == n) || has(self.policy.groups) && self.policy.groups.exists(g, g.name == n)) : true",fieldPath=".policy.priorities.targetOrder",message="names an unknown target or group: each entry must be the name of one of spec.targets or spec.policy.groups"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && has(self.policy.proportions) && self.policy.policyName == 'proportional' ? size(self.targets.filter(t, t.name in self.policy.proportions.targetProportions)) + (has(self.policy.groups) ? size(self.policy.groups.filter(g, g.name in self.policy.proportions.targetProportions)) : 0) >= size(self.policy.proportions.targetProportions) : true",fieldPath=".policy.proportions.targetProportions",message="names an unknown target or group: each key must be the name of one of spec.targets or spec.policy.groups"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g, !self.targets.exists(t, t.name == g.name)) : true",fieldPath=".policy.groups",message="a group has the name of a target: a policy could not tell them apart"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g, has(g.priorities) ? size(self.targets.filter(t, t.name in g.priorities.targetOrder)) >= size(g.priorities.targetOrder) : !has(g.proportions) || size(self.targets.filter(t, t.name in g.proportions.targetProportions)) >= size(g.proportions.targetProportions)) : true",fieldPath=".policy.groups",message="a group names an unknown target, or one twice: each member must be the name of one of spec.targets"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && has(self.policy.groups) ? self.targets.all(t, size(self.policy.groups.filter(g, has(g.priorities) ? t.name in g.priorities.targetOrder : has(g.proportions) && t.name in g.proportions.targetProportions)) <= ((self.policy.policyName == 'priority' ? has(self.policy.priorities) && t.name in self.policy.priorities.targetOrder : has(self.policy.proportions) && t.name in self.policy.proportions.targetProportions) ? 0 : 1)) : true",fieldPath=".policy.groups",message="groups overlap: a target may be in one group, and the policy then names only that group"
// +kubebuilder:validation:XValidation:rule="has(self.policy) && self.policy.policyName == 'cheapest' ? self.targets.all(t, has(t.price)) : true",fieldPath=".targets",message="every target needs a price when policyName is cheapest"
type PlacementRules struct{}
