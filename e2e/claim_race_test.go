package e2e

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// whileAllocating makes claims until it has changed one that Agones was allocating for, and returns its name.
// The change must fail unless the claim is still as it was read.
func (a *arena) whileAllocating(change func(*v1alpha1.ReplicaClaim) error, finalizers ...string) (name string) {
	a.Helper()
	a.fromZero()
	attempts := 0
	attempt := func() {
		attempts++
		name = fmt.Sprint("match-", attempts)
		a.create(&v1alpha1.ReplicaClaim{
			ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: finalizers},
			Spec:       v1alpha1.ReplicaClaimSpec{BalancerName: a.balancerName},
		})
	}
	attempt()
	a.eventually(func() error {
		claim, err := a.readClaim(name)
		a.must(err)
		switch {
		case claim.Status.Phase == v1alpha1.ClaimBound: // Too late: try with another.
			a.Set(claim.Status.GameServerName, agones.Shutdown)
			attempt()
		case claim.Status.AllocationTime != nil:
			return change(claim)
		}
		return fmt.Errorf("no allocation was seen in flight in %d attempts", attempts)
	})
	return name
}

func (a *arena) withdraw(claim *v1alpha1.ReplicaClaim) error {
	return a.cluster.Client.Delete(a.ctx, claim, client.Preconditions{ResourceVersion: &claim.ResourceVersion})
}

// expectNoServer allows for Agones replacing a deleted server until the Fleet's new size reaches it.
func (a *arena) expectNoServer() {
	a.Helper()
	a.stays(calm, a.hasSize("spot", 0))
	a.stays(calm, a.hasServers(""))
}

func (a *arena) awaitGone(claim string) {
	a.Helper()
	a.kubectl("wait", "--for=delete", "replicaclaim/"+claim, "--timeout="+patience.String())
}

// The controller dies while Agones allocates, and the claim is deleted before another starts.
func claimDeletedWhileDown(a *arena) {
	name := a.whileAllocating(func(claim *v1alpha1.ReplicaClaim) error {
		// By then the request has reached Agones, which serves them in batches.
		time.Sleep(50 * time.Millisecond)
		a.must(a.controller.Kill())
		defer func() { a.must(a.controller.Start()) }()
		if err := a.withdraw(claim); err != nil {
			return err
		}
		a.awaitServers("spot: 1 Allocated")
		return nil
	})
	a.expectNoServer()
	a.awaitGone(name)
}

// While no controller runs, one claim's server gets another player, and the other's a whole new session.
func claimReusedWhileDown(a *arena) {
	for _, fleet := range []string{"joined", "reused"} {
		a.fleet(fleet, fixture.Unlimited)
		b := fleetBalancer("1", fleet)
		b.Name, a.balancerName, b.Spec.Targets[0].MinReplicas, b.Spec.Sizing.MaxReplicas = fleet, fleet, new(int64(1)), new(int64(1))
		a.create(b)
		a.claim(fleet)
	}
	a.awaitServerOf("joined")
	server := a.awaitServerOf("reused")
	time.Sleep(time.Second) // The API server notes writes to the second.
	func() {
		a.must(a.controller.Kill())
		defer func() { a.must(a.controller.Start()) }()
		a.Join("joined")
		a.Set(server, agones.RequestReady)
		if again := a.Allocate("reused"); again != server {
			a.Fatalf("want %s allocated again, have %s", server, again)
		}
	}()
	a.awaitPhase("reused", v1alpha1.ClaimFinished)
	a.stays(calm, a.hasServers("joined: 1 Allocated; reused: 1 Allocated"))
	if claim := a.awaitPhase("joined", v1alpha1.ClaimBound); len(claim.Finalizers) > 0 {
		a.Errorf("a bound claim has the finalizers %v", claim.Finalizers)
	}
}

func claimDeletedWhileAllocating(a *arena) {
	a.whileAllocating(a.withdraw)
	a.expectNoServer()
}

func claimFinalizedWhileAllocating(a *arena) {
	name := a.whileAllocating(a.withdraw, "example.com/slow")
	defer a.kubectl("patch", "replicaclaim", name, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
	a.expectNoServer()
}

func claimReplacedWhileAllocating(a *arena) {
	name := a.whileAllocating(a.withdraw)
	a.awaitGone(name)
	a.claim(name)
	server := a.awaitServerOf(name)
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
	a.Set(server, agones.Shutdown)
	a.expectNoServer()
}

// A change that leaves the claim in place must not cost it its server.
func claimLabelledWhileAllocating(a *arena) {
	name := a.whileAllocating(func(claim *v1alpha1.ReplicaClaim) error {
		claim.Labels = map[string]string{"mode": "duel"}
		return a.cluster.Client.Update(a.ctx, claim)
	})
	a.awaitServerOf(name)
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
	// Each earlier claim is an attempt that came too late, whose session the test ended.
	ended := len(strings.Fields(a.kubectl("get", "replicaclaims", "--output=name"))) - 1
	a.expectCount(ended, "Allocated servers removed", a.History().Removed(agones.Allocated))
}
