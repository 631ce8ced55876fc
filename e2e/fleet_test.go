package e2e

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var fleetScenarios = map[string]func(*arena){
	"MovePacked":              func(a *arena) { fleetMove(a, agones.Packed) },
	"MoveDistributed":         func(a *arena) { fleetMove(a, agones.Distributed) },
	"FallbackUnschedulable":   fleetFallbackUnschedulable,
	"FallbackError":           fleetFallbackError,
	"EvacuatePacked":          func(a *arena) { fleetEvacuate(a, agones.Packed) },
	"EvacuateDistributed":     func(a *arena) { fleetEvacuate(a, agones.Distributed) },
	"ReclaimWithNotice":       fleetReclaim,
	"BlockedDistributed":      fleetBlockedDistributed,
	"BlockedPackedUnready":    fleetBlockedPackedUnready,
	"MatchEndsPacked":         func(a *arena) { fleetMatchEnds(a, agones.Packed) },
	"MatchEndsDistributed":    func(a *arena) { fleetMatchEnds(a, agones.Distributed) },
	"AutoscalerWarning":       fleetAutoscalerWarning,
	"SingleFleet":             fleetSingle,
	"PercentSpare":            fleetPercentSpare,
	"ReservedAsSpare":         fleetReservedAsSpare,
	"DemandReplicas":          fleetDemandReplicas,
	"Overflow":                fleetOverflow,
	"RefusesOtherKinds":       fleetRefusesOtherKinds,
	"SampleSpotBuffer":        fleetSampleSpotBuffer,
	"SampleReplaceAutoscaler": fleetSampleReplaceAutoscaler,
}

func agonesSample(file string) string { return cluster.Path("config", "samples", "agones", file) }

// The controller starts on a cluster without Agones, and takes up a waiting Balancer and a waiting
// claim once Agones is there.
func agonesInstalledLate(s *scenario, install func()) {
	s.must(s.controller.Kill())
	s.must(s.controller.Start())
	early := &arena{scenario: s, balancerName: "arena"}
	s.create(fleetBalancer("2", "spot"))
	early.claim("first")
	s.eventually(early.hasTarget(v1alpha1.TargetMissing))
	early.awaitPhase("first", v1alpha1.ClaimPending)

	install()
	inArena(func(a *arena) {
		a.fleet("spot", fixture.Unlimited)
		a.awaitPhase("first", v1alpha1.ClaimBound)
		a.awaitServers("spot: 1 Allocated, 2 Ready")
	})(s)
}

// Free servers follow a change of priority, and matches stay where they are.
func fleetMove(a *arena, scheduling agones.Scheduling) {
	a.fleet("spot", fixture.Unlimited, scheduled(scheduling))
	a.fleet("cloud", fixture.Unlimited, scheduled(scheduling))
	a.create(fleetBalancer("4", "spot", "cloud"))
	a.awaitServers("spot: 4 Ready")
	matches := []string{a.Allocate("spot"), a.Allocate("spot"), a.Allocate("spot")}
	swap := a.awaitServers("spot: 3 Allocated, 4 Ready")

	a.editSpec(`{"policy":{"priorities":{"targetOrder":["cloud","spot"]}}}`)
	a.awaitServers("cloud: 4 Ready; spot: 3 Allocated")
	a.eventually(a.hasSize("spot", 0))
	// Waiting for matches to end is no stall, however short the deadline.
	a.editSpec(`{"policy":{"easing":{"progressDeadlineSeconds":1}}}`)
	a.stays(calm, a.hasCondition(v1alpha1.ConditionStalled, false))
	a.expectCount(0, "matches ended by the move", a.History().Removed(agones.Allocated))
	for _, size := range a.History().Since(swap).Sizes() {
		if requested := max(size["spot"], 3) + size["cloud"]; requested > 9 {
			a.Fatalf("want at most 7 + 25%% requested, have %v", size)
		}
	}

	for _, match := range matches {
		a.Set(match, agones.Shutdown)
	}
	a.stays(calm, a.hasServers("cloud: 4 Ready"))
	a.expectFree(4, swap)
	a.expectCount(0, "servers created in the old Fleet", a.History().Since(swap).Created("spot"))
	a.expectCount(4, "servers created in the new Fleet", a.History().Created("cloud"))
}

func fleetFallbackUnschedulable(a *arena) {
	spot := a.fleet("spot", 0)
	fleetFallback(a, "cloud: 4 Ready; spot: 1 Starting", func() { a.must(spot.Add(a.ctx, fixture.Unlimited)) })
}

// Pods that name a missing ServiceAccount are refused, as those over a quota are.
func fleetFallbackError(a *arena) {
	a.fleet("spot", fixture.Unlimited, func(f *agones.Fleet) { f.Pod().ServiceAccountName = "game" })
	fleetFallback(a, "cloud: 4 Ready; spot: 1 Error", func() {
		a.create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "game"}})
	})
}

// The buffer appears in the next Fleet, one probe stays behind, and the buffer returns after the repair.
func fleetFallback(a *arena, blocked string, repair func()) {
	a.fleet("cloud", fixture.Unlimited)
	start := time.Now()
	a.create(fallingBack(fleetBalancer("4", "spot", "cloud")))
	a.eventually(a.hasSize("cloud", 4))
	if waited := time.Since(start); waited < fleetTimeout {
		a.Fatalf("fell back after %s, before the timeout of %s", waited, fleetTimeout)
	}
	fallen := a.awaitServers(blocked)
	a.eventually(a.hasTarget(v1alpha1.TargetBlocked))
	a.eventually(a.hasCondition(v1alpha1.ConditionFallbackActive, true, "spot"))

	repair()
	a.stays(calm, a.hasServers("spot: 4 Ready"))
	a.expectFree(4, fallen)
	a.eventually(a.hasCondition(v1alpha1.ConditionFallbackActive, false))
}

// A Distributed Fleet removes its oldest servers first, and here those are the Ready ones.
func fleetBlockedDistributed(a *arena) {
	a.fleet("spot", 3, scheduled(agones.Distributed))
	a.fleet("cloud", fixture.Unlimited)
	a.create(fallingBack(fleetBalancer("3", "spot", "cloud")))
	a.stays(2*time.Second, a.hasServers("spot: 3 Ready")) // Ages differ only by whole seconds.
	fleetKeepsFloorWhileBlocked(a, 3, 6)
}

// A Packed Fleet empties its emptiest node first, and here that one has only a Ready server.
func fleetBlockedPackedUnready(a *arena) {
	spot := a.fleet("spot", 1)
	a.fleet("cloud", fixture.Unlimited)
	a.create(fallingBack(fleetBalancer("1", "spot", "cloud")))
	a.awaitServers("spot: 1 Ready")
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.editSpec(`{"sizing":{"spare":3}}`)
	a.awaitServers("spot: 3 Ready")
	a.Hold("spot")
	fleetKeepsFloorWhileBlocked(a, 3, 6)
}

// fleetKeepsFloorWhileBlocked raises the spare beyond what spot can start, and watches through a round of probes.
func fleetKeepsFloorWhileBlocked(a *arena, from, to int) {
	raised := a.History()
	a.editSpec(fmt.Sprintf(`{"sizing":{"spare":%d}}`, to))
	a.eventually(func() error {
		if ready := len(a.History().Servers(agones.Ready)); ready < to {
			return fmt.Errorf("want %d Ready servers, have %d", to, ready)
		}
		return nil
	})
	full := a.History()
	a.stays(3*fleetTimeout, a.hasTarget(v1alpha1.TargetBlocked))
	a.expectFree(from, raised)
	a.expectFree(to, full)
}

// Agones replaces a match that ends before the Fleet can be made smaller. Taking the surplus away
// must not cost a Ready server while the replacement is still starting.
func fleetMatchEnds(a *arena, scheduling agones.Scheduling) {
	a.fleet("spot", fixture.Unlimited, scheduled(scheduling))
	a.create(prompt(fleetBalancer("2", "spot")))
	match := a.Allocate("spot")
	a.stays(2*time.Second, a.hasServers("spot: 1 Allocated, 2 Ready"))
	playing := a.History()
	a.Hold("spot")
	a.Set(match, agones.Shutdown)
	time.Sleep(calm)
	a.Load("spot")
	a.eventually(a.hasSize("spot", 2))
	a.stays(calm, a.hasServers("spot: 2 Ready"))
	a.expectFree(2, playing)
}

// One Fleet needs no policy and no selector. Reserved servers are occupied too, and the spec is never written.
func fleetSingle(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.create(fleetBalancer("2", "spot"))
	reserved := a.awaitServers("spot: 2 Ready").Servers()[0].Name
	a.Set(reserved, agones.Reserved)
	match := a.Allocate("spot")
	a.awaitServers("spot: 1 Allocated, 2 Ready, 1 Reserved")
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))

	a.Set(reserved, agones.RequestReady)
	a.Set(match, agones.Shutdown)
	a.stays(calm, a.hasServers("spot: 2 Ready"))
	if b := a.readBalancer(); b.Generation != 1 || b.Spec.Replicas != nil {
		a.Fatalf("the spec was written: generation %d, %+v", b.Generation, b.Spec)
	}

	a.editSpec(`{"replicas":9,"sizing":{"spare":0}}`)
	a.stays(calm, a.hasServers(""))
	if b := a.readBalancer(); b.Generation != 2 {
		a.Fatalf("the spec was written: generation %d, %+v", b.Generation, b.Spec)
	}
}

// A server that is Reserved while it registers with a matchmaker is the buffer, then and afterwards.
func fleetReservedAsSpare(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.Hold("spot")
	b := fleetBalancer("1", "spot")
	b.Spec.Sizing.Reserved = v1alpha1.ReservedAsSpare
	a.create(b)
	server := a.awaitServers("spot: 1 Scheduled").Servers()[0].Name
	a.Set(server, agones.Reserved)
	a.stays(2*calm, a.hasServers("spot: 1 Reserved"))
	a.Set(server, agones.RequestReady)
	a.stays(calm, a.hasServers("spot: 1 Ready"))
	a.expectCount(1, "server created", a.History().Created("spot"))
	a.Allocate("spot")
	a.awaitServers("spot: 1 Allocated, 1 Scheduled")
}

// A spare of 40% makes the total 10/6 of the matches, rounded up, with at least one free server.
func fleetPercentSpare(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.create(fleetBalancer("40%", "spot"))
	a.stays(calm, a.hasServers("spot: 1 Ready"))
	for i, total := range []int32{2, 4, 5, 7} {
		a.Allocate("spot")
		a.awaitServers(fmt.Sprintf("spot: %d Allocated, %d Ready", i+1, int(total)-i-1))
		a.stays(time.Second, a.hasSize("spot", total))
	}
}

// Fleets follow spec.replicas too. A Fleet's empty /scale selector must not make other pods its replicas.
func fleetDemandReplicas(a *arena) {
	a.deployment("bystander", 3)
	a.settle(sizes{"bystander": 3})
	a.fleet("spot", fixture.Unlimited)
	a.Hold("spot")
	b := fleetBalancer("0", "spot")
	b.Spec.Sizing, b.Spec.Replicas = nil, new(int32(3))
	b.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"game": "arena"}}
	a.create(b)
	a.awaitServers("spot: 3 Scheduled")
	a.stays(calm, func() error {
		if status := a.readBalancer().Status; status.Replicas != 3 || status.AvailableReplicas != 0 {
			return fmt.Errorf("want 0 of 3 available, have %d of %d", status.AvailableReplicas, status.Replicas)
		}
		return nil
	})

	a.Load("spot")
	a.Allocate("spot")
	a.Allocate("spot")
	a.stays(calm, a.hasServers("spot: 2 Allocated, 1 Ready"))
	a.editSpec(`{"replicas":1}`)
	a.stays(calm, a.hasServers("spot: 2 Allocated"))
}

// Games read an overflow label as "wind down", so they get it only when their Fleet is drained.
func fleetOverflow(a *arena) {
	a.fleet("spot", fixture.Unlimited, func(f *agones.Fleet) {
		f.Spec.AllocationOverflow = &agones.Stamp{Labels: map[string]string{"wind-down": "true"}}
	})
	a.fleet("cloud", fixture.Unlimited)
	b := fleetBalancer("0", "spot", "cloud")
	a.create(b)
	a.claim("match")
	server := a.awaitPhase("match", v1alpha1.ClaimBound).Status.GameServerName
	windsDown := func(want string) func() error {
		return func() error {
			if s := a.History().Server(server); s == nil || s.Labels["wind-down"] != want {
				return fmt.Errorf("want the match running with wind-down=%q, have %+v", want, s)
			}
			return nil
		}
	}
	a.stays(calm, windsDown(""))

	a.kubectl("patch", "balancer", b.Name, "--type=json", `--patch=[{"op":"add","path":"/spec/targets/0/maxReplicas","value":0}]`)
	a.eventually(windsDown("true"))
	a.stays(calm, a.hasServers("spot: 1 Allocated"))
}

func fleetRefusesOtherKinds(a *arena) {
	for _, ref := range []v1alpha1.TargetReference{
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		{APIVersion: "example.com/v1", Kind: "Fleet", Name: "web"},
	} {
		b := fleetBalancer("1", "spot", "web")
		b.Namespace, b.Spec.Targets[1].ScaleTargetRef = a.ns, ref
		err := a.cluster.Client.Create(a.ctx, b)
		if !apierrors.IsInvalid(err) || !mentions(err.Error(), "spec.sizing.demand", "agones.dev Fleet") {
			a.Errorf("target %+v: want a refusal that names the field and the cause, have %v", ref, err)
		}
	}
}

// The buffer spills over when the preferred Fleet is at its maximum.
func fleetSampleSpotBuffer(a *arena) {
	a.applySample("spot-buffer.yaml", "arena")
	a.awaitServers("arena-spot: 4 Ready")
	a.kubectl("create", "--filename", agonesSample("allocation.yaml"))
	a.awaitServers("arena-spot: 1 Allocated, 4 Ready")
	running := a.History()
	a.applySample("spot-buffer.yaml", "arena")
	a.kubectl("patch", "balancer", "arena", "--type=json", `--patch=[{"op":"add","path":"/spec/targets/0/maxReplicas","value":3}]`)
	a.stays(calm, a.hasServers("arena-on-demand: 2 Ready; arena-spot: 1 Allocated, 2 Ready"))
	a.expectFree(4, running)
}

// A Balancer leaves a Fleet to its FleetAutoscaler, says so, and takes over once that is deleted.
func fleetSampleReplaceAutoscaler(a *arena) {
	a.applySample("autoscaler-before.yaml", "")
	a.awaitServers("lobby: 3 Ready")
	a.Allocate("lobby")
	a.awaitServers("lobby: 1 Allocated, 2 Ready")

	a.applySample("autoscaler-after.yaml", "lobby")
	a.eventually(a.hasCondition(v1alpha1.ConditionConflict, true, "FleetAutoscaler", "lobby-buffer"))
	a.editSpec(`{"sizing":{"spare":5}}`)
	a.stays(calm, a.hasSize("lobby", 3))
	a.applySample("autoscaler-after.yaml", "lobby")

	a.kubectl("delete", "fleetautoscaler", "lobby-buffer")
	a.eventually(a.hasCondition(v1alpha1.ConditionConflict, false))
	a.Allocate("lobby")
	a.stays(calm, a.hasServers("lobby: 2 Allocated, 2 Ready"))
	a.expectCount(0, "servers removed", a.History().Removed())
}

func fleetAutoscalerWarning(a *arena) {
	a.useWebhook()
	a.applySample("autoscaler-before.yaml", "")
	b := fleetBalancer("2", "lobby")
	b.Namespace, b.APIVersion, b.Kind = a.ns, "balancer.x-k8s.io/v1alpha1", "Balancer"
	a.awaitWarning(b, "spec.targets[0]", "FleetAutoscaler", "lobby-buffer")
	a.kubectl("delete", "fleetautoscaler", "lobby-buffer")
	a.awaitAdmission(b)
}
