package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A Deployment's own Progressing condition does not tell a release from a first start, and each probe
// sets its clock back. So a rollout is followed here, from the change of a template until its pods serve.

// Rollout is where a Deployment stands with its pod template.
type Rollout struct {
	// Release is nil if no rollout is under way.
	Release *v1alpha1.Release
	// Awaited is set if the Balancer is not Ready until it ends, and Overdue once it has passed its deadline.
	Awaited, Overdue bool
	// shipped is set if its template has changed since the last pass.
	shipped bool
	wake    time.Time
}

// followRollout brings a target's rollout up to date.
func followRollout(seen *observe.Observation, t *observe.Target, access balancer.Access) Rollout {
	now := seen.Now
	if t.Pool && seen.Census.Status.Hold == v1alpha1.HoldRollout {
		// The rollout is the workload's, and is waited for as a whole.
		return Rollout{Release: cmp.Or(t.Previous.Release, &v1alpha1.Release{StartTime: metav1.NewMicroTime(now)})}
	} else if t.Pool {
		return Rollout{}
	}
	if t.Found == nil && access == balancer.Frozen {
		return Rollout{Release: t.Previous.Release}
	}
	template, own, was := t.State.Facts.Template, t.State.Rollout, &t.Previous
	if template == "" {
		return Rollout{}
	}
	if was.Memory.UID != t.State.UID {
		was = &v1alpha1.TargetStatus{}
	}
	r, known, outdated := was.Release.DeepCopy(), was.Version, own.Outdated
	shipped := known != "" && known != template
	if shipped || r == nil && outdated > 0 {
		// A status that Evenkeel 1d0fb98 wrote has only the count.
		unfinished := r != nil && !excused(r, was) || known == "" && was.Memory.OutdatedReplicas > 0
		r = &v1alpha1.Release{StartTime: metav1.NewMicroTime(now), FollowsStuck: was.Blocked != nil && unfinished}
	}
	if r == nil {
		return Rollout{}
	}
	available, blocked := t.State.Reading.Available, was.Blocked != nil
	whole := available >= t.State.Size && (available > 0 || !blocked)
	switch {
	case !own.Stale && outdated <= 0 && (whole || excused(r, was) || available > 0 && lacksNodes(was)):
		return Rollout{shipped: shipped}
	case own.Paused || excused(r, was):
		r.LastAdvanceTime = metav1.MicroTime{}
		return Rollout{Release: r, shipped: shipped}
	}
	timed := timeRollout(t, *r, now)
	timed.shipped = shipped
	return timed
}

// timeRollout keeps the clock of a rollout that is waited for.
func timeRollout(t *observe.Target, r v1alpha1.Release, now time.Time) Rollout {
	own := t.State.Rollout
	fresh := convert.Int32(own.Available - own.Outdated)
	if own.Stale {
		fresh = r.AvailableReplicas
	}
	if r.LastAdvanceTime.IsZero() || fresh > r.AvailableReplicas {
		r.LastAdvanceTime = metav1.NewMicroTime(now)
	}
	// In a blocked target, a probe that comes and goes is no advance.
	if fresh > r.AvailableReplicas || t.Previous.Blocked == nil {
		r.AvailableReplicas = fresh
	}
	deadline := r.LastAdvanceTime.Add(spec.Seconds(t.State.Facts.DeadlineSeconds))
	if r.AvailableReplicas > 0 {
		// After crashes, a pod counts only once it has stayed up. That wait is the controller's, and not the rollout's.
		deadline = deadline.Add(t.State.StayUp)
	}
	return Rollout{Release: &r, Awaited: true, Overdue: !now.Before(deadline), wake: pace.Ahead(deadline, now)}
}

// excused reports whether a target was blocked before a rollout, and so is not waited for.
// One that the previous rollout has blocked is waited for, unless its trouble is a lack of nodes.
func excused(r *v1alpha1.Release, s *v1alpha1.TargetStatus) bool {
	return s.Blocked != nil && s.Blocked.Since.Before(&r.StartTime) && (!r.FollowsStuck || lacksNodes(s))
}

func lacksNodes(s *v1alpha1.TargetStatus) bool {
	if s.Blocked == nil || s.Cause == nil {
		return s.Blocked != nil && s.Blocked.Reason == string(balancer.NodeLeaving)
	}
	return slices.Contains([]string{"Unschedulable", "NotTriggerScaleUp", "FailedScheduling"}, s.Cause.Reason)
}
