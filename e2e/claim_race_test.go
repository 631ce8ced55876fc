package e2e

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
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
	a.expectCount(0, "Allocated servers removed", a.History().Removed(agones.Allocated))
}
