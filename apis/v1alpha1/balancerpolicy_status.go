package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BalancerPolicyStatus says how far the Deployments have come. It is also all that the controller needs to resume after a restart.
type BalancerPolicyStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// matchedDeployments is how many the selectors pick. Each is in one of the other counts.
	// +optional
	MatchedDeployments int32 `json:"matchedDeployments"`

	// readyDeployments is how many have no pod to move.
	// +optional
	ReadyDeployments int32 `json:"readyDeployments"`

	// movingDeployments is how many are taking their turn.
	// +optional
	MovingDeployments int32 `json:"movingDeployments"`

	// waitingDeployments is how many wait for a turn, a window or the trial.
	// +optional
	WaitingDeployments int32 `json:"waitingDeployments"`

	// pausedDeployments is how many their owners have paused.
	// +optional
	PausedDeployments int32 `json:"pausedDeployments"`

	// troubledDeployments is how many have a Balancer in trouble or on its fallback, or have invalid overrides.
	// +optional
	TroubledDeployments int32 `json:"troubledDeployments"`

	// skippedDeployments is how many get no Balancer.
	// +optional
	SkippedDeployments int32 `json:"skippedDeployments"`

	// skipped says why, for the first 100.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Skipped []Skip `json:"skipped,omitempty"`

	// ignoredOverrides names the first 100 Deployments whose overrides are invalid, and says why. They get the template as it is.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	IgnoredOverrides []Skip `json:"ignoredOverrides,omitempty"`

	// incidents adds up those of the Balancers that began together, up to 10 s ago. It has the last 5 that
	// left several Deployments short, and the last 3 others, oldest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Incidents []Incident `json:"incidents,omitempty"`

	// placement is for people to read, as a Balancer's is.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Placement string `json:"placement,omitempty"`

	// cost is the sum of the Balancers', up to 10 s ago.
	// +optional
	Cost *Cost `json:"cost,omitempty"`

	// pools sums each pool over the Balancers.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=201
	Pools []PoolStatus `json:"pools,omitempty"`

	// turns names the Balancers that may move or probe now.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Turns []Turn `json:"turns,omitempty"`

	// trial is set while only a few Deployments have the template.
	// +optional
	Trial *Trial `json:"trial,omitempty"`

	// memory is what the controller keeps between passes.
	// +optional
	Memory PolicyMemory `json:"memory,omitzero"`

	// conditions are Ready, Reconciling and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Skip is a Deployment that a policy picks, and that does not get what it asks for.
type Skip struct {
	// deployment is NAMESPACE/NAME.
	// +kubebuilder:validation:MaxLength=317
	Deployment string `json:"deployment"`

	Cause `json:",inline"`
}

// PoolStatus is one pool in all the Balancers of a policy.
type PoolStatus struct {
	// name is the pool's. The pods that are in none are under "(none)".
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// availableReplicas is how many of its pods are available, up to 10 s ago.
	AvailableReplicas int32 `json:"availableReplicas"`

	// blockedDeployments is how many have the pool blocked.
	// +optional
	BlockedDeployments int32 `json:"blockedDeployments,omitempty"`

	// backSince is when a probe showed that it works again. It is absent once another Balancer has found that it does not.
	// +optional
	BackSince metav1.MicroTime `json:"backSince,omitzero"`
}

// TurnReason says what a turn is for.
type TurnReason string

// The reasons for a turn.
const (
	// TurnTrial has a Balancer run one pod in each of some pools, and move no other.
	TurnTrial TurnReason = "Trial"
	// TurnMove lets it move.
	TurnMove TurnReason = "Move"
	// TurnProbe is to probe some blocked pools.
	TurnProbe TurnReason = "Probe"
	// TurnReturn lifts its blocks on some pools that another's probe has shown to work.
	TurnReturn TurnReason = "Return"
)

// Turn lets one Balancer of a policy move or probe.
type Turn struct {
	// deployment is NAMESPACE/NAME.
	// +kubebuilder:validation:MaxLength=317
	Deployment string `json:"deployment"`

	// reason is Trial, Move, Probe or Return.
	// +kubebuilder:validation:MaxLength=32
	Reason TurnReason `json:"reason"`

	// pools are those that it tries, probes or returns to.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=63
	Pools []string `json:"pools,omitempty"`

	// since is when it began with this reason and these pools.
	Since metav1.MicroTime `json:"since"`

	// heldSince is when the Deployment got the turn, if that was earlier and for something else.
	// +optional
	HeldSince metav1.MicroTime `json:"heldSince,omitzero"`
}

// Trial follows a template that has yet to show that it works.
type Trial struct {
	// template is a digest of it.
	// +kubebuilder:validation:MaxLength=64
	Template string `json:"template"`

	// deployments are those that try it, as NAMESPACE/NAME.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:MaxLength=317
	Deployments []string `json:"deployments,omitempty"`

	// untriedPools have a new overlay, with which no pod has been available yet.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	UntriedPools []string `json:"untriedPools,omitempty"`

	// witnesses has, for an untried pool, the namespace whose pod has run there, if that needs a second to bear it out.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	Witnesses map[string]string `json:"witnesses,omitempty"`

	// excused are namespaces in which no pod could be created, as under a quota. No pool waits for them to be its second.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:items:MaxLength=63
	Excused []string `json:"excused,omitempty"`

	// passedOver are the last Deployments that tried it, and gave way to others.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:items:MaxLength=317
	PassedOver []string `json:"passedOver,omitempty"`

	// since is when the present round began. After it, other Deployments try. It is absent while none may move.
	// +optional
	Since metav1.MicroTime `json:"since,omitzero"`

	// rounds is how many have ended since the trial last advanced. Each is twice as long as the last, up to an hour.
	// +optional
	Rounds int32 `json:"rounds,omitempty"`

	// obstacle is why the trial is stalled, if it is.
	// +optional
	// +kubebuilder:validation:MaxLength=1000
	Obstacle string `json:"obstacle,omitempty"`
}

// PolicyMemory is what the controller keeps about a policy between passes.
type PolicyMemory struct {
	// proven is the last template that passed its trial.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Proven *TemplateSpec `json:"proven,omitempty"`

	// making names the Deployments whose Balancers are being created.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=317
	Making []string `json:"making,omitempty"`

	// failedMoves names the Deployments whose last turn to move got nowhere. They count as troubled, and try again after the others.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=317
	FailedMoves []string `json:"failedMoves,omitempty"`

	// lastTurn is the Deployment that was last given one. The next namespace in order of name comes first.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	LastTurn string `json:"lastTurn,omitempty"`
}
