package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

const (
	// sampleWait is spot-buffer.yaml's unschedulable timeout, and its returnAfterSeconds.
	sampleWait = 30 * time.Second
	// wholeStart is from a request until the controller has seen the server Ready.
	wholeStart = 3 * time.Second
)

// tellOfPlay is spot-buffer.yaml with a match of 20 to 35 s at some interval, once the first have ended.
func tellOfPlay(t *testing.T, k kind, spare int64, every time.Duration) (s story, spot, demand *model) {
	spot, demand = pair(k, 0)
	s = tellOfFleets(t, spare, spot, demand)
	s.spec.Sizing.KeepsLeftovers, s.spec.Evacuates, s.spec.Elsewhere = true, true, true
	s.spec.Fallback = &balancer.Fallback{Timeout: 3 * time.Minute, Unschedulable: new(sampleWait), Probes: 1, ReturnAfter: sampleWait}
	s.reach(wholeStart+tick, spare, 0)
	s.open(traffic{every: every, shortest: 20 * time.Second, longest: 35 * time.Second, order: []*model{spot, demand}})
	s.run(time.Minute)
	return s, spot, demand
}

// inEachPlay runs a story for both orders of removal and three rates, each with a spare that is just enough.
func inEachPlay(t *testing.T, body func(s story, spot, demand *model)) {
	for _, k := range []kind{packed, distributed} {
		for every, spare := range map[time.Duration]int64{3 * time.Second: 4, time.Second: 4, 400 * time.Millisecond: 10} {
			t.Run(fmt.Sprint(k, " every ", every), func(t *testing.T) { body(tellOfPlay(t, k, spare, every)) })
		}
	}
}

func (s story) await(within time.Duration, what string, done func() bool) {
	s.t.Helper()
	if !s.until(within, done) {
		s.t.Fatalf("want %s within %s", what, within)
	}
}

func (s story) blocked(m *model) func() bool {
	return func() bool { return s.statusOf(m).Blocked != nil }
}
func (s story) unblocked(m *model) func() bool {
	return func() bool { return s.statusOf(m).Blocked == nil }
}

// serves requires that no allocation fails for some time, and that nothing else comes to pass.
func (s story) serves(period time.Duration, unless func() bool) {
	s.t.Helper()
	if failed := s.traffic.failed; s.until(period, unless) || s.traffic.failed > failed {
		s.t.Fatalf("want %s with no change, and no failed allocation, of which there were %d", period, s.traffic.failed-failed)
	}
}

func TestInPlayTheBufferReturns(t *testing.T) {
	for name, lose := range map[string]func(story, *model){
		"with no notice": func(_ story, m *model) { m.byItself(func() { m.capacity, m.pods = 0, nil }) },
		"with notice":    func(_ story, m *model) { m.warn(poolSize, tainted) },
	} {
		t.Run(name, func(t *testing.T) {
			inEachPlay(t, func(s story, spot, demand *model) {
				lose(s, spot)
				s.await(sampleWait+wholeStart, "spot blocked", s.blocked(spot))
				s.run(2 * wholeStart)
				s.serves(time.Minute, s.unblocked(spot))

				spot.heal()
				s.note("spot is back")
				s.serves(sampleWait, s.unblocked(spot))
				s.await(2*wholeStart, "the buffer on spot", func() bool { return spot.free() >= 1 && spot.idle() >= s.spec.Sizing.Spare.Value })
				s.await(3*wholeStart, "spot unblocked", s.unblocked(spot))
				s.await(3*wholeStart, "on demand without a free server", func() bool { return demand.idle() == 0 })
				created := demand.created
				s.serves(5*time.Minute, func() bool { return demand.created > created || s.blocked(spot)() })
			})
		})
	}
}

func TestInPlayAProbeThatFailsBeginsTheWaitAgain(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 4, time.Second)
	for range 3 {
		spot.byItself(func() { spot.capacity, spot.pods = 0, nil })
		s.run(sampleWait + 2*wholeStart)
		spot.heal()
		if s.until(sampleWait-wholeStart, func() bool { return s.statusOf(spot).Blocked.Phase == v1alpha1.ProbeReturning }) {
			t.Fatal("replicas return to a Fleet that has not lasted for the wait")
		}
	}
}

// Each match that ends lets one server start, so none of them waits for long.
func TestInPlayAFullPoolFallsBack(t *testing.T) {
	inEachPlay(t, func(s story, spot, _ *model) {
		spot.capacity = spot.count(isOccupied) * 3 / 4
		s.await(2*sampleWait, "spot blocked", s.blocked(spot))
		s.run(2 * wholeStart)
		s.serves(15*time.Minute, func() bool { return s.unblocked(spot)() || s.is(stalled) })
		if used := spot.count(isScheduled); used < spot.capacity*3/4 {
			t.Errorf("spot runs %d servers, and has room for %d", used, spot.capacity)
		}
		spot.heal()
		s.await(4*wholeStart, "spot unblocked", s.unblocked(spot))
	})
}

func TestInPlayAStuckServerIsNotHiddenByThoseThatStart(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 8, time.Second)
	i := slices.IndexFunc(spot.pods, func(p pod) bool { return !p.ready })
	spot.pods[i].spoilt = true
	s.serves(s.spec.Fallback.Timeout-wholeStart, s.blocked(spot))
	s.await(2*wholeStart, "spot blocked", s.blocked(spot))
	s.serves(5*time.Minute, func() bool {
		return s.unblocked(spot)() && slices.ContainsFunc(spot.pods, func(p pod) bool { return p.spoilt })
	})
}

// Passes are so far apart that as many servers come up between two as are requested.
func TestInPlayASlowStartIsNotStuck(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 30, time.Second)
	spot.startTime, s.lag, s.spec.Fallback.Timeout = 20*time.Second, 0.7, 30*time.Second
	s.serves(10*time.Minute, s.blocked(spot))
}

// The matchmaker prefers the Fleet that takes over. That always has servers starting, and nobody takes the other's.
func TestInPlayADrainEnds(t *testing.T) {
	for _, seats := range []int64{0, 10} {
		for _, k := range []kind{packed, distributed} {
			s, old, next := tellOfPlay(t, k, 40, time.Second)
			if old.startTime, next.startTime = 15*time.Second, 15*time.Second; seats > 0 {
				old.seat(seats).pods = slices.DeleteFunc(old.pods, isOccupied)
				next.seat(seats)
				s.spec.Sizing.Unit, s.spec.Sizing.Spare = "players", count(40*seats)
			}
			s.traffic.order = []*model{next, old}
			s.run(3 * time.Minute)
			old.drained = true
			s.note("a is drained")
			fewest := int64(unlimited)
			s.await(time.Minute, "the drain ended", func() bool {
				fewest = min(fewest, old.free()+next.free())
				return old.idle() == 0 && s.is(ready)
			})
			// The matches that began within one start have no replacement yet.
			if usual := 40 - int64((next.startTime+wholeStart)/time.Second); fewest < usual {
				t.Errorf("kind %d, %d seats: the drain took the free servers to %d, and the play alone would to %d", k, seats, fewest, usual)
			}
			s.serves(5*time.Minute, func() bool { return s.is(stalled) })
		}
	}
}

func TestInPlayNoticedServersGo(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 40, time.Second)
	spot.startTime, s.spec.Elsewhere = 15*time.Second, false
	s.run(time.Minute)
	spot.warn(1, tainted)
	s.await(40*time.Second, "no free server on the node", func() bool { return spot.count(spot.leaving) == 0 })
	s.await(wholeStart, "the incident over", func() bool {
		all := s.stored.Status.Incidents
		return len(all) == 1 && !all[0].Ongoing
	})
}

func TestAFleetWhoseRefillDoesNotStartIsNotReady(t *testing.T) {
	a := newModel("a", packed, 4)
	s := tellOfFleets(t, 4, a)
	s.reach(time.Second, 4)
	a.allocate()
	if s.until(5*time.Second, func() bool { return !s.is(ready) }) {
		t.Fatal("an allocation ends Ready")
	}
	a.capacity = 5
	a.allocate()
	s.await(wholeStart, "not Ready", func() bool { return !s.is(ready) })
	s.await(2*time.Minute, "Stalled", func() bool { return s.is(stalled) })
}

// Agones takes a Ready server from each Fleet that gets a new template. A move that is under way must take no more.
func TestARolloutInAMoveKeepsTheBuffer(t *testing.T) {
	for after := time.Duration(0); after < 10*time.Second; after += tick {
		for released := range 2 {
			a, b := pair(packed, 4)
			s := tellOfFleets(t, 4, a, b)
			s.reach(time.Second, 4, 0)
			s.prefer(b, a)
			s.run(after)
			s.mark()
			s.targets[released].startRollout(0)
			s.reach(time.Minute, 0, 4)
			if s.fewest < 3 {
				t.Fatalf("a rollout of %s, %s into the move, takes the buffer to %d", s.targets[released].name, after, s.fewest)
			}
		}
	}
}

func TestAMoveGetsPastABrokenRolloutOfAFleet(t *testing.T) {
	a, b := pair(packed, 4)
	s := tellOfFleets(t, 4, b, a)
	a.broken = true
	a.startRollout(0)
	s.reach(s.spec.Easing.ProgressDeadline+20*time.Second, 4, 0)
	s.expectBetween(3, 6)
}

// A FleetAutoscaler sets the size every 30 s. The model starts both at the size that the traffic needs.
func TestInPlayFewerServersGoUnusedThanWithAFleetAutoscaler(t *testing.T) {
	for _, every := range []time.Duration{3 * time.Second, time.Second} {
		var unused, failed [2]int64
		for i, autoscaled := range []bool{false, true} {
			s, fleet, other := tellOfPlay(t, packed, 4, every)
			fleet.autoscaled, fleet.pin, other.max = autoscaled, fleet.spec, 0
			unused[i], failed[i] = -fleet.unused(), -s.traffic.failed
			for range 60 {
				s.run(30 * time.Second)
				fleet.pin = fleet.count(isOccupied) + 4
			}
			unused[i], failed[i] = unused[i]+fleet.unused(), failed[i]+s.traffic.failed
		}
		if t.Logf("every %s, ours and theirs: %v unused, %v failed", every, unused, failed); 2*unused[0] > unused[1] || failed[0] > failed[1] {
			t.Error("want at most half as many unused, and no more failed")
		}
	}
}

func TestLeftoversGoOnceThePlayHasEnded(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 4, time.Second)
	s.traffic = nil
	s.await(35*time.Second, "the last match ended", func() bool { return spot.count(isOccupied) == 0 })
	if s.run(25 * time.Second); spot.idle() <= 4 || s.condition(v1alpha1.ConditionHeldAtMinimum).Reason != "ScaleInDelay" {
		t.Errorf("want servers left over, and a condition that says so, have %d idle", spot.idle())
	}
	s.reach(7*time.Second, 4, 0)
}

func TestLeftoversGoAtOnceWithAChangeOfTheSpec(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 4, time.Second)
	s.traffic = nil
	s.await(35*time.Second, "the last match ended", func() bool { return spot.count(isOccupied) == 0 })
	s.spec.Sizing.Spare = count(0)
	s.reach(2*time.Second, 0, 0)
}

func TestNoServerIsStartedToBeLeftOver(t *testing.T) {
	a := newModel("a", packed, 0)
	s := tellOfFleets(t, 0, a)
	s.spec.Sizing.KeepsLeftovers = true
	s.open(traffic{every: 15 * time.Second, shortest: 5 * time.Second, longest: 8 * time.Second})
	s.run(5 * time.Minute)
	s.traffic = nil
	if s.reach(2*time.Second, 0); a.created != s.claims {
		t.Errorf("%d servers were started for %d claims", a.created, s.claims)
	}
}

func TestInPlayClaimsComeBackToSpot(t *testing.T) {
	s, spot, demand := tellOfPlay(t, packed, 0, time.Hour)
	s.open(traffic{every: time.Second, shortest: 20 * time.Second, longest: 35 * time.Second})
	spot.capacity = 0
	s.await(sampleWait+wholeStart, "spot blocked", s.blocked(spot))
	s.run(time.Minute)
	spot.heal()
	s.await(sampleWait+4*wholeStart, "spot unblocked", s.unblocked(spot))
	s.await(time.Minute, "on demand empty", func() bool { return len(demand.pods) == 0 })
	s.await(wholeStart, "no more claims waiting than one start brings", func() bool { return s.unserved <= 3 })
}

// The demand grows by one a second, so some replica is always starting.
func TestAGrowingDemandReturnsToItsTarget(t *testing.T) {
	for _, k := range []kind{deployment, statefulSet, custom} {
		spot, demand := pair(k, 0)
		spot.capacity = 0
		s := tell(t, 10, spot, demand)
		s.spec.Fallback = &balancer.Fallback{Timeout: 10 * time.Second, Probes: 1, ReturnAfter: 10 * time.Second}
		s.open(traffic{every: time.Second, most: 200})
		s.await(12*time.Second, "spot blocked", s.blocked(spot))
		s.run(5 * time.Second)
		spot.heal()
		s.await(10*time.Second+2*wholeStart, "a return", func() bool { return s.statusOf(spot).Blocked.Phase == v1alpha1.ProbeReturning })
		s.await(10*wholeStart, "spot unblocked", s.unblocked(spot))
		// The floor keeps as many as spot is starting.
		s.await(10*wholeStart, "on demand nearly empty", func() bool { return demand.spec <= 3 })
	}
}

func TestInPlayAMoveGetsPastABrokenRollout(t *testing.T) {
	s, old, next := tellOfPlay(t, packed, 20, 5*time.Second)
	s.prefer(next, old)
	s.run(wholeStart)
	old.broken = true
	old.startRollout(0)
	s.await(4*s.spec.Easing.ProgressDeadline, "the move ended", func() bool { return old.idle() == 0 && s.is(ready) })
}

func TestAScaleInDoesNotWaitForAFleetsRollout(t *testing.T) {
	a := newModel("a", packed, 40)
	s := tell(t, 40, a)
	s.reach(time.Second, 40)
	a.startTime = 30 * time.Second
	a.startRollout(0)
	s.run(5 * time.Second)
	s.spec.Demand = 4
	// The rollout has taken a quarter of the Ready servers.
	s.await(time.Second, "a shrink", func() bool { return a.spec <= 4+10 })
}

func TestInPlayAFullPoolOfSlowServersStaysBlocked(t *testing.T) {
	s, spot, demand := tellOfPlay(t, packed, 14, 2*time.Second)
	spot.startTime, demand.startTime = 20*time.Second, 20*time.Second
	s.traffic.shortest, s.traffic.longest = time.Minute, 2*time.Minute
	s.run(3 * time.Minute)
	spot.capacity = int64(len(spot.pods)) / 2
	s.await(time.Minute, "spot blocked", s.blocked(spot))
	s.run(time.Minute)
	s.serves(20*time.Minute, s.unblocked(spot))
}

func TestInPlayAFullPoolIsUnblockedOnceItsShareFits(t *testing.T) {
	inEachPlay(t, func(s story, spot, _ *model) {
		spot.capacity = spot.count(isOccupied) * 3 / 4
		s.await(2*sampleWait, "spot blocked", s.blocked(spot))
		s.run(time.Minute)
		spot.max = spot.capacity
		s.await(sampleWait, "spot unblocked", s.unblocked(spot))
	})
}

func TestInPlayAPoolThatKeepsGrowingIsNotFull(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 20, time.Second)
	s.traffic.shortest, s.traffic.longest = 10*time.Minute, 15*time.Minute
	s.run(40 * time.Second)
	// Each server gets a node after 2 s.
	asked := slices.Repeat([]int64{int64(len(spot.pods))}, 4)
	s.serves(2*time.Minute, func() bool {
		spot.capacity, asked = asked[0], append(asked[1:], int64(len(spot.pods)))
		return s.blocked(spot)()
	})
}

// The probe gets a match, and then the pool goes again. With no unschedulable timeout, nothing else looks for pods that have no node.
func TestInPlayNothingReturnsToAPoolThatHasGone(t *testing.T) {
	for name, lose := range map[string]func(*model){
		"no node":     func(m *model) { m.byItself(func() { m.capacity, m.pods = 0, nil }) },
		"never Ready": func(m *model) { m.outage = true },
	} {
		t.Run(name, func(t *testing.T) {
			s, spot, _ := tellOfPlay(t, packed, 4, time.Second)
			s.spec.Fallback = &balancer.Fallback{Timeout: sampleWait, Probes: 1, ReturnAfter: 2 * time.Minute}
			lose(spot)
			s.await(time.Minute, "spot blocked", s.blocked(spot))
			s.run(10 * time.Second)
			spot.heal()
			s.await(10*time.Second, "a probe with a match", func() bool { return s.statusOf(spot).Blocked.ProbeTaken })
			lose(spot)
			s.serves(5*time.Minute, func() bool { return s.statusOf(spot).Blocked.Phase == v1alpha1.ProbeReturning })
		})
	}
}

func TestLeftoversAreNotStartedAgainElsewhere(t *testing.T) {
	for name, end := range map[string]func(*model){
		"a loss":  func(m *model) { m.byItself(func() { m.capacity, m.pods = 0, nil }) },
		"a drain": func(m *model) { m.drained = true },
	} {
		t.Run(name, func(t *testing.T) {
			s, spot, demand := tellOfPlay(t, packed, 4, time.Second)
			s.spec.Fallback.Unschedulable, s.traffic.every = new(10*time.Second), 20*time.Second
			s.run(40 * time.Second)
			left := spot.idle()
			end(spot)
			if s.run(18 * time.Second); left < 20 || demand.created > 4+1 {
				t.Errorf("%d servers were started for a spare of 4 and one match, in place of %d", demand.created, left)
			}
		})
	}
}

// Nothing shows that until the matches have moved back, by when the other Fleet has given its buffer up.
func TestInPlayAReturnToAPoolThatIsTooSmallIsTakenBackAtOnce(t *testing.T) {
	inEachPlay(t, func(s story, spot, _ *model) {
		room := spot.count(isOccupied)/2 + 2*s.spec.Sizing.Spare.Value
		spot.byItself(func() { spot.capacity, spot.pods = 0, nil })
		s.run(2 * time.Minute)
		spot.capacity = min(room, s.sum(func(m *model) int64 { return m.count(isOccupied) }))
		failed := s.traffic.failed
		s.run(5 * time.Minute)
		if failed, most := s.traffic.failed-failed, int64(wholeStart/s.traffic.every); failed > most || !s.blocked(spot)() {
			s.t.Errorf("want spot blocked, and no more failed allocations than the %d of one start, have %d", most, failed)
		}
	})
}

func TestInPlayAnIncidentBeginsWhenPlayersAreTurnedAway(t *testing.T) {
	s, spot, _ := tellOfPlay(t, packed, 4, time.Second)
	spot.capacity = 0
	s.await(sampleWait, "a failed allocation", func() bool { return s.traffic.failed > 0 })
	began := s.now
	s.await(sampleWait, "spot blocked", s.blocked(spot))
	if all := s.stored.Status.Incidents; len(all) != 1 || all[0].Start.After(began) {
		t.Errorf("want one incident from %s, have %+v", began, all)
	}
}
