// Package nodes finds the nodes that are about to go or to come.
package nodes

import (
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// youth is how long a new node may still be one that pods wait for. Both autoscalers give a node up after 15 minutes.
const youth = 15 * time.Minute

// Node is the little that is kept of one. Lists are joined by spaces, so that it can be compared.
type Node struct {
	Name string
	// notice is the one that it has for every Balancer.
	notice   Notice
	cordoned bool
	// taints are the keys of all its taints, and barriers of those that keep new pods off it.
	taints, barriers string
	// repels has those that keep pods off it for good, as KEY=VALUE:EFFECT.
	repels string
	labels kube.Labels
	// young is set if it was new when it last changed. readySince is in Unix seconds, and is 0 while it is not ready.
	young      bool
	readySince int64
	// nodeClaim is set by a lookup, if it has one that can be read.
	nodeClaim *nodeClaim
	// Gone is set if it no longer exists. Its pods go on looking ready until they are collected.
	Gone bool
}

// Trim keeps what says whether a node is leaving, or arriving.
func Trim(node *corev1.Node) Node {
	var taints, barriers, repels []string
	for _, taint := range node.Spec.Taints {
		if taints = append(taints, taint.Key); taint.Effect == corev1.TaintEffectNoSchedule {
			barriers = append(barriers, taint.Key)
		}
		if Repels(&taint) {
			repels = append(repels, taint.Key+"="+taint.Value+":"+string(taint.Effect))
		}
	}
	if node.Spec.Unschedulable {
		// The scheduler does not wait for the taint, which follows a moment later.
		barriers = append(barriers, corev1.TaintNodeUnschedulable)
	}
	n := Node{
		Name: node.Name, notice: noticeOf(node), cordoned: node.Spec.Unschedulable, labels: kube.Packed(node.Labels),
		taints: strings.Join(taints, " "), barriers: strings.Join(barriers, " "), repels: strings.Join(repels, " "),
		young: time.Since(node.CreationTimestamp.Time) < youth,
	}
	if ready := trueCondition(node, corev1.NodeReady); ready != nil && n.young {
		n.readySince = ready.LastTransitionTime.Unix()
	}
	return n
}

func trueCondition(node *corev1.Node, kind corev1.NodeConditionType) *corev1.NodeCondition {
	if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue }); i >= 0 {
		return &node.Status.Conditions[i]
	}
	return nil
}

// Matches reports whether the node has the labels that a selector asks for.
func (n Node) Matches(selector labels.Selector) bool { return selector.Matches(n.labels) }

// Label looks one up.
func (n Node) Label(key string) (value string, found bool) { return n.labels.Lookup(key) }

// Cordoned reports whether it is marked unschedulable.
func (n Node) Cordoned() bool { return n.cordoned }

// Doomed reports whether it is marked to go, by more than a cordon.
func (n Node) Doomed() bool { return n.notice.Reason != "" }

// Karpenters reports whether Karpenter runs it.
func (n Node) Karpenters() bool { return n.labels.Has(nodePoolLabel) }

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

// ToleratedBy reports whether some tolerations cover all its lasting taints, with their values and effects.
func (n Node) ToleratedBy(tolerations []corev1.Toleration) bool {
	for text := range strings.FieldsSeq(n.repels) {
		key, rest, _ := strings.Cut(text, "=")
		value, effect, _ := strings.Cut(rest, ":")
		taint := &corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
		if !slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), taint, true) }) {
			return false
		}
	}
	return true
}

// Keeps reports whether such a pod could start on the node in spite of its notice, and stay there.
func (n Node) Keeps(tolerated string, notice Notice) bool {
	return !notice.Reclaim && n.Admits(tolerated) && !n.Admits("")
}
