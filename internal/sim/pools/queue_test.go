package pools_test

import (
	"math"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Each of the two always gets one extra pod, so that neither waits for the other to end.
func TestQueuedEvictionsAndAMoveShareTheSurge(t *testing.T) {
	const size, surge = 12, 3
	deschedule := func(w *world) { w.askToEvict(anyPod) }
	move := func(w *world) { w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Targets[0].Price = "64" }) }
	for name, order := range map[string][2]func(*world){"evictions first": {deschedule, move}, "the move first": {move, deschedule}} {
		t.Run(name, func(t *testing.T) {
			for gap := time.Duration(0); gap < 5*time.Second; gap += tick {
				w := scripted(&v1alpha1.Easing{MaxSurge: new(intstr.FromInt(surge)), MaxUnavailable: new(intstr.FromInt(0))}, "1", "8")
				w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
				w.size, w.webhook = size, true
				w.await(t, 60, "a=12")
				w.pause(5 * time.Second)
				order[0](w)
				w.pause(gap)
				order[1](w)
				var most int64
				for range 2 * time.Minute / tick {
					w.step()
					// After a hand-in the old pod is only waiting for its ReplicaSet to remove it.
					most = max(most, w.count(func(p *pod) bool { return p.Cost != math.MinInt32 }))
				}
				if most > size+surge+1 || len(w.asks) > 0 || w.stored.Status.Placement != "b=12" || w.violation != nil {
					t.Fatalf("%s apart: up to %d pods, %d evictions left, at %s: %v\n%s", gap, most, len(w.asks), w.stored.Status.Placement, w.violation, w.transcript)
				}
			}
		})
	}
}
