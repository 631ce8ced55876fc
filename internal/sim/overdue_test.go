package sim_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/target"
)

// oneIn is how rarely a tick with nothing due has a pass forced on it.
const oneIn = 24

// forcedVisit is a pass that nothing has called for. Whatever it would write was overdue: a timer has been lost.
type forcedVisit struct {
	*visit
	overdue string
}

func (v *forcedVisit) Find(ctx context.Context, q target.Query) (target.Target, error) {
	return target.Find(ctx, v, q)
}

func (v *forcedVisit) WriteStatus(_ context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error) {
	v.overdue = "writes the status (-stored +new):\n" + cmp.Diff(v.stored.Status, b.Status)
	return nil, errForbidden
}

// forcePass runs one while no status or cache lags, and leaves the world as it was. A pass writes the status before any target.
func (w *world) forcePass() {
	// A doubt is settled by looks that no watch announces, so an earlier look may learn more. It must have its timer all the same.
	polls := !w.wake.IsZero() && w.wake.Sub(w.now) <= 4*time.Second && slices.ContainsFunc(w.stored.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Memory.CreditLimit != nil })
	if w.sabotaged || polls || slices.ContainsFunc(w.targets, (*model).lagging) {
		return
	}
	before := make([]model, len(w.targets))
	for i, m := range w.targets {
		before[i] = *m
	}
	v, b := &forcedVisit{visit: &visit{world: w}}, w.stored
	_, _ = w.runner.Run(silent, v, v.input(&b)) // it fails only by being refused its write
	for i, m := range w.targets {
		*m = before[i]
	}
	if v.overdue != "" {
		w.fail("overdue", "with the next look at "+w.wake.Sub(epoch).String()+", an extra pass "+v.overdue)
	}
}

// lagging reports whether some news of a target is still on its way.
func (m *model) lagging() bool {
	live := m.live()
	return live.object != m.cached.object || live.podsVersion != m.cached.podsVersion || !slices.EqualFunc(live.pods, m.pods, alike) ||
		!slices.EqualFunc(live.terminating, m.terminating, alike) || m.podCache != nil && !slices.EqualFunc(m.podCache, m.pods, alike)
}

func TestAForcedPassFindsALostTimer(t *testing.T) {
	a, b := pair(deployment, 0)
	a.capacity = 0
	w := newWorld(4, a, b)
	w.spec.Fallback = &balancer.Fallback{Timeout: 10 * time.Second}
	w.run(5 * time.Second)
	w.wake = time.Time{}
	if w.run(time.Minute); w.violation == nil || !strings.HasPrefix(w.violation.Error(), "overdue") {
		t.Errorf("want the block found overdue, have %v", w.violation)
	}
}

// The window closes while a blocked target's probes have yet to stay up for long enough.
func TestAWindowThatClosesOnProbesBringsAPass(t *testing.T) {
	a, b := newModel("a", deployment, 0), newModel("b", deployment, 4)
	a.capacity = 0
	s := tell(t, 4, a, b)
	s.spec.Fallback, s.spec.Window = &balancer.Fallback{Timeout: 5 * time.Second, Probes: 1, ReturnAfter: time.Hour}, v1alpha1.Window{Start: "0 0 * * *", DurationSeconds: 60}
	s.run(20 * time.Second)
	a.heal()
	if s.run(20 * time.Second); !s.wake.Equal(epoch.Add(time.Minute)) {
		t.Errorf("the next look is after %s, want it when the window closes", s.wake.Sub(epoch))
	}
}
