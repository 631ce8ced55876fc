package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

var noon = epoch.Add(12 * time.Hour)

// beforeNoon is 20 replicas on spot, with on-demand beside it and the window closed.
func beforeNoon(t *testing.T) (s story, spot, onDemand *model) {
	spot, onDemand = newModel("spot", deployment, 20), newModel("on-demand", deployment, 0)
	s = tell(t, 20, spot, onDemand)
	s.spec.Window, s.spec.Fallback = atNoon, &balancer.Fallback{Timeout: 10 * time.Second, Probes: 1}
	s.reach(time.Minute, 20, 0)
	return s, spot, onDemand
}

// expectWaiting requires that nothing is written and no pass is wanted before noon.
func (s story) expectWaiting(replicas int32, sizes ...int64) {
	s.t.Helper()
	s.rest()
	s.expect(sizes...)
	status := s.stored.Status
	if c := s.condition(ready); !s.is(ready) || c.Reason != "WaitingForWindow" || status.DeferredReplicas != replicas || !status.NextWindowTime.Time.Equal(noon) {
		s.t.Fatalf("%d wait, and Ready says %s: %s", status.DeferredReplicas, c.Reason, c.Message)
	}
	if !s.wake.Equal(noon) {
		s.t.Fatalf("the next pass is at %s", s.wake)
	}
}

func TestAChangeOfPreferenceWaitsForAWindow(t *testing.T) {
	s, spot, onDemand := beforeNoon(t)
	s.prefer(onDemand, spot)
	s.expectWaiting(20, 20, 0)

	// Growth follows the new policy, and is the first to go. What a scale-in takes of the rest comes back to it.
	for _, step := range [][3]int64{{40, 20, 20}, {20, 20, 0}, {5, 5, 0}, {30, 20, 10}, {0, 0, 0}, {20, 20, 0}} {
		s.spec.Demand = step[0]
		s.reach(10*time.Second, step[1], step[2])
	}
	s.expectWaiting(20, 20, 0)

	s.mark()
	s.now = noon
	s.reach(time.Minute, 0, 20)
	s.expectBetween(20, 25)
	if s.rest(); !s.wake.IsZero() || s.stored.Status.NextWindowTime != nil {
		t.Errorf("at its goal it still wants a pass at %s", s.wake)
	}
}

func TestSlowReplicasThatStartBeforeTheirSubstitutesStay(t *testing.T) {
	s, spot, onDemand := beforeNoon(t)
	s.spec.Easing.MaxUnavailable, spot.startTime, onDemand.startTime = percent(100), 12*time.Second, 12*time.Second
	s.prefer(onDemand, spot)
	s.expectWaiting(20, 20, 0)
	spot.losePool()
	spot.heal()
	s.run(time.Minute)
	s.expectWaiting(20, 20, 0)
}

func TestFallbackDoesNotWaitAndTheReturnDoes(t *testing.T) {
	s, spot, _ := beforeNoon(t)
	spot.losePool()
	s.reach(time.Minute, 1, 20)
	spot.heal()
	s.reach(time.Minute, 0, 20)
	s.expectWaiting(20, 0, 20)
	for _, demand := range []int64{40, 10, 20} {
		s.spec.Demand = demand
		s.rest()
	}
	s.expectWaiting(20, 0, 20)
	s.now = noon
	s.reach(time.Minute, 20, 0)
}

func TestAReturnThatIsNeededDoesNotWait(t *testing.T) {
	s, spot, onDemand := beforeNoon(t)
	spot.losePool()
	s.reach(time.Minute, 1, 20)
	spot.heal()
	onDemand.losePool()
	s.reach(2*time.Minute, 20, 0)
}

func TestEvacuationDrainsAndBoundsDoNotWait(t *testing.T) {
	for name, act := range map[string]func(s story, spot *model){
		"evacuation": func(s story, spot *model) {
			s.spec.Evacuates, s.spec.Elsewhere = true, true
			spot.warn(poolSize, tainted)
		},
		"a PoolDrain": func(_ story, spot *model) { spot.drained = true },
		"maxReplicas": func(_ story, spot *model) { spot.max = 0 },
		"maxPercent":  func(_ story, spot *model) { spot.maxPercent = new(int64(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			s, spot, _ := beforeNoon(t)
			s.mark()
			act(s, spot)
			s.reach(time.Minute, 0, 20)
			s.expectBetween(20, 40)
		})
	}
}

func TestAWindowThatClosesWithdrawsTheSurge(t *testing.T) {
	s, spot, onDemand := beforeNoon(t)
	onDemand.startTime = 8 * time.Second
	s.spec.Window = v1alpha1.Window{Start: "0 0,12 * * *", DurationSeconds: 15}
	s.prefer(onDemand, spot)
	s.run(14 * time.Second)
	s.expect(15, 10)
	s.mark()
	s.run(2 * time.Second)
	s.expect(15, 5)
	s.expectWaiting(15, 15, 5)
	s.expectBetween(20, 25)
}

func TestABadWindowIsReportedAndDemandIsServed(t *testing.T) {
	s, spot, onDemand := beforeNoon(t)
	s.spec.Window.TimeZone, s.spec.Demand = "Europe/Berlim", 30
	s.prefer(onDemand, spot)
	s.run(time.Minute)
	s.expect(20, 10)
	if c := s.condition(stalled); !s.is(stalled) || !strings.Contains(c.Message, "spec.policy.easing.windows[0].timeZone") {
		t.Errorf("Stalled is %s: %s", c.Status, c.Message)
	}
}

func TestADrainNeverLowersTheTotal(t *testing.T) {
	a, b := newModel("a", deployment, 20), newModel("b", deployment, 0)
	s := tell(t, 20, a, b)
	a.min, b.max, a.drained = 5, 12, true
	s.run(2 * time.Minute)
	s.expect(8, 12)
	if c := s.condition(ready); c.Reason != "NoRoom" || !strings.Contains(c.Message, "PoolDrain outage") {
		t.Errorf("Ready says %s: %s", c.Reason, c.Message)
	}
	s.spec.Demand = 25
	s.run(time.Minute)
	s.expect(13, 12)
	s.mark()
	b.max = unlimited
	s.reach(time.Minute, 0, 25)
	a.drained = false
	s.reach(time.Minute, 25, 0)
	s.expectBetween(25, 32)
}

func TestADrainGoesOnWhileDrainsCannotBeRead(t *testing.T) {
	a, b := newModel("a", deployment, 20), newModel("b", deployment, 0)
	s := tell(t, 20, a, b)
	a.drained = true
	s.run(3 * time.Second)
	s.drainsDenied = true
	s.restart()
	s.reach(time.Minute, 0, 20)
}
