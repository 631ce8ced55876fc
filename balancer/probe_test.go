package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// Spot's probes have come up to its goal of 2, and a third is starting, while the window holds it at 1. A shrink
// under the block could take a probe that is up, which would start the next round, and so on for ever.
func TestProbesThatReachTheGoalEndABlockOutsideAWindow(t *testing.T) {
	noon := epoch.Add(12 * time.Hour)
	spot, onDemand := place("spot", 1, 0, unlimited), place("on-demand", 1, 0, unlimited)
	spot.Requested, spot.Existing, spot.Available = 3, 3, 2
	spot.Memory = balancer.TargetMemory{Goal: 2, Held: 1, Available: 2, Blocked: &balancer.Blocked{Room: 2, Phase: balancer.Returning, Until: noon, Width: 2}}
	onDemand.Requested, onDemand.Existing, onDemand.Available = 3, 3, 3
	onDemand.Memory = balancer.TargetMemory{Goal: 2, Held: 3, Available: 3}
	s := balancer.Snapshot{
		Demand: 4, Policy: balancer.DHondt, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25)},
		Fallback: &balancer.Fallback{Timeout: time.Minute, Probes: 2}, OutsideWindow: true,
		Targets: []balancer.Target{spot, onDemand}, Memory: &balancer.Memory{Total: 4},
	}
	if d := balancer.Decide(s, epoch); len(d.Steps) > 0 || !d.Wake.Equal(noon) {
		t.Errorf("want no step until the round ends, have %+v and a wake at %s", d.Steps, d.Wake)
	}
	if got := balancer.Decide(s, noon).Targets[0]; got.Memory.Blocked != nil || got.Due != 1 {
		t.Errorf("after the round, want spot unblocked with 1 due, have %d due and the block %+v", got.Due, got.Memory.Blocked)
	}
}

func TestBriefProbes(t *testing.T) {
	later := epoch.Add(time.Hour)
	for _, test := range []struct {
		name     string
		brief    bool
		phase    balancer.Phase
		nodeless time.Duration
		refused  bool
		want     int64
	}{
		{"one stands between rounds", false, balancer.Resting, time.Minute, false, 1},
		{"under an HPA none does", true, balancer.Resting, time.Minute, false, 0},
		{"a round waits for a node", false, balancer.Retrying, time.Minute, false, 1},
		{"under an HPA too, at first", true, balancer.Retrying, 29 * time.Second, false, 1},
		{"but for 30 s only", true, balancer.Retrying, 30 * time.Second, false, 0},
		{"and not after a refusal", true, balancer.Retrying, time.Second, true, 0},
	} {
		spot, onDemand := place("spot", 2, 0, unlimited), place("on-demand", 1, 0, unlimited)
		spot.Requested, spot.Existing, spot.Unschedulable, spot.Refused = 1, 1, epoch.Add(-test.nodeless), test.refused
		spot.Memory.Blocked = &balancer.Blocked{Phase: test.phase, Until: later, Width: 1, Retries: 1}
		onDemand.Requested, onDemand.Existing, onDemand.Available = 4, 4, 4
		onDemand.Memory = balancer.TargetMemory{Goal: 4, Available: 4}
		d := balancer.Decide(balancer.Snapshot{
			Demand: 4, Policy: balancer.Priority, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25)},
			Fallback: &balancer.Fallback{Timeout: 3 * time.Minute, Probes: 1, Brief: test.brief},
			Targets:  []balancer.Target{spot, onDemand}, Memory: &balancer.Memory{Total: 4},
		}, epoch)
		if got := d.Targets[0].Requested; got != test.want || d.Targets[1].Requested != 4 || d.Wake.IsZero() {
			t.Errorf("%s: want %d probes beside 4 replicas, and a wake, have %d beside %d, and %s", test.name, test.want, got, d.Targets[1].Requested, d.Wake)
		}
		if test.brief && d.Wake.After(epoch.Add(3*time.Minute)) {
			t.Errorf("%s: want no rest longer than the timeout, have a wake at %s", test.name, d.Wake)
		}
	}
}

// A blocked Fleet with one match has just been shrunk to that, and its free server on the leaving node is still there.
func TestAProbeWaitsUntilTheEvacuatingHaveGone(t *testing.T) {
	for evacuating, steps := range []int{1, 0} {
		spot, cloud, n := place("spot", 2, 0, unlimited), place("cloud", 1, 0, unlimited), int64(evacuating)
		spot.Reading = balancer.Reading{Requested: 1, Occupied: 1, Existing: 1 + n, Available: 1 + n, Leaving: n, Evacuating: n, EvacuatingAvailable: n}
		spot.Memory = balancer.TargetMemory{Evacuating: n, Blocked: &balancer.Blocked{Room: 1, Phase: balancer.Resting, Until: epoch.Add(time.Minute)}}
		cloud.Reading = balancer.Reading{Requested: 4, Existing: 4, Available: 4}
		d := balancer.Decide(balancer.Snapshot{
			Demand: 5, Sizing: balancer.Sizing{Max: unlimited}, Fallback: &balancer.Fallback{Timeout: time.Minute, Probes: 1}, Targets: []balancer.Target{spot, cloud},
		}, epoch)
		if len(d.Steps) != steps {
			t.Errorf("with %d evacuating: steps %v, want %d", evacuating, d.Steps, steps)
		}
	}
}
