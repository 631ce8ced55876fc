package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

var (
	seeds     = flag.Uint64("seeds", 5000, "how many worlds TestSimulation runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of its first world")
)

// TestSimulation upsets random worlds, checks every guarantee after every write, and then requires them to come to rest.
func TestSimulation(t *testing.T) {
	workers := uint64(runtime.GOMAXPROCS(0))
	for worker := range workers {
		t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed + worker; seed < *firstSeed+*seeds; seed += workers {
				if simulate(randomWorld(seed)) == nil {
					continue
				}
				w := randomWorld(seed)
				w.transcript = &strings.Builder{}
				w.note(w.String())
				err := simulate(w)
				t.Fatalf("replay with -first-seed=%d -seeds=1\n%s%v", seed, w.transcript, err)
			}
		})
	}
}

// TestRareWorlds replays those beyond the usual seeds that have shown a fault.
func TestRareWorlds(t *testing.T) {
	for seed, about := range map[uint64]string{
		19691: "a window closes while a target is missing",
		23023: "a target refuses writes for a new cause",
		32004: "a blocked target is probed for replicas that a frozen one cannot give up",
		39191: "a window closes on a blocked target that is not probed",
		65412: "a frozen target's replicas pass their start-up timeout",
	} {
		if err := simulate(randomWorld(seed)); err != nil {
			t.Errorf("seed %d, in which %s: %v", seed, about, err)
		}
	}
}

// TestSimulationSeesFaults shows that the checks have teeth: without each safeguard, some world fails.
func TestSimulationSeesFaults(t *testing.T) {
	forget := func(spoil func(*v1alpha1.TargetMemory)) sabotage {
		return sabotage{status: func(s *v1alpha1.BalancerStatus) {
			for i := range s.Targets {
				spoil(&s.Targets[i].Memory)
			}
		}}
	}
	for _, test := range []struct {
		name, guarantee string
		sabotage        sabotage
	}{
		{"a floor one too low", "floor", sabotage{easing: func(e *balancer.Easing) { e.MaxUnavailable.Value++ }}},
		{"a ceiling one too high", "ceiling", sabotage{easing: func(e *balancer.Easing) { e.MaxSurge.Value++ }}},
		{"no doubt", "floor", forget(func(m *v1alpha1.TargetMemory) { m.CreditLimit = nil })},
		{"no memory of the last shrink", "floor", forget(func(m *v1alpha1.TargetMemory) {
			if m.ShrinkingFrom > 0 {
				m.Generation, m.SpecReplicas = m.Generation-1, m.ShrinkingFrom
			}
		})},
		{"a paused split that follows the sizes", "pause", forget(func(m *v1alpha1.TargetMemory) {
			if m.PausedReplicas != nil {
				m.PausedReplicas = &m.SpecReplicas
			}
		})},
		{"no memory of the split outside a window", "window", forget(func(m *v1alpha1.TargetMemory) { m.HeldReplicas = 0 })},
		{"credit for leaving replicas", "floor", sabotage{reading: func(r *balancer.Reading) { r.Leaving = 0 }}},
		{"every unavailable replica taken as free", "floor", sabotage{reading: func(r *balancer.Reading) { r.Free = max(r.Requested-r.Available, 0) }}},
		{"no allowance for a rollout's rounding", "floor", sabotage{reading: func(r *balancer.Reading) { r.Overshoot = 0 }}},
		{"credit for game servers that a rollout is about to remove", "floor", sabotage{reading: func(r *balancer.Reading) { r.Unpaced = false }}},
		{"a move's new servers taken for the play's", "floor", forget(func(m *v1alpha1.TargetMemory) { m.Play.Refills += 5 })},
		{"no replica known to be on a leaving node", "floor", sabotage{nodes: true}},
		{"no memory of the evacuating", "floor", sabotage{status: func(s *v1alpha1.BalancerStatus) {
			for i := range s.Targets {
				s.Targets[i].EvacuatingReplicas = 0
			}
		}}},
		{"small servers taken for large ones", "seats", sabotage{servers: func(all []target.Member) {
			for i := range all {
				all[i].Tally.Free += 20
			}
		}}},
		{"no replica ever free or cheap to remove", "scale-in", sabotage{reading: func(r *balancer.Reading) { r.Overshoot += 2 }}},
		{"a scale-in delay that ends early", "size", sabotage{status: func(s *v1alpha1.BalancerStatus) {
			if s.ScaleInDelay != nil {
				s.ScaleInDelay.Highs = nil
			}
		}}},
		{"a scale-in delay that begins anew with each pass", "size", sabotage{status: func(s *v1alpha1.BalancerStatus) { s.ScaleInDelay = nil }}},
		{"one seat of each server overlooked", "size", sabotage{servers: func(all []target.Member) {
			for i := range all {
				all[i].Tally.Free = max(all[i].Tally.Free-1, 0)
			}
		}}},
		{"every replica of a blocked target taken for a probe", "ceiling", sabotage{
			while: func(w *world) bool { return w.spec.Fallback != nil && w.spec.Fallback.ReturnAfter > 0 },
			status: func(s *v1alpha1.BalancerStatus) {
				for i := range s.Targets {
					if b := s.Targets[i].Blocked; b != nil {
						b.Room = 0
					}
				}
			},
		}},
		{"no cheap shrink beside a blocked target", "scale-in", sabotage{
			while: func(w *world) bool {
				return slices.ContainsFunc(w.targets, func(m *model) bool { return w.statusOf(m).Blocked != nil })
			},
			reading: func(r *balancer.Reading) { r.Overshoot += 2 },
		}},
		{"a look that does not wait for the ReplicaSets", "floor", sabotage{members: func(all []target.Member) {
			for i := range all {
				all[i].Stale = false
			}
		}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(10000) {
				w := randomWorld(seed)
				w.sabotage, w.sabotaged = test.sabotage, true
				if err := simulate(w); err != nil && strings.HasPrefix(err.Error(), test.guarantee) {
					t.Logf("seed %d breaks the %s", seed, test.guarantee)
					return
				}
			}
			t.Errorf("no world broke the %s", test.guarantee)
		})
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	fleets := r.IntN(4) == 0 || seed%10 == 0
	models := make([]*model, 2+r.IntN(3))
	for i := range models {
		k := pick(r, deployment, deployment, deployment, deployment, statefulSet, statefulSet, custom, opaque, canary)
		if fleets {
			k = pick(r, packed, distributed)
		}
		m := newModel(string(rune('a'+i)), k, r.Int64N(15))
		m.startTime = pick(r, tick, 2*time.Second, 3*time.Second)
		if k != opaque {
			m.grace = pick(r, 0, 0, 2*time.Second, 12*time.Second)
		}
		if k == deployment {
			m.minReady, m.held = pick(r, 0, 0, 2*time.Second), r.IntN(8) == 0
		}
		models[i] = m
	}
	w := newWorld(r.Int64N(30), models...)
	w.whims = rand.New(rand.NewPCG(seed, 2))
	w.random, w.lag, w.trouble = r, pick(r, 0, 0.3, 0.7), pick(r, 0, 0.05, 0.2)
	w.spec.Sizing.Spare = count(pick[int64](r, 0, 0, 3))
	w.spec.Sizing.Min, w.spec.Sizing.Allocations = pick[int64](r, 0, 0, 6), fleets && r.IntN(3) > 0
	w.spec.Easing.MaxSurge = pick(r, percent(25), percent(25), percent(100), count(1), count(3), count(0))
	w.spec.Easing.MaxUnavailable = pick(r, count(0), count(0), count(2), percent(20))
	if r.IntN(2) == 0 {
		w.spec.Fallback = &balancer.Fallback{
			Timeout: pick(r, 0, 4*time.Second, 12*time.Second), Probes: pick[int64](r, 1, 1, 2), ReturnAfter: pick(r, 0, 0, 5*time.Second),
			MaxReturnAfter: pick(r, 0, 0, 20*time.Second), Unschedulable: pick(r, nil, nil, new(2*time.Second)),
		}
		models[0].timeout = pick(r, nil, nil, new(14*time.Second))
		// With no probe between rounds, a pod has to start within one.
		if w.spec.Fallback.Timeout > 4*time.Second && r.IntN(2) == 0 {
			w.spec.Fallback.Probes = 0
		}
	}
	w.spec.Evacuates, w.spec.Elsewhere, w.nodesDenied = r.IntN(3) > 0, r.IntN(3) == 0, r.IntN(20) == 0
	w.budgeted = r.IntN(4) == 0
	w.spec.Elsewhere, w.elaborate = w.spec.Elsewhere && w.spec.Evacuates, seed%2 == 1
	if w.spec.Priced = seed%4 == 0 && w.spec.Fallback != nil; w.spec.Priced {
		w.spec.Fallback.Unschedulable = new(2 * time.Second)
	}
	if seed%4 >= 2 {
		w.sizeElaborately()
	}
	if seed%5 == 0 {
		w.addTraffic()
	}
	return w
}

func simulate(w *world) error {
	if w.elaborate {
		w.storm(14, changes, faults, lasting, elaborations, elaborations, elaborations)
	} else {
		w.storm(12, changes, faults, lasting)
	}
	if w.traffic != nil {
		if w.random.IntN(2) == 0 {
			w.weatherTraffic()
		}
		// The total falls as the matches are seen to end.
		for _, m := range w.targets {
			m.unreadable = false
		}
		w.traffic = nil
		w.note("the traffic ends")
		w.run(time.Minute)
	}
	if w.random.IntN(3) == 0 {
		// A target that has become readable again is found by a retry, within 15 s.
		if w.standstill(time.Minute) {
			w.run(15 * time.Second)
		}
		w.endure()
	}
	w.spec.Paused = false
	if w.spec.Window.Start != "" {
		// A move must end in one of these, with nothing but the controller's own alarm to start it.
		w.spec.Window = atNoon
	}
	// With a counter, the total that a drain may have no room for is not known in advance.
	if w.limits().Homeless > 0 || w.spec.Sizing.Unit != "" {
		w.endDrains()
	}
	// Room that percents give falls with the total.
	if w.calm(); w.limits().Kept > 0 {
		w.endDrains()
		w.calm()
	}
	if l := w.limits(); w.violation == nil {
		switch {
		case !w.is(ready) || w.available() != l.Total || w.requested() != l.Total:
			w.fail("progress", fmt.Sprint("came to rest away from the total of ", l.Total, ": ", w.condition(ready).Message))
		case !w.drawsLots() && !slices.Equal(w.sizes(), l.Goals):
			w.fail("progress", fmt.Sprint("came to rest away from the goals ", l.Goals))
		case w.spec.Sizing.Unit != "":
			w.checkSeats()
		case w.random.IntN(5) == 0:
			w.weatherAPause()
		case w.elaborate:
			w.weatherAClosedWindow()
		}
	}
	return w.violation
}

func (w *world) drawsLots() bool {
	return w.spec.Policy == balancer.Webster || slices.ContainsFunc(w.spec.Groups[:], func(g balancer.Group) bool { return g.Policy == balancer.Webster })
}

// endDrains first requires that drains and maximums with too little room elsewhere keep the total.
func (w *world) endDrains() {
	for _, m := range w.targets {
		m.heal()
	}
	w.note("healed, and still drained")
	if rests := w.standstill(20 * time.Minute); rests && w.available() < w.limits().Total && !slices.ContainsFunc(w.targets, w.hindered) {
		w.fail("drain", fmt.Sprintf("%d are available of a total of %d", w.available(), w.limits().Total))
	}
	for _, m := range w.targets {
		m.drained = false
	}
	w.makeRoom()
}

// makeRoom lifts the maximums if some replicas have nowhere to go. Those would keep the Balancer from its goals.
func (w *world) makeRoom() {
	for w.limits().Kept > 0 {
		for _, m := range w.targets {
			if w.weighted(m) {
				m.max, m.maxPercent = unlimited, nil
			}
		}
		if !slices.ContainsFunc(w.targets, w.weighted) {
			w.note(newPolicy(w, nil))
		}
	}
}

// hindered reports whether the Balancer has yet to find out that a target has healed.
func (w *world) hindered(m *model) bool { return w.troubled(m) || w.statusOf(m).Blocked != nil }

// weatherAClosedWindow closes the window on a move. That must leave no surge, and swings of the demand must not carry the move on.
func (w *world) weatherAClosedWindow() {
	w.spec.Fallback, w.spec.Window, w.trouble = nil, v1alpha1.Window{}, 0
	for _, m := range w.targets {
		m.heal()
		m.drained, m.minPercent, m.maxPercent = false, 0, nil
	}
	w.calm()
	w.note(newPolicy(w, nil))
	w.run(pick(w.random, 0, 2*time.Second, 7*time.Second))
	w.makeRoom()
	w.spec.Window = v1alpha1.Window{Start: "0 0 1 7 *", DurationSeconds: 3600}
	w.note("the window closes")
	w.rest()
	waiting := func() int64 {
		return w.sum(func(m *model) int64 { return max(m.requested()-int64(w.statusOf(m).GoalReplicas), 0) })
	}
	before, demand, total := waiting(), w.spec.Demand, w.limits().Total
	if w.requested() != total || !w.is(ready) {
		w.fail("window", fmt.Sprintf("%d stay requested for a total of %d", w.requested(), total))
	}
	if w.spec.Sizing.Allocations || before == 0 {
		return
	}
	w.storm(6, []upset{newDemand, swing})
	w.spec.Demand = demand
	if w.rest(); waiting() < before {
		w.fail("window", fmt.Sprintf("%d replicas waited to move, and now %d do", before, waiting()))
	}
}

// rest runs until the Balancer is Ready and still, without waiting for a window.
func (w *world) rest() {
	w.standstill(20 * time.Minute)
	w.until(time.Minute, func() bool { return w.is(ready) })
	w.standstill(20 * time.Minute)
}

// endure requires the writes to end although the faults do not, unless probes or a fault keep changing the world.
func (w *world) endure() {
	// A round of a return can be longer than the quiet that makes a standstill, and has its end ahead of it.
	returned := func() bool {
		return !slices.ContainsFunc(w.stored.Status.Targets, func(t v1alpha1.TargetStatus) bool {
			return t.Blocked != nil && t.Blocked.Phase == v1alpha1.ProbeReturning && !t.Blocked.Until.Time.Before(w.now)
		})
	}
	if w.standstill(time.Minute) && (returned() || w.until(time.Minute, returned) && w.standstill(time.Minute) && returned()) {
		w.checkStandstill()
		return
	}
	restless := func() bool {
		return slices.ContainsFunc(w.targets, func(m *model) bool { return m.rewritten || m.crashing || w.statusOf(m).Blocked != nil })
	}
	// The slowest move takes five minutes: 30 replicas, one at a time, at 10 s each.
	for range 3 {
		if w.until(time.Minute, restless) || w.standstill(time.Minute) || restless() {
			return
		}
	}
	w.fail("rest", "the writes never end")
}

// weatherAPause pauses a move, and requires the same split once a storm has passed.
func (w *world) weatherAPause() {
	fallback, trouble, demand, total := w.spec.Fallback, w.trouble, w.spec.Demand, w.limits().Total
	w.spec.Fallback, w.trouble = nil, 0
	for _, m := range w.targets {
		m.heal()
		m.drained = false
	}
	w.note(newPolicy(w, nil))
	w.run(pick(w.random, 0, 2*time.Second, 7*time.Second))
	w.spec.Paused = true
	w.note("paused")
	w.calm()
	split := w.sizes()
	// A policy that leaves a target out can change the total, and with it the sizes.
	if l := w.limits(); l.Total != total || w.requested() > l.Total+l.Surge {
		return
	}
	w.spec.Fallback, w.trouble = fallback, trouble
	w.storm(4, changes, faults)
	w.spec.Demand = demand
	if w.calm(); w.limits().Total == total && !slices.Equal(w.sizes(), split) {
		w.fail("pause", fmt.Sprint("came to rest away from the split ", split))
	}
}

func (w *world) storm(n int, kinds ...[]upset) {
	all := slices.Concat(kinds...)
	for range n {
		w.note(pick(w.random, all...)(w, pick(w.random, w.targets...)))
		w.run(pick(w.random, 0, tick, tick, 2*time.Second, 7*time.Second))
	}
}

// standstill runs until nothing is starting, terminating or lagging, and nothing has been written meanwhile.
func (w *world) standstill(limit time.Duration) bool {
	quiet, last := 0, int64(-1)
	return w.until(limit, func() bool {
		mark := int64(w.writes+w.statusWrites) + w.sum(func(m *model) int64 { return m.gains + m.generation + m.created })
		if quiet++; mark != last || w.news || slices.ContainsFunc(w.targets, func(m *model) bool { return len(m.terminating) > 0 || m.rewritten }) {
			quiet, last = 0, mark
		}
		return quiet > 3*mostLag+10
	})
}

// calm ends every fault, except a broken rollout in a target that is to be emptied, and runs until no pass is wanted.
func (w *world) calm() {
	for _, m := range w.targets {
		staysBroken := m.kind == deployment && m.rolling && m.broken && m.min == 0 && m.minPercent == 0 && m.base == 0 && (m.max == 0 || m.weight == 0) && !w.spec.Paused
		m.heal()
		m.broken = staysBroken
	}
	w.note("calm")
	for range 50 {
		if !w.standstill(20*time.Minute) || w.wake.IsZero() {
			break
		}
		if w.wake.After(w.now) {
			w.now = w.wake
		}
	}
	if w.news || !w.wake.IsZero() {
		w.fail("progress", "never came to rest")
	}
}

func (w *world) String() string {
	text := fmt.Sprintf("lag %v, trouble %v, fallback %+v", w.lag, w.trouble, w.spec.Fallback)
	for _, m := range w.targets {
		text += fmt.Sprintf(", %s %s (grace %v)", m.name, [...]string{"Deployment", "StatefulSet", "custom", "opaque", "canary", "Packed", "Distributed"}[m.kind], m.grace)
	}
	return text
}
