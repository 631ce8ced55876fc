package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/incident"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// incidents takes the stored ones further, to a status that has all else.
func incidents(p *plan.Plan, status *v1alpha1.BalancerStatus) []v1alpha1.Incident {
	r := incident.Reading{Now: p.Seen.Now}
	switch {
	case p.Halt == v1alpha1.ReasonWorkloadUnreadable, slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return t.Trouble == v1alpha1.ReasonUnreadable }):
		// Replicas that cannot be read may well be there.
		return status.Incidents
	case p.Halt != "":
		// Nothing is wanted of it any more.
		return incident.Follow(status.Incidents, r)
	}
	r.Total, r.Available = status.DesiredReplicas, status.AvailableReplicas
	planned := plannedDip(p, status)
	for i := range p.Targets {
		t, s := &p.Targets[i], &status.Targets[i]
		// Replicas of a target that is no longer listed have not been lost.
		r.Before += t.Previous.AvailableReplicas
		r.Reclaimed = r.Reclaimed || slices.ContainsFunc(t.State.Evacuees, func(e evict.Evacuee) bool { return e.Notice.Reclaim && e.Serves })
		if slices.ContainsFunc(t.State.Evacuees, func(e evict.Evacuee) bool { return e.Notice.Reclaim && !e.Notice.Certain() && !e.Serves }) {
			r.Explain(incident.NodeLost, s.Name+" had "+describeEvacuation(s))
		} else if s.EvacuatingReplicas > 0 {
			r.Explain(incident.NodeLeaving, s.Name+" had "+describeEvacuation(s))
		}
		// Once its replicas run elsewhere, a block explains nothing more.
		if s.Blocked != nil && !p.Decision.Futile && (t.Previous.Blocked == nil || p.Decision.Unplaced > 0) {
			r.Failing = true
			r.Explain(incident.TargetBlocked, join(s.Name+" could not start replicas", ptr.Deref(s.Cause, v1alpha1.Cause{}).Message))
		}
		// A game server goes at the end of each match.
		if s.AvailableReplicas < t.Previous.AvailableReplicas && !planned && spec.Kind(t.ScaleTargetRef).Group != "agones.dev" {
			r.Explain(incident.ReplicasLost, "replicas in "+s.Name+" were removed, or stopped being ready")
		}
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled) {
		r.Failing = true
		r.Explain(incident.Stalled, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled).Message)
	}
	r.Cause.Message = printable.Clip(r.Cause.Message, 300)
	return incident.Follow(status.Incidents, r)
}

// plannedDip reports whether a rollout or a move may be spending its maxUnavailable.
func plannedDip(p *plan.Plan, status *v1alpha1.BalancerStatus) bool {
	d := &p.Decision
	return meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).Reason == v1alpha1.ReasonReleasing ||
		slices.ContainsFunc(p.Snapshot.Targets, func(t balancer.Target) bool { return t.Outdated > 0 }) ||
		d.Memory.Progress != nil && d.Memory.Progress.Moving && d.Available >= d.Floor
}
