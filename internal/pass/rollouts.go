package pass

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A Deployment's own Progressing condition does not tell a release from a first start, and each probe
// sets its clock back. So a rollout is followed here, from the change of a template until its pods serve.

// rollout is where a Deployment stands with its pod template.
type rollout struct {
	// release is nil if no rollout is under way.
	release *v1alpha1.Release
	// awaited is set if the Balancer is not Ready until it ends, and overdue once it has passed its deadline.
	awaited, overdue bool
	// shipped is set if its template has changed since the last pass.
	shipped bool
}

// followRollout brings a target's rollout up to date.
func (p *pass) followRollout(o *observed) {
	if o.found == nil {
		if o.access == balancer.Frozen {
			o.release = o.previous.Release
		}
		return
	}
	object, was := o.found.Object, o.previous
	if o.found.Facts.Template == "" {
		return
	}
	if was.Memory.UID != object.UID {
		was = v1alpha1.TargetStatus{}
	}
	r, known, outdated := was.Release.DeepCopy(), cmp.Or(was.Memory.Template, was.Version), object.Existing-object.Updated
	if o.shipped = known != "" && known != o.found.Facts.Template; o.shipped || r == nil && outdated > 0 {
		// A status that an earlier release of the controller wrote has only the count.
		unfinished := r != nil && !excused(r, &was) || known == "" && was.Memory.OutdatedReplicas > 0
		r = &v1alpha1.Release{StartTime: metav1.NewMicroTime(p.now), FollowsStuck: was.Blocked != nil && unfinished}
	}
	if r == nil {
		return
	}
	available, blocked := o.found.Reading.Available, was.Blocked != nil
	whole := available >= object.Spec && (available > 0 || !blocked)
	if !object.Stale && outdated <= 0 && (whole || excused(r, &was) || available > 0 && lacksNodes(&was)) {
		return
	}
	p.timeRollout(o, r, !object.Paused && !excused(r, &was))
}

// timeRollout keeps the clock of a rollout that goes on.
func (p *pass) timeRollout(o *observed, r *v1alpha1.Release, awaited bool) {
	if o.release, o.awaited = r, awaited; !awaited {
		r.LastAdvanceTime = metav1.MicroTime{}
		return
	}
	object := o.found.Object
	fresh := convert.Int32(object.Available - (object.Existing - object.Updated))
	if object.Stale {
		fresh = r.AvailableReplicas
	}
	if r.LastAdvanceTime.IsZero() || fresh > r.AvailableReplicas {
		r.LastAdvanceTime = metav1.NewMicroTime(p.now)
	}
	// In a blocked target, a probe that comes and goes is no advance.
	if fresh > r.AvailableReplicas || o.previous.Blocked == nil {
		r.AvailableReplicas = fresh
	}
	deadline := r.LastAdvanceTime.Add(spec.Seconds(o.found.Facts.DeadlineSeconds))
	if r.AvailableReplicas > 0 && o.survey != nil {
		// After crashes, a pod counts only once it has stayed up. That wait is the controller's, and not the rollout's.
		deadline = deadline.Add(o.survey.StayUp)
	}
	o.overdue = p.Due(p.now, deadline)
}

// restartDeadline gives a new template the whole progress deadline. A rollback would otherwise begin as Stalled.
func (p *pass) restartDeadline() {
	m := p.snapshot.Memory
	if m == nil || m.Progress == nil || !slices.ContainsFunc(p.observed, func(o *observed) bool { return o.shipped }) {
		return
	}
	m.Progress.Advanced = p.now
	for i := range p.snapshot.Targets {
		p.snapshot.Targets[i].Memory.IdleSince = time.Time{}
	}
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

// describeVersion says what a Deployment runs.
func (o *observed) describeVersion(s *v1alpha1.TargetStatus) {
	s.Release = o.release
	switch {
	case o.found != nil:
		facts := o.found.Facts
		s.Version, s.Image = facts.Template, printable.Clip(facts.Image, 300)
		if facts.Version != "" {
			s.Version, s.Memory.Template = facts.Version, facts.Template
		}
	case o.access == balancer.Frozen:
		s.Version, s.Image, s.Memory.Template = o.previous.Version, o.previous.Image, o.previous.Memory.Template
	}
}
