package e2e

import (
	"errors"
	"fmt"
	"time"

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
	time.Sleep(calm) // Agones may replace the deleted servers before the Fleet's new size reaches it.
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

// spot is preferred, and has two Ready servers on a node that is being reclaimed, and one on another. No replacement becomes Ready.
func claimAvoidsLeavingNodes(a *arena) {
	pool := a.fleet("spot", 2)
	a.fleet("cloud", fixture.Unlimited)
	b := fleetBalancer("3", "spot", "cloud")
	b.Spec.Evacuation, b.Spec.Targets[1].MinReplicas = &v1alpha1.Evacuation{}, new(int64(1))
	a.create(b)
	a.awaitServers("cloud: 1 Ready; spot: 2 Ready")
	dying, err := pool.Nodes(a.ctx)
	a.must(errors.Join(err, pool.Add(a.ctx, fixture.Unlimited)))
	a.editSpec(`{"sizing": {"spare": 4}}`)
	a.awaitServers("cloud: 1 Ready; spot: 3 Ready")

	a.Hold("spot")
	a.Hold("cloud")
	a.admin("taint", "node", dying[0], fixture.Notice+":NoSchedule")
	a.eventually(a.hasCondition(v1alpha1.ConditionEvacuating, true, "2 evacuating"))
	expect := func(claim, fleet string) {
		a.Helper()
		if server := a.History().Server(a.awaitServerOf(claim)); server.Status.NodeName == dying[0] || server.Fleet() != fleet {
			a.Fatalf("claim %s got a server of %s on %s", claim, server.Fleet(), server.Status.NodeName)
		}
	}
	for _, fleet := range []string{"spot", "cloud"} {
		a.claim(fleet)
		expect(fleet, fleet)
	}
	a.claim("last")
	a.stays(calm, func() error {
		if claim, err := a.readClaim("last"); err != nil || claim.Status.Phase != v1alpha1.ClaimPending {
			return fmt.Errorf("want the claim to wait for a replacement, have %+v, %w", claim.Status, err)
		}
		return nil
	})

	// A node that is only cordoned waits for its matches, so it is better than none.
	a.admin("cordon", dying[0])
	a.admin("taint", "node", dying[0], fixture.Notice+"-")
	if server := a.History().Server(a.awaitServerOf("last")); server.Status.NodeName != dying[0] {
		a.Fatalf("the last claim got a server on %s", server.Status.NodeName)
	}
}
