package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// a should give its 10 replicas to b, which has the one surge replica. But in a's rollout, a shrink by one may cost two.
func TestOnlyABrokenRolloutPassesTheCeiling(t *testing.T) {
	for name, broken := range map[string]bool{"healthy": false, "broken": true} {
		c := sim.Cluster{Snapshot: balancer.Snapshot{
			Demand: 10, Sizing: balancer.Sizing{Max: unlimited}, Easing: balancer.Easing{MaxSurge: count(1), ProgressDeadline: time.Minute},
			Targets: []balancer.Target{place("a", 1, 0, unlimited), place("b", 2, 0, unlimited)}, Memory: &balancer.Memory{Total: 10, Surplus: 1},
		}}
		a := &c.Targets[0]
		a.Reading = balancer.Reading{Requested: 10, Existing: 13, Available: 10, Outdated: 10, Overshoot: 1}
		c.Targets[1].Reading = balancer.Reading{Requested: 1, Existing: 1, Available: 1}
		for step := range 3 {
			d := c.Decide(epoch.Add(time.Duration(step) * 40 * time.Second))
			if raised, want := len(d.Steps) > 0, broken && step == 2; raised != want {
				t.Errorf("%s, after %d s: steps %v", name, 40*step, d.Steps)
			}
			if !broken {
				a.Outdated -= 3
			}
		}
	}
}

// Five replicas are requested, and one starts every 40 s, with a timeout of 60 s.
func TestATargetThatStartsOneAtATimeHasTheTimeoutForEach(t *testing.T) {
	for _, test := range []struct {
		serial  bool
		starts  int64
		blocked bool
	}{{true, 5, false}, {true, 1, true}, {false, 5, true}} {
		c := sim.Cluster{Snapshot: balancer.Snapshot{
			Demand: 5, Sizing: balancer.Sizing{Max: unlimited}, Fallback: &balancer.Fallback{Timeout: time.Minute, Probes: 1},
			Targets: []balancer.Target{place("a", 1, 0, unlimited)},
		}}
		var blocked bool
		for n := range int64(6) {
			c.Targets[0].Reading = balancer.Reading{Requested: 5, Existing: 5, Available: min(n, test.starts), Serial: test.serial}
			blocked = blocked || c.Decide(epoch.Add(time.Duration(n) * 40 * time.Second)).Targets[0].Memory.Blocked != nil
		}
		if blocked != test.blocked {
			t.Errorf("%+v: blocked is %t", test, blocked)
		}
	}
}
