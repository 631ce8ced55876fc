package sim_test

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// atNoon is a window that no storm lasts long enough to see.
var atNoon = v1alpha1.Window{Start: "0 12 * * *", DurationSeconds: 3600}

// upset changes the world or one of its targets, and says how. One that is listed twice happens twice as often.
type upset func(*world, *model) string

var (
	// changes are made by the Balancer's owner or its autoscaler.
	changes = []upset{newPolicy, newPolicy, newPolicy, newPolicy, newDemand, newDemand, newDemand, swing, swing}

	// faults leave no trace once they are healed.
	faults = []upset{
		heal, heal, heal, heal, giveNotice, giveNotice, giveNotice, actOnNotice, actOnNotice,
		func(w *world, m *model) string {
			m.autoscaler = pick(w.random, promise, refusal)
			m.crashing = !m.fleet() && w.random.IntN(2) == 0
			return fmt.Sprintf("%s's autoscaler says %d, crashing %t", m.name, m.autoscaler, m.crashing)
		},
		func(_ *world, m *model) string { m.losePool(); return m.name + " loses its pool" },
		func(_ *world, m *model) string { m.outage = true; return m.name + " fails readiness" },
		func(w *world, m *model) string {
			if w.random.IntN(2) == 0 && len(m.pods) > 0 && !m.pods[0].occupied {
				m.restartPod(0)
				m.pods[0].spoilt = true
				return m.name + " has a pod that stays unready"
			}
			for _, other := range w.targets {
				other.passive = !other.fleet()
			}
			return "new pods stay passive"
		},
		func(_ *world, m *model) string { m.unwritable = true; return m.name + " refuses writes" },
		func(w *world, m *model) string {
			m.capacity, m.quota = pick[int64](w.random, 3, 8, 100), pick[int64](w.random, 5, 100)
			return fmt.Sprintf("%s fits %d, quota %d", m.name, m.capacity, m.quota)
		},
		func(w *world, m *model) string {
			m.broken, m.swallows = w.random.IntN(2) == 0, 3
			return m.name + " cannot start pods"
		},
		func(w *world, m *model) string {
			m.restartPod(w.random.IntN(8))
			m.evict(w.random.IntN(16))
			return m.name + " loses a pod"
		},
		func(w *world, m *model) string {
			if m.missing = m.spec == 0 && len(m.pods) == 0; m.missing {
				return m.name + " is deleted"
			}
			// One that has never been read has no known size.
			m.unreadable = w.statusOf(m).Memory.UID != "" && m.manager != "another" && !m.autoscaled && !m.rewritten
			return fmt.Sprint(m.name, " unreadable ", m.unreadable)
		},
		func(w *world, m *model) string {
			if m.unreadable || m.missing {
				return "nothing"
			}
			m.pin, m.autoscaled = w.random.Int64N(10), w.random.IntN(2) == 0
			m.rewritten = !m.autoscaled
			return fmt.Sprintf("%s is held at %d, in plain sight %t", m.name, m.pin, m.autoscaled)
		},
	}

	// elaborations are lasting too.
	elaborations = []upset{
		func(_ *world, m *model) string {
			m.drained = !m.drained
			return fmt.Sprint(m.name, " drained ", m.drained)
		},
		func(w *world, m *model) string {
			m.minPercent, m.maxPercent = pick[int64](w.random, 0, 0, 10, 30), pick(w.random, nil, new(int64(30)), new(int64(60)))
			return fmt.Sprintf("%s from %d%% to %d%%", m.name, m.minPercent, ptr.Deref(m.maxPercent, 100))
		},
		func(w *world, _ *model) string {
			w.spec.Window = pick(w.random, v1alpha1.Window{}, atNoon, atNoon, v1alpha1.Window{Start: "* * * * *", DurationSeconds: 10})
			return fmt.Sprint("the window is ", w.spec.Window)
		},
	}

	// lasting upsets change where a paused Balancer should end.
	lasting = []upset{
		rollOut, rollOut, sessions, sessions,
		func(w *world, _ *model) string {
			w.spec.Paused = !w.spec.Paused
			return fmt.Sprint("paused ", w.spec.Paused)
		},
		func(w *world, m *model) string {
			m.min = pick[int64](w.random, 0, 0, 2, 5)
			m.max = max(m.min, pick[int64](w.random, 0, 8, balancer.Unlimited))
			return fmt.Sprintf("%s from %d to %d", m.name, m.min, m.max)
		},
	}
)

func heal(_ *world, m *model) string {
	m.heal()
	return m.name + " heals"
}

func giveNotice(w *world, m *model) string {
	m.warn(pick(w.random, 1, 2, poolSize), pick(w.random, tainted, cordoned, preempted))
	return fmt.Sprint(m.name, " has the notices ", m.notices)
}

func actOnNotice(w *world, _ *model) string {
	i := slices.IndexFunc(w.targets, func(m *model) bool { return slices.ContainsFunc(m.pods, m.leaving) })
	if i < 0 {
		return "nothing"
	}
	m := w.targets[i]
	if w.random.IntN(2) == 0 {
		w.drain(m, 0)
		return "a pod is evicted from " + m.name
	}
	w.reclaim(m)
	m.capacity = pick(w.random, m.capacity, 0)
	return fmt.Sprintf("%s loses its leaving nodes, and fits %d", m.name, m.capacity)
}

func newPolicy(w *world, _ *model) string {
	w.spec.Policy = balancer.Policy(w.random.IntN(3))
	least := w.random.Int64N(2) // at 0 the policy leaves one target out
	if w.spec.Priced {
		w.spec.Policy, least = pick(w.random, balancer.Priority, balancer.Webster), 1
	}
	for i, rank := range w.random.Perm(len(w.targets)) {
		w.targets[i].weight = least + int64(rank*rank)
	}
	if w.elaborate {
		return newGroups(w, least)
	}
	return "a new policy"
}

// newGroups puts some targets into two groups, and gives some of all of them a base.
func newGroups(w *world, least int64) string {
	base := func(policy balancer.Policy) int64 {
		if policy == balancer.Priority {
			return 0
		}
		return pick[int64](w.random, 0, 0, 3, 10)
	}
	// The first group has a weight, so that the policy has one. None has that of a target, since a priority has no ties.
	w.spec.Groups[0] = balancer.Group{Name: "x", Weight: pick[int64](w.random, 3, 7), Base: base(w.spec.Policy), Policy: balancer.Policy(w.random.IntN(3))}
	w.spec.Groups[1] = balancer.Group{Name: "y", Weight: least * pick[int64](w.random, 6, 8), Base: base(w.spec.Policy), Policy: balancer.Policy(w.random.IntN(3))}
	policies := []balancer.Policy{w.spec.Policy, w.spec.Groups[0].Policy, w.spec.Groups[1].Policy}
	text := fmt.Sprintf("policy %d, groups %v", w.spec.Policy, w.spec.Groups[:2])
	for _, m := range w.targets {
		if m.group = w.random.IntN(3); m.weight == 0 {
			m.group = 0
		}
		m.base = base(policies[m.group])
		text += fmt.Sprintf(", %s in %d with weight %d and base %d", m.name, m.group, m.weight, m.base)
	}
	return text
}

func newDemand(w *world, m *model) string {
	if w.spec.Sizing.Allocations && !w.spec.Paused {
		return sessions(w, m)
	}
	w.spec.Demand = w.random.Int64N(30)
	return fmt.Sprint("demand ", w.spec.Demand)
}

// swing takes the demand down and straight back, which a lagging target may see as no change.
func swing(w *world, _ *model) string {
	demand := w.spec.Demand
	w.spec.Demand /= 2
	w.step()
	w.spec.Demand = demand
	return "the demand has dipped"
}

func sessions(w *world, m *model) string {
	if !m.fleet() {
		return "nothing"
	}
	if (w.spec.Sizing.Unit != "" || w.spec.Sizing.ReservedIsSpare) && w.random.IntN(2) == 0 {
		return pick(w.random, playersComeAndGo, playersComeAndGo, reservations)(w, m)
	}
	if w.random.IntN(3) == 0 {
		m.endSession()
		return "a session ends in " + m.name
	}
	for range w.random.IntN(4) {
		m.allocate()
	}
	return "allocations in " + m.name
}

func rollOut(w *world, m *model) string {
	if m.kind != deployment && m.kind != canary && (!m.fleet() || w.traffic == nil) || m.held || m.rolling || m.spec != m.synced || m.inFlight < unlimited || m.spec == 0 {
		return "nothing"
	}
	m.broken = w.random.IntN(3) > 0
	m.startRollout(pick[int64](w.random, 0, 25))
	m.byItself(func() {
		m.sync()
		m.run(w.now)
	})
	m.publish()
	return fmt.Sprintf("%s rolls out, broken %t", m.name, m.broken)
}
