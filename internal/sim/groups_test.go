package sim_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// zoned is 12 replicas, evenly over three zones, each of which prefers spot. Its targets are a-spot, a-od, b-spot and so on.
func zoned(t *testing.T) (s story, m []*model) {
	for i, name := range []string{"a-spot", "a-od", "b-spot", "b-od", "c-spot", "c-od"} {
		m = append(m, newModel(name, deployment, int64(4-i%2*4)))
	}
	s = tell(t, 12, m...)
	s.spec.Policy, s.spec.Fallback = balancer.DHondt, &balancer.Fallback{Timeout: 10 * time.Second, Probes: 1}
	for i := range m {
		m[i].group, m[i].weight = 1+i/2, int64(2-i%2)
		s.spec.Groups[i/2] = balancer.Group{Name: "zone-" + m[i].name[:1], Weight: 1}
	}
	return s, m
}

func TestAZoneKeepsItsShareWhileItHasRoom(t *testing.T) {
	s, m := zoned(t)
	s.reach(time.Minute, 4, 0, 4, 0, 4, 0)
	m[0].losePool()
	s.note("a-spot is lost")
	s.reach(time.Minute, 1, 4, 4, 0, 4, 0)
	m[1].losePool()
	s.note("a-od is lost")
	s.reach(time.Minute, 1, 1, 6, 0, 6, 0)

	s.mark()
	m[0].heal()
	m[1].heal()
	s.note("the zone is back")
	s.reach(5*time.Minute, 4, 0, 4, 0, 4, 0)
	s.expectBetween(12, 15)
	s.golden("zones")
}

func TestSpotOverZonesThenOnDemandOverZones(t *testing.T) {
	s, m := zoned(t)
	s.spec.Policy = balancer.Priority
	s.spec.Groups = [3]balancer.Group{{Name: "spot", Weight: 2, Policy: balancer.DHondt}, {Name: "on-demand", Weight: 1, Policy: balancer.DHondt}}
	for i := range m {
		m[i].group, m[i].weight = 1+i%2, 1
	}
	s.reach(time.Minute, 4, 0, 4, 0, 4, 0)
	m[0].losePool()
	s.reach(time.Minute, 1, 0, 6, 0, 6, 0)
	m[2].losePool()
	m[4].losePool()
	s.reach(time.Minute, 1, 4, 1, 4, 1, 4)

	s.mark()
	for _, pool := range m {
		pool.heal()
	}
	s.reach(5*time.Minute, 4, 0, 4, 0, 4, 0)
	s.expectBetween(12, 15)
}

func TestAPercentBindsInFallbackToo(t *testing.T) {
	spot, other := newModel("spot", deployment, 6), newModel("other", deployment, 5)
	s := tell(t, 11, spot, other)
	spot.maxPercent, s.spec.Fallback = new(int64(60)), &balancer.Fallback{Timeout: 10 * time.Second, Probes: 1}
	s.reach(time.Minute, 6, 5)
	other.losePool()
	s.run(5 * time.Minute)
	if spot.requested() != 6 || s.statusOf(other).Blocked == nil || s.condition(ready).Reason != "NoRoom" {
		t.Errorf("spot requests %d, and the Balancer says %s", spot.requested(), s.condition(ready).Message)
	}
}
