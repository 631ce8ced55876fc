package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

// holdup is the workload's own rollout, or a write that keeps failing.
func (c *Census) holdup(g *balancer.Goals) room.Holdup {
	if c.releasing() {
		h := room.Holdup{Reason: v1alpha1.ReasonReleasing, Message: fmt.Sprintf("Waiting for Deployment %s to roll out %s. New pods are steered, and moves wait", c.Name, c.Facts.Image)}
		if c.Paused {
			h.Message += ". The rollout is paused"
		} else if c.Facts.Overdue && !c.Stale {
			h.Stalled, h.Message = room.PastDeadline, h.Message+". The rollout has passed its progress deadline"
		}
		return h
	}
	for _, kind := range slices.Sorted(maps.Keys(c.failures)) {
		switch f := c.failures[kind]; {
		case f.Count <= room.ForgivenWrites:
		case kind == Create && g.Settled:
			// Only a probe is missing.
		case kind == Evict && g.Ceiling > g.Total:
			// The move goes on within its surge.
		case target.IsOutOfQuota(f.Err):
			return room.Holdup{Reason: v1alpha1.ReasonOutOfQuota, Message: "Waiting for quota to move the pods: " + f.Err.Error()}
		case apierrors.IsTooManyRequests(f.Err):
			return room.Holdup{Reason: v1alpha1.ReasonMoving, Message: "Waiting to move the pods: " + f.Err.Error()}
		case apierrors.IsForbidden(f.Err):
			return room.Holdup{Reason: v1alpha1.ReasonPodWriteFailed, Message: fmt.Sprintf(
				"The pods cannot be moved: %.600s. If the controller lacks the right, bind the role evenkeel-pods, or set writePods=true in the chart", f.Err)}
		default:
			return room.Holdup{Reason: v1alpha1.ReasonPodWriteFailed, Message: "The pods cannot be moved: " + f.Err.Error()}
		}
	}
	return room.Holdup{}
}

// remarks says what else its owner should know of the workload.
func (c *Census) remarks(g *balancer.Goals) (text string) {
	if c.Once != "" {
		text += fmt.Sprintf(". Deployment %s must not run twice, since %s. Its pods are steered when they start, and never moved", c.Name, c.Once)
	}
	if pod, refusal := c.protection(); refusal != nil {
		text += fmt.Sprintf(". Pod %s stays where it is, since it may not be evicted: %.300s", pod, refusal)
	}
	if keys := strings.Join(c.Spreads(), " and "); keys != "" && c.blind {
		text += fmt.Sprintf(". Its pods must stay spread over %s. They are not moved, since the controller may not read nodes", keys)
	} else if keys != "" && g.Displaced > 0 {
		text += fmt.Sprintf(". Its pods must stay spread over %s, so a pod moves only where that spread still holds", keys)
	}
	if len(c.Status.EmptyCopies) > 0 {
		text += ". These copies are empty, and can be deleted: " + strings.Join(c.Status.EmptyCopies, ", ")
	}
	if !c.Status.Follows && c.Facts.AppliesReplicas {
		text += fmt.Sprintf(". The manifest of Deployment %s sets replicas, which only the webhook keeps from taking effect. Take that field out", c.Name)
	}
	return text
}

// deeds has the beginning of the news, for the actions that no step tells of.
var deeds = map[Kind]room.News{
	Join:  {Reason: "Joined", Message: "These pods already run in a pool, and have joined it: "},
	Evict: {Reason: "Evicted", Message: "Evicted these pods, so that their successors start in another pool: "},
}

// news tells what came of some actions of one kind.
func (c *Census) news(actions []Action, errs []error) (news []room.News) {
	if i := slices.IndexFunc(errs, failed); i >= 0 {
		news = append(news, room.News{Warning: true, Reason: v1alpha1.ReasonPodWriteFailed, Message: fmt.Sprintf("Could not move the pods of Deployment %s: %v", c.Name, errs[i])})
	}
	var names []string
	for i, a := range actions {
		if errs[i] == nil {
			names = append(names, a.Pod.Name)
		}
	}
	if deed, told := deeds[actions[0].Kind]; told && len(names) > 0 {
		deed.Message += strings.Join(names, ", ")
		news = append(news, deed)
	}
	return news
}
