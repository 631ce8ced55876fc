package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// A Balancer of 30 targets, with 5 nodes leaving, has the watches that one of a single target has at rest.
func watchesDoNotGrow(s *scenario) {
	const targets, nodes, taint = 30, 5, "example.com/preempted"
	s.needsSimulatedNodes()
	between, _ := s.proxiedController("watched")
	ofPods := func() []string {
		return slices.DeleteFunc(between.Watches(), func(w string) bool { return !strings.Contains(w, "/pods") && !strings.Contains(w, "/replicasets") })
	}

	pool, names := s.pool("spot", 0), make([]string, targets)
	for range nodes {
		s.must(pool.Add(s.ctx, 1))
	}
	for i := range names {
		names[i] = fmt.Sprint("t", i)
		s.create(s.target(names[i], pool, 0).Deployment())
	}
	b := fixture.Priority(s.ns, nodes, names[0])
	b.Spec.Evacuation = &v1alpha1.Evacuation{Taints: []string{taint}}
	s.start(b, sizes{names[0]: nodes})
	few := ofPods()

	s.edit(func(spec *v1alpha1.BalancerSpec) {
		many := fixture.Priority(s.ns, nodes, names...).Spec
		spec.Targets, spec.Policy = many.Targets, many.Policy
	})
	leaving, err := pool.Nodes(s.ctx)
	s.must(errors.Join(err, pool.Add(s.ctx, fixture.Unlimited)))
	s.admin(slices.Concat([]string{"taint", "node"}, leaving, []string{taint + ":NoSchedule"})...)
	s.settle(sizes{names[0]: 2 * nodes})
	s.awaitCondition(v1alpha1.ConditionReady, true)
	if many := ofPods(); len(few) == 0 || !slices.Equal(many, few) {
		s.Errorf("want the watches %v, have %v", few, many)
	}
}
