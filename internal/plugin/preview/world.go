package preview

import (
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/window"
)

// World is where a plan starts. Every requested replica is available by the
// next decision, except in a failing target. Leaving nodes go once all else is settled.
type World struct {
	balancer.Snapshot
	// Adopt takes the demand from what the targets run.
	Adopt bool
	// Evacuates is set if the Balancer looks at nodes.
	Evacuates bool
	// Window is taken to stay open once it is.
	Window window.State
	// Failing names the targets that start no further replica.
	Failing []string
	// Obstacle, if set, is why the controller would make no decision.
	Obstacle string
	Notes    []string
	Nested   []Nested
}

// obstacle also sees a demand that cannot be adopted.
func (w *World) obstacle() string {
	if i := slices.IndexFunc(w.Targets, func(t balancer.Target) bool { return t.Access == balancer.Missing }); i >= 0 && w.Adopt {
		return fmt.Sprintf("spec.replicas is absent, and cannot be adopted while %s does not exist", w.Targets[i].Name)
	}
	return w.Obstacle
}

// starts reports whether a target starts the replicas that are requested of it.
func (w *World) starts(t *balancer.Target) bool {
	return t.Access == balancer.Managed && !slices.Contains(w.Failing, t.Name)
}

// Lose takes away all of a target's replicas, and leaves it with no nodes.
func (w *World) Lose(t *balancer.Target) {
	Empty(t)
	w.Starve(t)
}

// Empty takes away all of a target's replicas, and whatever they held.
func Empty(t *balancer.Target) {
	if t.Reading = (balancer.Reading{Requested: t.Requested, Existing: t.Requested, Free: t.Requested}); t.Capacity != nil {
		t.Capacity = &balancer.Capacity{Size: t.Capacity.Size, Fresh: t.Capacity.Fresh}
	}
}

// Starve leaves a target with no node for any further replica.
func (w *World) Starve(t *balancer.Target) {
	// Any time before the request: the wait then counts from that.
	t.Unschedulable = time.Unix(0, 0)
	w.Failing = append(w.Failing, t.Name)
}

// Warn puts up to n of a target's available replicas on leaving nodes.
func Warn(t *balancer.Target, n int64) {
	t.Evacuating = max(min(n, t.Available-t.Occupied), 0)
	t.EvacuatingAvailable = t.Evacuating
}

// endNodes takes away the evacuating replicas, and reports whether there were any.
func (w *World) endNodes() (ended bool) {
	for i := range w.Targets {
		t := &w.Targets[i]
		ended = ended || t.Evacuating > 0
		t.Available, t.Free = t.Available-t.Evacuating, t.Free+t.Evacuating
		Warn(t, 0)
	}
	return ended
}

// catchUp lets a target's earlier shrinks finish, since the model's statuses never lag.
func catchUp(t *balancer.Target) {
	t.Available = max(t.Occupied, min(t.Available-t.Leaving, t.Requested))
	t.Existing, t.Leaving, t.Stale, t.Memory.CreditLimit = t.Requested, 0, false, nil
	Warn(t, t.Evacuating)
}

func (w *World) decide(now time.Time) balancer.Decision {
	d := balancer.Decide(w.Snapshot, now)
	w.Memory = &d.Memory
	for i := range w.Targets {
		w.Targets[i].Memory = d.Targets[i].Memory
	}
	return d
}

// scale charges a shrink as the decision does: the free replicas go, then available ones, and the evacuating last.
func scale(t *balancer.Target, to int64) {
	removed := t.Requested - to
	t.Available = max(t.Available-max(removed-t.Free, 0), t.Occupied)
	t.Requested, t.Existing, t.Free = to, to, max(t.Free-removed, 0)
	if Warn(t, t.Evacuating); t.Available == t.Occupied {
		t.Free = to - t.Occupied
	}
}

// startReplicas makes the requested replicas available, and reports whether any was not.
func (w *World) startReplicas() (started bool) {
	for i := range w.Targets {
		t := &w.Targets[i]
		if w.starts(t) {
			started = started || t.Available < t.Requested
			evacuating := t.Evacuating
			t.Reading = balancer.Reading{Requested: t.Requested, Existing: t.Requested, Available: t.Requested, Occupied: t.Occupied, Reserved: t.Reserved}
			Warn(t, evacuating)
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
