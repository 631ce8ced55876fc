// Package target is what a Balancer's replicas run in. A pass knows only the Target interface.
// Find makes one of any object with /scale, and what is particular to a kind is one adapter, in one file.
package target

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// Target is one place for a Balancer's replicas, as one pass found it.
type Target interface {
	State() State
	// SizeFor is the size that carries an order out. That is the order's request, unless the kind counts in its own way.
	SizeFor(balancer.Order, balancer.Sizing) int64
	// Apply takes a step. It fails with a conflict if the target has changed so that the step may no longer be safe.
	Apply(ctx context.Context, step Step) error
	// Remove takes away up to n evacuating replicas, and names them. It is called only if the State is Removable.
	Remove(ctx context.Context, n int64) ([]string, error)
	// Explain says why it is short of replicas, in the cluster's own words.
	Explain(ctx context.Context) v1alpha1.Cause
}

// Step is a step of the decision, with the size that takes it.
type Step struct {
	balancer.Step
	Size int64
	// DryRun only asks whether it would be taken.
	DryRun bool
}

// Query asks for one of a Balancer's targets.
type Query struct {
	Balancer *v1alpha1.Balancer
	Ref      v1alpha1.TargetReference
	Now      time.Time
	// Previous is what the Balancer's status holds about it, and Ahead is the last pass's State.Ahead.
	Previous *v1alpha1.TargetStatus
	Ahead    string
	// Autoscaled is set if an HPA sets the demand.
	Autoscaled bool
	// Budgets are the namespace's PodDisruptionBudgets, if they matter to the Balancer just now.
	Budgets []budget.Budget
	Notices
}

// Nodes is what one pass can ask about the cluster's nodes.
type Nodes interface {
	Node(ctx context.Context, name string) (nodes.Node, error)
	// Karpenter reports whether that runs any of them.
	Karpenter(context.Context) bool
}

// State is all that a plan may know of a target.
type State struct {
	UID        types.UID
	Generation int64
	// Size is what it is set to, and Manager the field manager that set it.
	Size    int64
	Manager string

	Reading balancer.Reading
	// Doubted is set if the reading may count replicas that a shrink has removed.
	Doubted bool
	// Capacity is nil unless the Balancer keeps capacity free. Unfit says why the target can take no new replica.
	Capacity *balancer.Capacity
	Unfit    v1alpha1.Cause
	// Members are the replicas that the reading rests on, if it does on any.
	Members []Member

	// Opaque is set if its replicas cannot be looked at one by one, and Removable if they can also be picked out.
	Opaque, Removable bool
	// HasPods is set once a kind that need not have pods has shown one.
	HasPods      bool
	LeavingNodes []v1alpha1.LeavingNode
	Evacuees     []evict.Evacuee
	// Selector finds its pods, if their owner does not tell whose they are. Budgets are the PodDisruptionBudgets that cover them.
	Selector string
	Budgets  []budget.Budget
	// Once, if set, says why its pods must not run beside their replacements. It is looked up only while an eviction waits.
	Once string
	// StayUp is how long a replica must stay up to count, while some crash.
	StayUp time.Duration

	// Facts is empty for any kind but a Deployment.
	Facts   Facts
	Rollout Rollout

	// Autoscaler names one that also scales it, and says what to do about that.
	Autoscaler string
	// Overlay is the digest of a pool's, if new pods may be given it.
	Overlay string
	// Polled is set if its changes cannot be watched for want of a right.
	Polled *v1alpha1.Cause
	// Ahead is its version if that was read past the cache, which must then not take it back.
	Ahead string
	// Wake is when time alone changes the state.
	Wake time.Time
}
