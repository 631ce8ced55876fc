package preview

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// World is where a plan starts. Every requested replica is available by the
// next decision, except in a failing target.
type World struct {
	balancer.Snapshot
	// Adopt takes the demand from what the targets run.
	Adopt bool
	// Failing names the targets that start no further replica.
	Failing []string
	Notes   []string
}

// Lose takes away all of a target's replicas, and lets it start no more.
func (w *World) Lose(t *balancer.Target) {
	t.Reading = balancer.Reading{Requested: t.Requested, Existing: t.Requested, Free: t.Requested}
	w.Failing = append(w.Failing, t.Name)
}

// catchUp lets a target's earlier shrinks finish, since the model's statuses never lag.
func catchUp(t *balancer.Target) {
	t.Available = max(t.Occupied, min(t.Available-t.Leaving, t.Requested))
	t.Existing, t.Leaving, t.Stale, t.Memory.CreditLimit = t.Requested, 0, false, nil
}

func (w *World) decide(now time.Time) balancer.Decision {
	d := balancer.Decide(w.Snapshot, now)
	w.Memory = &d.Memory
	for i := range w.Targets {
		w.Targets[i].Memory = d.Targets[i].Memory
	}
	return d
}

// scale charges a shrink as the decision does: the free replicas go, then available ones.
func scale(t *balancer.Target, to int64) {
	removed := t.Requested - to
	t.Available = max(t.Available-max(removed-t.Free, 0), t.Occupied)
	t.Requested, t.Existing, t.Free = to, to, max(t.Free-removed, 0)
	if t.Available == t.Occupied {
		t.Free = to - t.Occupied
	}
}

// startReplicas makes the requested replicas available, and reports whether any was not.
func (w *World) startReplicas() (started bool) {
	for i := range w.Targets {
		t := &w.Targets[i]
		if t.Access == balancer.Managed && !slices.Contains(w.Failing, t.Name) {
			started = started || t.Available < t.Requested
			t.Reading = balancer.Reading{Requested: t.Requested, Existing: t.Requested, Available: t.Requested, Occupied: t.Occupied}
		}
	}
	return started
}

// timerRunning reports whether a target is yet to be blocked, or returned to.
// Retries do not count: in a failing target they go on for ever.
func (w *World) timerRunning() bool {
	return slices.ContainsFunc(w.Targets, func(t balancer.Target) bool {
		m := t.Memory
		return t.Access == balancer.Managed && (len(m.Starting) > 0 || m.Blocked != nil && !m.Blocked.UpSince.IsZero())
	})
}

func (w *World) sums() (available, requested int64) {
	for _, t := range w.Targets {
		available += t.Available
		requested += t.Requested
	}
	return available, requested
}
