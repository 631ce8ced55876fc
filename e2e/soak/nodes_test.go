package soak

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// The first target of a Balancer with fallback runs on spot, which these faults take away. The drain empties first targets and groups.
var poolFaults = []fault{
	{"lose spot", func(s *soak, random *rand.Rand) { s.loseSpot(random) }},
	{"reclaim spot after a notice", func(s *soak, random *rand.Rand) {
		s.awaitPodsOnSpot()
		s.strike(&s.observer.evacuating, func() { s.eventually("warn spot", func() error { return s.spot.Warn(s.ctx) }) })
		s.linger(random)
		s.loseSpot(random)
	}},
	{"cordon spot for a while", func(s *soak, random *rand.Rand) {
		selector := labels.FormatLabels(fixture.NodeSelector(s.spot.Name))
		s.awaitPodsOnSpot()
		s.strike(&s.observer.evacuating, func() { s.kubectl("cordon", "--selector", selector) })
		s.linger(random)
		s.kubectl("uncordon", "--selector", selector)
	}},
	{"drain a pool", func(s *soak, random *rand.Rand) {
		d := &v1alpha1.PoolDrain{ObjectMeta: metav1.ObjectMeta{Name: "outage"}, Spec: v1alpha1.PoolDrainSpec{
			Names: []string{near, "b0-a", "b2-a"}, NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		}}
		s.strike(&s.observer.drained, func() { s.create(d) })
		s.linger(random)
		s.delete(d)
	}},
}

func (s *soak) loseSpot(random *rand.Rand) {
	s.strike(&s.observer.blocked, func() { s.eventually("lose spot", func() error { return s.spot.Lose(s.ctx) }) })
	s.linger(random)
	s.eventually("bring spot back", func() error { return s.spot.Add(s.ctx, fixture.Unlimited) })
	s.linger(random)
}

// awaitPodsOnSpot gives a notice something to strike. No pod comes to a node once that has one.
func (s *soak) awaitPodsOnSpot() {
	s.eventually("see pods on spot", func() error {
		nodes, err := s.spot.Nodes(s.ctx)
		var pods corev1.PodList
		if err := errors.Join(err, s.cluster.Client.List(s.ctx, &pods)); err != nil {
			return err
		}
		if !slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp == nil && slices.Contains(nodes, p.Spec.NodeName) }) {
			return errors.New("it has none")
		}
		return nil
	})
}

// strike does some harm, and waits for a status that shows it.
func (s *soak) strike(statuses *atomic.Int64, harm func()) {
	harm()
	count := func() int { return int(statuses.Load()) }
	s.awaitHit(count, count())
}
