package pools_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool"
)

var (
	seeds     = flag.Uint64("seeds", 1000, "how many worlds TestSimulation runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of its first world")
	shown     = flag.Int("lines", 25, "how many lines of a failed world to show on each side of its healing")
)

// simulate upsets a world, heals it, and requires it to come to rest and stay there.
func simulate(w *world) error {
	for range 1 + w.random.IntN(12) {
		w.upset()
		for range pick(w.random, 1, 3, 8, 30) {
			if w.step(); w.violation != nil {
				return w.violation
			}
		}
	}
	w.heal()
	const patience, calm = 15 * time.Minute, 20 * time.Second
	for deadline, since, writes := w.now.Add(patience), w.now, w.writes; w.violation == nil; w.step() {
		if w.writes != writes {
			since, writes = w.now, w.writes
		}
		if quiet := w.now.Sub(since) > calm; quiet && w.unrest() == nil {
			break
		} else if w.now.After(deadline) {
			return errors.Join(w.unrest(), map[bool]error{false: errors.New("rest: it keeps writing")}[quiet])
		}
	}
	return w.violation
}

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
				err := simulate(w)
				stored, _ := json.Marshal(w.stored.Spec)
				t.Fatalf("replay with -first-seed=%d -seeds=1\n%s\nsurge %d, unavailable %d, minReady %d, once %t, tolerant %t\n%s%v\n%s",
					seed, stored, w.surge, w.unavailable, w.minReady, w.once, w.tolerant, abridged(w.transcript.String()), err, w.stored.Status.Placement)
			}
		})
	}
}

// TestRareWorlds replays those beyond the usual seeds that have shown a fault.
func TestRareWorlds(t *testing.T) {
	for seed, about := range map[uint64]string{
		3057:   "two ReplicaSets have scouts in a pool that has room for only some",
		3785:   "a rollout's pods are on a reclaimed node, beside standbys that are deleted",
		13755:  "scouts are starting while a standby serves for a missing pod",
		18122:  "a victim that must stay has the lowest cost from its user",
		24459:  "a pool at its maximum has a leaving pod, whose standby is in no pool",
		27478:  "a victim that must stay has the lowest cost from an earlier pass",
		32281:  "a rollout removes an available pod before one that is only ready",
		41537:  "an eviction comes while an old refusal of a standby is remembered",
		105034: "a blocked pool still runs pods, and an evicted one's successor must not go back",
	} {
		if err := simulate(randomWorld(seed)); err != nil {
			t.Errorf("seed %d, in which %s: %v", seed, about, err)
		}
	}
}

// abridged is the last lines before the world was healed or broke a guarantee, and the first after that.
func abridged(transcript string) string {
	lines := strings.SplitAfter(transcript, "\n")
	turn := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "  heal  ") })
	if turn < 0 {
		turn = len(lines)
	}
	return strings.Join(lines[max(turn-*shown, 0):min(turn+*shown, len(lines))], "")
}

// TestSimulationSeesFaults shows that the checks have teeth: without each safeguard, some world fails.
func TestSimulationSeesFaults(t *testing.T) {
	eachPod := func(spoil func(*pool.Pod)) sabotage {
		return sabotage{workload: func(w *pool.Workload) {
			w.Pods = append([]pool.Pod(nil), w.Pods...)
			for i := range w.Pods {
				spoil(&w.Pods[i])
			}
		}}
	}
	for _, test := range []struct {
		name, guarantee string
		sabotage        sabotage
	}{
		{"writes on what a watch shows", "ceiling", sabotage{staleReads: true}},
		{"no costs", "split", sabotage{noCosts: true}},
		{"no wait for minReadySeconds", "hand-in", sabotage{workload: func(w *pool.Workload) { w.MinReadySeconds = 0 }}},
		{"no knowledge of a Deployment that must not run twice", "once", sabotage{workload: func(w *pool.Workload) { w.Once = "" }}},
		{"a pod with a node taken for ready", "floor", eachPod(func(p *pool.Pod) { p.Ready = p.Node != "" })},
		{"no dry run before a hand-in", "consent", sabotage{noConsent: true}},
		{"no timers", "timer", sabotage{noTimers: true}},
		{"every held pod released", "eviction", sabotage{released: true}},
		{"every template taken to work", "blame", sabotage{status: func(s *v1alpha1.BalancerStatus) {
			if s.Workload != nil {
				s.Workload.WorkingVersion = s.Workload.Version
			}
		}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(1000) {
				w := randomWorld(seed)
				w.sabotage = test.sabotage
				if err := simulate(w); err != nil && strings.HasPrefix(err.Error(), test.guarantee) {
					return
				}
			}
			t.Errorf("no world has seen %s broken", test.guarantee)
		})
	}
}
