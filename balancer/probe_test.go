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
