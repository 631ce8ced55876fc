package twins

import (
	"context"
	"slices"
	"time"
)

// deletedNodes has the pairs in which a Node object is deleted, and its pods are not.
func deletedNodes() []*script {
	a0, oneEach := named("spot-a0"), fleet{preset: karpenter, spotZones: 2, perZone: 2, room: 1, startOn: spot}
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
		// The cordoned node's standby is in another zone, and so is of no use to the lost pod.
		name:     "SpotGoesBesideASlowStandby",
		workload: workload{replicas: 3, spread: hardZones, start: "12s"}, fleet: twoPerZone, shortened: timeouts{30, 15, 5},
		events: []event{
			adopt(), cordon(named("spot-a0")).after(moment), loseSilently(named("spot-b0", "spot-b1")).after(time.Second),
			require("the lost replica has a node", moment, func(f frame) bool { return f.on(named("od-b0", "od-b1")) == 1 }),
		},
		expect: zonesHold(1),
	}, {
		name:     "SpotGoesUnderAQuotaWithRoomForOne",
		workload: workload{replicas: 3, quota: 4}, fleet: onSpot,
		events: []event{
			adopt(), loseSilently(spot).after(moment), require("all run on demand", 20*time.Second, func(f frame) bool { return f.on(onDemand) == 3 }),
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
	}}
}

func isNewAndReady(p pod) bool { return p.version == "2" && p.available() }
func hasNewPod(f frame) bool   { return slices.ContainsFunc(f.pods, isNewAndReady) }

// reregisterUnderNewPod picks the node of the first pod of a release that is ready.
func reregisterUnderNewPod() event {
	return event{name: "delete for 2s the Node object of the first new pod", do: func(ctx context.Context, s *side) error {
		if !s.await(ctx, time.Minute, hasNewPod) {
			return finding{releaseHangs, "no new pod got ready"}
		}
		return reregister(named(filter(s.now().pods, isNewAndReady)[0].node), 2*time.Second).do(ctx, s)
	}}
}
