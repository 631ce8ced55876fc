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
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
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

func (f *fleet) mostTurns() int { return int(ptr.Deref(f.Spec.MaxConcurrentMoves, 10)) }

// round is how long a pod may need to start. It goes by the template, so that no team's overrides stretch it.
func (f *fleet) round() time.Duration {
	return max(leastRound, spec.Seconds(ptr.Deref(spec.Fallback(f.plain()), v1alpha1.Fallback{}).StartupTimeoutSeconds))
}

// claim is a member's to a turn.
type claim struct {
	v1alpha1.Turn
	rank rank
	// held is set if it has the turn, and overdue if it has had it for as long as any move may need to advance.
	held, overdue bool
	// order settles a tie within its namespace, and place is how many there have a stronger claim.
	order string
	place int
}

// rank has the strongest claim first.
type rank int

const (
	// begun has only just got its turn, or is getting somewhere in its first round.
	begun rank = iota
	// eager can be expected to get somewhere.
	eager
	// idling has a turn, and probes or is stalled.
	idling
	queued
	// spent has been idling for a whole round.
	spent
)

// turns hands them out, to a status that has the trial and the pools. It returns when a claim next changes by itself.
func (f *fleet) turns(s *v1alpha1.BalancerPolicyStatus) (wake time.Time) {
	holders, out := map[string]*v1alpha1.Turn{}, f.out(s.Pools)
	for i, t := range f.Status.Turns {
		holders[t.Deployment] = &f.Status.Turns[i]
	}
	for _, m := range f.members {
		m.need = f.needOf(m, holders[m.Key()], s.Trial, s.Pools, out)
	}
	s.Memory.FailedMoves, s.Memory.LastTurn = f.failedMoves(holders), f.Status.Memory.LastTurn
	var claims []claim
	var ranked time.Time
	for _, m := range f.members {
		if m.need.reason == "" || f.paused() {
			continue
		}
		if m.need.reason != v1alpha1.TurnProbe || m.need.displaced {
			window, _ := spec.WindowAt(m.Wanted, f.now)
			if wake = pace.Earliest(wake, window.Until); !window.Open {
				m.need.opens = window.Until
				continue
			}
		}
		c, changes := f.claimOf(m, holders[m.Key()])
		claims, ranked = append(claims, c), pace.Earliest(ranked, changes)
	}
	probing := 0
	for _, c := range f.fairOrder(claims) {
		if c.Reason == v1alpha1.TurnProbe {
			probing++
		}
		if len(s.Turns) == f.mostTurns() || c.Reason == v1alpha1.TurnProbe && probing > mostProbing {
			wake = pace.Earliest(wake, ranked)
		} else if s.Turns = append(s.Turns, c.Turn); !c.held {
			s.Memory.LastTurn = c.Deployment
		}
	}
	slices.SortFunc(s.Turns, func(a, b v1alpha1.Turn) int { return cmp.Compare(a.Deployment, b.Deployment) })
	return wake
}

// fairOrder gives each namespace one turn before any has two, among claims of one rank. The namespaces go round in order of name.
func (f *fleet) fairOrder(claims []claim) []claim {
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), last(!a.held, !b.held), cmp.Compare(a.order, b.order))
	})
	// Probes have a limit of their own, and so are shared apart.
	moves, probes := map[string]int{}, map[string]int{}
	for i := range claims {
		c, places := &claims[i], moves
		if c.Reason == v1alpha1.TurnProbe {
			places = probes
		}
		namespace := namespaceOf(c.Deployment)
		if c.Reason == v1alpha1.TurnProbe && moves[namespace]+probes[namespace] == 0 && c.rank != spent {
			// A probe gives way to the moves of its own namespace. Those of another could keep it on its fallback for ever.
			c.rank = min(c.rank, eager)
		}
		c.place = places[namespace]
		places[namespace]++
	}
	served := namespaceOf(f.Status.Memory.LastTurn)
	slices.SortStableFunc(claims, func(a, b claim) int {
		one, other := namespaceOf(a.Deployment), namespaceOf(b.Deployment)
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.place, b.place), last(a.overdue, b.overdue), last(!a.held, !b.held),
			last(one <= served, other <= served), cmp.Compare(one, other))
	})
	return claims
}

// claimOf also returns when it next changes by itself.
func (f *fleet) claimOf(m *Member, held *v1alpha1.Turn) (claim, time.Time) {
	n := m.need
	c := claim{Turn: v1alpha1.Turn{Deployment: m.Key(), Reason: n.reason, Pools: n.pools[:min(len(n.pools), mostPools)], Since: metav1.NewMicroTime(f.now)}}
	switch latest := f.Status.Memory.LastTurn; {
	case held != nil:
	case n.hopeful:
		// Those with all their pods go first.
		c.rank, c.order = eager, fmt.Sprint(!m.Sound, m.Key() <= latest, m.Key())
		return c, time.Time{}
	case latest == "" || namespaceOf(latest) == m.Namespace:
		c.rank, c.order = queued, fmt.Sprint(m.Key() <= latest, m.Key())
		return c, time.Time{}
	default:
		// Nothing says whose turn it last was in this namespace, and the first by name may never get anywhere. So they draw lots.
		c.rank, c.order = queued, overlay.Digest(fmt.Sprint(m.Key(), f.now.UnixMicro()))
		return c, time.Time{}
	}
	got := pace.Earliest(held.HeldSince.Time, held.Since.Time)
	if c.HeldSince = metav1.NewMicroTime(got); held.Reason == c.Reason && slices.Equal(held.Pools, c.Pools) {
		c.Since, c.HeldSince = held.Since, held.HeldSince
	}
	c.rank, c.held, c.order = begun, true, fmt.Sprint(!n.hopeful, got.UnixMicro(), m.Key())
	deadline, round := spec.ProgressDeadline(f.plain()), f.round()
	settled, ends, due := got.Add(min(leastTurn, deadline)), got.Add(round), got.Add(max(round, deadline))
	switch {
	case n.hopeful && f.now.Before(ends):
		return c, ends
	case n.hopeful:
		c.rank, c.overdue = eager, !f.now.Before(due)
		return c, pace.Ahead(due, f.now)
	case f.now.Before(settled):
		return c, settled
	case f.now.Before(ends):
		c.rank = idling
		return c, ends
	}
	c.rank = spent
	return c, time.Time{}
}
