package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// mostLeavingNodes is the most that the status's schema lets a target list.
const mostLeavingNodes = 8

// leavingNodes are those that the target's status names.
func leavingNodes(t *plan.Target) []v1alpha1.LeavingNode {
	if t.Found == nil {
		return t.Previous.LeavingNodes
	}
	return t.State.LeavingNodes[:min(len(t.State.LeavingNodes), mostLeavingNodes)]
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

func evacuating(p *plan.Plan, status *v1alpha1.BalancerStatus) metav1.Condition {
	var parts, unseen []string
	for i := range p.Targets {
		if t := &status.Targets[i]; t.EvacuatingReplicas > 0 {
			parts = append(parts, t.Name+" has "+describeEvacuation(t))
		} else if p.Targets[i].State.Opaque {
			unseen = append(unseen, t.Name)
		}
	}
	if held := describeHolds(status.Evictions, p.Seen.Now); held != "" && len(parts) > 0 {
		parts = slices.Insert(parts, 0, held)
	}
	switch {
	case len(parts) > 0:
		return Condition(v1alpha1.ConditionEvacuating, true, "NodesLeaving", strings.Join(parts, "; "))
	case apierrors.IsForbidden(p.Seen.NodesErr):
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNodesForbidden,
			"No notice can be seen, because the controller may not list and watch nodes. Install with readNodes=true, or bind the ClusterRole evenkeel-nodes")
	case p.Seen.NodesErr != nil:
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNodesUnreadable, "No notice can be seen for now, because the nodes cannot be watched")
	case p.Seen.Unpatched != "":
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonBudgetStopsPatching, fmt.Sprintf(
			"PodDisruptionBudget %s allows no eviction at this size, so Karpenter does not patch the nodes of these pods. Give it room for one", p.Seen.Unpatched))
	case len(unseen) > 0:
		return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNoNodeLeaving, "No replica is known to be on a leaving node. These targets have no pods of their own to look at: "+strings.Join(unseen, ", "))
	}
	return Condition(v1alpha1.ConditionEvacuating, false, v1alpha1.ReasonNoNodeLeaving, "No replica is on a leaving node")
}

// describeHolds says how many evictions wait, or returns "".
func describeHolds(evictions []v1alpha1.Eviction, now time.Time) string {
	var held, queued int32
	var first time.Time
	for _, e := range evictions {
		if e.Queued && !evict.Lapsed(e, now) {
			queued++
		} else if e.Held != nil && *e.Held > 0 {
			held, first = held+*e.Held, pace.Earliest(first, e.Until.Time)
		}
	}
	if held == 0 {
		return ""
	}
	text := fmt.Sprintf("%d held from eviction, until %s at the latest", held, stamp(first))
	if queued > 0 {
		text += fmt.Sprintf(", and %d more queued", queued)
	}
	return text
}

// HoldRanOut tells of evictions that no longer wait, though their replacements are not available.
func HoldRanOut(e v1alpha1.Eviction) Event {
	event := warning(nil, "HoldRanOut", fmt.Sprintf("After %s, %d on node %s may be evicted with no replacement available", e.Until.Sub(e.Since.Time), *e.Held, e.Node))
	event.Action = printable.Clip("Release "+e.Node, 128)
	return event
}

// Evicted tells of pods that were evicted because their replacements are available.
func Evicted(pods []string) Event {
	return normal(nil, "Evicted", "Evicted these pods, since their replacements are available: "+strings.Join(pods, ", "))
}

// EvictionFailed tells that such an eviction was refused, or got no answer.
func EvictionFailed(pod string, err error) Event {
	return warning(nil, "EvictionFailed", fmt.Sprintf("Could not evict pod %s, though its replacement is available: %v", pod, err))
}
