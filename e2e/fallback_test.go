package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// schedulerWords is part of the scheduler's message for a pod that fits nowhere.
const schedulerWords = "nodes are available"

func withFallback(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(seconds(fallbackTimeout))}
	return b
}

// awaitCounts waits until the targets request and have available these numbers.
func (s *scenario) awaitCounts(requested, available sizes) {
	s.Helper()
	s.await(fmt.Sprintf("%v requested and %v available", requested, available), func(now observe.Sample) bool {
		for name, n := range requested {
			if have := now.Targets[name]; have.Requested != n || have.Available != available[name] {
				return false
			}
		}
		return true
	})
}

// expectSubstitutes checks that n substitutes in ondemand were requested no sooner
// than the timeout after a fault, and that no replica left spot before its
// substitute was available.
func (s *scenario) expectSubstitutes(fault time.Time, n, total int) {
	s.Helper()
	record := s.record()
	asked := record.From(func(at observe.Sample) bool { return at.Targets["ondemand"].Requested > 0 })
	healed := record.From(func(at observe.Sample) bool { return at.Targets["ondemand"].Available >= n })
	if healed == nil {
		s.Fatalf("ondemand never had %d substitutes", n)
	}
	s.Logf("substitutes requested after %.1f s, all available after %.1f s", asked[0].At.Sub(fault).Seconds(), healed[0].At.Sub(fault).Seconds())
	if asked[0].At.Sub(fault) < fallbackTimeout {
		s.Errorf("that is before the timeout of %s", fallbackTimeout)
	}
	for _, at := range asked {
		if at.Targets["spot"].Requested+at.Targets["ondemand"].Available < total {
			s.Fatalf("a stuck replica was withdrawn before its substitute was available: %s", at)
		}
	}
}

// expectCause checks that spot is blocked for a reason, and that its status, the
// condition and an event all give the cluster's own words.
func (s *scenario) expectCause(reason string, words ...string) {
	s.Helper()
	status := s.awaitTarget("spot", v1alpha1.TargetBlocked, append(words, reason)...)
	s.Logf("%s: %s", status.Reason, status.Message)
	s.awaitCondition(v1alpha1.ConditionFallbackActive, true, append(words, "spot")...)
	s.awaitEvent(append(words, "spot")...)
	if b := status.Blocked; b == nil || b.Since.IsZero() || !b.Until.After(b.Since.Time) {
		s.Errorf("want since when it is blocked and when it is retried, have %+v", b)
	}
}

func TestFallbackFromLostPoolAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("spot", 40)
		s.deployment("ondemand", 0)
		s.settle(sizes{"spot": 40})
		s.start(withFallback(fixture.Priority(s.ns, 40, "spot", "ondemand")), sizes{"spot": 40, "ondemand": 0})

		lost := time.Now()
		s.must(pool.Lose(s.ctx))
		s.awaitCounts(sizes{"spot": 1, "ondemand": 40}, sizes{"ondemand": 40})
		s.expectSubstitutes(lost, 40, 40)
		s.expectCause("Unschedulable", schedulerWords)
		s.awaitCondition(v1alpha1.ConditionReady, true)

		s.mark()
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 40, "ondemand": 0})
		s.expectBounds(40, 50)
		s.awaitCondition(v1alpha1.ConditionFallbackActive, false)
		s.awaitTarget("spot", v1alpha1.TargetSteady)
	})
}

func TestFallbackFromLostZoneInProportion(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("east", 8)
		s.deployment("west", 4)
		s.deployment("north", 8)
		healthy := sizes{"east": 8, "west": 4, "north": 8}
		s.settle(healthy)
		s.start(withFallback(fixture.Proportional(s.ns, 20, map[string]int64{"east": 2, "west": 1, "north": 2})), healthy)

		s.must(pool.Lose(s.ctx))
		s.awaitCounts(sizes{"east": 1, "west": 6, "north": 14}, sizes{"west": 6, "north": 14})

		s.mark()
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(healthy)
		s.expectBounds(20, 25)
	})
}

func TestFallbackFromMoveIntoEmptyPool(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.starved("spot")
		s.deployment("ondemand", 20)
		s.settle(sizes{"ondemand": 20})
		s.start(withFallback(fixture.Priority(s.ns, 20, "ondemand", "spot")), sizes{"spot": 0, "ondemand": 20})

		s.prefer("spot", "ondemand")
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.awaitCounts(sizes{"spot": 1, "ondemand": 20}, sizes{"ondemand": 20})
		s.expectUntouched("ondemand", 20)

		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 20, "ondemand": 0})
		s.expectBounds(20, 25)
	})
}

func TestFallbackSettlesOnSmallPool(t *testing.T) {
	run(t, func(s *scenario) {
		s.create(s.target("spot", s.pool("spot", 15), 0).Deployment())
		s.deployment("ondemand", 0)
		s.create(withFallback(fixture.Priority(s.ns, 40, "spot", "ondemand")))
		s.awaitCounts(sizes{"spot": 16, "ondemand": 25}, sizes{"spot": 15, "ondemand": 25})
		s.awaitCondition(v1alpha1.ConditionReady, true)

		s.mark()
		versions := s.versions()
		s.eventually(func() error {
			if requests := s.record().Of("spot").Requests(); len(requests) < 4 {
				time.Sleep(time.Second)
				return fmt.Errorf("want two retry rounds, have the requests %v", requests)
			}
			return nil
		})
		s.expectUntouched("ondemand", 25)
		requests := s.expectBounds(40, 50).Of("spot").Requests()
		// The scheduler's message changes whenever another scenario adds a node.
		writes := len(versions()) - 1
		s.Logf("spot requested %v, with %d status writes", requests, writes)
		if writes > 4*len(requests) {
			s.Error("want at most 4 status writes for each change of the request")
		}
	})
}

func TestFallbackIgnoresFlappingCapacity(t *testing.T) {
	run(t, func(s *scenario) {
		returnAfter := 5 * *podStart
		pool := s.starved("spot")
		s.deployment("ondemand", 4)
		b := withFallback(fixture.Priority(s.ns, 4, "spot", "ondemand"))
		b.Spec.Policy.Fallback.ReturnAfterSeconds = seconds(returnAfter)
		s.settle(sizes{"ondemand": 4})
		s.create(b)
		s.awaitTarget("spot", v1alpha1.TargetBlocked)

		s.mark()
		for began := time.Now(); time.Since(began) < 3*returnAfter/2; {
			s.must(pool.Add(s.ctx, fixture.Unlimited))
			s.awaitAvailable("spot", 1)
			time.Sleep(2 * time.Second)
			s.must(pool.Lose(s.ctx))
			s.await("no probe", func(now observe.Sample) bool { return now.Targets["spot"].Available == 0 })
		}
		s.expectUntouched("ondemand", 4)

		restored := time.Now()
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 4, "ondemand": 0})
		returning := s.expectBounds(4, 8).From(func(at observe.Sample) bool { return at.Targets["ondemand"].Requested < 4 })
		if after := returning[0].At.Sub(restored); after < returnAfter {
			s.Fatalf("the return began %s after the pool came back, want at least %s", after, returnAfter)
		}
	})
}

func TestFallbackDownAChain(t *testing.T) {
	run(t, func(s *scenario) {
		first, second := s.starved("spot"), s.starved("ondemand")
		s.deployment("reserve", 0)
		s.create(withFallback(fixture.Priority(s.ns, 6, "spot", "ondemand", "reserve")))
		s.awaitCounts(sizes{"spot": 1, "ondemand": 1, "reserve": 6}, sizes{"reserve": 6})
		s.awaitCondition(v1alpha1.ConditionFallbackActive, true, "spot", "ondemand")

		s.mark()
		s.must(second.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"ondemand": 6, "reserve": 0})
		s.must(first.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 6, "ondemand": 0, "reserve": 0})
		// A surge of 2, and up to 4 probes in each of two targets.
		s.expectBounds(6, 16)
	})
}

func TestFallbackWithEveryTargetBlocked(t *testing.T) {
	run(t, func(s *scenario) {
		s.starved("spot")
		pool := s.starved("ondemand")
		s.create(withFallback(fixture.Priority(s.ns, 6, "spot", "ondemand")))
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked)
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.expectCondition(v1alpha1.ConditionReady, false)

		s.mark()
		time.Sleep(fallbackTimeout + 2*time.Second)
		for _, target := range []string{"spot", "ondemand"} {
			if requests := s.record().Of(target).Requests(); slices.Min(requests) < 6 {
				s.Fatalf("%s requested %v, want it to keep its 6 for a node autoscaler to see", target, requests)
			}
		}

		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.awaitCounts(sizes{"spot": 1, "ondemand": 6}, sizes{"ondemand": 6})
	})
}

func TestFallbackKeepsMinimumRequested(t *testing.T) {
	run(t, func(s *scenario) {
		s.starved("spot")
		s.deployment("ondemand", 0)
		b := withFallback(fixture.Priority(s.ns, 10, "spot", "ondemand"))
		b.Spec.Targets[0].MinReplicas = new(int64(3))
		s.create(b)
		// The stuck replicas within the minimum have substitutes too.
		s.awaitCounts(sizes{"spot": 3, "ondemand": 10}, sizes{"ondemand": 10})
		time.Sleep(2 * fallbackTimeout)
		requests := s.record().Of("spot").From(func(at observe.Sample) bool { return at.Requested() > 0 }).Requests()
		if slices.Min(requests) < 3 {
			s.Fatalf("spot requested %v, want never fewer than its minimum of 3", requests)
		}
	})
}

func fallbackSurvivesRestart(s *scenario) {
	pool := s.starved("spot")
	s.deployment("ondemand", 0)
	s.create(withFallback(fixture.Priority(s.ns, 12, "spot", "ondemand")))
	s.awaitCounts(sizes{"spot": 1, "ondemand": 12}, sizes{"ondemand": 12})
	since := s.awaitTarget("spot", v1alpha1.TargetBlocked).Blocked.Since
	s.Cleanup(func() { s.must(s.controller.Kill()); s.must(s.controller.Start()) })

	s.mark()
	s.must(s.controller.Kill())
	s.must(s.controller.Start())
	s.await("a retry round", func(now observe.Sample) bool { return now.Targets["spot"].Requested > 1 })
	if now := s.awaitTarget("spot", v1alpha1.TargetBlocked).Blocked.Since; !now.Equal(&since) {
		s.Errorf("blocked since %s before the restart, and since %s after it", since, now)
	}
	s.expectUntouched("ondemand", 12)
	s.expectBounds(12, 16)

	s.must(s.controller.Kill())
	s.must(pool.Add(s.ctx, fixture.Unlimited))
	s.must(s.controller.Start())
	s.settle(sizes{"spot": 12, "ondemand": 0})
	s.expectBounds(12, 16)
}

func TestFallbackWithdrawsNothingInSharedOutage(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		pools := []fixture.Pool{s.deployment("spot", 8), s.deployment("ondemand", 0)}
		b := withFallback(fixture.Priority(s.ns, 12, "spot", "ondemand"))
		b.Spec.Targets[0].MaxReplicas = new(int64(8))
		healthy := sizes{"spot": 8, "ondemand": 4}
		s.start(b, healthy)

		// Every pod fails its readiness check, and so does every new one.
		before := append(s.pods("spot"), s.pods("ondemand")...)
		for _, pool := range pools {
			s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Unready))
		}
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, before...))
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked)
		time.Sleep(2 * fallbackTimeout)
		for target, n := range healthy {
			if requests := s.record().Of(target).Requests(); slices.Min(requests) < n {
				s.Fatalf("%s requested %v, want never fewer than its %d", target, requests, n)
			}
		}

		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, append(s.pods("spot"), s.pods("ondemand")...)...))
		for _, pool := range pools {
			s.must(pool.RemoveFaulty(s.ctx))
		}
		s.settle(healthy)
	})
}
