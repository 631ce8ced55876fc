package nodes

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

const (
	// AWS takes a spot node 120 s after its notice, and GKE and AKS after 30 s.
	longNotice, shortNotice = 120 * time.Second, 30 * time.Second
	// autoscalerPatience is the last but one try of the cluster autoscaler, which evicts every 10 s and gives up after 120 s.
	autoscalerPatience = 100 * time.Second
	// preemption is the condition that AKS gives a spot node.
	preemption = "PreemptionScheduled"
)

// Notice says that a node is leaving, and how. It is empty for one that stays.
type Notice struct {
	Reason string
	// Reclaim is set if the node is being taken away or has been lost. Any other notice is someone's choice, and says nothing about its pool.
	Reclaim bool
	// Karpenter is set if that is what removes the node.
	Karpenter bool
	// Dormant is set if the notice counts only once an eviction is asked for.
	Dormant bool
	// ends is when the node goes whatever its pods do, in Unix seconds. Where that is not known, lasts counts from the first eviction.
	ends  int64
	lasts time.Duration
	// patience is how long whoever evicts keeps trying.
	patience time.Duration
}

// marks are the taints that always mean that a node is leaving, the most telling first. Two are left out on purpose:
// DeletionCandidateOfClusterAutoscaler marks every node that is underused, and GKE may never drain an
// autoscaling.gke.io/defrag-candidate. When it does, it has started new nodes and adds ToBeDeletedByClusterAutoscaler.
var marks = []Notice{
	{Reason: "aws-node-termination-handler/spot-itn", Reclaim: true, lasts: longNotice},
	{Reason: "cloud.google.com/impending-node-termination", Reclaim: true, lasts: shortNotice},
	{Reason: "aws-node-termination-handler/rebalance-recommendation", Reclaim: true},
	{Reason: "aws-node-termination-handler/asg-lifecycle-termination"},
	{Reason: "aws-node-termination-handler/scheduled-maintenance"},
	{Reason: "remediator.kubernetes.azure.com/unschedulable"},
	{Reason: "karpenter.sh/disrupted", Karpenter: true},
	{Reason: "karpenter.sh/disruption", Karpenter: true}, // before Karpenter v1
	{Reason: "ToBeDeletedByClusterAutoscaler", patience: autoscalerPatience},
	{Reason: "node.cloudprovider.kubernetes.io/shutdown", Reclaim: true},
	{Reason: corev1.TaintNodeOutOfService, Reclaim: true},
	{Reason: corev1.TaintNodeUnreachable, Reclaim: true},
	{Reason: corev1.TaintNodeNotReady, Reclaim: true},
}

func noticeOf(node *corev1.Node, taints []string) (notice Notice) {
	if c := trueCondition(node, preemption); c != nil {
		return Notice{Reason: "condition " + preemption, Reclaim: true, lasts: shortNotice}
	}
	if i := slices.IndexFunc(marks, func(m Notice) bool { return slices.Contains(taints, m.Reason) }); i >= 0 {
		notice = marks[i]
		notice.Reason = "taint " + notice.Reason
	} else if node.DeletionTimestamp != nil && node.Labels[nodePoolLabel] == "" {
		// Karpenter taints its own a moment later, before it evicts. A replacement that started sooner could land on the same node.
		notice = Notice{Reason: "being deleted"}
	}
	if notice.Karpenter {
		// Only its NodeClaim can tell an interruption from a consolidation. Without that, the worse is assumed.
		notice.Reclaim = node.DeletionTimestamp != nil && node.Labels[capacityLabel] == spot
	}
	return notice
}

// Notice is the node's, by a Balancer's settings.
func (n Node) Notice(e *v1alpha1.Evacuation) Notice {
	notice := n.notice
	if notice.Karpenter && n.claim != nil {
		notice = n.claim.explain(notice)
	}
	if notice.Reclaim {
		return notice
	}
	for key := range strings.FieldsSeq(n.taints) {
		if slices.Contains(e.Taints, key) && !slices.ContainsFunc(marks, func(m Notice) bool { return m.Reason == key }) {
			notice.Reason, notice.Reclaim, notice.Dormant = "taint "+key, true, false
			return notice
		}
	}
	if notice.Reason == "" && n.cordoned {
		return Notice{Reason: "cordoned", Dormant: !ptr.Deref(e.Cordon, true)}
	}
	return notice
}

// Deadline is the latest that a pod with some grace period can be evicted, if that was first asked for at since. It is zero if there is none.
func (n Notice) Deadline(since time.Time, grace time.Duration) (deadline time.Time) {
	if n.ends > 0 {
		deadline = time.Unix(n.ends, 0).Add(-grace)
	}
	if n.lasts > 0 {
		deadline = pace.Earliest(deadline, since.Add(n.lasts-grace))
	}
	if n.patience > 0 {
		deadline = pace.Earliest(deadline, since.Add(n.patience))
	}
	return deadline
}
