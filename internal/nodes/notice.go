package nodes

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/provider"
)

const (
	// gkeShutdown is how long a spot VM lasts once it has been preempted.
	gkeShutdown = 30 * time.Second
	// drainLag is how much of an unmarked notice may be over when its first eviction comes.
	drainLag = 5 * time.Second
	// autoscalerPatience is the last but one try of the cluster autoscaler, which evicts every 10 s and gives up after 120 s.
	autoscalerPatience = 100 * time.Second
)

// Notice says that a node is leaving, and how. It is empty for one that stays.
type Notice struct {
	Reason string
	// Reclaim is set if the node is being taken away or has been lost. Any other notice is someone's choice, and says nothing about its pool.
	Reclaim bool
	// Karpenter or ScaleDown is set if that autoscaler, or the cluster autoscaler, is what removes the node.
	Karpenter, ScaleDown bool
	// Cordon is set if nothing else marks the node. Upgrades and zonal shifts cordon nodes whose pods are to stay for days.
	Cordon bool
	// Dormant is set if the notice counts only once an eviction is asked for.
	Dormant bool
	// Began is in Unix seconds, or 0 if nothing says when it did.
	Began int64
	// taint is the key of the one that gives it, if one does.
	taint string
	// ends is when the node goes whatever its pods do, in Unix seconds. Where that is not known, lasts counts from the first eviction.
	ends  int64
	lasts time.Duration
	// drains is how long the node lasts from the first eviction, should that be for a reclaim that nothing marks.
	drains time.Duration
	// patience is how long whoever evicts keeps trying.
	patience time.Duration
}

// marks are the taints that always mean that a node is leaving, the most telling first. Two are left out on purpose:
// DeletionCandidateOfClusterAutoscaler marks every node that is underused, and GKE may never drain an
// autoscaling.gke.io/defrag-candidate. When it does, it has started new nodes and adds ToBeDeletedByClusterAutoscaler.
var marks = []Notice{
	{taint: "aws-node-termination-handler/spot-itn", Reclaim: true, lasts: provider.EKS.Notice},
	{taint: "cloud.google.com/impending-node-termination", Reclaim: true, lasts: gkeShutdown},
	{taint: "aws-node-termination-handler/rebalance-recommendation", Reclaim: true},
	{taint: "aws-node-termination-handler/asg-lifecycle-termination"},
	{taint: "aws-node-termination-handler/scheduled-maintenance"},
	{taint: remediator},
	{taint: "karpenter.sh/disrupted", Karpenter: true},
	{taint: "karpenter.sh/disruption", Karpenter: true}, // before Karpenter v1
	{taint: "ToBeDeletedByClusterAutoscaler", ScaleDown: true, patience: autoscalerPatience},
	{taint: "node.cloudprovider.kubernetes.io/shutdown", Reclaim: true},
	{taint: corev1.TaintNodeOutOfService, Reclaim: true},
	{taint: corev1.TaintNodeUnreachable, Reclaim: true},
	{taint: corev1.TaintNodeNotReady, Reclaim: true},
}

// Repels reports whether a taint keeps pods off a node for good. Others only prefer, or mark a state that passes.
func Repels(t *corev1.Taint) bool {
	return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, "node.kubernetes.io/") && !isMark(t.Key)
}

func isMark(key string) bool {
	return slices.ContainsFunc(marks, func(m Notice) bool { return m.taint == key })
}

func noticeOf(node *corev1.Node) (notice Notice) {
	if n, found := preempted(node); found {
		return n
	}
	if i := slices.IndexFunc(marks, func(m Notice) bool { return taintOf(node, m.taint) != nil }); i >= 0 {
		notice = marks[i].on(node)
	} else if node.DeletionTimestamp != nil && node.Labels[nodePoolLabel] == "" {
		// Karpenter taints its own a moment later, before it evicts. A replacement that started sooner could land on the same node.
		notice = Notice{Reason: "being deleted"}
	}
	if notice.Karpenter {
		// Only its NodeClaim can tell an interruption from a consolidation. Without that, the worse is assumed.
		notice.Reclaim = node.DeletionTimestamp != nil && provider.Karpenter.Reclaims(labels.Set(node.Labels))
	}
	return notice
}

func taintOf(node *corev1.Node, key string) *corev1.Taint {
	if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key }); i >= 0 {
		return &node.Spec.Taints[i]
	}
	return nil
}

// on is the notice that a mark gives a node. It counts from the taint, if that says when it was added.
func (n Notice) on(node *corev1.Node) Notice {
	n.Reason = "taint " + n.taint
	if taint := taintOf(node, n.taint); taint != nil && taint.TimeAdded != nil && n.lasts > 0 {
		n.Began, n.ends = taint.TimeAdded.Unix(), taint.TimeAdded.Add(n.lasts).Unix()
	}
	return n
}

// Certain reports whether the cloud is going to take the node within a known time.
func (n Notice) Certain() bool { return n.Reclaim && (n.ends > 0 || n.lasts > 0) }

// Notice is the node's, by a Balancer's settings.
func (n Node) Notice(e *v1alpha1.Evacuation) Notice {
	notice := n.marked(e)
	for _, p := range provider.All {
		if p.Unmarked && notice.Reason != "" && notice.lasts == 0 && p.Reclaims(n.labels) {
			// Any drain of such a node may be its reclaim, or be overtaken by that. An upgrade looks the same, so it says nothing about the pool.
			notice.drains = p.Notice - drainLag
		}
	}
	return notice
}

func (n Node) marked(e *v1alpha1.Evacuation) Notice {
	notice := n.notice
	if notice.Karpenter && n.nodeClaim != nil {
		notice = n.nodeClaim.explain(notice)
	}
	if notice.Reclaim {
		return notice
	}
	for key := range strings.FieldsSeq(n.taints) {
		if slices.Contains(e.Taints, key) && !isMark(key) {
			notice.Reason, notice.Reclaim, notice.Dormant = "taint "+key, true, false
			return notice
		}
	}
	if notice.Reason == "" && n.cordoned {
		return Notice{Reason: "cordoned", Cordon: true, Dormant: !ptr.Deref(e.Cordon, true)}
	}
	return notice
}

// Grace is how many seconds a pod has to stop in, and the Least that it can do with.
type Grace struct{ Full, Least int64 }

// Deadline is the latest that a pod can be evicted, if that was first asked for at since. It is zero if there is none.
func (n Notice) Deadline(since time.Time, g Grace) (deadline time.Time) {
	grace := time.Duration(g.Full) * time.Second
	if n.lasts > 0 && n.lasts <= grace {
		// The whole of it would leave no time for a replacement.
		grace = time.Duration(g.Least) * time.Second
	}
	if n.ends > 0 {
		deadline = time.Unix(n.ends, 0).Add(-grace)
	}
	if lasts := max(n.lasts, n.drains); lasts > 0 {
		deadline = pace.Earliest(deadline, since.Add(lasts-grace))
	}
	if n.patience > 0 {
		deadline = pace.Earliest(deadline, since.Add(n.patience))
	}
	return deadline
}
