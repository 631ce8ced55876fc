package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
)

var (
	churnServers = flag.Int("churn-servers", 20, "how many game servers change their counts in TestAgones/CounterChurn")
	churnUpdates = flag.Int("churn-updates", 600, "how many changes they make in each of its two parts, at 200 a second")
)

var capacityScenarios = map[string]func(*arena){
	"CounterMoves":       counterMoves,
	"CounterFallsBack":   counterFallsBack,
	"CounterEvacuates":   counterEvacuates,
	"CounterKeyMissing":  counterKeyMissing,
	"CounterServerReuse": counterServerReuse,
	"ListFromZero":       listFromZero,
	"SamplePlayers":      counterSample,
}

func seating(players int64) func(*agones.Fleet) {
	return func(f *agones.Fleet) {
		f.Spec.Template.Spec.Counters = map[string]agones.Counter{"players": {Capacity: players}}
	}
}

// counterBalancer keeps that many seats for players free, and no more.
func counterBalancer(spare string, fleets ...string) *v1alpha1.Balancer {
	b := prompt(fleetBalancer(spare, fleets...))
	b.APIVersion, b.Kind = v1alpha1.GroupVersion.String(), "Balancer"
	b.Spec.Sizing.Demand, b.Spec.Sizing.Key = v1alpha1.DemandCounter, "players"
	return b
}

func (a *arena) hasCounts(demand, free int32) func() error {
	return func() error {
		if s := a.readBalancer().Status; s.Demand != demand || s.FreeCapacity == nil || *s.FreeCapacity != free {
			return fmt.Errorf("want a demand of %d and %d free, have %+v", demand, free, s)
		}
		return nil
	}
}

func (a *arena) expectSeats(floor int, since agones.History) {
	a.Helper()
	least := a.History().Since(since).LeastFree("players")
	if a.Logf("at least %d seats were free", least); least < floor {
		a.Fatalf("want at least %d free seats throughout", floor)
	}
}

// The plugin plans and steers a move from small servers to large ones and back.
func counterMoves(a *arena) {
	a.fleet("small", fixture.Unlimited, seating(10))
	a.fleet("large", fixture.Unlimited, seating(30), scheduled(agones.Distributed))
	a.create(counterBalancer("50", "small", "large"))
	a.awaitServers("small: 5 Ready")
	match := a.Allocate("small")
	a.must(a.Count(match, "players", 8))
	start := a.awaitServers("small: 1 Allocated, 5 Ready")
	a.eventually(a.hasCounts(8, 52))
	a.pluginSays("balancer status arena", true, `counter "players" has 8 in use and 52 free`, "total 6")

	planned := a.plan(a.documents(counterBalancer("50", "large", "small")))
	if planned.Outcome != plan.Settles || planned.Targets[0].Requested != 2 || planned.Targets[1].Requested != 1 {
		a.Fatalf("want a plan that ends with 2 large servers and the match, have %+v", planned)
	}
	a.pluginSays("balancer prefer arena large", true)
	a.stays(calm, a.hasServers("large: 2 Ready; small: 1 Allocated"))
	a.must(a.hasSize("small", 0)())

	a.pluginSays("balancer drain arena large", true)
	a.stays(calm, a.hasServers("small: 1 Allocated, 5 Ready"))
	a.expectSeats(50, start)
	a.expectCount(2, "large servers created", a.History().Created("large"))
	a.expectCount(5, "small servers created", a.History().Since(start).Created("small"))
}

func counterFallsBack(a *arena) {
	large := a.fleet("large", 0, seating(50))
	a.fleet("small", fixture.Unlimited, seating(10))
	a.create(fallingBack(counterBalancer("50", "large", "small")))
	fallen := a.awaitServers("large: 1 Starting; small: 5 Ready")
	a.must(large.Add(a.ctx, fixture.Unlimited))
	a.stays(calm, a.hasServers("large: 1 Ready"))
	a.expectSeats(50, fallen)
}

// The free seats of a match on a leaving node are replaced too.
func counterEvacuates(a *arena) {
	pool := a.fleet("spot", fixture.Unlimited, seating(10))
	b := counterBalancer("15", "spot")
	b.Spec.Evacuation = &v1alpha1.Evacuation{}
	a.create(b)
	a.awaitServers("spot: 2 Ready")
	a.must(a.Count(a.Allocate("spot"), "players", 2))
	a.stays(time.Second, a.hasServers("spot: 1 Allocated, 1 Ready"))
	notice := a.History()

	a.must(pool.Warn(a.ctx))
	a.must(pool.Add(a.ctx, fixture.Unlimited))
	a.awaitEvent("ServersDeleted")
	a.stays(calm, a.hasSize("spot", 3))
	a.stays(calm, a.hasServers("spot: 1 Allocated, 2 Ready"))
	a.expectSeats(15, notice)
}

func counterKeyMissing(a *arena) {
	a.useWebhook()
	a.fleet("spot", fixture.Unlimited)
	a.fleet("cloud", fixture.Unlimited, seating(10))
	b := counterBalancer("15", "spot", "cloud")
	b.Namespace = a.ns
	const complaint = `Fleet spot has no counter "players"`
	a.awaitWarning(b, "spec.targets[0]", complaint)
	a.create(b)
	a.awaitServers("cloud: 2 Ready")
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, false, complaint))
	a.awaitEvent(complaint)

	a.kubectl("patch", "fleet", "spot", "--type=merge", `--patch={"spec":{"template":{"spec":{"counters":{"players":{"capacity":5}}}}}}`)
	a.stays(calm, a.hasServers("spot: 3 Ready"))
}

// A server in session may hold the whole spare. It must still be there when its game offers it again.
func counterServerReuse(a *arena) {
	a.fleet("spot", fixture.Unlimited, seating(10))
	a.create(counterBalancer("5", "spot"))
	match := a.Allocate("spot")
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
	a.Set(match, agones.RequestReady)
	a.stays(calm, a.hasServers("spot: 1 Ready"))
	a.expectCount(1, "server created", a.History().Created("spot"))
}

// A claim starts the first server, and the spare then follows its rooms.
func listFromZero(a *arena) {
	a.fleet("spot", fixture.Unlimited, func(f *agones.Fleet) { f.Spec.Template.Spec.Lists = map[string]agones.List{"rooms": {Capacity: 4}} })
	b := fleetBalancer("0", "spot")
	b.Spec.Sizing.Demand, b.Spec.Sizing.Key = v1alpha1.DemandList, "rooms"
	a.create(b)
	a.eventually(a.hasCounts(0, 0))
	a.claim("first")
	server := a.awaitServerOf("first")

	a.editSpec(`{"sizing":{"spare":"60%","minSpare":2}}`)
	a.must(a.Fill(server, "rooms", 1))
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
	a.must(a.Fill(server, "rooms", 4))
	a.stays(calm, a.hasServers("spot: 1 Allocated, 2 Ready"))
	a.eventually(a.hasCounts(4, 8))
	a.Set(server, agones.Shutdown)
	a.stays(calm, a.hasServers("spot: 1 Ready"))
}

func counterSample(a *arena) {
	a.applySample("players.yaml", "plaza")
	a.awaitServers("plaza-spot: 2 Ready")
	a.must(a.Count(a.Allocate("plaza-spot"), "players", 60))
	a.awaitServers("plaza-spot: 1 Allocated, 2 Ready")
}

// Counts first change within the spare, and then swell past it.
func counterChurn(a *arena) {
	const seats = 100
	n := *churnServers
	a.fleet("spot", fixture.Unlimited, seating(seats))
	a.create(counterBalancer(fmt.Sprint(n*seats), "spot"))
	a.within(patience+time.Duration(n)*time.Second, a.hasServers(fmt.Sprintf("spot: %d Ready", n)))
	servers := a.History().Servers()
	a.editSpec(fmt.Sprintf(`{"sizing":{"minReplicas":%d}}`, n))
	a.editSpec(fmt.Sprintf(`{"sizing":{"spare":%d}}`, n*seats*9/10))
	for _, server := range servers {
		a.Set(server.Name, agones.Allocated)
	}
	a.stays(calm, a.hasServers(fmt.Sprintf("spot: %d Allocated", n)))
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))

	r := rand.New(rand.NewPCG(1, 2))
	for _, part := range []struct{ base, swell int }{{0, 0}, {5, 20}} {
		before, versions, start := a.History(), a.versionsOf(a.balancerName), time.Now()
		var updates errgroup.Group
		updates.SetLimit(min(n, 32))
		pace := rate.NewLimiter(200, 20)
		for i := range *churnUpdates {
			a.must(pace.Wait(a.ctx))
			count := part.base + part.swell*i / *churnUpdates + r.IntN(10)
			updates.Go(func() error { return a.Count(servers[i%n].Name, "players", count) })
		}
		a.must(updates.Wait())
		took := time.Since(start)
		time.Sleep(calm)
		a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
		resizes, writes := len(a.History().Since(before).Sizes())-1, len(versions())-1
		a.Logf("%d changes over %d servers in %.1f s: %d changes of size, %d status writes", *churnUpdates, n, took.Seconds(), resizes, writes)
		// A change of size is recorded, and so is each batch of servers that it creates and that becomes Ready.
		if recounts := 1 + int(time.Since(start)/(30*time.Second)); (resizes > 0) != (part.swell > 0) || writes > 5*resizes+recounts {
			a.Errorf("want changes of size only in a swell, 5 writes for each and %d recounts", recounts)
		}
	}
}
