package balancer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// TestBesideTheClusterAutoscaler has spot before on-demand, and a timeout of 5 minutes.
func TestBesideTheClusterAutoscaler(t *testing.T) {
	type (
		block   = balancer.Blocked
		reading = balancer.Reading
	)
	in := epoch.Add
	pending := func(n, refused int64) reading {
		return reading{Requested: n, Existing: n, Free: n, Nodeless: refused, Refused: refused > 0, BackedOff: refused > 0}
	}
	runs := func(requested, available int64) reading {
		return reading{Requested: requested, Existing: requested, Available: available, Free: requested - available}
	}
	backedOff := func(phase balancer.Phase, until time.Duration) *block {
		return &block{Verdict: balancer.Refused, BackedOff: true, Phase: phase, Until: in(until), Width: 1}
	}
	awaiting := func(b *block, n int64, until time.Duration) *block {
		b.Awaited, b.AwaitedUntil = n, in(until)
		return b
	}
	atMaximum := pending(1, 1)
	atMaximum.BackedOff = false
	for name, c := range map[string]struct {
		demand         int64
		block          *block
		spot, onDemand reading
		// want has the two requests, the phase, when that ends, and the wake.
		want string
	}{
		"only the refused fall back":            {12, nil, pending(12, 4), runs(0, 0), "12 4 Resting 7m30s 5m0s"},
		"the others are refused later":          {12, awaiting(backedOff(balancer.Resting, 7*time.Minute), 8, time.Minute), pending(8, 8), runs(4, 0), "8 12 Resting 7m0s 4m30s"},
		"their nodes never come":                {12, awaiting(backedOff(balancer.Resting, 7*time.Minute), 8, 0), pending(8, 0), runs(4, 4), "8 12 Resting 7m0s 4m30s"},
		"no probe stands during a back-off":     {12, backedOff(balancer.Resting, 7*time.Minute), runs(0, 0), runs(12, 12), "0 12 Resting 7m0s 4m30s"},
		"growth does not wait for it":           {16, backedOff(balancer.Resting, 7*time.Minute), runs(0, 0), runs(12, 12), "0 16 Resting 7m0s 4m30s"},
		"then the group is left to real demand": {12, backedOff(balancer.Resting, 2*time.Minute), runs(0, 0), runs(12, 12), "0 12 Open 2m0s 2m0s"},
		"which tries it first":                  {16, backedOff(balancer.Open, 2*time.Minute), runs(0, 0), runs(12, 12), "4 12 Open 2m0s 2m30s"},
		"and falls back if it is refused":       {16, awaiting(backedOff(balancer.Open, time.Minute), 4, time.Minute), pending(4, 4), runs(12, 12), "4 16 Resting 2m30s 2m30s"},
		"a round follows":                       {12, backedOff(balancer.Open, 0), runs(0, 0), runs(12, 12), "2 12 Retrying 5m0s 5m0s"},
		"a late one waits for the others":       {12, backedOff(balancer.Open, -time.Minute), runs(0, 0), runs(12, 12), "0 12 Open 2m30s 2m30s"},
		"it ends with its refusal":              {12, backedOff(balancer.Retrying, time.Minute), pending(1, 1), runs(12, 12), "0 12 Resting 2m30s 2m30s"},
		"at a maximum, a probe does no harm":    {12, backedOff(balancer.Retrying, time.Minute), atMaximum, runs(12, 12), "1 12 Resting 5m0s 5m0s"},
		"a standing probe meets a back-off":     {12, &block{Phase: balancer.Resting, Until: in(time.Minute)}, pending(1, 1), runs(12, 12), "0 12 Resting 7m30s 5m0s"},
		"no probe while replicas are missing":   {12, &block{Phase: balancer.Resting, Until: in(0)}, runs(0, 0), runs(12, 8), "0 12 Resting 0s 5m0s"},
		"but not for ever":                      {12, &block{Phase: balancer.Resting, Until: in(-5 * time.Minute)}, runs(0, 0), runs(12, 8), "2 12 Retrying 5m0s 5m0s"},
	} {
		spot, onDemand := place("spot", 2, 0, unlimited), place("on-demand", 1, 0, unlimited)
		spot.Reading, spot.Memory.Blocked, onDemand.Reading = c.spot, c.block, c.onDemand
		d := balancer.Decide(balancer.Snapshot{
			Demand: c.demand, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: percent(25), ProgressDeadline: time.Hour},
			Fallback: &balancer.Fallback{Timeout: 5 * time.Minute, Unschedulable: new(30 * time.Second), Probes: 1, ReturnAfter: time.Minute},
			Targets:  []balancer.Target{spot, onDemand}, Memory: &balancer.Memory{Total: 12, Surplus: unlimited},
		}, epoch)
		b := d.Targets[0].Memory.Blocked
		if have := fmt.Sprint(d.Targets[0].Requested, d.Targets[1].Requested, " ", b.Phase, " ", b.Until.Sub(epoch), d.Wake.Sub(epoch)); have != c.want {
			t.Errorf("%s: have %q, want %q", name, have, c.want)
		}
	}
}
