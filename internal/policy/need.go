package policy

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// need is what a member would do with a turn. It is empty for nothing.
type need struct {
	reason v1alpha1.TurnReason
	pools  []string
	// hopeful is set if it can be expected to get somewhere.
	hopeful bool
	// displaced is set if its pods run on a fallback, though it has no pool blocked.
	displaced bool
	// opens is set while its windows are closed.
	opens time.Time
}

// needOf goes by the Balancer's status. held is the turn that it has, or nil.
func (f *fleet) needOf(m *Member, held *v1alpha1.Turn, trial *v1alpha1.Trial, pools []v1alpha1.PoolStatus, out map[string]bool) need {
	switch {
	case m.Wanted == nil, m.Balancer == nil, m.paused():
		return need{}
	case tries(trial, m) && len(trial.UntriedPools) > 0:
		left := m.leftToTry(trial)
		if !m.telling() || len(left) == 0 {
			return need{}
		}
		return need{reason: v1alpha1.TurnTrial, pools: left, hopeful: m.obstacle(left) == ""}
	case trial != nil && !tries(trial, m) && (f.Status.Memory.Proven == nil || m.UnfitProven.Reason != "") && (len(trial.UntriedPools) > 0 || !m.follows(m.template)):
		// No template says where its pods should be.
		return need{}
	case m.outdated || !m.current():
		if held == nil || m.outdated && held.Reason != v1alpha1.TurnTrial {
			return need{}
		}
		return need{reason: held.Reason, pools: held.Pools, hopeful: held.Reason != v1alpha1.TurnProbe}
	}
	s := &m.Balancer.Status
	if s.Workload == nil || s.Workload.Hold != "" {
		return need{}
	}
	var blocked, back, lacking []string
	var up, unplaced bool
	for _, t := range s.Targets {
		unplaced = unplaced || spec.Implied(m.Wanted, t.Name) && t.AvailableReplicas > t.GoalReplicas
		if t.GoalReplicas > t.AvailableReplicas {
			lacking = append(lacking, t.Name)
		}
		if t.Blocked == nil || !t.Blocked.Needed {
			continue
		}
		blocked, up = append(blocked, t.Name), up || t.Blocked.ProbeUpSince != nil
		if slices.ContainsFunc(pools, func(p v1alpha1.PoolStatus) bool { return p.Name == t.Name && !p.BackSince.IsZero() }) {
			back = append(back, t.Name)
		}
	}
	// A fallback is a move too, and needs no turn. So only a move that began in one is seen through.
	moving := held != nil && s.Progress != nil && s.Progress.Moving && (held.Reason != v1alpha1.TurnProbe || len(blocked) == 0)
	// Its pods may have found room in another pool before it could block their own. To try those is then only a probe.
	displaced := len(blocked) == 0 && !unplaced && len(lacking) > 0 && !slices.ContainsFunc(lacking, func(pool string) bool { return !out[pool] })
	switch sound := m.obstacle(nil) == ""; {
	case len(back) > 0:
		return need{reason: v1alpha1.TurnReturn, pools: back, hopeful: sound}
	case (moving || s.DeferredReplicas > 0) && displaced:
		return need{reason: v1alpha1.TurnProbe, pools: lacking, displaced: true}
	case moving, s.DeferredReplicas > 0:
		return need{reason: v1alpha1.TurnMove, hopeful: sound}
	case len(blocked) > 0 && (held != nil || s.Progress == nil):
		return need{reason: v1alpha1.TurnProbe, pools: blocked, hopeful: up}
	}
	return need{}
}
