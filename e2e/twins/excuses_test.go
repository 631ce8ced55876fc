package twins

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// excuse is a way in which the managed copy may be worse than its twin. Each is a stated limit in the manual, and
// the comparison makes no other, beyond the control plane's measured lag.
type excuse struct{ name, limit string }

var (
	poolFirst       = excuse{"pool-first", "A missing replica may wait 3 s longer than it would without Evenkeel."}
	rejectedFirst   = excuse{"rejected-first", "A missing replica may wait 10 s longer while a kubelet of its preferred pool rejects it."}
	standingProbe   = excuse{"standing-probe", "A probe may stand pending, or be tried again, in a pool that has no room or whose kubelet rejects it."}
	servingStandby  = excuse{"serving-standby", "A standby that serves may stay for each available pod that the Deployment lacks."}
	replacementTime = excuse{"replacement-time", "An eviction waits while its replacement starts, and under a quota also while the pod before it exits."}
	noNode          = excuse{"no-node", "An eviction waits 30 s for each pool in which its replacement finds no node."}
	neverReady      = excuse{"never-ready", "An eviction waits up to the start-up timeout for a replacement that runs and never gets ready."}
	passiveReplica  = excuse{"passive-replica", "A passive replica gets one substitute in each pool, which ends after a start-up timeout."}
	nodeAway        = excuse{"node-away", "While a Node object is deleted, the scheduler does not count its pods, so a standby can start beside one in spite of an anti-affinity."}
	controllerAway  = excuse{"controller-away", "While no controller runs, evictions do not wait, and a pod that was already steered waits for its pool."}
	readsFailing    = excuse{"reads-failing", "While the controller's reads fail, and until it tries them again, held evictions and steered pods go on waiting."}
)

// allowance is the time that some excuses grant.
type allowance map[excuse]time.Duration

func (a allowance) total() (sum time.Duration) {
	for _, granted := range a {
		sum += granted
	}
	return sum
}

// outageIn is what an outage of the controller grants to a wait that it overlaps.
func (c *comparison) outageIn(from, to time.Time) allowance {
	first := slices.IndexFunc(c.managed, func(f frame) bool { return f.controllerLost || f.readsFail })
	if first < 0 {
		return allowance{}
	}
	began, ended := c.managed[first].at, c.managed.last().at
	if i := slices.IndexFunc(c.managed[first:], func(f frame) bool { return !f.controllerLost && !f.readsFail }); i >= 0 {
		ended = c.managed[first+i].at
	}
	// A new process needs a moment to fill its caches. A watch that fails backs off, doubling, and client-go adds up to as much again.
	why, over := controllerAway, ended.Add(3*time.Second)
	if c.managed[first].readsFail {
		why, over = readsFailing, ended.Add(2*ended.Sub(began)+2*time.Second)
	}
	if to.Before(began) || from.After(over) {
		return allowance{}
	}
	return allowance{why: over.Sub(from)}
}

// forMissingReplica is for a replica that has had room from one moment to another.
func (c *comparison) forMissingReplica(from, to time.Time) allowance {
	granted := c.outageIn(from, to)
	granted[poolFirst] = 3 * time.Second
	if slices.ContainsFunc(c.managed.between(from, to), func(f frame) bool { return f.is.failed }) {
		granted[rejectedFirst] = 10 * time.Second
	}
	return granted
}

// forEviction is for a drain that could have evicted a pod from one moment to another, and did not.
func (c *comparison) forEviction(from, to time.Time) allowance {
	granted, frames := c.outageIn(from, to), c.managed.between(from, to)
	if !c.surges() || !slices.ContainsFunc(frames, c.zoneLeft) {
		return granted
	}
	granted[replacementTime] = podStart
	if c.quota > 0 && c.slowExits {
		granted[replacementTime] += slowExit
	}
	full := map[string]bool{}
	for _, f := range frames {
		for _, p := range f.pods {
			if p.pending() && slices.Contains(c.managed.at(f.at.Add(podStart)).pods, p) {
				full[p.pool] = true
			}
		}
	}
	if len(full) > 0 || slices.ContainsFunc(frames, func(f frame) bool { return f.is.failed || c.quotaFull(f) }) {
		granted[noNode] = time.Duration(max(len(full), 1)) * 30 * time.Second
	}
	if c.passive && slices.ContainsFunc(frames, func(f frame) bool {
		return f.count(func(p pod) bool { return p.placed() && !p.replica && p.fault == fixture.Unready }) > 0
	}) {
		granted[neverReady] = seconds(c.timeouts().startup)
	}
	return granted
}

// zoneLeft reports whether an anti-affinity over zones leaves one for a replacement.
func (c *comparison) zoneLeft(f frame) bool {
	return c.apart != apartByZone || f.count(func(p pod) bool { return p.replica && p.placed() }) < len(zones)
}

// mayGoUnheld reports whether an eviction at that moment could not have been held.
func (c *comparison) mayGoUnheld(at time.Time) bool {
	_, away := c.outageIn(at.Add(-slack(at, at)), at)[controllerAway]
	return c.excused(controllerAway, away)
}

// mayStand reports whether a pod may come, stay and go while the copy counts as being at rest.
func (c *comparison) mayStand(p pod) bool {
	return c.excused(standingProbe, !p.replica && (p.node == "" || p.node == rejectingNode.name))
}

// forRest is what the copy gets to come to rest, beyond a fallback and a return.
func (c *comparison) forRest() allowance {
	if !c.passive || c.managed.last().desired == 1 {
		return allowance{}
	}
	// The first timeout shows that the replica is stuck. Then there is one for each of the two pools.
	return allowance{passiveReplica: 3 * seconds(c.timeouts().startup)}
}

// wasAway reports whether the Node object of one of some nodes is deleted, or has only just come back.
func (c *comparison) wasAway(f frame, nodes selection) bool {
	return slices.ContainsFunc(c.managed.between(f.at.Add(-slack(f.at, f.at)), f.at), func(earlier frame) bool {
		return slices.ContainsFunc(earlier.away, nodes.picks)
	})
}
