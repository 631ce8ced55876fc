// Package nodes finds the nodes that are about to go, and the Balancers that have pods on them.
package nodes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// notices are the taints that always mean that a node is leaving, the most telling first.
// DeletionCandidateOfClusterAutoscaler is not one: it marks every node that is underused.
var notices = []string{
	"aws-node-termination-handler/spot-itn",
	"aws-node-termination-handler/asg-lifecycle-termination",
	"aws-node-termination-handler/scheduled-maintenance",
	"aws-node-termination-handler/rebalance-recommendation",
	"cloud.google.com/impending-node-termination",
	"remediator.kubernetes.azure.com/unschedulable",
	"karpenter.sh/disrupted",
	"karpenter.sh/disruption", // before Karpenter v1
	"ToBeDeletedByClusterAutoscaler",
	"node.cloudprovider.kubernetes.io/shutdown",
	corev1.TaintNodeOutOfService,
	corev1.TaintNodeUnreachable,
	corev1.TaintNodeNotReady,
}

// preemption is the condition that AKS gives a spot node.
const preemption = "PreemptionScheduled"

// Node is the little that is kept of one. Lists are joined by spaces, so that it can be compared.
type Node struct {
	Name string
	// notice says why it is leaving for every Balancer, or is "".
	notice   string
	cordoned bool
	// taints are the keys of all its taints, and barriers of those that keep new pods off it.
	taints, barriers string
	// labels are KEY=VALUE pairs, each between two commas.
	labels string
	// Gone is set if it no longer exists. Its pods go on looking ready until they are collected.
	Gone bool
}

// Trim keeps what says whether a node is leaving.
func Trim(node *corev1.Node) Node {
	var taints, barriers []string
	for _, taint := range node.Spec.Taints {
		if taints = append(taints, taint.Key); taint.Effect == corev1.TaintEffectNoSchedule {
			barriers = append(barriers, taint.Key)
		}
	}
	if node.Spec.Unschedulable {
		// The scheduler does not wait for the taint, which follows a moment later.
		barriers = append(barriers, corev1.TaintNodeUnschedulable)
	}
	n := Node{Name: node.Name, cordoned: node.Spec.Unschedulable, taints: strings.Join(taints, " "), barriers: strings.Join(barriers, " ")}
	n.labels = "," + labels.Set(node.Labels).String() + ","
	switch i := slices.IndexFunc(notices, func(key string) bool { return slices.Contains(taints, key) }); {
	case i >= 0:
		n.notice = "taint " + notices[i]
	case slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == preemption && c.Status == corev1.ConditionTrue }):
		n.notice = "condition " + preemption
	case node.DeletionTimestamp != nil:
		n.notice = "being deleted"
	}
	return n
}

// Leaving says why the node is leaving by a Balancer's settings, or returns "".
func (n Node) Leaving(e *v1alpha1.Evacuation) string {
	if n.notice != "" {
		return n.notice
	}
	for key := range strings.FieldsSeq(n.taints) {
		if slices.Contains(e.Taints, key) {
			return "taint " + key
		}
	}
	if n.cordoned && ptr.Deref(e.Cordon, true) {
		return "cordoned"
	}
	return ""
}

// Matches reports whether the node has every label of a nodeSelector.
func (n Node) Matches(selector map[string]string) bool {
	for key, value := range selector {
		if !strings.Contains(n.labels, ","+key+"="+value+",") {
			return false
		}
	}
	return true
}

// AnyTaint stands for a toleration with no key.
const AnyTaint = "*"

// Admits reports whether the node would take a new pod that tolerates these keys, joined by spaces.
func (n Node) Admits(tolerated string) bool {
	keys := strings.Fields(tolerated)
	for barrier := range strings.FieldsSeq(n.barriers) {
		if !slices.Contains(keys, barrier) && !slices.Contains(keys, AnyTaint) {
			return false
		}
	}
	return !n.Gone
}
