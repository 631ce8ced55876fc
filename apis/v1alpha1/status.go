package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The conditions of a Balancer. Each is True or False, and all but Evacuating are always present.
const (
	// ConditionBalancing is True when the controller can act on the Balancer.
	ConditionBalancing = "Balancing"
	// ConditionReady is True when every target is at its goal or waits for a window, the total is available, and no release is under way.
	ConditionReady = "Ready"
	// ConditionReconciling is True while a move, a resize or a release is under way.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is True when nothing has advanced for the progress
	// deadline, or the spec cannot be acted on.
	ConditionStalled = "Stalled"
	// ConditionFallbackActive is True while replicas run elsewhere because a target is blocked.
	ConditionFallbackActive = "FallbackActive"
	// ConditionScalingLimited is True when a maximum holds the total below what was asked.
	ConditionScalingLimited = "ScalingLimited"
	// ConditionHeldAtMinimum is True when a minimum, or the scale-in delay, holds the total above what was asked.
	ConditionHeldAtMinimum = "HeldAtMinimum"
	// ConditionConflict is True when something else also scales a target.
	ConditionConflict = "Conflict"
	// ConditionEvacuating is True while replicas are on leaving nodes. It is present only with spec.evacuation.
	ConditionEvacuating = "Evacuating"
)

// BalancerStatus says where the replicas are and what the controller waits
// for. It is also all that the controller needs to resume after a restart.
type BalancerStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// state is the first of these that is true: Stalled, Conflict, MissingTarget,
	// TargetError, NoRoom, Fallback, Releasing, Evacuating, Paused, Moving, Waiting, Scaling, Ready.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	State string `json:"state,omitempty"`

	// placement is for people to read. It names the targets that have replicas, as in
	// spot=0/1,on-demand=10. Two numbers are the available and the requested replicas.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Placement string `json:"placement,omitempty"`

	// replicas is how many replicas exist across the targets. While replicas are
	// starting, it may be up to 30 s old.
	// +optional
	Replicas int32 `json:"replicas"`

	// selector is spec.selector, or the workload's, as a string, for /scale.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	Selector string `json:"selector"`

	// scaleReplicas is the spec.replicas last observed. /scale reports it as the
	// current size, so that an HPA never mistakes a surge, a probe or a spare
	// for demand.
	// +optional
	ScaleReplicas *int32 `json:"scaleReplicas,omitempty"`

	// demand is spec.replicas, or with Allocations the occupied game servers. With
	// Counter or List it is the sum over all game servers, and up to 30 s old.
	// +optional
	Demand int32 `json:"demand"`

	// freeCapacity is, with Counter or List, how much more the available game
	// servers can hold. It is up to 30 s old.
	// +optional
	FreeCapacity *int32 `json:"freeCapacity,omitempty"`

	// desiredReplicas is the total: the demand after sizing and the targets' bounds.
	// +optional
	DesiredReplicas int32 `json:"desiredReplicas"`

	// availableReplicas is how many requested replicas are available.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`

	// cost is set if every target has a price. It has hourly, dearestHourly and saving.
	// +optional
	Cost *Cost `json:"cost,omitempty"`

	// targets has one entry for each of spec.targets. After those, named
	// deployment/NAME, come the workload's pods that are in no pool, and its retired copies.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=201
	Targets []TargetStatus `json:"targets,omitempty"`

	// workload describes spec.workloadRef.
	// +optional
	Workload *WorkloadStatus `json:"workload,omitempty"`

	// balancerPolicy names the one that made the Balancer.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	BalancerPolicy string `json:"balancerPolicy,omitempty"`

	// neededTurn is what it asks of that policy.
	// +optional
	NeededTurn *NeededTurn `json:"neededTurn,omitempty"`

	// evictions are those that wait for a replacement, or lately did.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Evictions []Eviction `json:"evictions,omitempty"`

	// evacuation is what the controller keeps while replicas are evacuating.
	// +optional
	Evacuation *EvacuationStatus `json:"evacuation,omitempty"`

	// incidents has the last 5 in which replicas were short, and the last 3 in which none was, oldest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Incidents []Incident `json:"incidents,omitempty"`

	// progress follows the move or resize that is under way.
	// +optional
	Progress *Progress `json:"progress,omitempty"`

	// surplusReplicas is how far above the total the requests are meant to be,
	// for a move's surge, probes, and stuck or evacuating replicas.
	// +optional
	SurplusReplicas int32 `json:"surplusReplicas,omitempty"`

	// deferredReplicas is how many replicas wait for a window or a turn to move.
	// +optional
	DeferredReplicas int32 `json:"deferredReplicas,omitempty"`

	// nextWindowTime is when the next window opens. It is set while replicas wait for it.
	// +optional
	NextWindowTime *metav1.Time `json:"nextWindowTime,omitempty"`

	// scaleInDelay is set with sizing.scaleInDelaySeconds, and while that is left out for game servers.
	// +optional
	ScaleInDelay *ScaleInDelay `json:"scaleInDelay,omitempty"`

	// pausedTotal is the total at which the targets' pausedReplicas were taken.
	// +optional
	PausedTotal int32 `json:"pausedTotal,omitempty"`

	// conditions are Balancing, Ready, Reconciling, Stalled, FallbackActive,
	// ScalingLimited, HeldAtMinimum, Conflict and, with spec.evacuation, Evacuating.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NeededTurn says what a policy's Balancer would do with a turn.
type NeededTurn struct {
	// reason is Move or Probe. It is absent while the Balancer asks for no new turn.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Reason TurnReason `json:"reason,omitempty"`

	// moving is true during a move, which it would finish in a turn that it already has.
	// +optional
	Moving bool `json:"moving,omitempty"`

	// blockedPools are those that it would return to, if a probe showed that they work.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=201
	// +kubebuilder:validation:items:MaxLength=253
	BlockedPools []string `json:"blockedPools,omitempty"`

	// probeUp is true while a probe is available in one of those.
	// +optional
	ProbeUp bool `json:"probeUp,omitempty"`

	// movesTo are the pools that its move would fill, if none is blocked and the pods come from other pools.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=201
	// +kubebuilder:validation:items:MaxLength=253
	MovesTo []string `json:"movesTo,omitempty"`
}

// Progress follows a move or a resize.
type Progress struct {
	// startTime is when the Balancer left its goal.
	StartTime metav1.MicroTime `json:"startTime"`

	// lastAdvanceTime is when it last came closer. The progress deadline counts from here.
	LastAdvanceTime metav1.MicroTime `json:"lastAdvanceTime"`

	// remaining is the closest it has come: replicas still to become available
	// plus replicas still to remove.
	Remaining int64 `json:"remaining"`

	// moving is true once replicas have had to leave one target for another.
	// +optional
	Moving bool `json:"moving,omitempty"`
}

// TargetState sums up a target in one word.
type TargetState string

// The states of a target.
const (
	// TargetSteady is at its goal.
	TargetSteady TargetState = "Steady"
	// TargetFilling has fewer available replicas than its goal.
	TargetFilling TargetState = "Filling"
	// TargetDraining has replicas that belong elsewhere.
	TargetDraining TargetState = "Draining"
	// TargetWaiting stays away from its goal until a window opens, or its Balancer has a turn.
	TargetWaiting TargetState = "Waiting"
	// TargetEvacuating is at its goal, and also has replicas on leaving nodes.
	TargetEvacuating TargetState = "Evacuating"
	// TargetBlocked could not start its replicas in time.
	TargetBlocked TargetState = "Blocked"
	// TargetMissing does not exist.
	TargetMissing TargetState = "Missing"
	// TargetUnknown cannot be read or written, or something else scales it.
	TargetUnknown TargetState = "Unknown"
)

// TargetStatus describes one target.
type TargetStatus struct {
	// name is the target's name in spec.targets.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// group is the group that the target is in.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group,omitempty"`

	// drainedBy is the PoolDrain that names the target or its group, or the first by name if several do.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	DrainedBy string `json:"drainedBy,omitempty"`

	// state is Steady, Filling, Draining, Waiting, Evacuating, Blocked, Missing or Unknown.
	// +kubebuilder:validation:MaxLength=32
	State TargetState `json:"state"`

	// goalReplicas is how many replicas the policy places here, given which
	// targets are blocked or missing.
	GoalReplicas int32 `json:"goalReplicas"`

	// requestedReplicas is how many replicas are asked of the target. It is
	// recorded just before the target is scaled.
	RequestedReplicas int32 `json:"requestedReplicas"`

	// availableReplicas is how many of the requested replicas are available.
	AvailableReplicas int32 `json:"availableReplicas"`

	// stuckReplicas is how many requested replicas of a blocked target are not
	// available, probes included. It is 0 while replicas are returning.
	// +optional
	StuckReplicas int32 `json:"stuckReplicas,omitempty"`

	// evacuatingReplicas is how many replicas are on leaving nodes. They are
	// requested on top of the goal, and are available for as long as they serve.
	// +optional
	EvacuatingReplicas int32 `json:"evacuatingReplicas,omitempty"`

	// leavingNodes are the nodes that those are on, the first 8 by name.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	LeavingNodes []LeavingNode `json:"leavingNodes,omitempty"`

	// occupiedReplicas is how many game servers are Allocated or Reserved, or how many of a pool's pods may not be moved.
	// +optional
	OccupiedReplicas int32 `json:"occupiedReplicas,omitempty"`

	// version is a digest of a Deployment's pod template.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`

	// image is the image of a Deployment's first container.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	Image string `json:"image,omitempty"`

	// release is set while a Deployment has yet to finish rolling that version out.
	// +optional
	Release *Release `json:"release,omitempty"`

	// reason is the cause of the state in one word.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason,omitempty"`

	// message explains the state.
	// +optional
	// +kubebuilder:validation:MaxLength=1000
	Message string `json:"message,omitempty"`

	// cause is why replicas do not start, in the cluster's own words.
	// +optional
	Cause *Cause `json:"cause,omitempty"`

	// polled is set while the controller lacks a right to the target's kind, and
	// so reads it on a timer. Its reason is WatchForbidden or ScaleOnly.
	// +optional
	Polled *Cause `json:"polled,omitempty"`

	// blocked is set while the target is blocked.
	// +optional
	Blocked *Blocked `json:"blocked,omitempty"`

	// overwrites is set once something else has changed the target's replicas.
	// +optional
	Overwrites *Overwrites `json:"overwrites,omitempty"`

	// memory is what the controller keeps about the target between decisions.
	// +optional
	Memory TargetMemory `json:"memory,omitzero"`
}

// Cause says why something is so.
type Cause struct {
	// reason is one word, such as Unschedulable or ImagePullBackOff.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`

	// message gives the details, cut to 300 characters.
	// +kubebuilder:validation:MaxLength=300
	Message string `json:"message"`
}

// ProbePhase says what is being tried in a blocked target.
type ProbePhase string

// The phases of probing.
const (
	// ProbeResting keeps probeReplicas requested between rounds.
	ProbeResting ProbePhase = "Resting"
	// ProbeOpen keeps none, and has new replicas try the target first.
	ProbeOpen ProbePhase = "Open"
	// ProbeRetrying keeps a wider round of probes requested.
	ProbeRetrying ProbePhase = "Retrying"
	// ProbeReturning brings replicas back, in the steps of a move.
	ProbeReturning ProbePhase = "Returning"
)

// Blocked describes a blocked target and its probes.
type Blocked struct {
	// since is when the target was blocked.
	Since metav1.MicroTime `json:"since"`

	// reason is what blocked it: StartupTimeout, UnschedulableTimeout, Refused or NodeLeaving.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason,omitempty"`

	// room is how many replicas the target has shown that it can hold.
	Room int32 `json:"room"`

	// awaited is how many more replicas have a node or the promise of one, and so get no substitute.
	// +optional
	Awaited int32 `json:"awaited,omitempty"`

	// awaitedUntil is when their start-up timeout ends.
	// +optional
	AwaitedUntil metav1.MicroTime `json:"awaitedUntil,omitzero"`

	// backedOff is true while the cluster autoscaler is taken to back off from the target's nodes. No probe then stands between rounds.
	// +optional
	BackedOff bool `json:"backedOff,omitempty"`

	// needed is true while the target would get more replicas if it worked. Only then is it probed.
	// +optional
	Needed bool `json:"needed,omitempty"`

	// phase is Resting, Open, Retrying or Returning.
	// +kubebuilder:validation:MaxLength=32
	Phase ProbePhase `json:"phase"`

	// until is when the next round starts or, during a round, when it is given up.
	Until metav1.MicroTime `json:"until"`

	// width is how many probes the latest round keeps in flight.
	Width int32 `json:"width"`

	// retries counts the rounds since a probe last came up. The rest between rounds grows with it.
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// probeUpSince is when a probe became available, while returnAfterSeconds runs.
	// +optional
	ProbeUpSince *metav1.MicroTime `json:"probeUpSince,omitempty"`

	// probeTaken is true if a probe has been allocated, or is needed for the total,
	// while returnAfterSeconds runs. The wait goes on all the same.
	// +optional
	ProbeTaken bool `json:"probeTaken,omitempty"`

	// replicasToReturn is how many more replicas must become available to complete a return.
	// +optional
	ReplicasToReturn int32 `json:"replicasToReturn,omitempty"`

	// fullAt is how many game servers a Fleet had when new ones could start only as matches
	// ended. While matches come and go, it stays blocked until it has more, or its share fits.
	// +optional
	FullAt int32 `json:"fullAt,omitempty"`

	// unready is true if the stuck replicas all ran, without being ready, when the
	// block began or a round or a rest last ended.
	// +optional
	Unready bool `json:"unready,omitempty"`

	// futile is true while replicas run without being ready in every target that
	// can start them, as passive ones do. The target is then not probed.
	// +optional
	Futile bool `json:"futile,omitempty"`
}

// Overwrites counts how often one field manager has changed a target's replicas.
type Overwrites struct {
	// manager is the field manager that did it.
	// +kubebuilder:validation:MaxLength=128
	Manager string `json:"manager"`

	// count is how many times it has, each within half an hour of the last.
	Count int32 `json:"count"`

	// lastTime is when it last did.
	LastTime metav1.MicroTime `json:"lastTime"`

	// conflictUntil is when the conflict ends if it does not happen again.
	// +optional
	ConflictUntil *metav1.MicroTime `json:"conflictUntil,omitempty"`
}

// TargetMemory is what the controller keeps about a target between decisions.
type TargetMemory struct {
	// uid identifies the object that the rest describes.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	UID types.UID `json:"uid,omitempty"`

	// object is the kind, group and name that the target pointed to.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Object string `json:"object,omitempty"`

	// generation is the oldest generation of the object that includes the
	// controller's last write. An older cached copy is not used.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// specReplicas is the object's replicas field as the controller left it.
	// +optional
	SpecReplicas int32 `json:"specReplicas,omitempty"`

	// shrinkingFrom is the request before a shrink whose result has not been
	// read yet. A target that cannot be read is frozen at it.
	// +optional
	ShrinkingFrom int32 `json:"shrinkingFrom,omitempty"`

	// outdatedReplicas is how many replicas a rollout had yet to replace.
	// +optional
	OutdatedReplicas int32 `json:"outdatedReplicas,omitempty"`

	// rolledReplicas is how many of a rollout's new replicas are sure to be available.
	// +optional
	RolledReplicas int32 `json:"rolledReplicas,omitempty"`

	// rolledTime is when that last rose, or the rollout began.
	// +optional
	RolledTime metav1.MicroTime `json:"rolledTime,omitzero"`

	// overlay is a digest of a pool's overlay, once a dry run of a pod with it has
	// passed admission. Only then are new pods steered to the pool.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Overlay string `json:"overlay,omitempty"`

	// template is a digest of the pod template with which that dry run was made.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Template string `json:"template,omitempty"`

	// servingReplicas is how many of availableReplicas are evacuating.
	// +optional
	ServingReplicas int32 `json:"servingReplicas,omitempty"`

	// reclaimedReplicas is how many of evacuatingReplicas are on nodes that are being reclaimed.
	// +optional
	ReclaimedReplicas int32 `json:"reclaimedReplicas,omitempty"`

	// crowdedUntil is when replacements that found no room are next requested.
	// +optional
	CrowdedUntil metav1.MicroTime `json:"crowdedUntil,omitzero"`

	// selector finds the pods of a custom kind, whose evictions are held.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Selector string `json:"selector,omitempty"`

	// returnAfterSeconds is the policy's, as it has grown for this target.
	// +optional
	ReturnAfterSeconds int32 `json:"returnAfterSeconds,omitempty"`

	// returnTime is when replicas last returned to the target, while that can make the wait grow.
	// +optional
	ReturnTime metav1.MicroTime `json:"returnTime,omitzero"`

	// hasPods is true once the selector of a custom kind has found a pod. From
	// then on, to find none means that none serves.
	// +optional
	HasPods bool `json:"hasPods,omitempty"`

	// lostReplica is true while an available replica that was lost has not been
	// seen back. It may have crashed.
	// +optional
	LostReplica bool `json:"lostReplica,omitempty"`

	// stayUpSeconds is how long a replica must stay up to count, while the target's replicas crash.
	// +optional
	StayUpSeconds int32 `json:"stayUpSeconds,omitempty"`

	// idleSince is when the target last gained a replica, while the Balancer
	// waits for it. The progress deadline also counts from here.
	// +optional
	IdleSince metav1.MicroTime `json:"idleSince,omitzero"`

	// pausedReplicas is the target's share while the Balancer is paused.
	// +optional
	PausedReplicas *int32 `json:"pausedReplicas,omitempty"`

	// heldReplicas is what the target had when a move came to wait for a window.
	// +optional
	HeldReplicas int32 `json:"heldReplicas,omitempty"`

	// sureReplicas is its part of the total on proven capacity, while replicas are missing.
	// +optional
	SureReplicas int32 `json:"sureReplicas,omitempty"`

	// record is what cheapest has learnt.
	// +optional
	Record *Record `json:"record,omitempty"`

	// play is set while a Fleet has matches.
	// +optional
	Play Play `json:"play,omitzero"`

	// creditLimit caps the replicas counted as available while the object's
	// status may still show some that were removed.
	// +optional
	CreditLimit *CreditLimit `json:"creditLimit,omitempty"`

	// starting lists the requested replicas that are not available, oldest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Starting []Batch `json:"starting,omitempty"`
}

// Play is what the controller keeps about a Fleet's matches.
type Play struct {
	// digest changes when a match begins or ends.
	// +optional
	Digest int32 `json:"digest,omitempty"`

	// refills is how many game servers are starting because matches have begun or ended. No move waits for those.
	// +optional
	Refills int32 `json:"refills,omitempty"`

	// fullSince is since when the Fleet has had some game server with no node.
	// +optional
	FullSince metav1.MicroTime `json:"fullSince,omitzero"`

	// returned is true from the end of a block until the matches have moved back.
	// +optional
	Returned bool `json:"returned,omitempty"`

	// fullAt is the most game servers that have had a node since then.
	// +optional
	FullAt int32 `json:"fullAt,omitempty"`
}

// CreditLimit stands until the target's pods bear its status out. With no pods to look at, it
// stands until the status has fallen to it, or shows the requested size.
type CreditLimit struct {
	// replicas is the most that count as available.
	Replicas int32 `json:"replicas"`

	// exceeded is true once the status has shown more available.
	// +optional
	Exceeded bool `json:"exceeded,omitempty"`
}

// Batch is replicas that were requested, or lost, at the same time.
type Batch struct {
	// replicas is how many.
	Replicas int32 `json:"replicas"`

	// since is when.
	Since metav1.MicroTime `json:"since"`
}
