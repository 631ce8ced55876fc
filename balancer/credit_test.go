package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// a went from 1 to 0 and back, and its ReplicaSet's controller has yet to act on the 0.
func TestCreditLimitOutlastsAWatchBackOff(t *testing.T) {
	a, b := place("a", 2, 0, unlimited), place("b", 1, 0, unlimited)
	a.Reading = balancer.Reading{Requested: 1, Existing: 1, Available: 1}
	b.Reading = a.Reading
	a.Memory.CreditLimit = &balancer.CreditLimit{Replicas: 0, Since: epoch, Exceeded: true}
	s := balancer.Snapshot{
		Demand: 1, Policy: balancer.Priority, Sizing: balancer.Sizing{Max: unlimited},
		Easing: balancer.Easing{MaxSurge: percent(25)}, Targets: []balancer.Target{a, b}, Memory: &balancer.Memory{Total: 1},
	}
	for waited, want := range map[time.Duration]int64{time.Second: 1, 59 * time.Second: 1, time.Minute: 0} {
		if got := balancer.Decide(s, epoch.Add(waited)).Targets[1].Requested; got != want {
			t.Errorf("after %v, b requests %d, want %d", waited, got, want)
		}
	}
}

// a went from 10 to 5 and back, and its controller saw no change. An autoscaler then writes every 15 s.
func TestLaterRequestsDoNotProlongACreditLimit(t *testing.T) {
	a, b := pair(deployment, 10)
	a.memory.CreditLimit = &balancer.CreditLimit{Replicas: 5, Since: epoch, Exceeded: true}
	s := tell(t, 10, a, b)
	s.lag = 1
	for range 3 {
		s.spec.Demand++
		s.run(15 * time.Second)
		if s.last.Available != 5 {
			t.Fatalf("%d count as available after %v, want 5", s.last.Available, s.now.Sub(epoch))
		}
	}
	s.spec.Demand++
	s.reach(16*time.Second, 14, 0)
}

func TestCreditLimitWaitsForTheWorkloadsController(t *testing.T) {
	a := place("a", 1, 0, unlimited)
	a.Reading = balancer.Reading{Requested: 10, Existing: 10, Available: 10}
	a.Memory.CreditLimit = &balancer.CreditLimit{Replicas: 5, Exceeded: true}
	for _, look := range []struct {
		after time.Duration
		stale bool
		want  int64
	}{
		{0, true, 5},
		{time.Hour, true, 5},
		{2 * time.Hour, false, 5},
		{2*time.Hour + 59*time.Second, false, 5},
		{2*time.Hour + time.Minute, false, 10},
	} {
		a.Stale = look.stale
		s := balancer.Snapshot{Demand: 10, Sizing: balancer.Sizing{Max: unlimited}, Targets: []balancer.Target{a}}
		d := balancer.Decide(s, epoch.Add(look.after))
		if a.Memory = d.Targets[0].Memory; d.Available != look.want {
			t.Errorf("%d count as available after %v, want %d", d.Available, look.after, look.want)
		}
	}
}
