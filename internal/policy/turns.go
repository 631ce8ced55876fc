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
	"github.com/evenkeel/evenkeel/internal/order"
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

// bid is a member's for a turn.
type bid struct {
	v1alpha1.Turn
	rank rank
	// held is set if it has the turn, and overdue if it has had it for as long as any move may need to advance.
	held, overdue bool
	// These settle a tie within its namespace. A bid yields if it is weak, if it got its turn later, or if the turns have passed it in this round.
	weak, passed bool
	got          time.Time
	lot          string
	// place is how many in its namespace have a stronger bid.
	place int
}

// rank has the strongest bid first.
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

// turns hands them out, to a status that has the trial and the pools. It returns when a bid next changes by itself.
func (f *fleet) turns(s *v1alpha1.BalancerPolicyStatus) (wake time.Time) {
	holders, out := map[string]*v1alpha1.Turn{}, f.out(s.Pools)
	for i, t := range f.Status.Turns {
		holders[t.Deployment] = &f.Status.Turns[i]
	}
	for _, m := range f.members {
		m.need = f.needOf(m, holders[m.Key()], s.Trial, s.Pools, out)
	}
	s.Memory.FailedMoves, s.Memory.LastTurn = f.failedMoves(holders), f.Status.Memory.LastTurn
	var bids []bid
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
		b, changes := f.bidOf(m, holders[m.Key()])
		bids, ranked = append(bids, b), pace.Earliest(ranked, changes)
	}
	probing := 0
	for _, b := range f.fairOrder(bids) {
		if b.Reason == v1alpha1.TurnProbe {
			probing++
		}
		if len(s.Turns) == f.mostTurns() || b.Reason == v1alpha1.TurnProbe && probing > mostProbing {
			wake = pace.Earliest(wake, ranked)
		} else if s.Turns = append(s.Turns, b.Turn); !b.held {
			s.Memory.LastTurn = b.Deployment
		}
	}
	slices.SortFunc(s.Turns, func(a, b v1alpha1.Turn) int { return cmp.Compare(a.Deployment, b.Deployment) })
	return wake
}

// fairOrder gives each namespace one turn before any has two, among bids of one rank. The namespaces go round in order of name.
func (f *fleet) fairOrder(bids []bid) []bid {
	slices.SortFunc(bids, func(a, b bid) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), order.First(a.held, b.held), order.Last(a.weak, b.weak), a.got.Compare(b.got),
			order.Last(a.passed, b.passed), cmp.Compare(a.lot, b.lot), cmp.Compare(a.Deployment, b.Deployment))
	})
	// Probes have a limit of their own, and so are shared apart.
	moves, probes := map[string]int{}, map[string]int{}
	for i := range bids {
		b, places := &bids[i], moves
		if b.Reason == v1alpha1.TurnProbe {
			places = probes
		}
		namespace := namespaceOf(b.Deployment)
		if b.Reason == v1alpha1.TurnProbe && moves[namespace]+probes[namespace] == 0 && b.rank != spent {
			// A probe gives way to the moves of its own namespace. Those of another could keep it on its fallback for ever.
			b.rank = min(b.rank, eager)
		}
		b.place = places[namespace]
		places[namespace]++
	}
	served := namespaceOf(f.Status.Memory.LastTurn)
	slices.SortStableFunc(bids, func(a, b bid) int {
		one, other := namespaceOf(a.Deployment), namespaceOf(b.Deployment)
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.place, b.place), order.Last(a.overdue, b.overdue), order.First(a.held, b.held),
			order.Last(one <= served, other <= served), cmp.Compare(one, other))
	})
	return bids
}

// bidOf also returns when it next changes by itself.
func (f *fleet) bidOf(m *Member, held *v1alpha1.Turn) (bid, time.Time) {
	n := m.need
	b := bid{Turn: v1alpha1.Turn{Deployment: m.Key(), Reason: n.reason, Pools: n.pools[:min(len(n.pools), mostPools)], Since: metav1.NewMicroTime(f.now)}}
	switch latest := f.Status.Memory.LastTurn; {
	case held != nil:
	case n.hopeful:
		// Those with all their pods go first.
		b.rank, b.weak, b.passed = eager, !m.Sound, m.Key() <= latest
		return b, time.Time{}
	case latest == "" || namespaceOf(latest) == m.Namespace:
		b.rank, b.passed = queued, m.Key() <= latest
		return b, time.Time{}
	default:
		// Nothing says whose turn it last was in this namespace, and the first by name may never get anywhere. So they draw lots.
		b.rank, b.lot = queued, overlay.Digest(fmt.Sprint(m.Key(), f.now.UnixMicro()))
		return b, time.Time{}
	}
	got := pace.Earliest(held.HeldSince.Time, held.Since.Time)
	if b.HeldSince = metav1.NewMicroTime(got); held.Reason == b.Reason && slices.Equal(held.Pools, b.Pools) {
		b.Since, b.HeldSince = held.Since, held.HeldSince
	}
	b.rank, b.held, b.weak, b.got = begun, true, !n.hopeful, got
	deadline, round := spec.ProgressDeadline(f.plain()), f.round()
	settled, ends, due := got.Add(min(leastTurn, deadline)), got.Add(round), got.Add(max(round, deadline))
	switch {
	case n.hopeful && f.now.Before(ends):
		return b, ends
	case n.hopeful:
		b.rank, b.overdue = eager, !f.now.Before(due)
		return b, pace.Ahead(due, f.now)
	case f.now.Before(settled):
		return b, settled
	case f.now.Before(ends):
		b.rank = idling
		return b, ends
	}
	b.rank = spent
	return b, time.Time{}
}
