package policy

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// mostFailedMoves is the schema's limit.
const mostFailedMoves = 1000

// obstacle says why its pods do not get to where they should be, or to some pools. It is "" if nothing is known to keep them.
func (m *Member) obstacle(pools []string) string {
	if !m.current() {
		return ""
	}
	for _, name := range pools {
		switch t := convert.Previous(m.Balancer, name); {
		case t.DrainedBy != "":
			return "PoolDrain " + t.DrainedBy + " empties the pool " + name
		case t.Blocked != nil && t.Cause != nil:
			return "no pod starts in the pool " + name + ": " + t.Cause.Message
		case t.Blocked != nil:
			return "no pod starts in the pool " + name
		}
	}
	if state, why := health.Of(&m.Balancer.Status, false); state.Compare(health.Fallback) < 0 {
		return why
	}
	return m.stuck
}

// ownTrouble says what keeps it from starting a pod in any pool, if that need not keep another Deployment.
func (m *Member) ownTrouble() string {
	return m.waitsFor(v1alpha1.ReasonOutOfQuota, v1alpha1.ReasonPodWriteFailed, v1alpha1.ReasonTargetUnfit, v1alpha1.ReasonWorkloadUnreadable, v1alpha1.ReasonWorkloadHeld)
}

// waitsFor is the message of its Balancer's Ready condition, if that has one of some reasons.
func (m *Member) waitsFor(reasons ...string) string {
	if m.current() {
		if ready := meta.FindStatusCondition(m.Balancer.Status.Conditions, v1alpha1.ConditionReady); ready != nil && slices.Contains(reasons, ready.Reason) {
			return ready.Message
		}
	}
	return ""
}

// findStuck finds the moves that get nowhere long before their Balancers stall: for want of quota, or under a deadline
// that their team has raised. They must keep neither a turn nor the whole policy waiting. It returns when to look again.
func (f *fleet) findStuck() (wake time.Time) {
	usual := spec.ProgressDeadline(f.plain())
	for _, m := range f.members {
		if !m.current() || m.Balancer.Status.Progress == nil || !m.Balancer.Status.Progress.Moving {
			continue
		}
		why, patience, progress := m.waitsFor(v1alpha1.ReasonOutOfQuota), leastTurn, m.Balancer.Status.Progress
		if m.advanced() || slices.ContainsFunc(m.Balancer.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.RequestedReplicas > t.AvailableReplicas }) {
			// A quota with room for one extra pod refuses the others in every move.
			why = ""
		}
		if why == "" && spec.ProgressDeadline(m.Balancer) > usual {
			why, patience = fmt.Sprintf("Nothing has advanced for %s", usual), usual
		}
		if due := progress.LastAdvanceTime.Add(patience); why != "" && f.now.Before(due) {
			wake = pace.Earliest(wake, due)
		} else {
			m.stuck = why
		}
	}
	return wake
}

// advanced reports whether it is in a move that has got somewhere.
func (m *Member) advanced() bool {
	p := m.Balancer.Status.Progress
	// Its lastAdvanceTime is that of the pool which has waited longest.
	gained := func(t v1alpha1.TargetStatus) bool { return t.Memory.IdleSince.After(p.StartTime.Time) }
	return p != nil && (p.LastAdvanceTime.After(p.StartTime.Time) || slices.ContainsFunc(m.Balancer.Status.Targets, gained))
}

// failedMoves notes the members whose last turn to move got nowhere, once their needs are known. A Balancer with no turn
// shows no trouble, so more of those than there are turns would take them from each other for ever, and keep the policy busy.
func (f *fleet) failedMoves(held map[string]*v1alpha1.Turn) (keys []string) {
	before := sets.New(f.Status.Memory.FailedMoves...)
	if f.Status.ObservedGeneration != f.Generation {
		before = nil
	}
	for _, m := range f.members {
		if m.need.reason != v1alpha1.TurnMove || len(keys) == mostFailedMoves {
			continue
		}
		if m.failed = held[m.Key()] != nil && m.obstacle(nil) != "" || before.Has(m.Key()) && !m.advanced(); m.failed {
			keys, m.need.hopeful = append(keys, m.Key()), false
		}
	}
	return keys
}

// plain is a Balancer with the template, and nobody's overrides.
func (f *fleet) plain() *v1alpha1.Balancer { return spec.FromTemplate("", "", f.Spec.Template.Spec) }
