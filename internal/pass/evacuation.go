package pass

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// Nodes is what one pass can ask about the cluster's nodes.
type Nodes interface {
	// Threatens reports whether a pod that the selector matches may be on a leaving node.
	Threatens(selector string) bool
	Node(ctx context.Context, name string) (nodes.Node, error)
}

// mostLeavingNodes is the most that the status's schema lets a target list.
const mostLeavingNodes = 8

func (p *pass) nodesDenied() bool { return apierrors.IsForbidden(p.nodesErr) }

// spent is how many of a target's game servers are to be deleted.
func (p *pass) spent(i int) int64 {
	if t := p.observed[i].found; t == nil || !t.Removable() {
		return 0
	}
	return p.decision.Targets[i].Spent
}

// removeSpent deletes the free game servers on leaving nodes whose replacements are Ready, before a match starts on one.
func (p *pass) removeSpent(ctx context.Context) error {
	for i, o := range p.observed {
		if p.spent(i) == 0 {
			continue
		}
		removed, err := p.cluster.Remove(ctx, o.found, p.spent(i))
		if len(removed) > 0 {
			p.event(o, corev1.EventTypeNormal, "ServersDeleted", "Deleted free game servers on leaving nodes, since their replacements are Ready: "+strings.Join(removed, ", "))
		}
		if err != nil {
			if !kube.Raced(err) {
				p.event(o, corev1.EventTypeWarning, "DeleteFailed", fmt.Sprintf("Could not delete a free game server of %s on a leaving node: %v", o.Name, err))
			}
			return err
		}
	}
	return nil
}

// leavingNodes are those that the target's status names.
func (o *observed) leavingNodes() []v1alpha1.LeavingNode {
	if o.found == nil {
		return o.previous.LeavingNodes
	}
	return o.survey.Nodes[:min(len(o.survey.Nodes), mostLeavingNodes)]
}

// describeEvacuation says how many of a target's replicas are evacuating, from where and why.
func describeEvacuation(s *v1alpha1.TargetStatus) string {
	const mostNamed = 3
	var from []string
	for _, node := range s.LeavingNodes[:min(len(s.LeavingNodes), mostNamed)] {
		from = append(from, fmt.Sprintf("%s [%s]", node.Name, node.Reason))
	}
	if len(s.LeavingNodes) > mostNamed {
		from = append(from, "and other nodes")
	}
	return fmt.Sprintf("%d evacuating from %s", s.EvacuatingReplicas, strings.Join(from, ", "))
}

func (p *pass) evacuating(status *v1alpha1.BalancerStatus) metav1.Condition {
	var parts, unseen []string
	for i, o := range p.observed {
		if t := &status.Targets[i]; t.EvacuatingReplicas > 0 {
			parts = append(parts, t.Name+" has "+describeEvacuation(t))
		} else if o.found != nil && !o.found.HasReplicas() {
			unseen = append(unseen, t.Name)
		}
	}
	switch {
	case len(parts) > 0:
		return Condition(v1alpha1.ConditionEvacuating, true, "NodesLeaving", strings.Join(parts, "; "))
	case p.nodesDenied():
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNodesForbidden,
			"spec.evacuation has no effect, because the controller may not list and watch nodes. Install with readNodes=true, or bind the ClusterRole evenkeel-nodes")
	case p.nodesErr != nil:
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNodesUnreadable, "No notice can be seen for now, because the nodes cannot be watched")
	case len(unseen) > 0:
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNoNodeLeaving, "No replica is known to be on a leaving node. These targets have no pods of their own to look at: "+strings.Join(unseen, ", "))
	}
	return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNoNodeLeaving, "No replica is on a leaving node")
}

// announceEvacuation tells of a notice, and of a target's last evacuating replica.
func (p *pass) announceEvacuation(o *observed, was, is *v1alpha1.TargetStatus) {
	isNew := func(node v1alpha1.LeavingNode) bool {
		return !slices.ContainsFunc(was.LeavingNodes, func(old v1alpha1.LeavingNode) bool { return old.Name == node.Name })
	}
	switch {
	case is.EvacuatingReplicas > was.EvacuatingReplicas && (len(is.LeavingNodes) == mostLeavingNodes || slices.ContainsFunc(is.LeavingNodes, isNew)):
		p.event(o, corev1.EventTypeNormal, "Evacuating", o.Name+" has "+describeEvacuation(is))
	case is.EvacuatingReplicas == 0 && was.EvacuatingReplicas > 0:
		p.event(o, corev1.EventTypeNormal, "Evacuated", o.Name+" no longer has a replica on a leaving node")
	}
}

func (p *pass) announceDeniedNodes(before *v1alpha1.BalancerStatus) {
	was, is := meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionEvacuating), meta.FindStatusCondition(p.b.Status.Conditions, v1alpha1.ConditionEvacuating)
	if is != nil && is.Reason == v1alpha1.ReasonNodesForbidden && (was == nil || was.Reason != is.Reason) {
		p.event(nil, corev1.EventTypeWarning, is.Reason, is.Message)
	}
}
