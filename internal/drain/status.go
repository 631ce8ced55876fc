package drain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// The schema's limits on the list of stalls.
const mostStalls, longestStall = 20, 300

// Status sums up what the Balancers' own statuses say of a drain.
func Status(object *v1alpha1.PoolDrain, balancers []v1alpha1.Balancer, in Namespaces, now time.Time) (v1alpha1.PoolDrainStatus, error) {
	d := Of(object)
	s := v1alpha1.PoolDrainStatus{ObservedGeneration: object.Generation, Conditions: slices.Clone(object.Status.Conditions)}
	if !d.Expires.IsZero() {
		s.ExpireTime = &metav1.Time{Time: d.Expires}
	}
	if !d.Expired(now) {
		if err := d.count(&s, balancers, in); err != nil {
			return s, err
		}
	}
	c := metav1.Condition{Type: v1alpha1.ConditionDrained, Status: metav1.ConditionFalse, ObservedGeneration: object.Generation}
	counts := fmt.Sprintf("%d of %d Balancers are done, and %d replicas are left", s.DoneBalancers, s.MatchedBalancers, s.RemainingReplicas)
	switch errs := Validate(object); {
	case len(errs) > 0:
		c.Reason, c.Message = "InvalidSpec", printable.Clip("Nothing is drained: "+errs[0].Error(), 1000)
	case d.Expired(now):
		c.Reason, c.Message = "Expired", "The drain ended at "+d.Expires.Format(time.RFC3339)+", and can be deleted"
	case s.MatchedBalancers == 0:
		c.Reason, c.Message = "NoMatch", "No selected Balancer has a target or a group with one of the names"
	case s.StalledBalancers > 0:
		first := s.Stalls[0]
		c.Reason, c.Message = "Stalled", fmt.Sprintf("%s. %d cannot finish, such as %s/%s: %s", counts, s.StalledBalancers, first.Namespace, first.Name, first.Message)
	case s.DoneBalancers < s.MatchedBalancers:
		c.Reason, c.Message = "Draining", counts
	default:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Drained", counts
	}
	meta.SetStatusCondition(&s.Conditions, c)
	return s, nil
}

func (d Drain) count(s *v1alpha1.PoolDrainStatus, balancers []v1alpha1.Balancer, in Namespaces) error {
	var remaining int64
	for i := range balancers {
		b := &balancers[i]
		targets, err := d.Covers(b, in)
		if err != nil {
			return err
		} else if len(targets) == 0 || b.DeletionTimestamp != nil {
			continue
		}
		left, begun := Left(b, targets), !slices.ContainsFunc(targets, func(name string) bool { return convert.Previous(b, name).DrainedBy == "" })
		s.MatchedBalancers, remaining = s.MatchedBalancers+1, remaining+left
		if begun && left == 0 {
			s.DoneBalancers++
		} else if why := Obstacle(b); why.Reason != "" {
			s.StalledBalancers++
			s.Stalls = append(s.Stalls, v1alpha1.Stall{
				Namespace: b.Namespace, Name: b.Name, Replicas: convert.Int32(left),
				Reason: printable.Clip(why.Reason, 64), Message: printable.Clip(why.Message, longestStall),
			})
		}
	}
	slices.SortFunc(s.Stalls, func(a, b v1alpha1.Stall) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	s.RemainingReplicas, s.Stalls = convert.Int32(remaining), s.Stalls[:min(len(s.Stalls), mostStalls)]
	return nil
}

// Left is how many replicas some of a Balancer's targets may still request.
func Left(b *v1alpha1.Balancer, targets []string) (n int64) {
	for _, name := range targets {
		n += convert.LastSeenRequest(convert.Previous(b, name))
	}
	return n
}

// Obstacle is why a Balancer cannot empty a target as things stand. It is empty if nothing is known to keep it from that.
func Obstacle(b *v1alpha1.Balancer) v1alpha1.Cause {
	ready := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case b.Spec.Paused:
		return v1alpha1.Cause{Reason: "Paused", Message: "The Balancer is paused"}
	case ready == nil:
	case ready.Reason == v1alpha1.ReasonNoRoom, health.WaitsForUnknown(ready):
		return v1alpha1.Cause{Reason: ready.Reason, Message: ready.Message}
	case meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionStalled):
		stalled := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionStalled)
		return v1alpha1.Cause{Reason: stalled.Reason, Message: stalled.Message}
	}
	return v1alpha1.Cause{}
}
