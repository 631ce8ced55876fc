package balancer_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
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

// TestSimulationRegressions replays worlds beyond the usual seeds that once found a fault.
func TestSimulationRegressions(t *testing.T) {
	for seed, fault := range map[uint64]string{
		5394:   "a credit limit that every round of probes prolongs",
		13827:  "the same, while a broken rollout drains",
		48502:  "a rollout's rounding, with its new pods held back by a quota",
		52181:  "a shrunk rollout whose status counts none of its new pods",
		85443:  "a blocked rollout that needs more slack than a surge of 1 gives",
		461299: "starting replicas that come up after their shrink and before their removal",
		699289: "credit for the sessions last seen in an unreadable Fleet",
	} {
		if err := simulate(randomWorld(seed)); err != nil {
			t.Errorf("%s: %v", fault, err)
		}
	}
}

// TestSimulationSeesFaults shows that the checks have teeth: without each safeguard, some world fails.
func TestSimulationSeesFaults(t *testing.T) {
	eachTarget := func(spoil func(*balancer.Target)) func(*balancer.Snapshot) {
		return func(s *balancer.Snapshot) {
			for i := range s.Targets {
				spoil(&s.Targets[i])
			}
		}
	}
	for _, test := range []struct {
		name, guarantee string
		sabotage        func(*balancer.Snapshot)
	}{
		{"a floor one too low", "floor", func(s *balancer.Snapshot) { s.Easing.MaxUnavailable.Value++ }},
		{"a ceiling one too high", "ceiling", func(s *balancer.Snapshot) { s.Easing.MaxSurge.Value++ }},
		{"no credit limit", "floor", eachTarget(func(t *balancer.Target) { t.Memory.CreditLimit = nil })},
		{"credit for leaving replicas", "floor", eachTarget(func(t *balancer.Target) { t.Leaving = 0 })},
		{"every unavailable replica taken as free", "floor", eachTarget(func(t *balancer.Target) { t.Free = max(t.Requested-t.Available, 0) })},
		{"no allowance for a rollout's rounding", "floor", eachTarget(func(t *balancer.Target) { t.Overshoot = 0 })},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(50000) {
				w := randomWorld(seed)
				w.sabotage = test.sabotage
				if err := simulate(w); err != nil && strings.HasPrefix(err.Error(), test.guarantee) {
					t.Logf("seed %d breaks the %s", seed, test.guarantee)
					return
				}
			}
			t.Errorf("no world broke the %s", test.guarantee)
		})
	}
}

func pick[T int64 | float64 | kind | time.Duration | balancer.Amount](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

func randomWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	fleets := r.IntN(4) == 0
	models := make([]*model, 2+r.IntN(3))
	for i := range models {
		k := pick(r, deployment, deployment, deployment, statefulSet, custom)
		if fleets {
			k = pick(r, packed, distributed)
		}
		models[i] = newModel(string(rune('a'+i)), k, r.Int64N(15))
		models[i].startTime = pick(r, tick, 2*time.Second, 3*time.Second)
		if k == deployment {
			models[i].minReady = pick(r, 0, 0, 2*time.Second)
		}
	}
	w := newWorld(r.Int64N(30), models...)
	w.random, w.lag, w.trouble = r, pick(r, 0, 0.3, 0.7), pick(r, 0, 0.05, 0.25)
	w.spec.Sizing.Spare = count(pick[int64](r, 0, 0, 3))
	w.spec.Sizing.Min, w.spec.Sizing.Allocations = pick[int64](r, 0, 0, 6), fleets && r.IntN(3) > 0
	w.spec.Easing.MaxSurge = pick(r, percent(25), percent(25), percent(100), count(1), count(3), count(0))
	w.spec.Easing.MaxUnavailable = pick(r, count(0), count(0), count(2), percent(20))
	if r.IntN(2) == 0 {
		w.spec.Fallback = &balancer.Fallback{
			Timeout: pick(r, 0, 4*time.Second, 12*time.Second), Probes: pick[int64](r, 1, 1, 2), ReturnAfter: pick(r, 0, 0, 5*time.Second),
		}
	}
	return w
}

func simulate(w *world) error {
	for range 12 {
		if w.violation != nil {
			return w.violation
		}
		w.note(upset(w))
		w.run(pick(w.random, 0, tick, tick, 2*time.Second, 7*time.Second))
	}
	calm(w)
	// Being at the goal for a moment is not enough: it must stay there with no write, and with nothing to store.
	quiet, memory := 0, []balancer.Outcome(nil)
	rested := w.until(20*time.Minute, func() bool {
		if quiet++; w.writes > 0 || !w.last.Settled || !w.last.Wake.IsZero() || !reflect.DeepEqual(memory, w.last.Targets) {
			quiet, memory, w.writes = 0, w.last.Targets, 0
		}
		return quiet > 3*mostLag+10
	})
	s, _, _ := w.observe()
	goals, total := oneAtATime(s.Policy, s.Targets, w.last.Sized)
	switch {
	case w.violation != nil:
		return w.violation
	case !rested:
		return fmt.Errorf("progress: never came to rest\nsnapshot: %+v\ndecision: %+v", s, w.last)
	case w.available() != total || w.requested() != total:
		return fmt.Errorf("progress: came to rest away from the total\nsnapshot: %+v\ndecision: %+v", s, w.last)
	case s.Policy != balancer.Webster && !slices.EqualFunc(w.targets, goals, func(m *model, goal int64) bool { return m.requested() == goal }):
		return fmt.Errorf("progress: came to rest away from the goals %v", goals)
	}
	return nil
}

// upset makes one random change, and says what it was.
func upset(w *world) string {
	r := w.random
	m := w.targets[r.IntN(len(w.targets))]
	switch r.IntN(20) {
	case 0, 1, 2, 3:
		w.spec.Policy = balancer.Policy(r.IntN(3))
		least := r.Int64N(2) // at 0 the policy leaves one target out
		for i, rank := range r.Perm(len(w.targets)) {
			w.targets[i].weight = least + int64(rank*rank)
		}
		return "a new policy"
	case 4, 5, 6, 7:
		if !m.fleet() || !w.spec.Sizing.Allocations && r.IntN(2) == 0 {
			w.spec.Demand = r.Int64N(30)
			return fmt.Sprint("demand ", w.spec.Demand)
		}
		for range r.IntN(4) {
			m.allocate()
		}
		return "allocations in " + m.name
	case 8:
		m.min = pick[int64](r, 0, 0, 2, 5)
		m.max = max(m.min, pick[int64](r, 0, 8, balancer.Unlimited))
		return fmt.Sprintf("%s from %d to %d", m.name, m.min, m.max)
	case 9:
		w.spec.Paused = !w.spec.Paused
		return fmt.Sprint("paused ", w.spec.Paused)
	case 10:
		m.losePool()
		return m.name + " loses its pool"
	case 11:
		m.capacity, m.quota = pick[int64](r, 3, 8, 100), pick[int64](r, 5, 100)
		return fmt.Sprintf("%s fits %d, quota %d", m.name, m.capacity, m.quota)
	case 12:
		m.broken, m.swallows = r.IntN(2) == 0, 3
		return m.name + " cannot start pods"
	case 13:
		m.outage = true
		return m.name + " fails readiness"
	case 14:
		m.restartPod(r.IntN(8))
		m.endSession()
		return m.name + " loses a pod"
	case 15, 16:
		if m.kind != deployment || m.rolling || m.spec != m.synced || m.spec == 0 {
			return "nothing"
		}
		m.broken = r.IntN(3) > 0
		m.startRollout(pick[int64](r, 0, 25))
		// A new template is a new generation, which no shrink decided before it can be written over.
		m.generation++
		m.byItself(m.sync)
		m.byItself(m.run)
		m.publish()
		return fmt.Sprintf("%s rolls out, broken %t", m.name, m.broken)
	case 17:
		if m.missing = m.spec == 0 && len(m.pods) == 0; m.missing {
			return m.name + " is deleted"
		}
		m.unreadable = true
		return m.name + " is unreadable"
	}
	m.heal()
	return m.name + " heals"
}

// calm ends every fault, except a broken rollout in a target that is to be emptied.
func calm(w *world) {
	w.spec.Paused = false
	for _, m := range w.targets {
		staysBroken := m.rolling && m.broken && m.min == 0 && (m.max == 0 || m.weight == 0)
		m.heal()
		m.broken = staysBroken
	}
	w.note("calm")
}

func (w *world) String() string {
	text := fmt.Sprintf("lag %v, trouble %v, fallback %+v", w.lag, w.trouble, w.spec.Fallback)
	for _, m := range w.targets {
		text += fmt.Sprintf(", %s %s", m.name, [...]string{"Deployment", "StatefulSet", "custom", "Packed", "Distributed"}[m.kind])
	}
	return text
}
