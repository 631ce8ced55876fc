package target

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// Object is a trimmed Deployment, StatefulSet, Fleet or other scalable object.
type Object struct {
	UID             types.UID
	ResourceVersion string
	Generation      int64
	Deleting        bool
	// Manager is the field manager that last set Spec.
	Manager string
	// Selector selects the object's pods. It is empty if it has none to offer.
	Selector string
	// Labels are those of its pod template, as KEY=VALUE pairs joined by commas.
	Labels string

	// Spec is the object's replicas field.
	Spec int64
	// Stale is set when the status describes an earlier generation, and Silent when it does not say which.
	Stale, Silent                       bool
	Existing, Updated, Ready, Available int64
	// Planned is how many pods a Deployment's ReplicaSets ask for, created or not.
	Planned int64
	// Counted is set when a custom kind's status counts its ready or available replicas.
	Counted bool
	// Whole is set when the status says that every requested replica is available.
	Whole bool
	// Failure is why the object says it cannot create replicas, and OutOfQuota is set if that is a ResourceQuota.
	Failure    string
	OutOfQuota bool

	MinReadySeconds int64
	// Surge is the maxSurge of the object's own rollouts, and Paused is set while those are held.
	Surge  intstr.IntOrString
	Paused bool
	// Dips is set when a nested Balancer may take its available replicas below its total.
	Dips bool
	// Serial is set if a StatefulSet starts its pods one by one, and FirstOrdinal is the first one's number.
	Serial       bool
	FirstOrdinal int64
	// Distributed and Overflow are a Fleet's scheduling, and whether it has allocationOverflow.
	Distributed, Overflow bool
	// tallies is what a Fleet's new game servers start with, and Template the one that it was read for.
	tallies  tallies
	Template Tally
}

// Member is a trimmed pod, game server or ReplicaSet. Its times are in Unix seconds, or 0.
// Watches hold many of them, so the flags stand together, where they need no padding.
type Member struct {
	Name string
	UID  types.UID
	// Owner is the object that controls it.
	Owner types.UID
	// Node is where it runs. Tolerates is the keys of the NoSchedule taints that it tolerates, joined by spaces.
	Node, Tolerates string
	Created         int64

	// StartTime is when a node took a pod on, and ReadySince when it became ready, or stopped being so.
	StartTime, ReadySince int64
	// ExitBy is when its grace period ends, if it is being deleted.
	ExitBy int64
	Grace  nodes.Grace
	// Unschedulable is since when a pod has had no node. Selects is then the nodes that it asks for, as a selector.
	Unschedulable int64
	Selects       string
	// Crashes is how often a pod's container has ended, and LastRun after how many seconds it last did. Started is since when it runs.
	Crashes, LastRun, Started int64

	// Gone is set when it has ended or is being deleted. A pod is Terminating if it is
	// only the latter, so that a quota still counts it, and has Ended if it is only the former.
	Gone, Terminating, Ended bool
	// Ready is set for a ready pod, and for a game server that is Ready, Reserved or Allocated. WasReady stays set afterwards.
	Ready, WasReady bool
	// Pending is a pod's phase, and Running is set while all its containers run.
	Pending, Running bool
	// Failing is set if a container cannot be started, or has crashed. Rejected is set if the pod ended with none started.
	Failing, Rejected bool
	// Outranks is set if its priority is above 0, and Nominated while it waits for the pods that it has preempted.
	Outranks, Nominated bool
	// WantsGPU is set for an unschedulable pod that asks for one.
	WantsGPU bool

	// Occupied is set for a game server that is Allocated or Reserved, and Refused for one whose pod could not be created.
	Occupied, Reserved, Refused bool
	// Risk is the one that it is marked with.
	Risk agones.Risk
	// Set tells a Fleet's old game servers from its new ones.
	Set string
	// Claim is the UID of the ReplicaClaim for which it was last allocated.
	Claim types.UID
	// tallies is all its counters and lists, if the watch keeps them, and Tally the one that it was read for.
	tallies tallies
	Tally   Tally

	// The rest is a ReplicaSet's. Stale is set while its controller has yet to act on Size, its replicas field.
	Size, ReadyReplicas int64
	Stale               bool
}

// Tally is the state of one counter or list. It is empty unless it was read for a Key.
type Tally struct {
	Found                 bool
	Count, Free, Capacity int64
}
