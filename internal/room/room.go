// Package room is what a pass knows of the ways to move replicas. There are two, and each has a room of its own:
// package scale writes an object's /scale, and package pool moves a Deployment's pods by standbys.
package room

import (
	"context"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Room has some of a Balancer's targets, for one pass. It has read them by the time that it is asked.
type Room interface {
	// Amend adds what it knows beyond the readings to the decision's input.
	Amend(*balancer.Snapshot)
	// Move adds the writes that take its targets toward their orders. It makes no request.
	Move(*balancer.Snapshot, *balancer.Goals, *Moves)
}

// Target is one target as it was found.
type Target struct {
	v1alpha1.Target
	// Index is its place among all of the Balancer's.
	Index int
	// Key is its identity, and Previous what the status holds under that.
	Key      string
	Previous v1alpha1.TargetStatus

	// Found is the object whose size holds its replicas. It is nil, and State is empty, if that is missing or could not be read.
	Found   target.Target
	State   target.State
	Err     error
	Rollout Rollout
	// Explain says why it is short of replicas, in the cluster's own words.
	Explain func(context.Context) v1alpha1.Cause
	// Shared is set if that object holds other targets too. Host is the index of the one through which its size is written.
	Shared bool
	Host   int
	// Running is its part of the demand, if that is adopted from the targets.
	Running int64
	// Spares is set if it gets a pod to spare when a PodDisruptionBudget has no room.
	Spares bool
}

// Rollout is where a target stands with its pod template.
type Rollout struct {
	// Release is nil if no rollout is under way.
	Release *v1alpha1.Release
	// Shipped is set if the template has changed since the last pass.
	Shipped bool
	// Awaited is set if the Balancer is not Ready until it ends. Overdue is set from its deadline on, and Wake is that until then.
	Awaited, Overdue bool
	Wake             time.Time
}
