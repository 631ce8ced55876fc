package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// zones creates a spot and an on-demand Deployment in each of three zones, and describes a Balancer of 12 with no policy yet.
func (s *scenario) zones() (*v1alpha1.Balancer, map[string]fixture.Pool) {
	s.Helper()
	names, pools := []string{"a-spot", "a-od", "b-spot", "b-od", "c-spot", "c-od"}, map[string]fixture.Pool{}
	for _, name := range names {
		pools[name] = s.deployment(name, 0)
	}
	b := fixture.Priority(s.ns, 12, names...)
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(seconds(3 * fallbackTimeout)), UnschedulableTimeoutSeconds: new(seconds(fallbackTimeout))}
	return b, pools
}

func inOrder(name string, order ...string) v1alpha1.Group {
	return v1alpha1.Group{Name: name, PolicyName: v1alpha1.PolicyPriority, Priorities: &v1alpha1.Priorities{TargetOrder: order}}
}

func evenly(name string, members ...string) v1alpha1.Group {
	weights := map[string]int64{}
	for _, member := range members {
		weights[member] = 1
	}
	return v1alpha1.Group{Name: name, PolicyName: v1alpha1.PolicyProportional, Proportions: &v1alpha1.Proportions{TargetProportions: weights}}
}

// serve waits until the Balancer is Ready, and exactly these targets have replicas available. Others may have probes.
func (s *scenario) serve(want sizes) {
	s.Helper()
	s.await(fmt.Sprint(want, " available"), func(now observe.Sample) bool {
		for name, count := range now.Targets {
			if count.Available != want[name] {
				return false
			}
		}
		return true
	})
	s.awaitCondition(v1alpha1.ConditionReady, true)
}

// comeBack restores pools, and requires the replicas to return to spot within the floor.
func (s *scenario) comeBack(pools ...fixture.Pool) {
	s.Helper()
	s.mark()
	for _, pool := range pools {
		s.must(pool.Add(s.ctx, fixture.Unlimited))
	}
	s.settle(sizes{"a-spot": 4, "b-spot": 4, "c-spot": 4, "a-od": 0, "b-od": 0, "c-od": 0})
	// Each target may have been in a round of four probes, which are outside the ceiling.
	s.expectBounds(12, 15+4*len(pools))
}

func TestPlacementEvenOverZonesEachPreferringSpot(t *testing.T) {
	run(t, func(s *scenario) {
		b, pools := s.zones()
		p := b.Spec.Policy
		p.PolicyName, p.Priorities, p.Proportions = v1alpha1.PolicyProportional, nil, evenly("", "zone-a", "zone-b", "zone-c").Proportions
		p.Groups = []v1alpha1.Group{inOrder("zone-a", "a-spot", "a-od"), inOrder("zone-b", "b-spot", "b-od"), inOrder("zone-c", "c-spot", "c-od")}
		s.start(b, sizes{"a-spot": 4, "b-spot": 4, "c-spot": 4})
		s.pluginSays("balancer status web", true, "proportional: zone-a 1, zone-b 1, zone-c 1", "zone-a is priority: a-spot, a-od")

		s.must(pools["a-spot"].Lose(s.ctx))
		s.serve(sizes{"a-od": 4, "b-spot": 4, "c-spot": 4})
		s.expectUntouched("b-spot", 4)
		s.must(pools["a-od"].Lose(s.ctx))
		s.serve(sizes{"b-spot": 6, "c-spot": 6})
		if group := s.targetStatus("a-od").Group; group != "zone-a" {
			s.Errorf("a-od is said to be in the group %q", group)
		}
		s.comeBack(pools["a-spot"], pools["a-od"])
	})
}

func TestPlacementSpotOverZonesThenOnDemand(t *testing.T) {
	run(t, func(s *scenario) {
		b, pools := s.zones()
		b.Spec.Policy.Priorities.TargetOrder = []string{"spot", "od"}
		b.Spec.Policy.Groups = []v1alpha1.Group{evenly("spot", "a-spot", "b-spot", "c-spot"), evenly("od", "a-od", "b-od", "c-od")}
		s.start(b, sizes{"a-spot": 4, "b-spot": 4, "c-spot": 4})

		s.must(pools["a-spot"].Lose(s.ctx))
		s.serve(sizes{"b-spot": 6, "c-spot": 6})
		s.must(pools["b-spot"].Lose(s.ctx))
		s.must(pools["c-spot"].Lose(s.ctx))
		s.serve(sizes{"a-od": 4, "b-od": 4, "c-od": 4})
		s.comeBack(pools["a-spot"], pools["b-spot"], pools["c-spot"])
	})
}

func TestPlacementBaseAndPercent(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 0)
		onDemand := s.deployment("ondemand", 0)
		b := fixture.Proportional(s.ns, 4, map[string]int64{"ondemand": 1, "spot": 1})
		b.Spec.Policy.Proportions.Base = map[string]int64{"ondemand": 10}
		s.start(b, sizes{"ondemand": 4, "spot": 0})
		for _, step := range [][2]int{{40, 25}, {30, 20}, {20, 15}, {10, 10}} {
			s.demand(step[0])
			s.settle(sizes{"ondemand": step[1], "spot": step[0] - step[1]})
		}

		s.edit(func(spec *v1alpha1.BalancerSpec) {
			*spec = fixture.Priority(s.ns, 11, "spot", "ondemand").Spec
			spec.Targets[0].MaxPercent = new(int32(60))
			spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(seconds(3 * fallbackTimeout)), UnschedulableTimeoutSeconds: new(int32(1))}
		})
		s.settle(sizes{"spot": 6, "ondemand": 5})
		s.mark()
		s.must(onDemand.Lose(s.ctx))
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked)
		s.awaitCondition(v1alpha1.ConditionReady, false, "NoRoom", "5 of 11")
		s.expectUntouched("spot", 6)
	})
}

func TestPlacementWaitsForAWindow(t *testing.T) { run(t, testWindow) }

// The image has no files of time zones.
func TestRealWindowOpensInTheShippedImage(t *testing.T) { run(t, testWindow) }

func testWindow(s *scenario) {
	zone, err := time.LoadLocation("Asia/Kathmandu") // 5 h 45 min ahead, so that UTC gets both fields wrong
	s.must(err)
	opening := func(at time.Time) *v1alpha1.Easing {
		return &v1alpha1.Easing{Windows: []v1alpha1.Window{{Start: at.In(zone).Format("4 15 * * *"), DurationSeconds: 3600, TimeZone: zone.String()}}}
	}
	b := s.spotFirst(4)
	b.Spec.Policy.Easing = opening(time.Now().Add(12 * time.Hour))
	s.start(b, sizes{"spot": 4, "ondemand": 0})
	s.pluginSays("balancer prefer web ondemand", true, "the move waits for a window")
	s.awaitCondition(v1alpha1.ConditionReady, true, "WaitingForWindow", "4 replicas wait")
	s.awaitTarget("spot", v1alpha1.TargetWaiting)
	s.pluginSays("balancer status web", true, "Ready, waiting for a window")
	for _, step := range [][3]int{{6, 4, 2}, {2, 2, 0}, {4, 4, 0}} {
		s.demand(step[0])
		s.settle(sizes{"spot": step[1], "ondemand": step[2]})
	}

	opens := time.Now().Add(65 * time.Second).Truncate(time.Minute)
	s.mark()
	versions := s.versions()
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = opening(opens) })
	s.settle(sizes{"spot": 0, "ondemand": 4})
	began := s.expectBounds(4, 5).From(func(now observe.Sample) bool { return now.Targets["ondemand"].Requested > 0 })[0].At
	s.Logf("the move began %s after the window opened", began.Sub(opens))
	var announced bool
	for _, version := range versions() {
		announced = announced || version.Status.NextWindowTime != nil && version.Status.NextWindowTime.Time.Equal(opens)
	}
	if began.Before(opens) || !announced {
		s.Errorf("the window opened at %s, announced %t, and the move began at %s", opens, announced, began)
	}
}

func TestPlacementBadWindow(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(0)
		b.Spec.Policy.Easing = &v1alpha1.Easing{Windows: []v1alpha1.Window{{Start: "0 22 * * *", DurationSeconds: 60, TimeZone: "Europe/Berlim"}}}
		s.create(b.DeepCopy())
		s.awaitCondition(v1alpha1.ConditionStalled, true, "InvalidWindow", "spec.policy.easing.windows[0].timeZone")
		s.demand(2)
		s.settle(sizes{"spot": 2})

		s.useWebhook()
		s.awaitAdmission(b)
		b.Spec.Policy.Easing.Windows[0] = v1alpha1.Window{Start: "0 25 * * *", DurationSeconds: 60}
		s.awaitRefusal(b, nil, "spec.policy.easing.windows[0].start", "25")
		b.Spec.Policy.Easing.Windows[0] = v1alpha1.Window{Start: "@daily", DurationSeconds: 60, TimeZone: "localtime"}
		s.awaitRefusal(b, nil, "spec.policy.easing.windows[0].timeZone")
	})
}
