package e2e

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func TestFallbackReturnsInFewAutoscalerRounds(t *testing.T) {
	runAlone(t, func(s *scenario) {
		const total, surge, podsPerNode = 400, 100, 10
		s.needsSimulatedNodes()
		pool := s.starved("spot")
		s.deployment("ondemand", total)
		s.settle(sizes{"ondemand": total})
		s.create(withFallback(fixture.Priority(s.ns, total, "spot", "ondemand")))
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.await("one probe", func(now observe.Sample) bool { return now.Targets["spot"].Requested <= 2 })

		// The modelled autoscaler waits until its nodes are full and the requests have
		// stopped changing, then adds just the nodes that the pending pods need.
		s.mark()
		var rounds []int
		for room := 0; room < total; {
			var spot observe.Count
			s.await("pending pods", func(now observe.Sample) bool {
				spot = now.Targets["spot"]
				if spot.Available < room || spot.Requested <= room || spot.Pods != spot.Requested {
					return false
				}
				time.Sleep(500 * time.Millisecond)
				return s.observer.Now().Targets["spot"] == spot
			})
			rounds = append(rounds, spot.Pods-room)
			var nodes errgroup.Group
			for ; room < spot.Pods; room += podsPerNode {
				nodes.Go(func() error { return pool.Add(s.ctx, podsPerNode) })
			}
			s.must(nodes.Wait())
		}
		s.settle(sizes{"spot": total, "ondemand": 0})
		s.expectBounds(total, total+surge)

		// The probe comes first, and the remainder last. A step may be seen while some of its room is still being made.
		s.Logf("%d rounds, with these pods pending: %v", len(rounds), rounds)
		if smallest := slices.Min(rounds[1 : len(rounds)-1]); smallest < surge/2 {
			s.Errorf("a step of %d is not a full one", smallest)
		}

		// Removing this many pods would slow the scenarios that follow.
		s.demand(0)
		s.settle(sizes{"spot": 0})
	})
}
