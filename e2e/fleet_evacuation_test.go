package e2e

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// The free servers on a leaving node go once their replacements are Ready, and its match goes on.
func fleetEvacuate(a *arena, scheduling agones.Scheduling) {
	pool := a.fleet("spot", fixture.Unlimited, scheduled(scheduling))
	b := fleetBalancer("4", "spot")
	b.Spec.Evacuation = &v1alpha1.Evacuation{}
	a.create(b)
	a.awaitServers("spot: 4 Ready")
	match := a.Allocate("spot")
	notice := a.awaitServers("spot: 1 Allocated, 4 Ready")

	a.Hold("spot")
	a.must(pool.Warn(a.ctx))
	a.must(pool.Add(a.ctx, fixture.Unlimited))
	a.stays(calm, a.hasServers("spot: 1 Allocated, 4 Ready, 4 Scheduled"))
	a.eventually(a.hasCondition(v1alpha1.ConditionEvacuating, true, "4 evacuating", fixture.Notice))

	a.Load("spot")
	a.eventually(a.hasCondition(v1alpha1.ConditionEvacuating, false))
	a.stays(calm, a.hasServers("spot: 1 Allocated, 4 Ready"))
	a.expectFree(4, notice)
	a.awaitEvent("ServersDeleted")
	for _, server := range a.History().Servers(agones.Ready) {
		if server.Status.NodeName == a.History().Server(match).Status.NodeName {
			a.Errorf("%s is still on the leaving node", server.Name)
		}
	}
}

// With no other spot node, the replacements have no node and fall back.
func fleetReclaim(a *arena) {
	pool := a.fleet("spot", fixture.Unlimited)
	a.fleet("cloud", fixture.Unlimited)
	b := impatient(fleetBalancer("4", "spot", "cloud"), calm)
	b.Spec.Evacuation = &v1alpha1.Evacuation{}
	a.create(b)
	a.awaitServers("spot: 4 Ready")
	a.Allocate("spot")
	notice := a.awaitServers("spot: 1 Allocated, 4 Ready")

	a.must(pool.Warn(a.ctx))
	a.stays(calm, a.hasServers("cloud: 4 Ready; spot: 1 Allocated, 1 Starting"))
	a.must(pool.Add(a.ctx, fixture.Unlimited))
	a.awaitServers("spot: 1 Allocated, 4 Ready")
	a.expectFree(4, notice)
	a.expectCount(0, "matches ended", a.History().Removed(agones.Allocated))
}
