package twins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// deletedNodes has the pairs in which a Node object is deleted, and its pods are not.
func deletedNodes() []*script {
	a0, b0, oneEach := named("spot-a0"), named("spot-b0"), fleet{preset: karpenter, spotZones: 2, perZone: 2, room: 1, startOn: spot}
	return []*script{{
		name:     "SpotGoesAndLeavesItsPods",
		workload: workload{replicas: 6}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("all run on demand", moment, func(f frame) bool { return f.on(onDemand) == 6 }),
		},
		expect: runOn(onDemand, 6),
	}, {
		name:     "SpotGoesAndLeavesItsPodsUnderAHardSpread",
		workload: workload{replicas: 6, spread: hardZones}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("all run on demand", moment, func(f frame) bool { return f.on(onDemand) == 6 }),
		},
		expect: zonesHold(2),
	}, {
		name:     "SpotGoesAndLeavesProtectedPods",
		workload: workload{replicas: 6, spread: hardZones, guard: neverDisrupt}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("six run on demand", moment, func(f frame) bool { return f.on(onDemand) == 6 }),
		},
		expect: all(zonesHold(2), runOn(onDemand, 6)),
	}, {
		name:     "SpotGoesAndLeavesPodsUnderABudget",
		workload: workload{replicas: 3, budget: noneDown}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("three run on demand", moment, func(f frame) bool { return f.on(onDemand) == 3 }),
		},
		expect: runOn(onDemand, 3),
	}, {
		// The marked node's standby is in another zone, and so is of no use to the lost pod.
		name:     "SpotGoesBesideASlowStandby",
		workload: workload{replicas: 3, spread: hardZones, start: "12s"}, fleet: twoPerZone, shortened: timeouts{30, 15, 5},
		events: []event{
			adopt(), markToGo(named("spot-a0")).after(moment), loseSilently(named("spot-b0", "spot-b1")).after(time.Second),
			require("the lost replica has a node", moment, func(f frame) bool { return f.on(named("od-b0", "od-b1")) == 1 }),
		},
		expect: zonesHold(1),
	}, {
		name:     "SpotGoesUnderAQuotaWithRoomForOne",
		workload: workload{replicas: 3, quota: 4}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("all run on demand, once Kubernetes has collected the lost pods", 90*time.Second, func(f frame) bool { return f.on(onDemand) == 3 }),
		},
		expect: runOn(onDemand, 3),
	}, {
		name:     "NodeRegistersAgain",
		workload: workload{replicas: 3}, fleet: onOneNode,
		events: []event{adopt(), reregister(named("spot-a0"), time.Second).after(moment)}, expect: neverBelow(3),
	}, {
		name:     "NodeOfProtectedPodsRegistersAgain",
		workload: workload{replicas: 3, guard: secondWebhook}, fleet: onOneNode,
		events: []event{adopt(), reregister(named("spot-a0"), 5*time.Second).after(moment)}, expect: runOn(named("spot-a0"), 3),
	}, {
		name:     "NodeRegistersAgainUnderAQuota",
		workload: workload{replicas: 6, quota: 9, start: "8s"}, fleet: onOneNode,
		events: []event{adopt(), reregister(a0, moment).after(moment)}, expect: all(neverBelow(6), runOn(a0, 6)),
	}, {
		name:     "NodeRegistersAgainUnderAFullQuota",
		workload: workload{replicas: 3, quota: 3}, fleet: onOneNode,
		events: []event{adopt(), reregister(a0, moment).after(moment)}, expect: all(neverBelow(3), runOn(a0, 3)),
	}, {
		name:     "NodeRegistersAgainUnderAntiAffinity",
		workload: workload{replicas: 3, apart: apartByZone, start: "8s"}, fleet: twoPerZone,
		events: []event{adopt(), reregister(busiest, time.Second).after(moment)}, expect: all(neverBelow(3), zonesHold(1)),
	}, {
		name:     "ZoneRegistersAgainUnderAHardSpread",
		workload: workload{replicas: 6, spread: hardZones, start: "8s"}, fleet: onSpot,
		events: []event{adopt(), reregister(zone("a"), 2*time.Second).after(moment)}, expect: all(neverBelow(6), zonesHold(2)),
	}, {
		// The pod that returns has the only room that its successor could get.
		name:     "NodeRegistersAgainDuringAReleaseInAFullCluster",
		workload: workload{replicas: 4, start: "6s"}, fleet: oneEach,
		events: []event{fill(onDemand), adopt(), release().after(moment), reregisterUnderNewPod().once(hasNewPod)}, expect: released,
	}, {
		name:     "OneNodeGoesAndAnotherRegistersAgainUnderAntiAffinity",
		workload: workload{replicas: 3, apart: apartByZone, start: "10s"}, fleet: twoPerZone,
		events: []event{adopt(), unregister(a0).after(moment), loseSilently(b0), register(a0).after(moment)}, expect: zonesHold(1),
	}, {
		name:     "OneNodeGoesAndAnotherRegistersAgainUnderAHardSpread",
		workload: workload{replicas: 3, spread: hardZones, start: "10s"}, fleet: twoPerZone,
		events: []event{adopt(), unregister(b0).after(moment), loseSilently(a0), register(b0).after(moment)}, expect: zonesHold(1),
	}, {
		name:     "TwoNodesRegisterAgainUnderAntiAffinityWhileZoneAIsFull",
		workload: workload{replicas: 3, apart: apartByZone}, fleet: twoPerZone,
		events: []event{fill(zone("a")), adopt(), reregister(named("spot-a0", "spot-b0"), 2*moment).after(moment)}, expect: zonesHold(1),
	}, {
		name:     "TwoNodesRegisterAgainUnderAntiAffinityWhileZoneBIsFull",
		workload: workload{replicas: 3, apart: apartByZone}, fleet: twoPerZone,
		events: []event{fill(zone("b")), adopt(), reregister(named("spot-a0", "spot-b0"), 2*moment).after(moment)}, expect: zonesHold(1),
	}, {
		name:     "NodeOfUnreadyPodsRegistersAgain",
		workload: workload{replicas: 3, start: "20s"}, fleet: onOneNode,
		events: []event{
			adopt(), markAll(a0, fixture.Unready).after(moment), reregister(a0, moment).after(time.Second), markAll(a0, fixture.Healthy).after(time.Second),
			require("they serve again", moment, func(f frame) bool { return f.available() >= 3 }),
		},
		expect: runOn(a0, 3),
	}, {
		name:     "SpotGoesAndLeavesUnreadyPods",
		workload: workload{replicas: 3}, fleet: onSpot,
		events: []event{
			adopt(), markAll(spot, fixture.Unready).after(moment), loseSilently(spot).after(time.Second),
			require("all run on demand", moment, func(f frame) bool { return f.on(onDemand) == 3 }),
		},
		expect: runOn(onDemand, 3),
	}, {
		name:     "ScaleInAfterProtectedPodsHaveLostTheirNode",
		workload: workload{replicas: 4, start: "12s", guard: neverDisrupt}, fleet: fleet{preset: karpenter, spotZones: 1, perZone: 1, room: 4, startOn: a0},
		events: []event{
			adopt(), scale(6).after(time.Second), loseSilently(a0).after(18 * time.Second), scale(2).after(moment),
			require("the two that served stay", 0, func(f frame) bool { return f.available() >= 2 }).after(time.Second),
		},
		expect: neverBelow(2),
	}, {
		name:     "ReleaseUnderAQuotaAfterAProtectedPodHasLostItsNode",
		workload: workload{replicas: 3, guard: neverDisrupt, quota: 4, strategy: surgeOnly, start: "6s"}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(a0).after(moment), release().after(10 * time.Second),
			require("a new pod serves", 90*time.Second, hasNewPod),
		},
		expect: all(released, func(_ context.Context, p *pair) error {
			dips := slices.ContainsFunc(p.managed.history().between(p.played[2], time.Now()), func(f frame) bool { return f.available() < 3 })
			return unless(!dips, "the standby was dropped while the Deployment was short")
		}),
	}, {
		name:     "StandbysFailWithinMinReadySecondsWhileANodeIsAway",
		workload: workload{replicas: 3}, fleet: onOneNode,
		events: []event{
			adopt(), setMinReady(12), unregister(a0).after(14 * time.Second), markAll(except(a0), fixture.Unready).after(6 * time.Second), register(a0).after(moment),
		},
		expect: all(neverBelow(3), runOn(a0, 3)),
	}}
}

// unregister deletes Node objects, whose machines go on running.
func unregister(nodes selection) event {
	return onNodes("delete the Node object of", nodes, func(ctx context.Context, s *side, nodes []node) error { return s.unregister(ctx, nodes) })
}

func register(nodes selection) event {
	return onNodes("register", nodes, func(ctx context.Context, s *side, nodes []node) error { return s.register(ctx, nodes) })
}

func reregister(nodes selection, away time.Duration) event {
	return onNodes(fmt.Sprintf("delete for %s the Node object of", away), nodes, func(ctx context.Context, s *side, nodes []node) error {
		err := s.unregister(ctx, nodes)
		sleep(ctx, away)
		return errors.Join(err, s.register(ctx, nodes))
	})
}

func (s *side) unregister(ctx context.Context, nodes []node) (err error) {
	s.record(func(f *frame) { f.away = nodes })
	for _, n := range nodes {
		err = errors.Join(err, shared.Clientset.CoreV1().Nodes().Delete(ctx, s.nodeName(n.name), metav1.DeleteOptions{}))
	}
	return err
}

func (s *side) register(ctx context.Context, nodes []node) (err error) {
	for _, n := range nodes {
		err = errors.Join(err, shared.Client.Create(ctx, s.fleet.object(s.name, n)))
	}
	s.record(func(f *frame) { f.away = nil })
	return err
}

func except(nodes selection) selection {
	return selection{name: "all but " + nodes.name, picks: func(n node) bool { return !nodes.picks(n) }}
}

// markAll gives every pod on some nodes a fault, or ends it.
func markAll(nodes selection, fault fixture.Fault) event {
	return onNodes(fmt.Sprintf("set the fault %q on the pods of", fault), nodes, func(ctx context.Context, s *side, nodes []node) (err error) {
		for _, p := range filter(s.now().pods, isOn(nodes)) {
			err = errors.Join(err, s.setFault(ctx, p, fault))
		}
		return err
	})
}

func setMinReady(to int) event {
	return event{name: fmt.Sprint("set minReadySeconds to ", to), do: func(ctx context.Context, s *side) error {
		return s.patch(ctx, &appsv1.Deployment{ObjectMeta: s.meta(app)}, fmt.Sprintf(`{"spec":{"minReadySeconds":%d}}`, to))
	}}
}

func isNewAndReady(p pod) bool { return p.version == "2" && p.available() }
func hasNewPod(f frame) bool   { return slices.ContainsFunc(f.pods, isNewAndReady) }

func reregisterUnderNewPod() event {
	return onNewPods("delete for 2s", 1, func(nodes selection) event { return reregister(nodes, 2*time.Second) })
}
