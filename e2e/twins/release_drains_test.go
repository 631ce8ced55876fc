package twins

import (
	"context"
	"slices"
	"time"
)

// drainsInARelease has the pairs in which standbys serve for a release's new pods, and cannot be handed in until it ends.
func drainsInARelease() []*script {
	slow, oneEach := workload{replicas: 6, strategy: surgeOnly, start: "14s"}, fleet{preset: karpenter, spotZones: 3, perZone: 4, room: 1, startOn: spot}
	prelude := []event{
		adopt(), release().after(moment), onNewPods("mark for a scale-down", 2, markToGo),
		require("two standbys serve", 40*time.Second, func(f frame) bool { return f.count(isServingStandby) >= 2 }),
	}
	return []*script{{
		name: "TwoDrainsInARelease", workload: slow, fleet: oneEach,
		events: slices.Concat(prelude, []event{drainCordoned(1).after(moment), drainCordoned(2).after(moment)}), expect: all(neverBelow(6), released),
	}, {
		name: "StandbyLosesItsNodeInARelease", workload: slow, fleet: oneEach,
		events: slices.Concat(prelude, []event{
			drainCordoned(2).after(moment), loseStandbysNode().after(moment),
			require("the other standby stays", 0, func(f frame) bool { return f.count(isServingStandby) >= 1 }).after(moment),
		}),
		expect: released,
	}}
}

func isServingStandby(p pod) bool { return !p.replica && p.available() }

// onNewPods waits for some pods of a release to be ready, and then picks their nodes.
func onNewPods(verb string, n int, then func(selection) event) event {
	return event{name: verb + " the nodes of the first new pods", do: func(ctx context.Context, s *side) error {
		if !s.await(ctx, time.Minute, func(f frame) bool { return f.count(isNewAndReady) >= n }) {
			return finding{releaseHangs, "too few new pods got ready"}
		}
		var names []string
		for _, p := range filter(s.now().pods, isNewAndReady)[:n] {
			names = append(names, p.node)
		}
		return then(named(names...)).do(ctx, s)
	}}
}

func drainCordoned(n int) event {
	return event{name: "drain cordoned nodes", do: func(ctx context.Context, s *side) error {
		var names []string
		for _, cordoned := range filter(s.now().nodes, func(n node) bool { return n.cordoned })[:n] {
			names = append(names, cordoned.name)
		}
		return drain(named(names...)).do(ctx, s)
	}}
}

func loseStandbysNode() event {
	return event{name: "silently lose the node of a standby that serves", do: func(ctx context.Context, s *side) error {
		if standbys := filter(s.now().pods, isServingStandby); len(standbys) > 0 {
			return loseSilently(named(standbys[0].node)).do(ctx, s)
		}
		return nil
	}}
}
