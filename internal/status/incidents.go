package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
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
	// Game servers that start as matches come and go are not missing, or no incident would end while the play goes on.
	r.Total, r.Available = status.DesiredReplicas-convert.Int32(p.Decision.Refilling), status.AvailableReplicas
	// A rollout or a move may have taken some already, so a loss beyond that is measured from the total.
	dip := plannedDip(p)
	planned := dip > 0 && int64(r.Total-r.Available) <= dip
	r.Failing = dip > 0 && !planned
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
		if sizing := p.Snapshot.Sizing; !s.Memory.Play.FullSince.Time.IsZero() && noneFree(status) && sizing.Spare.Value+sizing.MinSpare > 0 {
			// Players are turned away already, before any timeout.
			r.Failing = true
			r.Explain(incident.TargetBlocked, s.Name+" had no node for a new game server, and none was free")
		}
		// A game server goes at the end of each match.
		if s.AvailableReplicas < t.Previous.AvailableReplicas && !planned && !spec.IsFleet(t.ScaleTargetRef) {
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

// plannedDip is how many replicas the rollouts and the move that are under way may take.
func plannedDip(p *plan.Plan) (dip int64) {
	d := &p.Decision
	if d.Memory.Progress != nil && d.Memory.Progress.Moving {
		dip = d.Total - d.Floor
	}
	for i := range p.Targets {
		t := &p.Targets[i]
		// A rollout that takes all the old pods at once is over, for Evenkeel, by the time that they are missed.
		shipped := t.Previous.Version != "" && t.Previous.Version != t.State.Facts.Template
		rolls := shipped || t.Rollout.Release != nil || t.Previous.Release != nil || t.State.Reading.Outdated > 0
		switch {
		case !rolls, t.Host != i:
		case spec.IsDeployment(t.ScaleTargetRef):
			n, _ := intstr.GetScaledValueFromIntOrPercent(&t.State.Facts.Unavailable, int(t.State.Size), false) // 0 if malformed
			if dip += int64(n); n == 0 && t.State.Once != "" {
				// With no surge either, Kubernetes takes one.
				dip++
			}
		default:
			// Each kind has its own way.
			dip += t.State.Size
		}
	}
	return dip
}

func noneFree(status *v1alpha1.BalancerStatus) bool {
	if status.FreeCapacity != nil {
		return *status.FreeCapacity == 0
	}
	return !slices.ContainsFunc(status.Targets, func(t v1alpha1.TargetStatus) bool { return t.AvailableReplicas > t.OccupiedReplicas })
}
