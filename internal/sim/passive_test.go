package sim_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// tellOfALeader has two replicas, of which only the first is ever ready.
func tellOfALeader(t *testing.T, a, b *model) story {
	s := tell(t, 2, a, b)
	s.spec.Fallback = &balancer.Fallback{Timeout: 20 * time.Second, Probes: 1}
	s.step()
	a.passive, b.passive = true, true
	a.restartPod(1)
	return s
}

// expectQuiet requires the sizes, and that no pod starts for a long time.
func (s story) expectQuiet(sizes ...int64) {
	s.t.Helper()
	s.expect(sizes...)
	created := func(m *model) int64 { return m.created }
	before := s.sum(created)
	if s.run(time.Hour); s.sum(created) != before {
		s.t.Errorf("%d more pods were started", s.sum(created)-before)
	}
}

func TestAPassiveReplicaIsLeftAlone(t *testing.T) {
	a, b := pair(deployment, 2)
	s := tellOfALeader(t, a, b)
	s.run(time.Minute)
	s.expectQuiet(2, 0)

	a.evict(1)
	s.run(5 * time.Second)
	s.expectQuiet(2, 0)
	if a.created != 3 || b.created != 1 {
		t.Errorf("a has started %d pods and b %d, want 3 and 1", a.created, b.created)
	}

	a.heal()
	b.heal()
	s.reach(5*time.Second, 2, 0)
	if s.run(time.Minute); s.statusOf(a).Blocked != nil || s.statusOf(b).Blocked != nil {
		t.Error("a block outlasts its cause")
	}
}

func TestAPassiveReplicaStaysWhereItRuns(t *testing.T) {
	spot, onDemand := newModel("spot", deployment, 0), newModel("on-demand", deployment, 2)
	spot.capacity = 0
	s := tellOfALeader(t, onDemand, spot)
	s.prefer(spot, onDemand)
	s.run(5 * time.Minute)
	if s.run(time.Hour); onDemand.spec != 2 || onDemand.created > 3 || !s.statusOf(onDemand).Blocked.Futile {
		t.Errorf("on-demand requests %d and has started %d, with the block %+v", onDemand.spec, onDemand.created, s.statusOf(onDemand).Blocked)
	}
}

func TestAPassiveReplicaThatLosesItsNodeFallsBack(t *testing.T) {
	a, b := pair(deployment, 2)
	s := tellOfALeader(t, a, b)
	s.run(time.Minute)
	a.capacity = 1
	a.evict(1)
	if s.run(time.Minute); b.spec != 1 || s.statusOf(a).Blocked.Futile {
		t.Errorf("b requests %d, and a has the block %+v", b.spec, s.statusOf(a).Blocked)
	}
}

func TestOneUnreadyPodIsStillReplaced(t *testing.T) {
	a := newModel("a", deployment, 4)
	s := tell(t, 4, a)
	s.spec.Fallback = &balancer.Fallback{Timeout: 20 * time.Second, Probes: 1}
	s.step()
	a.pods[0].spoilt = true
	s.run(5 * time.Second)
	s.reach(2*time.Minute, 4)
}
