// Package provider is what is known of each cloud's spot nodes. The presets of init, the notices and the manual all go by it.
package provider

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Label is a node's. It is empty where a provider has none.
type Label struct{ Key, Value string }

// On reports whether a node has the label.
func (l Label) On(node labels.Labels) bool { return l.Key != "" && node.Get(l.Key) == l.Value }

// Provider is one way to run spot nodes.
type Provider struct {
	Name string
	// Sign is the key of a label that tells its nodes from others.
	Sign           string
	Spot, OnDemand Label
	// Reserved is a further value of the on-demand label.
	Reserved string
	// Taint keeps other pods off its spot nodes, with the effect NoSchedule.
	Taint Label
	// AlsoReclaimed has the labels of further nodes that are taken away as spot nodes are.
	AlsoReclaimed []Label
	// Notice is how long a node lasts once its pods can be evicted. It is 0 if they are only shut down.
	Notice time.Duration
	// Unmarked is set if a reclaim looks like any other drain.
	Unmarked bool
}

// The providers.
var (
	Karpenter = Provider{
		Name: "karpenter", Sign: "karpenter.sh/capacity-type", Notice: 2 * time.Minute,
		Spot: Label{"karpenter.sh/capacity-type", "spot"}, OnDemand: Label{"karpenter.sh/capacity-type", "on-demand"}, Reserved: "reserved",
		AlsoReclaimed: []Label{{"karpenter.k8s.aws/capacity-reservation-interruptible", "true"}},
	}
	EKS = Provider{
		Name: "eks", Sign: "eks.amazonaws.com/capacityType", Notice: 2 * time.Minute, Unmarked: true,
		Spot: Label{"eks.amazonaws.com/capacityType", "SPOT"}, OnDemand: Label{"eks.amazonaws.com/capacityType", "ON_DEMAND"},
		// These are groups that the Node Termination Handler drains: eksctl's, kOps's, and those that people label themselves.
		AlsoReclaimed: []Label{{"node-lifecycle", "spot"}, {"node-role.kubernetes.io/spot-worker", "true"}, {"node.kubernetes.io/lifecycle", "spot"}},
	}
	GKE = Provider{
		Name: "gke", Sign: "cloud.google.com/gke-nodepool",
		Spot: gkeSpot, Taint: gkeSpot, OnDemand: Label{"cloud.google.com/gke-provisioning", "standard"},
	}
	// Autopilot lets a pod select only some labels, and is not known to allow the one for on-demand nodes.
	Autopilot = Provider{Name: "gke-autopilot", Sign: GKE.Sign, Spot: gkeSpot, Taint: gkeSpot}
	AKS       = Provider{
		Name: "aks", Sign: "kubernetes.azure.com/cluster", Notice: 30 * time.Second,
		Spot: aksSpot, Taint: aksSpot, AlsoReclaimed: []Label{AKSPriority},
	}
	// AKSPriority is to take the place of AKS's spot label. Older nodes may lack it, and the taint keeps its name.
	AKSPriority = Label{"kubernetes.azure.com/priority", "spot"}

	gkeSpot = Label{"cloud.google.com/gke-spot", "true"}
	aksSpot = Label{"kubernetes.azure.com/scalesetpriority", "spot"}
)

// All has Karpenter first, since it runs beside a cloud's own node pools.
var All = []Provider{Karpenter, EKS, GKE, Autopilot, AKS}

// Reclaims reports whether the provider can take a node away.
func (p Provider) Reclaims(node labels.Labels) bool {
	return p.Spot.On(node) || slices.ContainsFunc(p.AlsoReclaimed, func(l Label) bool { return l.On(node) })
}
