package scale

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A Deployment's own Progressing condition does not tell a release from a first start, and each probe
// sets its clock back. So a rollout is followed here, from the change of a template until its pods serve.

// followRollout brings a target's rollout up to date.
func followRollout(t *room.Target, now time.Time) room.Rollout {
	if t.Err != nil && !errors.Is(t.Err, target.ErrMissing) {
		return room.Rollout{Release: t.Previous.Release}
	}
	template, own, was := t.State.Facts.Template, t.State.Rollout, &t.Previous
	if template == "" {
		return room.Rollout{}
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
		return room.Rollout{}
	}
	available, blocked := t.State.Reading.Available, was.Blocked != nil
	whole := available >= t.State.Size && (available > 0 || !blocked)
	switch {
	case !own.Stale && outdated <= 0 && (whole || excused(r, was) || available > 0 && lacksNodes(was)):
		return room.Rollout{Shipped: shipped}
	case own.Paused || excused(r, was):
		r.LastAdvanceTime = metav1.MicroTime{}
		return room.Rollout{Release: r, Shipped: shipped}
	}
	timed := timeRollout(t, *r, now)
	timed.Shipped = shipped
	return timed
}

// timeRollout keeps the clock of a rollout that is waited for.
func timeRollout(t *room.Target, r v1alpha1.Release, now time.Time) room.Rollout {
	own := t.State.Rollout
	clock := balancer.Rollout{Available: int64(r.AvailableReplicas), Advanced: r.LastAdvanceTime.Time}
	fresh := own.Available - own.Outdated
	if own.Stale {
		fresh = clock.Available
	}
	// In a blocked target, probes come and go.
	clock = clock.With(fresh, t.Previous.Blocked != nil, now)
	r.AvailableReplicas, r.LastAdvanceTime = convert.Int32(clock.Available), metav1.NewMicroTime(clock.Advanced)
	deadline := r.LastAdvanceTime.Add(spec.Seconds(t.State.Facts.DeadlineSeconds))
	if r.AvailableReplicas > 0 {
		// After crashes, a pod counts only once it has stayed up. That wait is the controller's, and not the rollout's.
		deadline = deadline.Add(t.State.StayUp)
	}
	return room.Rollout{Release: &r, Awaited: true, Overdue: !now.Before(deadline), Wake: pace.Ahead(deadline, now)}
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
