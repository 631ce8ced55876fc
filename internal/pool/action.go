package pool

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// Kind is a kind of write. All the actions of one kind are taken before any of the next.
type Kind int

// The kinds, in their order.
const (
	// Join gives a pod the marks of the pool in which it already runs.
	Join Kind = iota
	// Shield tells an autoscaler that a pod on a node that it drains needs no new one.
	Shield
	// Consult asks whether a pod could be evicted, with a dry run. If not, the later actions that have it as their Victim are dropped.
	Consult
	SetCost
	// HandIn makes a ReplicaSet the controller of a standby. The ReplicaSet then removes its pod with the lowest cost.
	HandIn
	// Delete is only for a standby, or a pod that has never been ready.
	Delete
	// Bury deletes a standby at once, if its node no longer exists.
	Bury
	// Create makes a standby.
	Create
	Evict
	// Nudge changes a pod for no other reason than to wake its ReplicaSet.
	Nudge
)

// Action is one write.
type Action struct {
	Kind Kind
	Pod  Pod
	Set  Set
	// Route is a new standby's. A Join has only its Overlay, and a SetCost only its Cost.
	Route
	// Joins makes the hand-in of a scout its Join too, and Ranks makes a Join its SetCost too.
	Joins, Ranks bool
	// Limits and Scatter spread a new standby, and Prompt has its news come at once.
	Limits  []spread.Limit
	Scatter spread.Scatter
	Prompt  bool
	// Role is that of a new standby that has a Span and is no ordinary scout.
	Role Role
	// Urgent lets a new standby preempt other pods, as its template says.
	Urgent bool
	// Wasted is set on the deletion of a standby that has landed where it can take no pod's place.
	Wasted bool
	// Victim is the pod that the action serves to remove.
	Victim types.UID
	// Shield is the annotations that shield a pod. A nil value removes its key.
	Shield map[string]*string
}
