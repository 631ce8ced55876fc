package twins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Evenkeel's marks, as any user can read them off a pod.
const (
	poolLabel        = "balancer.x-k8s.io/target"
	standbyLabel     = "balancer.x-k8s.io/standby"
	digestAnnotation = "balancer.x-k8s.io/overlay"
)

// moment is time enough for the controller to act on what came before.
const moment = 3 * time.Second

var (
	allZones   = fleet{preset: karpenter, spotZones: 3, perZone: 1, room: 10}
	onSpot     = fleet{preset: karpenter, spotZones: 3, perZone: 1, room: 10, startOn: spot}
	onOneNode  = fleet{preset: karpenter, spotZones: 3, perZone: 1, room: 10, startOn: named("spot-a0")}
	spotInOne  = fleet{preset: karpenter, spotZones: 1, perZone: 1, room: 10}
	spotIsOut  = fleet{preset: karpenter, perZone: 1, room: 10}
	twoPerZone = fleet{preset: karpenter, spotZones: 3, perZone: 2, room: 10, startOn: spot}

	brief = timeouts{startup: 12, unschedulable: 5, returnAfter: 5}
)

// TestScripted has the pairs that were once worse, and those that hold a promise which no comparison shows.
func TestScripted(t *testing.T) {
	t.Parallel()
	playAll(t, slices.Concat(moves(), protections(), shortages(), deletedNodes(), drains(), drainsInARelease(), endings(), marks()), true)
}

// TestScriptedReleaseWhileSpotIsFull begins before all other pairs. Their nodes would change what the scheduler says
// about the pending pod, and so wake a controller that has lost its timer.
func TestScriptedReleaseWhileSpotIsFull(t *testing.T) {
	const startup = 6
	hasStarted := func(f frame) bool {
		return f.count(func(p pod) bool { return p.placed() && p.version == f.version }) > 0
	}
	play(t, &script{
		name:     "ReleaseWhileSpotIsFull",
		workload: workload{replicas: 2, strategy: surgeOnly}, fleet: onSpot, shortened: timeouts{startup: startup}, alone: true,
		events: []event{fill(spot), adopt(), release().after(time.Second), require("a new pod has a node", seconds(startup)+moment, hasStarted)},
		expect: released,
	}, true, sync.OnceFunc(t.Parallel))
}

func moves() []*script {
	return []*script{{
		name:     "NoSurgeWhileSpotIsOut",
		workload: workload{replicas: 1, strategy: noSurge}, fleet: spotIsOut,
		events: []event{adopt()}, expect: extraPodsAtMost(0),
	}, {
		name:     "HardSpreadWithSpotInOneZone",
		workload: workload{replicas: 6, spread: hardZones}, fleet: spotInOne, shortened: brief,
		events: []event{adopt()}, expect: all(zonesHold(2), runOn(spot, 2)),
	}, {
		name:     "HardSpreadWithSpotInOneZoneAndNoSelector",
		workload: workload{replicas: 6, spread: hardZones, selectsNothing: true}, fleet: spotInOne, shortened: brief,
		events: []event{adopt()}, expect: all(zonesHold(2), runOn(spot, 2)),
	}, {
		// One spot node is a little emptier than the others, so that only spreading keeps the pods from all going there.
		name:     "MoveWithNoService",
		workload: workload{replicas: 6}, fleet: fleet{preset: karpenter, spotZones: 3, perZone: 1, room: 100},
		events: []event{load(named("spot-b0", "spot-c0"), 10), adopt()}, expect: all(runOn(spot, 6), noNodeHasOver(3)),
	}, {
		name:     "MatchLabelKeys",
		workload: workload{replicas: 3, spread: softZones, labelKey: versionLabel}, fleet: allZones,
		events: []event{adopt()}, expect: runOn(spot, 3),
	}, {
		name:     "NoExtraPodWhenThePoolsHaveRoom",
		workload: workload{replicas: 4, service: true}, fleet: onSpot,
		events: []event{
			adopt(), release().after(moment),
			scale(8).once(func(f frame) bool { return !f.rolling() && f.available() == 4 }), scale(3).once(func(f frame) bool { return f.available() == 8 }),
		},
		expect: all(extraPodsAtMost(0), runOn(spot, 3)),
	}}
}

func protections() []*script {
	drained := func(name string, g guard) *script {
		return &script{
			name: name, workload: workload{replicas: 3, guard: g, guarded: 1}, fleet: onOneNode,
			events: []event{adopt(), drain(busiest).after(moment)}, expect: runOn(named("spot-a0"), 1),
		}
	}
	return []*script{
		drained("DrainUnderABudget", ownBudget), drained("DrainUnderTwoBudgets", twoBudgets), drained("DrainUnderAnotherWebhook", secondWebhook),
		{
			name:     "DoNotDisruptForHours",
			workload: workload{replicas: 3, guard: notForHours, guarded: 1}, fleet: allZones,
			events: []event{adopt()}, expect: runOn(spot, 2),
		}, {
			name:     "DeletionCosts",
			workload: workload{replicas: 6}, fleet: onSpot,
			events: []event{adopt(), getBusy().after(moment), scale(3).after(moment)}, expect: busyPodsStay,
		}, {
			// With no surge, the cordon itself moves nothing.
			name:     "ScaleInTakesCordonedNodesFirstAndKeepsZonesEven",
			workload: workload{replicas: 12, strategy: noSurge}, fleet: twoPerZone,
			events: []event{
				adopt(), cordon(named("spot-b1", "spot-c0")).after(moment), scale(8).after(moment),
				require("the cordoned nodes are empty", moment, func(f frame) bool { return f.on(named("spot-b1", "spot-c0")) == 0 }), scale(3).after(moment),
			},
			expect: zonesHold(1),
		}, {
			name:     "ScaleInUnderAHardSpreadOverHosts",
			workload: workload{replicas: 12, spread: hardHosts, strategy: noSurge}, fleet: fleet{preset: karpenter, spotZones: 3, perZone: 1, room: 10, startOn: anyNode},
			events: []event{adopt(), scale(6).after(moment)}, expect: noNodeHasOver(1),
		}, {
			name:     "LeavingLeavesNoCost",
			workload: workload{replicas: 4}, fleet: allZones,
			events: []event{adopt(), deleteBalancer(app).once(settledOn(spot, 4)).after(moment)}, expect: noCostLeft,
		},
	}
}

func shortages() []*script {
	return []*script{{
		name:     "PreemptedFromSpot",
		workload: workload{replicas: 3}, fleet: onSpot,
		events: []event{adopt(), preempt(spot).after(moment)}, expect: runOn(onDemand, 3),
	}, {
		name:     "GrowWhileSpotIsFull",
		workload: workload{replicas: 4}, fleet: onSpot,
		events: []event{adopt(), fill(spot), scale(8).after(moment)}, expect: runOn(anyNode, 8),
	}, {
		name:     "GrowUnderAHardSpreadWhileOneZonesSpotIsFull",
		workload: workload{replicas: 3, spread: hardZones}, fleet: onSpot, shortened: brief,
		events: []event{adopt(), fill(named("spot-c0")), scale(18).after(moment)}, expect: zonesHold(6),
	}, {
		name:     "GrowWherePlaceholdersKeepTheRoom",
		workload: workload{replicas: 2, class: important}, fleet: fleet{preset: karpenter, spotZones: 1, perZone: 1, room: 2, startOn: spot},
		events: []event{
			adopt(), reserve(onDemand), scale(4).after(moment),
			require("all have a node", moment, func(f frame) bool { return f.count(func(p pod) bool { return p.replica && p.placed() }) == 4 }),
		},
		expect: runOn(onDemand, 2),
	}, {
		name:     "QuotaGetsRoomAfterManyRefusals",
		workload: workload{replicas: 3, quota: 3}, fleet: onSpot,
		events: []event{
			adopt(), scale(4).after(moment), raiseQuotaLate(4),
			require("all have a node", 3*moment, func(f frame) bool { return f.count(pod.placed) == 4 }),
		},
		expect: runOn(spot, 4),
	}, {
		// The taint keeps the plain copy off that node.
		name:     "KubeletRejectsEveryPod",
		workload: workload{replicas: 4}, fleet: fleet{preset: gke, perZone: 1, room: 10},
		events: []event{addRejectingNode(), adopt(), scale(7).after(time.Second)}, expect: runOn(onDemand, 7),
	}}
}

func drains() []*script {
	return []*script{{
		name:     "CordonWithNoDrain",
		workload: workload{replicas: 4}, fleet: onSpot,
		events: []event{adopt(), cordon(spot).after(moment)}, expect: all(extraPodsAtMost(0), runOn(spot, 4)),
	}, {
		name:     "OneRunOfADescheduler",
		workload: workload{replicas: 4}, fleet: onOneNode,
		events: []event{adopt(), deschedule(busiest).after(moment)}, expect: all(neverBelow(4), runOn(spot, 4)),
	}, {
		// The other spot node of the zone is the fullest, so that only the spread sends the replacement there.
		name:     "DrainUnderAHardSpread",
		workload: workload{replicas: 3, spread: hardZones}, fleet: twoPerZone,
		events: []event{load(named("spot-a1"), 5), adopt(), drain(named("spot-a0")).after(moment)}, expect: zonesHold(1),
	}, {
		// A probe stands in spot, and can replace nothing.
		name:     "DrainUnderAHardSpreadBesideAProbe",
		workload: workload{replicas: 3, spread: hardZones}, fleet: fleet{preset: karpenter, perZone: 2, room: 10}, shortened: brief,
		events: []event{adopt(), drain(busiest).after(8 * time.Second)}, expect: all(neverBelow(3), zonesHold(1)),
	}, {
		name:     "DrainWhileSpotIsOutAndAPodIsLongUnready",
		workload: workload{replicas: 4}, fleet: fleet{preset: karpenter, perZone: 1, room: 10, startOn: named("od-a0")}, shortened: brief,
		events: []event{adopt(), sicken(anyNode, time.Hour), drain(named("od-a0")).after(16 * time.Second)}, expect: all(neverBelow(3), runOn(named("od-a0"), 0)),
	}, {
		name:     "DrainWhileAPodElsewhereIsUnready",
		workload: workload{replicas: 3}, fleet: onSpot,
		events: []event{adopt(), sicken(zone("c"), time.Hour).after(moment), drain(named("spot-a0")).after(moment)}, expect: runOn(named("spot-a0"), 0),
	}, {
		name:     "DrainUnderAHardSpreadWhileAPodElsewhereIsUnready",
		workload: workload{replicas: 3, spread: hardZones}, fleet: onSpot, shortened: brief,
		events: []event{
			adopt(), fill(spot), sicken(zone("c"), time.Hour).after(moment), drain(named("spot-a0")),
			require("the drained pod has its substitute", 3*seconds(brief.unschedulable), func(f frame) bool { return f.on(named("od-a0")) == 1 }),
		},
		expect: all(reachesFirst(named("od-a0"), named("od-c0")), runOn(named("spot-a0"), 0)),
	}, {
		name:     "DrainUnderAQuota",
		workload: workload{replicas: 6, quota: 7}, fleet: onOneNode,
		events: []event{adopt(), drain(busiest).after(moment)}, expect: all(neverBelow(6), runOn(named("spot-a0"), 0)),
	}, {
		name:     "DrainUnderAQuotaBesideAProbe",
		workload: workload{replicas: 3, quota: 4}, fleet: fleet{preset: karpenter, perZone: 1, room: 10, startOn: named("od-a0")}, shortened: brief,
		events: []event{adopt(), drain(busiest).after(8 * time.Second)}, expect: all(neverBelow(3), runOn(named("od-a0"), 0)),
	}, {
		name:     "DrainUnderAQuotaWhileNoNodeHasRoom",
		workload: workload{replicas: 3, quota: 5}, fleet: onOneNode, shortened: brief,
		events: []event{
			adopt(), fill(anyNode), drain(named("spot-a0")).after(moment),
			require("the drain has ended", 2*seconds(brief.unschedulable)+2*moment, func(f frame) bool { return f.count(f.drains) == 0 }),
		},
	}, {
		name:     "DrainUnderAQuotaWhileSpotIsOutAndOnDemandIsFull",
		workload: workload{replicas: 3, quota: 5}, fleet: fleet{preset: karpenter, perZone: 1, room: 10, startOn: named("od-a0")}, shortened: brief,
		events: []event{
			adopt(), fill(anyNode), drain(named("od-a0")).after(8 * time.Second),
			require("the drain has ended", 2*seconds(brief.unschedulable)+2*moment, func(f frame) bool { return f.count(f.drains) == 0 }),
		},
	}, {
		name:     "DrainWhileAReleaseWithNoRoomHasTheQuota",
		workload: workload{replicas: 3, strategy: surgeOnly, quota: 4}, fleet: onSpot, shortened: brief,
		events: []event{
			adopt(), fill(anyNode), release().after(moment), drain(named("spot-a0")).after(time.Second),
			require("the drain has ended", 2*seconds(brief.unschedulable)+2*moment, func(f frame) bool { return f.count(f.drains) == 0 }),
		},
	}, {
		name:     "DrainWhileAnOversizedReleaseBlocksEveryPool",
		workload: workload{replicas: 3}, fleet: onOneNode, shortened: timeouts{60, 5, 5},
		events: []event{adopt(), fill(spot), oversizedRelease().after(moment), drain(named("spot-a0")).after(16 * time.Second)},
		expect: all(neverBelow(3), runOn(onDemand, 3)),
	}, {
		name:     "DrainBesideAnOversizedReleaseUnderAQuota",
		workload: workload{replicas: 4, strategy: surgeOnly, quota: 6}, fleet: onOneNode, shortened: timeouts{60, 5, 5},
		events: []event{adopt(), oversizedRelease().after(moment), drain(named("spot-a0")).after(16 * time.Second)},
		expect: all(neverBelow(4), runOn(named("spot-a0"), 0)),
	}, {
		// The quota no longer counts the stuck pod, so no room will come of its exit.
		name:     "DrainBesideAStuckPodWhileAnOversizedReleaseFillsAQuota",
		workload: workload{replicas: 4, strategy: surgeOnly, quota: 4}, fleet: onOneNode, shortened: timeouts{60, 5, 5},
		events: []event{
			adopt(), setFinalizers("example.com/keep").after(moment), scale(3).after(time.Second), setFinalizers().after(moment),
			oversizedRelease().after(moment), drain(named("spot-a0")).after(16 * time.Second),
		},
		expect: runOn(named("spot-a0"), 0),
	}, {
		name:     "DrainWherePlaceholdersKeepTheRoom",
		workload: workload{replicas: 2, class: important}, fleet: fleet{preset: karpenter, spotZones: 2, perZone: 1, room: 2, startOn: named("spot-a0")}, shortened: brief,
		events: []event{adopt(), reserve(anyNode), drain(busiest).after(moment)}, expect: all(neverBelow(2), runOn(named("spot-a0"), 0)),
	}, {
		name:     "DrainWhereOnlyANodeInNoPoolHasRoom",
		workload: workload{replicas: 3}, fleet: fleet{preset: karpenter, spotZones: 1, perZone: 1, room: 3, startOn: spot}, shortened: brief,
		events: []event{fill(onDemand), addNodeInNoPool(), adopt(), drain(spot).after(moment)}, expect: all(neverBelow(3), runOn(named(poollessNode.name), 3)),
	}, {
		name:     "DrainWhileReadsFail",
		workload: workload{replicas: 1}, fleet: onSpot,
		events: []event{adopt(), failReads("replicasets", 8*time.Second).after(moment), drain(busiest).after(moment)},
		expect: all(neverBelow(1), runOn(named("spot-a0"), 0)),
	}, {
		name:     "DrainALeaseHolderWithNoSurge",
		workload: workload{replicas: 1, strategy: noSurge, passive: true}, fleet: onSpot,
		events: []event{adopt(), drain(busiest).after(moment)}, expect: extraPodsAtMost(0),
	}, {
		name:     "DrainUnderAntiAffinityOverZones",
		workload: workload{replicas: 3, apart: apartByZone}, fleet: twoPerZone,
		events: []event{adopt(), drain(named("spot-a0")).after(moment)}, expect: all(zonesHold(1), runOn(named("spot-a0"), 0)),
	}}
}

func endings() []*script {
	return []*script{{
		name:     "DrainPodsThatTolerateEverything",
		workload: workload{replicas: 3, toleratesAll: true}, fleet: fleet{preset: karpenter, spotZones: 1, perZone: 1, room: 10, startOn: spot}, shortened: brief,
		events: []event{adopt(), drain(spot).after(moment)}, expect: runOn(anyNode, 3),
	}, {
		name:     "OnlyTheLeaderIsReady",
		workload: workload{replicas: 2, passive: true}, fleet: onSpot, shortened: timeouts{startup: 8, unschedulable: 4, returnAfter: 2},
		events: []event{adopt()}, expect: all(runOn(anyNode, 2), extraPodsAtMost(2)),
	}, {
		name:     "HPAOnMemoryWhilePodsReturn",
		workload: workload{replicas: 4}, fleet: spotIsOut, shortened: brief,
		events: []event{autoscaleOnMemory(), adopt(), replenish(3).after(10 * time.Second)}, expect: all(sizeIs(4), runOn(spot, 4)),
	}}
}

func marks() []*script {
	return []*script{{
		name:     "StandbyLabelOnAnotherDeployment",
		workload: workload{replicas: 3}, fleet: allZones,
		events: []event{balanceAnother("else"), markAsStandbys(), deleteBalancer("else").after(moment)}, expect: extraPodsAtMost(0),
	}, {
		name:     "ForgedPoolLabelAndDigest",
		workload: workload{replicas: 2, guard: neverDisrupt, guarded: 1}, fleet: allZones,
		events: []event{adopt(), forgePool().once(settledOn(spot, 1)).after(moment)}, expect: runOn(spot, 2),
	}, {
		name:     "ReplicaSetWithADeploymentsName",
		workload: workload{replicas: 2}, fleet: onSpot,
		events: []event{adopt(), addLookalike().after(moment)}, expect: all(extraPodsAtMost(0), lookalikeUntouched),
	}}
}

func settledOn(nodes selection, pods int) func(frame) bool {
	return func(f frame) bool {
		return f.on(nodes) == pods && len(f.pods) == f.desired && f.count(func(p pod) bool { return p.replica && p.available() }) == f.desired
	}
}

// require looks at the managed copy in the middle of a script.
func require(what string, within time.Duration, holds func(frame) bool) event {
	return event{name: "require that " + what, do: func(ctx context.Context, s *side) error {
		if began := time.Now(); s.managed && !s.await(ctx, within, holds) && !s.await(ctx, slack(began, time.Now()), holds) {
			return finding{unexpected, fmt.Sprintf("it was not so after %.1f s that %s", time.Since(began).Seconds(), what)}
		}
		return nil
	}}
}

// autoscaleOnMemory adds an HPA whose pods use 78% of its target. It multiplies that by the ready pods, so 5 of them leave the size at 4, and 6 raise it.
func autoscaleOnMemory() event {
	return event{name: "add an HPA on memory", do: func(ctx context.Context, s *side) error {
		_, err := metrics()
		return errors.Join(err, shared.Client.Create(ctx, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: s.meta(app), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: app}, MaxReplicas: 12,
			Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
				Name: corev1.ResourceMemory, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(128))},
			}}},
		}}))
	}}
}

// templateOf is the workload's template under another name.
func (s *side) templateOf(name string) (corev1.PodTemplateSpec, *metav1.LabelSelector) {
	template := s.template(s.name)
	template.Labels["app"] = name
	return template, &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func balanceAnother(name string) event {
	return event{name: "give another Deployment a Balancer", do: func(ctx context.Context, s *side) error {
		template, selector := s.templateOf(name)
		err := shared.Client.Create(ctx, &appsv1.Deployment{ObjectMeta: s.meta(name), Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}})
		if err != nil || !s.managed {
			return err
		}
		return s.applyBalancer(ctx, name)
	}}
}

func markAsStandbys() event {
	return event{name: "give the pods the standby's label", do: func(ctx context.Context, s *side) (err error) {
		for _, p := range s.now().pods {
			err = errors.Join(err, s.editPod(ctx, p, func(meta *metav1.ObjectMeta) { metav1.SetMetaDataLabel(meta, standbyLabel, "true") }))
		}
		return err
	}}
}

// forgePool copies the marks of the pod that has moved to the guarded one, and lifts the guard.
func forgePool() event {
	return event{name: "give the pod on demand the marks of spot", do: func(ctx context.Context, s *side) error {
		if !s.managed {
			return nil
		}
		var moved corev1.Pod
		stayed, other := s.now().pods[0], s.now().pods[1]
		if err := shared.Client.Get(ctx, client.ObjectKey{Namespace: s.name, Name: other.name}, &moved); err != nil {
			return err
		}
		return s.patch(ctx, &corev1.Pod{ObjectMeta: s.meta(stayed.name)}, fmt.Sprintf(`{"metadata":{"labels":{%q:%q,%q:null},"annotations":{%q:%q,%q:null}}}`,
			poolLabel, moved.Labels[poolLabel], guardedLabel, digestAnnotation, moved.Annotations[digestAnnotation], doNotDisrupt))
	}}
}

// setFinalizers leaves alone the pods that are being deleted.
func setFinalizers(names ...string) event {
	return event{name: fmt.Sprint("give the pods the finalizers ", names), do: func(ctx context.Context, s *side) (err error) {
		for _, p := range filter(s.now().pods, pod.alive) {
			err = errors.Join(err, s.editPod(ctx, p, func(m *metav1.ObjectMeta) { m.Finalizers = names }))
		}
		return err
	}}
}

const lookalike = "lookalike"

// addLookalike adds a ReplicaSet that is named and labelled as the Deployment's are, and has another owner.
func addLookalike() event {
	return event{name: "add a ReplicaSet with a name like the Deployment's", do: func(ctx context.Context, s *side) error {
		const hash = "5d8f7c9b6"
		owner := &corev1.ConfigMap{ObjectMeta: s.meta(lookalike)}
		if err := shared.Client.Create(ctx, owner); err != nil {
			return err
		}
		template, selector := s.templateOf(lookalike)
		template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		set := &appsv1.ReplicaSet{ObjectMeta: s.meta(app + "-" + hash), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(2)), Selector: selector, Template: template}}
		set.Labels, set.OwnerReferences = template.Labels, []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		return shared.Client.Create(ctx, set)
	}}
}
