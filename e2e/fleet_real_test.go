package e2e

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// The stand-in has no rolling updates, and no policy but a Buffer of a count.
var realAgonesScenarios = map[string]func(*arena){
	"Rollout":                fleetRollout,
	"RolloutStuck":           fleetRolloutStuck,
	"RolloutMatchEnds":       fleetRolloutMatchEnds,
	"RolloutInAMove":         func(a *arena) { fleetRolloutInAMove(a, false) },
	"PlayRolloutInAMove":     func(a *arena) { fleetRolloutInAMove(a, true) },
	"RolloutOfCapacity":      fleetRolloutOfCapacity,
	"BesideAFleetAutoscaler": fleetBesideAutoscaler,
	"PlayBesideAutoscaler":   playBesideAutoscaler,
}

// release gives a Fleet a template that it has not had before.
func (a *arena) release(fleet string) {
	a.Helper()
	a.kubectl("patch", "fleet", fleet, "--type=merge", fmt.Sprintf(`--patch={"spec":{"template":{"metadata":{"labels":{"build":%q}}}}}`, rand.String(8)))
}

// A new template replaces the free servers while matches go on, and the buffer still follows them.
func fleetRollout(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.fleet("cloud", fixture.Unlimited)
	b := fleetBalancer("4", "spot", "cloud")
	// A healthy server must not miss the timeout only because the machine is busy.
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(patience / time.Second)}
	a.create(b)
	old := []string{a.Allocate("spot"), a.Allocate("spot")}
	before := a.awaitServers("spot: 2 Allocated, 4 Ready")
	a.release("spot")
	a.eventually(func() error {
		if replaced := a.History().Since(before).Removed(agones.Ready); len(replaced) < 4 {
			return fmt.Errorf("want 4 Ready servers replaced, have %v", replaced)
		}
		return nil
	})
	a.stays(calm, a.hasServers("spot: 2 Allocated, 4 Ready"))
	a.expectCount(0, "servers created in the other Fleet", a.History().Created("cloud"))

	a.Allocate("spot")
	a.Set(old[0], agones.Shutdown)
	a.stays(calm, a.hasServers("spot: 2 Allocated, 4 Ready"))
	swap := a.History()
	a.editSpec(`{"policy":{"priorities":{"targetOrder":["cloud","spot"]}}}`)
	a.stays(calm, a.hasServers("cloud: 4 Ready; spot: 2 Allocated"))
	a.expectFree(4, swap)
	a.editSpec(`{"policy":{"priorities":{"targetOrder":["spot","cloud"]}}}`)
	a.stays(calm, a.hasServers("spot: 2 Allocated, 4 Ready"))
	a.expectFree(4, swap)
}

// A Fleet in mid-rollout with no Ready server may keep its old stuck servers, whatever its size. The fallback works around them.
func fleetRolloutStuck(a *arena) {
	spot := a.fleet("spot", 0, func(f *agones.Fleet) { f.Spec.Replicas = 4 })
	a.fleet("cloud", fixture.Unlimited)
	a.awaitServers("spot: 4 Starting")
	a.release("spot")
	a.awaitServers("spot: 5 Starting")
	// How many stay depends on the order in which Agones hears of its two sets, from none to all but one.
	settlesAt := func(size int32) {
		a.eventually(a.hasSize("spot", size))
		a.stays(calm, a.hasCondition(v1alpha1.ConditionReady, true))
		a.must(a.hasSize("cloud", 4)())
		a.expectFree(4, a.History())
		a.Logf("at a size of %d: %s", size, a.History().Census())
	}
	a.create(fallingBack(fleetBalancer("4", "spot", "cloud")))
	settlesAt(1)
	fallen := a.History()
	a.kubectl("patch", "balancer", "arena", "--type=json", `--patch=[{"op":"add","path":"/spec/targets/0/maxReplicas","value":0}]`)
	settlesAt(0)

	a.kubectl("patch", "balancer", "arena", "--type=json", `--patch=[{"op":"remove","path":"/spec/targets/0/maxReplicas"}]`)
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.stays(calm, a.hasServers("spot: 4 Ready"))
	a.expectFree(4, fallen)
}

// In such a Fleet an ended match is replaced from the old template, though the size is 0. The replacement goes once it is Ready.
func fleetRolloutMatchEnds(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.create(fleetBalancer("1", "spot"))
	first := a.Allocate("spot")
	a.awaitServers("spot: 1 Allocated, 1 Ready")
	a.Hold("spot")
	a.Allocate("spot")
	before := a.awaitServers("spot: 2 Allocated, 1 Scheduled")
	a.release("spot")
	a.eventually(func() error {
		if len(a.History().Since(before).Created("spot")) == 0 {
			return errors.New("want a server of the new template")
		}
		return nil
	})
	a.stays(calm, a.hasServers("spot: 2 Allocated, 1 Scheduled"))
	a.editSpec(`{"sizing":{"spare":0}}`)
	a.eventually(a.hasSize("spot", 0))
	a.stays(calm, a.hasServers("spot: 2 Allocated"))

	a.Set(first, agones.Shutdown)
	a.stays(calm, a.hasServers("spot: 1 Allocated, 1 Scheduled"))
	a.must(a.hasCondition(v1alpha1.ConditionReady, true)())
	a.Load("spot")
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
}

// The size follows a new template whose servers hold more.
func fleetRolloutOfCapacity(a *arena) {
	a.fleet("spot", fixture.Unlimited, seating(10))
	a.create(counterBalancer("40", "spot"))
	a.stays(calm, a.hasServers("spot: 4 Ready")) // Agones paces a rollout by the Fleet's status, which comes late.
	a.kubectl("patch", "fleet", "spot", "--type=merge", `--patch={"spec":{"template":{"spec":{"counters":{"players":{"capacity":20}}}}}}`)
	a.stays(calm, a.hasSize("spot", 2))
	a.stays(calm, a.hasServers("spot: 2 Ready"))
	a.eventually(a.hasCounts(0, 40))
}

// Two like Fleets get the same players. A FleetAutoscaler sizes one, and a Balancer the other.
func fleetBesideAutoscaler(a *arena) {
	a.fleet("ours", fixture.Unlimited, seating(10))
	a.fleet("theirs", fixture.Unlimited, seating(10))
	a.create(counterBalancer("25", "ours"))
	a.apply(`{apiVersion: autoscaling.agones.dev/v1, kind: FleetAutoscaler, metadata: {name: theirs}, spec: {fleetName: theirs,
  policy: {type: Counter, counter: {key: players, bufferSize: 25, maxCapacity: 1000}}, sync: {type: FixedInterval, fixedInterval: {seconds: 2}}}}`)
	servers := [][]string{{a.Allocate("ours"), a.Allocate("ours")}, {a.Allocate("theirs"), a.Allocate("theirs")}}
	for _, step := range []struct{ first, second, ready int }{{0, 0, 1}, {5, 1, 2}, {10, 10, 3}, {10, 5, 2}, {3, 2, 1}} {
		for _, pair := range servers {
			a.must(a.Count(pair[0], "players", step.first))
			a.must(a.Count(pair[1], "players", step.second))
		}
		a.stays(calm, a.hasServers(fmt.Sprintf("ours: 2 Allocated, %d Ready; theirs: 2 Allocated, %[1]d Ready", step.ready)))
	}
}

// Agones begins a rollout by removing one Ready server of that Fleet. A move at the same time must cost no more.
func fleetRolloutInAMove(a *arena, played bool) {
	a.fleet("spot", fixture.Unlimited)
	a.fleet("cloud", fixture.Unlimited)
	a.create(fleetBalancer("4", "spot", "cloud"))
	a.awaitServers("spot: 4 Ready")
	a.LoadFor(*podStart)
	least := 3
	if played {
		// A match takes one more, until its replacement has started.
		least--
		a.Open(agones.Pace{Every: 5 * time.Second, Shortest: 20 * time.Second, Longest: 35 * time.Second}, a.From("spot", "cloud"))
		time.Sleep(35 * time.Second)
	}
	order := []string{"spot", "cloud"}
	for _, after := range []time.Duration{-time.Second, -100 * time.Millisecond, time.Second, 3 * time.Second} {
		for _, released := range [][]int{{0}, {1}, {0, 1}} {
			slices.Reverse(order)
			before := a.History()
			first := func() {
				a.editSpec(fmt.Sprintf(`{"policy":{"priorities":{"targetOrder":[%q,%q]}}}`, order[0], order[1]))
			}
			second := func() {
				for _, i := range released {
					a.release(order[i])
				}
			}
			if after < 0 {
				first, second = second, first
			}
			first()
			time.Sleep(after.Abs())
			second()
			a.eventually(a.hasFree(order[1], 0, 0))
			a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
			time.Sleep(2 * calm)
			a.Logf("with a new template for %v of %v, %s into the move, %d servers were Ready at the least", released, order, after, a.History().Since(before).Fewest(agones.Ready))
			if after > 0 && len(released) == 2 {
				// By then both Fleets may have a Ready server to lose.
				a.expectFree(least-1, before)
			} else {
				a.expectFree(least, before)
			}
		}
	}
}

// Two like Fleets get the same matches. A FleetAutoscaler sizes one, and a Balancer the other, both with their defaults.
// Few servers go unused under either, so it takes minutes to tell them apart.
func playBesideAutoscaler(a *arena) {
	// Both start at the size that the traffic needs. A FleetAutoscaler would take minutes to grow to that.
	pace, length := fullPace, 10*time.Minute
	busy := int32((pace.Shortest+pace.Longest)/2/pace.Every) + sampleSpare
	for _, fleet := range []string{"ours", "theirs"} {
		a.fleet(fleet, fixture.Unlimited, func(f *agones.Fleet) { f.Spec.Replicas = busy })
	}
	a.awaitServers(fmt.Sprintf("ours: %d Ready; theirs: %[1]d Ready", busy))
	a.LoadFor(*podStart)
	ours, theirs := a.Open(pace, a.From("ours")), a.Open(pace, a.From("theirs"))
	time.Sleep(pace.Longest)
	a.create(fleetBalancer(fmt.Sprint(sampleSpare), "ours"))
	a.apply(fmt.Sprintf(`{apiVersion: autoscaling.agones.dev/v1, kind: FleetAutoscaler, metadata: {name: theirs},
  spec: {fleetName: theirs, policy: {type: Buffer, buffer: {bufferSize: %d, maxReplicas: 200}}}}`, sampleSpare))
	time.Sleep(calm)
	start, failedBefore := a.History(), []int64{ours.Failed.Load(), theirs.Failed.Load()}
	time.Sleep(length)
	played := a.History().Since(start)
	failed, unused := []int64{ours.Failed.Load() - failedBefore[0], theirs.Failed.Load() - failedBefore[1]}, []int{len(played.Unused("ours")), len(played.Unused("theirs"))}
	a.Logf("of %d allocations each, ours and theirs: %v failed, %v servers went unused, and on average %.1f and %.1f had no match",
		length/pace.Every, failed, unused, played.MeanIdle("ours"), played.MeanIdle("theirs"))
	if failed[0] > failed[1] || 2*unused[0] > unused[1] {
		a.Errorf("want no more to fail than with the FleetAutoscaler, and at most half as many unused")
	}
	ours.Close()
	theirs.Close()
	a.eventually(a.hasSize("ours", sampleSpare))
}
