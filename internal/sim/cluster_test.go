package sim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// TestCountsForetellWhatPassesDo plays each move twice: in a Cluster, as plan does, and with whole passes over pods.
func TestCountsForetellWhatPassesDo(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		models := make([]*model, 2+r.IntN(3))
		for i := range models {
			models[i] = newModel(string(rune('a'+i)), deployment, r.Int64N(15))
		}
		w := newWorld(r.Int64N(30), models...)
		w.random, w.elaborate = r, seed%2 == 1
		w.spec.Easing.MaxSurge = pick(r, percent(25), percent(100), count(1), count(0))
		w.spec.Easing.MaxUnavailable = pick(r, count(0), count(2), percent(20))
		newPolicy(w, nil)

		c := sim.Cluster{Snapshot: convert.Snapshot(&v1alpha1.Balancer{Spec: w.manifest()})}
		for i, m := range models {
			c.Targets[i].Reading = balancer.Reading{Requested: m.spec, Existing: m.spec, Available: m.spec}
		}
		fewest, most := c.Sums()
		for moving := true; moving; {
			steps := c.Decide(epoch).Steps
			for _, step := range steps {
				sim.Scale(&c.Targets[step.Target], step.To)
				available, requested := c.Sums()
				fewest, most = min(fewest, available), max(most, requested)
			}
			moving = c.StartReplicas() || len(steps) > 0
		}
		var sizes []int64
		for _, target := range c.Targets {
			sizes = append(sizes, target.Requested)
		}

		if w.calm(); w.violation != nil || !slices.Equal(w.sizes(), sizes) || w.fewest != fewest || w.most != most {
			t.Errorf("seed %d: the counts end at %v, between %d and %d; the pods at %v, between %d and %d: %v",
				seed, sizes, fewest, most, w.sizes(), w.fewest, w.most, w.violation)
		}
	}
}
