package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

func workloadName(p *plan.Plan) string { return "Deployment " + p.Seen.Balancer.Spec.WorkloadRef.Name }

// workloadHoldup is the workload's own rollout, or a write that keeps failing.
func workloadHoldup(p *plan.Plan) holdup {
	if c := p.Seen.Census; c != nil && c.Status.Hold == v1alpha1.HoldRollout {
		h := holdup{reason: v1alpha1.ReasonReleasing, message: fmt.Sprintf("Waiting for %s to roll out %s. New pods are steered, and moves wait", workloadName(p), c.Facts.Image)}
		if c.Paused {
			h.message += ". The rollout is paused"
		} else if c.Facts.Overdue && !c.Stale {
			h.stalled, h.message = reasonDeadline, h.message+". The rollout has passed its progress deadline"
		}
		return h
	}
	for _, kind := range slices.Sorted(maps.Keys(p.Pools.Failures)) {
		switch f, d := p.Pools.Failures[kind], &p.Decision; {
		case f.Count <= plan.ForgivenWrites:
		case kind == pool.Create && d.Settled:
			// Only a probe is missing.
		case kind == pool.Evict && d.Ceiling > d.Total:
			// The move goes on within its surge.
		case target.IsOutOfQuota(f.Err):
			return holdup{reason: v1alpha1.ReasonOutOfQuota, message: "Waiting for quota to move the pods: " + f.Err.Error()}
		case apierrors.IsTooManyRequests(f.Err):
			return holdup{reason: v1alpha1.ReasonMoving, message: "Waiting to move the pods: " + f.Err.Error()}
		case apierrors.IsForbidden(f.Err):
			return holdup{reason: v1alpha1.ReasonPodWriteFailed, message: fmt.Sprintf(
				"The pods cannot be moved: %.600s. If the controller lacks the right, bind the role evenkeel-pods, or set writePods=true in the chart", f.Err)}
		default:
			return holdup{reason: v1alpha1.ReasonPodWriteFailed, message: "The pods cannot be moved: " + f.Err.Error()}
		}
	}
	return holdup{}
}

// workloadNotes says what else its owner should know of the workload, after a sentence.
func workloadNotes(p *plan.Plan) (text string) {
	c := p.Seen.Census
	if c == nil {
		return ""
	}
	if c.Once != "" {
		text += fmt.Sprintf(". %s must not run twice, since %s. Its pods are steered when they start, and never moved", workloadName(p), c.Once)
	}
	if pod, refusal := c.Protection(); refusal != nil {
		text += fmt.Sprintf(". Pod %s stays where it is, since it may not be evicted: %.300s", pod, refusal)
	}
	if keys := strings.Join(c.Spreads(), " and "); keys != "" && c.Blind() {
		text += fmt.Sprintf(". Its pods must stay spread over %s. They are not moved, since the controller may not read nodes", keys)
	} else if keys != "" && p.Decision.Displaced > 0 {
		text += fmt.Sprintf(". Its pods must stay spread over %s, so a pod moves only where that spread still holds", keys)
	}
	if len(c.Status.EmptyCopies) > 0 {
		text += ". These copies are empty, and can be deleted: " + strings.Join(c.Status.EmptyCopies, ", ")
	}
	if !c.Status.Follows && c.Facts.AppliesReplicas {
		text += fmt.Sprintf(". The manifest of %s sets replicas, which only the webhook keeps from taking effect. Take that field out", workloadName(p))
	}
	return text
}

// deeds has the reason of an event, and how its message begins, for the actions that no step tells of.
var deeds = map[pool.Kind][2]string{
	pool.Join:  {"Joined", "These pods already run in a pool, and have joined it"},
	pool.Evict: {"Evicted", "Evicted these pods, so that their successors start in another pool"},
}

// PodsWritten tells what came of some actions of one kind.
func PodsWritten(p *plan.Plan, actions []pool.Action, errs []error) (events []Event) {
	var names []string
	for i, a := range actions {
		if err := errs[i]; err == nil {
			names = append(names, a.Pod.Name)
		} else if len(events) == 0 && !kube.Raced(err) {
			events = append(events, warning(nil, v1alpha1.ReasonPodWriteFailed, fmt.Sprintf("Could not move the pods of %s: %v", workloadName(p), err)))
		}
	}
	if deed, told := deeds[actions[0].Kind]; told && len(names) > 0 {
		events = append(events, normal(nil, deed[0], deed[1]+": "+strings.Join(names, ", ")))
	}
	return events
}
