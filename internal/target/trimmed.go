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

// Member is a trimmed pod, game server or ReplicaSet.
type Member struct {
	Name string
	UID  types.UID
	// Owner is the object that controls it.
	Owner types.UID
	// Gone is set when it has ended or is being deleted.
	Gone bool
	// Terminating is set for a pod that is being deleted and has not ended, so that a quota still counts it.
	Terminating bool
	Scheduled   bool
	// Ready is set for a ready pod, and for a game server that is Ready, Reserved or Allocated.
	Ready bool
	// ReadySince is when a pod became ready, or stopped being so, in Unix seconds.
	ReadySince int64
	// WasReady is set for a pod that is ready or has been, and Running while all its containers run.
	WasReady, Running bool
	// Occupied is set for a game server that is Allocated or Reserved.
	Occupied, Reserved bool
	Tally              Tally
	// Node is where it runs. Tolerates is the keys of the NoSchedule taints that it tolerates, joined by spaces.
	Node, Tolerates string
	// Unschedulable is since when a pod has had no node, in Unix seconds, or 0.
	Unschedulable int64
	// Selects is the nodes that such a pod asks for, as a selector.
	Selects string
	// WantsGPU is set for such a pod if it asks for one.
	WantsGPU bool
	Grace    nodes.Grace
	// Refused is set for a game server whose pod could not be created.
	Refused bool
	// Crashes is how often a pod's container has ended, and LastRun after how many seconds it last did.
	// Started is since when it runs, in Unix seconds, or 0.
	Crashes, LastRun, Started int64
	// Risk is the one that a game server is marked with.
	Risk agones.Risk
	// Set and Created tell a Fleet's old game servers from its new ones. Created is in Unix seconds, and a pod has it too.
	Set     string
	Created int64
	// Claim is the UID of the claim for which a game server was last allocated.
	Claim types.UID

	// The rest is a ReplicaSet's. Stale is set while its controller has yet to act on Size, its replicas field.
	Size, ReadyReplicas int64
	Stale               bool
}

// Tally is the state of one counter or list. It is empty unless it was read for a Key.
type Tally struct {
	Found                 bool
	Count, Free, Capacity int64
}
