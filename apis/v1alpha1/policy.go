package v1alpha1

import "k8s.io/apimachinery/pkg/util/intstr"

// PolicyName names a way to place replicas.
//
// +kubebuilder:validation:Enum=priority;proportional;cheapest
type PolicyName string

// The policies.
const (
	PolicyPriority     PolicyName = "priority"
	PolicyProportional PolicyName = "proportional"
	PolicyCheapest     PolicyName = "cheapest"
)

// Policy says how replicas are placed and moved.
//
// +kubebuilder:validation:XValidation:rule="has(self.priorities) || self.policyName != 'priority'",fieldPath=".priorities",reason=FieldValueRequired,message="priorities is required when policyName is priority"
// +kubebuilder:validation:XValidation:rule="has(self.proportions) || self.policyName != 'proportional'",fieldPath=".proportions",reason=FieldValueRequired,message="proportions is required when policyName is proportional"
// +kubebuilder:validation:XValidation:rule="has(self.proportions) && self.policyName == 'proportional' ? self.proportions.targetProportions.all(n, self.proportions.targetProportions[n] >= 0) : true",fieldPath=".proportions.targetProportions",message="a weight must not be negative"
// +kubebuilder:validation:XValidation:rule="has(self.proportions) && self.policyName == 'proportional' ? self.proportions.targetProportions.exists(n, self.proportions.targetProportions[n] != 0) : true",fieldPath=".proportions.targetProportions",message="all weights are zero: at least one must be above 0"
// +kubebuilder:validation:XValidation:rule="has(self.groups) ? self.policyName != 'cheapest' || size(self.groups) == 0 : true",fieldPath=".groups",message="cheapest takes no groups: targets of one price already share their replicas"
type Policy struct {
	// policyName is priority, which needs priorities; proportional, which
	// needs proportions; or cheapest, which needs prices and implies fallback.
	PolicyName PolicyName `json:"policyName"`

	// priorities fills one target after another.
	// +optional
	Priorities *Priorities `json:"priorities,omitempty"`

	// proportions shares the replicas by weight.
	// +optional
	Proportions *Proportions `json:"proportions,omitempty"`

	// groups are sets of targets, such as the pools of one zone. The policy names
	// a group as it would a target, and the group's own policy places its share.
	// A blocked target's replicas stay in its group while that has room.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	Groups []Group `json:"groups,omitempty"`

	// fallback runs replicas elsewhere while a target cannot start them. Left
	// out, the Balancer waits for the target and reports Stalled, unless it is cheapest.
	// +optional
	Fallback *Fallback `json:"fallback,omitempty"`

	// easing paces moves. Left out, its fields' defaults apply.
	// +optional
	Easing *Easing `json:"easing,omitempty"`
}

// Group is the targets that its own policy names. Each target is in at most one group.
//
// +kubebuilder:validation:XValidation:rule="has(self.priorities) == (self.policyName == 'priority')",fieldPath=".priorities",message="a group must list its targets in priorities when policyName is priority, and only then"
// +kubebuilder:validation:XValidation:rule="has(self.proportions) == (self.policyName == 'proportional')",fieldPath=".proportions",message="a group must list its targets in proportions when policyName is proportional, and only then"
// +kubebuilder:validation:XValidation:rule="!has(self.proportions) || self.proportions.targetProportions.all(n, self.proportions.targetProportions[n] >= 0)",fieldPath=".proportions.targetProportions",message="a weight must not be negative"
// +kubebuilder:validation:XValidation:rule="!has(self.proportions) || self.proportions.targetProportions.exists(n, self.proportions.targetProportions[n] != 0)",fieldPath=".proportions.targetProportions",message="all weights are zero: at least one must be above 0"
// +kubebuilder:validation:XValidation:rule="self.policyName != 'cheapest'",fieldPath=".policyName",message="a group is priority or proportional"
type Group struct {
	// name identifies the group in the policy and in a PoolDrain. No target may have the same.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// policyName is priority, which needs priorities, or proportional, which
	// needs proportions. Those name targets, and no other group.
	PolicyName PolicyName `json:"policyName"`

	// priorities fills one of the group's targets after another.
	// +optional
	Priorities *Priorities `json:"priorities,omitempty"`

	// proportions shares the group's replicas by weight.
	// +optional
	Proportions *Proportions `json:"proportions,omitempty"`
}

// Priorities are the settings of the priority policy.
type Priorities struct {
	// targetOrder lists names of targets or groups, the most preferred first. Each is filled
	// to its maxReplicas before the next. A target that is not listed gets only
	// its minReplicas.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	TargetOrder []string `json:"targetOrder"`
}

// Rounding names a way to share whole replicas by weight.
//
// +kubebuilder:validation:Enum=DHondt;Webster
type Rounding string

// The roundings.
const (
	RoundingDHondt  Rounding = "DHondt"
	RoundingWebster Rounding = "Webster"
)

// Proportions are the settings of the proportional policy.
//
// +kubebuilder:validation:XValidation:rule="has(self.base) ? self.base.all(n, n in self.targetProportions) : true",fieldPath=".base",message="each key must also have a weight in targetProportions, which may be 0"
type Proportions struct {
	// targetProportions maps names of targets or groups to weights. One with no
	// weight, or weight 0, gets only its minimum and its base.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=100
	// +kubebuilder:validation:XValidation:rule="self.all(n, self[n] <= 2147483647)",message="a weight must not be above 2147483647"
	TargetProportions map[string]int64 `json:"targetProportions"`

	// base maps some of those names to replicas that are placed first. The weights share the
	// rest. Unlike a minimum, a base never raises the total.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	// +kubebuilder:validation:XValidation:rule="self.all(n, self[n] >= 0 && self[n] <= 2147483647)",message="a base must be a whole number from 0 to 2147483647"
	Base map[string]int64 `json:"base,omitempty"`

	// rounding is DHondt, which leans toward the heavier targets and breaks
	// ties by name, or Webster, which rounds to the nearest and breaks ties
	// differently for each Balancer, so that small ones do not share a favourite.
	// +optional
	// +kubebuilder:default=DHondt
	Rounding Rounding `json:"rounding,omitempty"`
}

// Fallback says when a target counts as blocked and how it is probed.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxReturnAfterSeconds) || !has(self.returnAfterSeconds) || self.returnAfterSeconds <= self.maxReturnAfterSeconds",fieldPath=".maxReturnAfterSeconds",message="maxReturnAfterSeconds must not be below returnAfterSeconds"
type Fallback struct {
	// startupTimeoutSeconds is how long a replica may be requested and not
	// available, whatever the cause, before its target is blocked and a
	// substitute is requested elsewhere.
	StartupTimeoutSeconds WideNatural `json:"startupTimeoutSeconds"`

	// unschedulableTimeoutSeconds is how long a replica may have no node, and no
	// node autoscaler's promise of one. With it, a replica is also stuck at once
	// if an autoscaler cannot give it a node, or if its pod cannot be created.
	// Left out, only startupTimeoutSeconds applies, but under cheapest it is 30.
	// +optional
	UnschedulableTimeoutSeconds *Natural `json:"unschedulableTimeoutSeconds,omitempty"`

	// probeReplicas is how many replicas stay requested in a blocked target, to
	// notice when it can start them again. With 0, or under an HPA, it is tried only in rounds.
	// +optional
	// +kubebuilder:default=1
	ProbeReplicas *Natural `json:"probeReplicas,omitempty"`

	// returnAfterSeconds is how long a probe must stay available before
	// replicas return to its target.
	// +optional
	ReturnAfterSeconds Natural `json:"returnAfterSeconds,omitempty"`

	// maxReturnAfterSeconds lets that wait grow. A target that is blocked again
	// within this long of its last return waits twice as long as last time, at
	// least 5 s and at most this long. Left out, the wait does not grow.
	// +optional
	MaxReturnAfterSeconds *Natural `json:"maxReturnAfterSeconds,omitempty"`
}

// Easing holds the budgets of a move. Changes in demand are never eased.
//
// +kubebuilder:validation:XValidation:rule="!(string(self.maxSurge).matches('^0+%?$') && string(self.maxUnavailable).matches('^0+%?$'))",fieldPath=".maxSurge",message="maxSurge and maxUnavailable must not both be 0, or no replica could move"
type Easing struct {
	// maxSurge is how many replicas may be requested above the total: a count,
	// or a percent of the total, rounded up.
	// +optional
	// +kubebuilder:default="25%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 2147483647 : self.matches('^[0-9]{1,4}%$')",message="must be a count from 0 to 2147483647, or a whole percent from 0% to 9999%"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// maxUnavailable is how far available replicas may be taken below the
	// total: a count, or a percent of the total, rounded down. For Fleets the
	// percent is of the servers that are not occupied. Unless maxSurge is 0, a
	// move does not go below sizing.minReplicas.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 2147483647 : self.matches('^(100|0?[0-9]{1,2})%$')",message="must be a count from 0 to 2147483647, or a whole percent from 0% to 100%"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// progressDeadlineSeconds is how long nothing may advance before the
	// Balancer reports Stalled. Stalled changes no replica and clears by itself.
	// +optional
	// +kubebuilder:default=600
	ProgressDeadlineSeconds *Positive `json:"progressDeadlineSeconds,omitempty"`

	// windows are the times at which replicas may return to a target, or move
	// after a change of policy. Demand, fallback, evacuation, drains and bounds
	// never wait. Left out, moves may start at any time.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Windows []Window `json:"windows,omitempty"`
}

// Window is a time for moves that comes round again and again.
type Window struct {
	// start is when it opens, as a cron schedule such as "0 22 * * 1-5".
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^ *(@(hourly|daily|midnight|weekly|monthly|yearly|annually)|[-0-9A-Za-z*?,/]+( +[-0-9A-Za-z*?,/]+){4}) *$')",message="must be a cron schedule of five fields, such as 0 22 * * 1-5, or a word such as @daily; a zone goes in timeZone"
	Start string `json:"start"`

	// durationSeconds is how long it stays open, in time that really passes.
	DurationSeconds Positive `json:"durationSeconds"`

	// timeZone is the IANA name of the zone that start is in, such as Europe/Berlin. Left out, it is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}
