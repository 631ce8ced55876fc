// Package pool spreads one Deployment's pods over pools, and leaves the Deployment as it is.
//
// Open sorts the pods into a Census, which gives the decision a reading of each pool, and turns its goals into
// writes to pods. A Steerer picks the pool of each pod that a ReplicaSet creates. Only a Store makes requests.
package pool

import (
	"cmp"
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Store holds a workload's pods. It is the API server, or a simulation of that.
type Store interface {
	// Refresh reads a workload again, with no cache in between.
	Refresh(context.Context, *Workload) (*Workload, error)
	Node(ctx context.Context, name string) (nodes.Node, error)
	// Nodes lists them all, once a lookup has worked. It makes no request.
	Nodes() []nodes.Node
	// Neighbours names the node of each pod that a selector picks, and that is not the workload's.
	Neighbours(ctx context.Context, w *Workload, selector string) ([]string, error)
	Words(context.Context, *Workload) ([]target.Word, error)
	Supply(context.Context) nodes.Supply
	// Rehearse makes a dry run of a pod of the workload with an overlay, and of one without.
	Rehearse(context.Context, *Workload, overlay.Pool) Rehearsal
	// Explain says why a pod has not become available.
	Explain(ctx context.Context, w *Workload, pod string) v1alpha1.Cause
	Do(context.Context, *Workload, Action) error
}

// Workload is a Deployment, as it was read.
type Workload struct {
	Namespace, Name string
	target.Object
	Facts target.Facts
	// Deployment is the object as a target, through which its size is written.
	Deployment target.Target
	// Sets are the ReplicaSets that it controls. Pods are theirs, and its standbys.
	Sets []Set
	Pods []Pod
	// Once, if set, says why its pods must not run beside their replacements.
	Once string
	// Starved is when a quota last began to refuse the pods of another workload in the namespace.
	Starved time.Time
	// Autoscaler is one that scales the Deployment.
	Autoscaler target.Rival
	// Copies are those that Evenkeel ad07f33 made of it.
	Copies target.Copies
	// Live is set if the Deployment and its pods came from the API server itself.
	Live bool
}

// Set is a trimmed ReplicaSet.
type Set struct {
	Name string
	// Owner and Deployment are the UID and the name of the Deployment that controls it.
	UID, Owner     types.UID
	Deployment     string
	Hash, Revision string
	Size           int64
	// StarvedIn is its namespace while a quota refuses its pods, and StarvedSince when that began, in Unix seconds.
	StarvedIn    string
	StarvedSince int64
	// Rules is empty unless it has a size.
	Rules spread.Packed
}

// Pod is a pod of a Deployment, with the marks that pools go by.
type Pod struct {
	target.Member
	Version, Hash string
	// Label and Digest are the marks of its pool, if it has them. Span is set on an any-pool pod, whose marks are only those of the pool that it prefers.
	Label, Digest, Span string
	// Ticket identifies the admission at which it was steered.
	Ticket string
	// Standby is the value of that label on a pod that a Deployment controls, and is empty on any other.
	Standby string
	Role    Role
	// Avoids names the nodes that it was kept off, joined by spaces.
	Avoids string
	// Labels is set only on a pod that was read from the API server itself.
	Labels kube.Labels
	Costs
	// PinnedUntil is until when an annotation asks node autoscalers not to disrupt it, in Unix seconds.
	PinnedUntil int64
	// Shielded is set if it has Karpenter's annotation, with any value.
	Shielded bool
	// Disowned is set while it is shielded from the cluster autoscaler, and Delayed if it has that one's scale-up delay.
	Disowned, Delayed bool
	// Prompt is set on a standby whose news cannot wait to be batched.
	Prompt bool
	// lost is set by a census, on a standby whose node no longer exists.
	lost bool
}

// Role sets apart some of the standbys that may start in several pools. It is empty for an ordinary scout.
type Role string

// The roles.
const (
	// Lookout is a scout that only waits for room, and takes no pod's place.
	Lookout Role = "lookout"
	// Rover is no scout. Autoscalers see it, and it counts in the pool that it prefers until it has a node.
	Rover Role = "rover"
)

// IsScout reports whether it is a standby that looks for room in any pool.
func (p *Pod) IsScout() bool { return p.Standby != "" && p.Span != "" && p.Role != Rover }

// strict reports whether it was steered to one pool.
func (p *Pod) strict() bool { return p.Digest != "" && p.Span == "" }

// untried reports whether the scheduler has yet to look at it.
func (p *Pod) untried() bool { return p.Node == "" && p.Unschedulable == 0 }

// RemovalOrder puts first the pod that a ReplicaSet would delete first, as far as that can be known.
func RemovalOrder(a, b *Pod) int {
	return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.Cost, b.Cost), cmp.Compare(b.Created, a.Created), strings.Compare(a.Name, b.Name))
}

// stage is how far a pod has come. To a ReplicaSet that outranks its cost.
func (p *Pod) stage() int {
	switch {
	case p.Node == "":
		return 0
	case p.Pending:
		return 1
	case !p.Ready:
		return 2
	}
	return 3
}
