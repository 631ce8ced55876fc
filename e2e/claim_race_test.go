package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// giveIP has Agones write a server in mid-match, as it does when the pod's IP comes late.
func (a *arena) giveIP(server string) {
	a.Helper()
	time.Sleep(time.Second) // The API server notes writes to the second.
	a.kubectl("patch", "pod", server, "--subresource=status", "--type=merge", `--patch={"status":{"podIP":"10.0.0.7","podIPs":[{"ip":"10.0.0.7"}]}}`)
	a.eventually(func() error {
		if addresses := a.History().Server(server).Status.Addresses; !slices.ContainsFunc(addresses, func(n corev1.NodeAddress) bool { return n.Address == "10.0.0.7" }) {
			return fmt.Errorf("want the pod's IP on %s, have %v", server, addresses)
		}
		return nil
	})
}

// Nothing that is written to a server in mid-match ends its claim.
func claimOutlastsWrites(a *arena) {
	a.fromZero()
	a.claim("match")
	server := a.awaitServerOf("match")
	a.giveIP(server)
	a.Join("spot")
	a.kubectl("label", "gameserver", server, "agones.dev/sdk-round=2")
	a.Join("spot")
	time.Sleep(calm)
	a.awaitPhase("match", v1alpha1.ClaimBound)
	a.Set(server, agones.Shutdown)
	a.awaitPhase("match", v1alpha1.ClaimFinished)
}

// While no controller runs, one claim's server gets its pod's IP and then another player, and the other's a whole new session.
func claimReusedWhileDown(a *arena) {
	for _, fleet := range []string{"joined", "reused"} {
		a.fleet(fleet, fixture.Unlimited)
		b := fleetBalancer("1", fleet)
		b.Name, a.balancerName, b.Spec.Targets[0].MinReplicas, b.Spec.Sizing.MaxReplicas = fleet, fleet, new(int64(1)), new(int64(1))
		a.create(b)
		a.claim(fleet)
	}
	joined, server := a.awaitServerOf("joined"), a.awaitServerOf("reused")
	func() {
		a.must(a.controller.Kill())
		defer func() { a.must(a.controller.Start()) }()
		a.giveIP(joined)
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
