package soak

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// The first target of a Balancer with fallback runs on spot, which these faults take away. The drain empties first targets and groups.
var poolFaults = []fault{
	{"lose spot", func(s *soak, random *rand.Rand) { s.loseSpot(random) }},
	{"reclaim spot after a notice", func(s *soak, random *rand.Rand) {
		s.giveNotice(func() { s.eventually("warn spot", func() error { return s.spot.Warn(s.ctx) }) }, func() {
			s.eventually("lose spot", func() error { return s.spot.Lose(s.ctx) })
			s.eventually("bring spot back", func() error { return s.spot.Add(s.ctx, fixture.Unlimited) })
		})
		s.linger(random)
		s.loseSpot(random)
	}},
	{"mark spot for a scale-down for a while", func(s *soak, random *rand.Rand) {
		const taint = "ToBeDeletedByClusterAutoscaler"
		selector := labels.FormatLabels(fixture.NodeSelector(s.spot.Name))
		mark := func() { s.kubectl("taint", "node", "--selector", selector, taint+":NoSchedule", "--overwrite") }
		// To remove a taint fails if some node lacks it.
		unmark := func() { mark(); s.kubectl("taint", "node", "--selector", selector, taint+"-") }
		s.giveNotice(mark, unmark)
		s.linger(random)
		unmark()
	}},
	{"deschedule pods", (*soak).deschedule},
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

// deschedule evicts a few pods of the first workload, until one has to wait. An eviction goes ahead while no controller answers.
func (s *soak) deschedule(random *rand.Rand) {
	s.eventually("see an eviction held", func() error {
		var pods corev1.PodList
		if err := s.cluster.Client.List(s.ctx, &pods, client.InNamespace(poolsNamespace), client.MatchingLabels{"target": workloadName(0)}); err != nil {
			return err
		}
		available := slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return !observe.Available(&p) })
		if len(available) == 0 {
			return errors.New("no pod is available")
		}
		var err error
		for _, i := range random.Perm(len(available))[:min(len(available), 3)] {
			err = s.cluster.Evict(s.ctx, &available[i], metav1.DeleteOptions{})
		}
		if apierrors.IsTooManyRequests(err) {
			return nil
		}
		return cmp.Or(err, errors.New("it went ahead"))
	})
}

// giveNotice marks spot while it has pods, and waits for a status that shows them evacuating. Other faults may
// remove them all before a leader looks, and no pod comes to a marked node. It then lets new ones come first.
func (s *soak) giveNotice(mark, unmark func()) {
	var marked bool
	var before int64
	s.eventually("see a notice strike the controller", func() error {
		if marked && s.observer.evacuating.Load() != before {
			return nil
		}
		nodes, err := s.spot.Nodes(s.ctx)
		var pods corev1.PodList
		if err := errors.Join(err, s.cluster.Client.List(s.ctx, &pods)); err != nil {
			return err
		}
		occupied := slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp == nil && slices.Contains(nodes, p.Spec.NodeName) })
		if occupied && !marked {
			before = s.observer.evacuating.Load()
			mark()
		} else if !occupied && marked {
			unmark()
		}
		marked = occupied
		return fmt.Errorf("no status shows it; spot has pods: %t", occupied)
	})
}

// strike does some harm, and waits for a status that shows it.
func (s *soak) strike(statuses *atomic.Int64, harm func()) {
	harm()
	count := func() int { return int(statuses.Load()) }
	s.awaitHit(count, count())
}
