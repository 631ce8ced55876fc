package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var claimScenarios = map[string]func(*arena){
	"ClaimFromZero":                 claimFromZero,
	"ClaimFallsBack":                claimFallsBack,
	"ClaimAvoidsLeavingNodes":       claimAvoidsLeavingNodes,
	"ClaimMissingBalancer":          claimMissingBalancer,
	"ClaimUnsuitableBalancer":       claimUnsuitableBalancer,
	"ClaimHeldBySizingMaximum":      func(a *arena) { claimHeldByMaximum(a, false) },
	"ClaimHeldByTargetMaximum":      func(a *arena) { claimHeldByMaximum(a, true) },
	"ClaimExpiresWhileStarting":     claimExpiresWhileStarting,
	"ClaimDeletedWhileStarting":     claimDeletedWhileStarting,
	"ClaimDeletedWhileAllocating":   claimDeletedWhileAllocating,
	"ClaimFinalizedWhileAllocating": claimFinalizedWhileAllocating,
	"ClaimReplacedWhileAllocating":  claimReplacedWhileAllocating,
	"ClaimLabelledWhileAllocating":  claimLabelledWhileAllocating,
	"ClaimOutlastsMatchPacked":      func(a *arena) { claimOutlastsMatch(a, agones.Packed) },
	"ClaimOutlastsMatchDistributed": func(a *arena) { claimOutlastsMatch(a, agones.Distributed) },
	"ClaimDeletedWhileBound":        claimDeletedWhileBound,
	"ClaimOutlastsWrites":           claimOutlastsWrites,
	"ClaimServerEnds":               claimServerEnds,
	"ClaimMetadata":                 claimMetadata,
	"ClaimTTL":                      claimTTL,
	"ClaimSpecImmutable":            claimSpecImmutable,
	"SampleMatchmaker":              claimSampleMatchmaker,
}

// claim creates a claim on the arena's Balancer.
func (a *arena) claim(name string, edits ...func(*v1alpha1.ReplicaClaimSpec)) *v1alpha1.ReplicaClaim {
	a.Helper()
	claim := &v1alpha1.ReplicaClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ReplicaClaimSpec{BalancerName: a.balancerName}}
	for _, edit := range edits {
		edit(&claim.Spec)
	}
	a.create(claim)
	return claim
}

// claimPeriod is the timeout or the time to live of a claim that a scenario waits out.
const claimPeriod = 8 * time.Second

func expiringSoon(spec *v1alpha1.ReplicaClaimSpec) {
	spec.TimeoutSeconds = new(int32(claimPeriod / time.Second))
}

func (a *arena) readClaim(name string) (*v1alpha1.ReplicaClaim, error) {
	claim := &v1alpha1.ReplicaClaim{}
	return claim, a.cluster.Client.Get(a.ctx, client.ObjectKey{Namespace: a.ns, Name: name}, claim)
}

// awaitPhase waits until a claim is in a phase, with these words in the message of its Bound condition.
func (a *arena) awaitPhase(name string, phase v1alpha1.ClaimPhase, words ...string) (claim *v1alpha1.ReplicaClaim) {
	a.Helper()
	a.eventually(func() (err error) {
		claim, err = a.readClaim(name)
		a.must(err)
		bound := meta.FindStatusCondition(claim.Status.Conditions, v1alpha1.ConditionBound)
		if claim.Status.Phase != phase || bound == nil || !mentions(bound.Message, words...) ||
			(bound.Status == metav1.ConditionTrue) != (phase == v1alpha1.ClaimBound) {
			return fmt.Errorf("want claim %s %s with %q, have %+v", name, phase, words, claim.Status)
		}
		return nil
	})
	return claim
}

// awaitExpiry waits for a claim that is expiringSoon to expire, which it must not do early.
func (a *arena) awaitExpiry(name string, words ...string) {
	a.Helper()
	claim := a.awaitPhase(name, v1alpha1.ClaimExpired, words...)
	if waited := claim.Status.FinishTime.Sub(claim.CreationTimestamp.Time); waited < claimPeriod {
		a.Fatalf("claim %s expired after %s, before its timeout of %s", name, waited, claimPeriod)
	}
}

// awaitServerOf waits until a claim is bound, and checks what it says against its server.
func (a *arena) awaitServerOf(name string) string {
	a.Helper()
	claim := a.awaitPhase(name, v1alpha1.ClaimBound)
	a.eventually(func() error {
		server := a.History().Server(claim.Status.GameServerName)
		if server == nil || server.Status.State != agones.Allocated || server.Labels[v1alpha1.ClaimLabel] != string(claim.UID) {
			return fmt.Errorf("claim %s (%s) has no Allocated server with its UID: %+v", name, claim.UID, server)
		}
		have := fmt.Sprint(claim.Status.Target, " ", claim.Status.Address, claim.Status.Ports)
		if want := fmt.Sprint(server.Fleet(), " ", server.Status.Address, server.Status.Ports); have != want || claim.Status.Address == "" {
			return fmt.Errorf("claim %s says %q, its server %q", name, have, want)
		}
		return nil
	})
	return claim.Status.GameServerName
}

// fromZero creates one Fleet, spot, under a Balancer with no spare.
func (a *arena) fromZero() {
	a.Helper()
	a.fleet("spot", fixture.Unlimited)
	a.create(fleetBalancer("0", "spot"))
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
}

// expectNothingLeft checks that spot is empty and stays so, having created one server in all.
func (a *arena) expectNothingLeft() {
	a.Helper()
	a.eventually(a.hasSize("spot", 0))
	a.stays(calm, a.hasServers(""))
	a.expectCount(1, "server created", a.History().Created("spot"))
}

func claimFromZero(a *arena) {
	a.fromZero()
	a.claim("match")
	server := a.awaitServerOf("match")
	a.stays(calm, a.hasSize("spot", 0))
	a.must(a.hasServers("spot: 1 Allocated")())

	a.Set(server, agones.Shutdown)
	a.awaitPhase("match", v1alpha1.ClaimFinished)
	a.expectNothingLeft()
}

func claimFallsBack(a *arena) {
	a.fleet("spot", 0)
	a.fleet("cloud", fixture.Unlimited)
	a.create(fallingBack(fleetBalancer("0", "spot", "cloud")))
	a.claim("match")
	server := a.awaitServerOf("match")
	a.expectCount(1, "servers created in the next Fleet", a.History().Created("cloud"))
	a.stays(calm, a.hasSize("cloud", 0))

	a.Set(server, agones.Shutdown)
	a.awaitPhase("match", v1alpha1.ClaimFinished)
	a.stays(calm, a.hasServers("")) // Nothing is probed at a total of 0.
}

// Fifty claims and five direct allocations share the servers. The controller is killed once while
// servers start and once while it allocates them.
func claimsSurviveKills(a *arena) {
	const claims, direct, spare, onSpot = 50, 5, 2, 30
	a.fleet("spot", fixture.Unlimited)
	a.fleet("cloud", fixture.Unlimited, scheduled(agones.Distributed))
	a.Hold("spot")
	a.Hold("cloud")
	b := fleetBalancer(fmt.Sprint(spare), "spot", "cloud")
	b.Spec.Targets[0].MaxReplicas = new(int64(onSpot))
	a.create(b)
	killWhen := func(atLeast int, state agones.State, meanwhile func()) {
		a.eventually(func() error {
			if have := len(a.History().Servers(state)); have < atLeast {
				return fmt.Errorf("want %d servers %s, have %d", atLeast, state, have)
			}
			return nil
		})
		a.must(a.controller.Kill())
		defer func() { a.must(a.controller.Start()) }()
		a.Logf("killed the controller at %s", a.History().Census())
		meanwhile()
	}

	for i := range claims {
		a.claim(fmt.Sprint("match-", i))
	}
	taken := sets.New[string]()
	killWhen(onSpot, agones.Scheduled, func() {
		a.Load("spot")
		taken.Insert(a.Allocate("spot"), a.Allocate("spot"))
	})
	killWhen(taken.Len()+1, agones.Allocated, func() {})
	a.Load("cloud")
	for range direct - taken.Len() {
		taken.Insert(a.Allocate("spot", "cloud"))
	}
	for i := range claims {
		taken.Insert(a.awaitServerOf(fmt.Sprint("match-", i)))
	}

	a.expectCount(claims+direct, "distinct servers handed out", sets.List(taken))
	a.stays(calm, a.hasServers(fmt.Sprintf("cloud: %d Allocated, %d Ready; spot: %d Allocated", claims+direct-onSpot, spare, onSpot)))
	history := a.History()
	for server, times := range history.Allocations() {
		if times != 1 || !taken.Has(server) {
			a.Errorf("server %s was allocated %d times; handed out: %t", server, times, taken.Has(server))
		}
	}
	a.expectCount(0, "servers removed", history.Removed())
	a.expectCount(claims+direct+spare, "servers created", slices.Concat(history.Created("spot"), history.Created("cloud")))
}

// A claim says that its Balancer is missing, expires, or is served if the Balancer comes in time.
func claimMissingBalancer(a *arena) {
	a.claim("hasty", expiringSoon)
	a.claim("patient")
	a.awaitPhase("patient", v1alpha1.ClaimPending, "arena", "does not exist")
	a.awaitExpiry("hasty", "does not exist")

	a.fromZero()
	a.awaitServerOf("patient")
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
}

func claimUnsuitableBalancer(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	b := fleetBalancer("0", "spot")
	b.Spec.Sizing, b.Spec.Replicas = nil, new(int32(1))
	b.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"game": "arena"}}
	a.create(b)
	a.awaitServers("spot: 1 Ready")

	a.claim("hasty", expiringSoon)
	a.claim("patient")
	a.awaitPhase("patient", v1alpha1.ClaimPending, "sizing.demand", "Allocations")
	a.awaitExpiry("hasty")
	a.must(a.hasServers("spot: 1 Ready")())
	a.expectCount(1, "servers created", a.History().Created("spot"))
}

// Claims beyond a maximum say so, and are served oldest first as matches end.
func claimHeldByMaximum(a *arena, ofTarget bool) {
	a.fleet("spot", fixture.Unlimited)
	b := fleetBalancer("0", "spot")
	if ofTarget {
		b.Spec.Targets[0].MaxReplicas = new(int64(1))
	} else {
		b.Spec.Sizing.MaxReplicas = new(int64(1))
	}
	a.create(b)
	a.claim("playing")
	server := a.awaitServerOf("playing")

	a.claim("z-older")
	a.claim("hasty", expiringSoon)
	a.awaitPhase("z-older", v1alpha1.ClaimPending, "max")
	a.eventually(a.hasCondition(v1alpha1.ConditionScalingLimited, true))
	a.awaitExpiry("hasty")
	a.claim("a-newer")
	a.awaitPhase("a-newer", v1alpha1.ClaimPending, "max")

	a.Set(server, agones.Shutdown)
	a.awaitServerOf("z-older")
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
	a.awaitPhase("a-newer", v1alpha1.ClaimPending, "max")
	a.expectCount(2, "servers created", a.History().Created("spot"))
}

func claimExpiresWhileStarting(a *arena) {
	a.fromZero()
	a.Hold("spot")
	a.claim("match", expiringSoon)
	a.awaitExpiry("match")
	a.expectNothingLeft()
}

func claimDeletedWhileStarting(a *arena) {
	a.fromZero()
	a.Hold("spot")
	claim := a.claim("match")
	a.awaitServers("spot: 1 Scheduled")
	a.must(a.cluster.Client.Delete(a.ctx, claim))
	a.expectNothingLeft()
}

// One match ends while the next claim's server is starting. Agones starts a replacement, which is
// one server too many; the claim must keep the one that is further along.
func claimOutlastsMatch(a *arena, scheduling agones.Scheduling) {
	a.fleet("spot", fixture.Unlimited, scheduled(scheduling))
	a.create(fleetBalancer("0", "spot"))
	a.claim("first")
	playing := a.awaitServerOf("first")
	a.Hold("spot")
	a.claim("next")
	a.stays(2*time.Second, a.hasServers("spot: 1 Allocated, 1 Scheduled"))
	starting := a.History().Servers(agones.Scheduled)[0].Name

	a.Set(playing, agones.Shutdown)
	time.Sleep(calm)
	if a.History().Server(starting) == nil {
		a.Fatalf("the waiting claim's server %s was removed while it started", starting)
	}
	a.Load("spot")
	a.awaitServerOf("next")
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
}

func claimDeletedWhileBound(a *arena) {
	a.fromZero()
	claim := a.claim("match")
	server := a.awaitServerOf("match")
	a.must(a.cluster.Client.Delete(a.ctx, claim, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	a.stays(5*calm, a.hasServers("spot: 1 Allocated"))

	a.Set(server, agones.Shutdown)
	a.expectNothingLeft()
}

// A session is over however its server stops being Allocated. A server that is offered again still
// has the old claim's label, and serves the next claim.
func claimServerEnds(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	b := fleetBalancer("2", "spot")
	b.Spec.Sizing.MaxReplicas = new(int64(2))
	a.create(b)
	a.claim("reused")
	first := a.awaitServerOf("reused")
	a.awaitServers("spot: 1 Allocated, 1 Ready")
	a.Set(first, agones.RequestReady)
	a.awaitPhase("reused", v1alpha1.ClaimFinished)
	a.awaitServers("spot: 2 Ready")

	a.claim("crashed")
	a.claim("deleted")
	crashed, deleted := a.awaitServerOf("crashed"), a.awaitServerOf("deleted")
	if first != crashed && first != deleted {
		a.Fatalf("want %s to serve again, have %s and %s", first, crashed, deleted)
	}
	a.Set(crashed, agones.Unhealthy)
	a.awaitPhase("crashed", v1alpha1.ClaimFinished)
	// The finalizer stands for a pod's grace period, during which the server still says Allocated.
	a.kubectl("patch", "gameserver", deleted, "--type=merge", `--patch={"metadata":{"finalizers":["example.com/slow"]}}`)
	a.kubectl("delete", "gameserver", deleted, "--wait=false")
	defer a.kubectl("patch", "gameserver", deleted, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
	a.awaitPhase("deleted", v1alpha1.ClaimFinished)
	a.awaitPhase("reused", v1alpha1.ClaimFinished)
	a.awaitServers("spot: 2 Ready")
}

// The time to live counts from the end of a claim, whichever way it ended.
func claimTTL(a *arena) {
	shortLived := func(spec *v1alpha1.ReplicaClaimSpec) {
		spec.TTLSecondsAfterFinished = new(int32(claimPeriod / time.Second))
	}
	awaitDeletion := func(name string, notBefore time.Time) {
		a.eventually(func() error {
			if claim, err := a.readClaim(name); !apierrors.IsNotFound(err) {
				return fmt.Errorf("want claim %s gone, have %+v", name, claim.Status)
			}
			return nil
		})
		if early := time.Until(notBefore); early > 0 {
			a.Fatalf("claim %s was deleted %s early", name, early)
		}
	}
	a.fromZero()
	a.claim("finished", shortLived)
	server := a.awaitServerOf("finished")
	expired := a.claim("expired", shortLived, expiringSoon, func(spec *v1alpha1.ReplicaClaimSpec) { spec.BalancerName = "missing" })
	awaitDeletion("expired", expired.CreationTimestamp.Add(2*claimPeriod))

	a.awaitPhase("finished", v1alpha1.ClaimBound)
	end := time.Now()
	a.Set(server, agones.Shutdown)
	awaitDeletion("finished", end.Add(claimPeriod))
}

func claimSpecImmutable(a *arena) {
	claim := a.claim("match")
	if timeout, ttl := *claim.Spec.TimeoutSeconds, *claim.Spec.TTLSecondsAfterFinished; timeout != 300 || ttl != 300 {
		a.Errorf("want both defaults 300, have %d and %d", timeout, ttl)
	}
	for _, spec := range []string{`{"balancerName":"other"}`, `{"timeoutSeconds":5}`, `{"ttlSecondsAfterFinished":5}`} {
		err := a.cluster.Client.Patch(a.ctx, claim, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "immutable") {
			a.Errorf("changing %s: want a refusal, have %v", spec, err)
		}
	}
	a.kubectl("label", "replicaclaim", "match", "mode=duel")
}

func claimSampleMatchmaker(a *arena) {
	a.applySample("from-zero.yaml", "duel")
	matchmaker := exec.CommandContext(a.ctx, agonesSample("matchmaker.sh"), "--namespace", a.ns)
	matchmaker.Env = a.cluster.Env()
	var complaints strings.Builder
	matchmaker.Stderr = &complaints
	address, err := matchmaker.Output()
	if err != nil {
		a.Fatalf("%s: %v: %s", filepath.Base(matchmaker.Path), err, &complaints)
	}
	server := a.awaitServers("duel: 1 Allocated").Servers()[0].Status
	if want := fmt.Sprintf("%s:%d\n", server.Address, server.Ports[0].Port); string(address) != want {
		a.Fatalf("want the address %q, have %q", want, address)
	}
}
