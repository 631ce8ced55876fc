package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// mostProbing is how many Balancers probe at once. One would be enough, but its pods may be the ones that fit no node.
	mostProbing = 3
	// leastTurn gives a node autoscaler, which looks every 10 s, time to answer.
	leastTurn = 30 * time.Second
	// leastRound is the usual start-up timeout. A probe keeps its turn for at least that long while only probes wait.
	leastRound = 3 * time.Minute
	// mostPools is the schema's limit for one turn.
	mostPools = 10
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

func (f *fleet) mostTurns() int { return int(ptr.Deref(f.Spec.MaxConcurrentMoves, 10)) }

// needOf goes by the Balancer's status. held is the turn that it has, or nil.
func (f *fleet) needOf(m *Member, held *v1alpha1.Turn, trial *v1alpha1.Trial, pools []v1alpha1.PoolStatus, out map[string]bool) need {
	switch {
	case m.Wanted == nil, m.Balancer == nil, m.paused():
		return need{}
	case tries(trial, m) && len(trial.UntriedPools) > 0:
		if !m.telling() {
			return need{}
		}
		return need{reason: v1alpha1.TurnTrial, pools: trial.UntriedPools, hopeful: m.obstacle(trial.UntriedPools) == ""}
	case trial != nil && !tries(trial, m) && (f.Status.Memory.Proven == nil || m.UnfitProven.Reason != ""):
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

// claim is a member's to a turn.
type claim struct {
	v1alpha1.Turn
	rank rank
	// order settles a tie.
	order string
}

// rank has the strongest claim first.
type rank int

const (
	// advancing has a turn, and is getting somewhere or has only just begun.
	advancing rank = iota
	eager
	// idling has a turn, and probes or is stalled.
	idling
	queued
	// spent has been idling for a whole round.
	spent
)

// turns hands them out. It also returns who got the last new one, and when a claim next changes by itself.
func (f *fleet) turns(trial *v1alpha1.Trial, pools []v1alpha1.PoolStatus) (turns []v1alpha1.Turn, last string, wake time.Time) {
	var claims []claim
	last, holders := f.Status.Memory.LastTurn, map[string]*v1alpha1.Turn{}
	for i, t := range f.Status.Turns {
		holders[t.Deployment] = &f.Status.Turns[i]
	}
	var ranked time.Time
	out := f.out(pools)
	for _, m := range f.members {
		held := holders[m.Key()]
		if m.need = f.needOf(m, held, trial, pools, out); m.need.reason == "" || f.paused() {
			continue
		}
		if m.need.reason != v1alpha1.TurnProbe || m.need.displaced {
			window, _ := spec.WindowAt(m.Wanted, f.now)
			if wake = pace.Earliest(wake, window.Until); !window.Open {
				m.need.opens = window.Until
				continue
			}
		}
		c, changes := f.claimOf(m, held)
		claims, ranked = append(claims, c), pace.Earliest(ranked, changes)
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.order, b.order)) })
	probing := 0
	for _, c := range claims {
		if c.Reason == v1alpha1.TurnProbe {
			probing++
		}
		if len(turns) == f.mostTurns() || c.Reason == v1alpha1.TurnProbe && probing > mostProbing {
			wake = pace.Earliest(wake, ranked)
		} else if turns = append(turns, c.Turn); holders[c.Deployment] == nil {
			last = c.Deployment
		}
	}
	slices.SortFunc(turns, func(a, b v1alpha1.Turn) int { return cmp.Compare(a.Deployment, b.Deployment) })
	return turns, last, wake
}

// claimOf also returns when its rank next changes by itself.
func (f *fleet) claimOf(m *Member, held *v1alpha1.Turn) (claim, time.Time) {
	n := m.need
	c := claim{Turn: v1alpha1.Turn{Deployment: m.Key(), Reason: n.reason, Pools: n.pools[:min(len(n.pools), mostPools)], Since: metav1.NewMicroTime(f.now)}}
	if held == nil {
		// They go round in order of name, and those with all their pods go first.
		if c.rank, c.order = queued, fmt.Sprint(n.hopeful && !m.Sound, m.Key() <= f.Status.Memory.LastTurn, m.Key()); n.hopeful {
			c.rank = eager
		}
		return c, time.Time{}
	}
	if held.Reason == c.Reason && slices.Equal(held.Pools, c.Pools) {
		c.Since = held.Since
	}
	c.order = fmt.Sprint(!n.hopeful, c.Since.UnixMicro(), m.Key())
	settled, round := c.Since.Add(min(leastTurn, spec.ProgressDeadline(m.Wanted))), leastRound
	if fallback := spec.Fallback(m.Wanted); fallback != nil {
		round = max(round, spec.Seconds(fallback.StartupTimeoutSeconds))
	}
	switch ends := c.Since.Add(round); {
	case n.hopeful:
		return c, time.Time{}
	case f.now.Before(settled):
		return c, settled
	case f.now.Before(ends):
		c.rank = idling
		return c, ends
	}
	c.rank = spent
	return c, time.Time{}
}
