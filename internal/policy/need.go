package policy

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/status"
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

// needOf weighs what a Balancer asks for against what only the policy knows: the trial, and how the pools do for the others.
// held is the turn that it has, or nil.
func (f *fleet) needOf(m *Member, held *v1alpha1.Turn, trial *v1alpha1.Trial, pools []v1alpha1.PoolStatus, out map[string]bool) need {
	switch {
	case m.Wanted == nil, m.Balancer == nil, m.paused():
		return need{}
	case tries(trial, m) && len(trial.UntriedPools) > 0:
		left := m.leftToTry(trial)
		if !m.movable() || len(left) == 0 {
			return need{}
		}
		return need{reason: v1alpha1.TurnTrial, pools: left, hopeful: m.obstacle(left) == ""}
	case trial != nil && !tries(trial, m) && (f.Status.Memory.Proven == nil || m.UnfitProven.Reason != "") && (len(trial.UntriedPools) > 0 || !m.follows(m.template)):
		// No template says where its pods should be.
		return need{}
	case m.outdated || !m.current():
		// It keeps its turn until it has said what it needs now.
		if held == nil || m.outdated && held.Reason != v1alpha1.TurnTrial {
			return need{}
		}
		return need{reason: held.Reason, pools: held.Pools, hopeful: held.Reason != v1alpha1.TurnProbe}
	}
	asked := m.Balancer.Status.NeededTurn
	if asked == nil {
		// An earlier release stored this status.
		asked = status.NeededTurn(m.Wanted, &m.Balancer.Status)
	}
	blocked := len(asked.BlockedPools) > 0
	// A fallback is a move too, and needs no turn. So only a move that began in one is seen through.
	moves := asked.Reason == v1alpha1.TurnMove || asked.Moving && held != nil && (held.Reason != v1alpha1.TurnProbe || !blocked)
	back := slices.DeleteFunc(slices.Clone(asked.BlockedPools), func(name string) bool {
		return !slices.ContainsFunc(pools, func(p v1alpha1.PoolStatus) bool { return p.Name == name && !p.BackSince.IsZero() })
	})
	switch sound := m.obstacle(nil) == ""; {
	case len(back) > 0:
		return need{reason: v1alpha1.TurnReturn, pools: back, hopeful: sound}
	case moves && len(asked.MovesTo) > 0 && !slices.ContainsFunc(asked.MovesTo, func(pool string) bool { return !out[pool] }):
		// Its pods found room in another pool before it could block their own. To try those is then only a probe.
		return need{reason: v1alpha1.TurnProbe, pools: asked.MovesTo, displaced: true}
	case moves:
		return need{reason: v1alpha1.TurnMove, hopeful: sound}
	case asked.Reason == v1alpha1.TurnProbe, blocked && held != nil:
		return need{reason: v1alpha1.TurnProbe, pools: asked.BlockedPools, hopeful: asked.ProbeUp}
	}
	return need{}
}
