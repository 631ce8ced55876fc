package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func TestFallbackFromCrashLoop(t *testing.T) {
	run(t, func(s *scenario) {
		fallBackFromFault(s, fixture.CrashLoop, "CrashLoopBackOff", "restarting failed container")
	})
}

func TestFallbackFromFailingReadiness(t *testing.T) {
	run(t, func(s *scenario) { fallBackFromFault(s, fixture.Unready, "NotReady", "unready status") })
}

func TestFallbackFromImagePull(t *testing.T) {
	run(t, func(s *scenario) {
		fallBackFromFault(s, fixture.ImagePull, "ImagePullBackOff", "Back-off pulling image", fixture.Image)
	})
}

func fallBackFromFault(s *scenario, fault fixture.Fault, reason string, words ...string) {
	s.needsSimulatedNodes()
	pool := s.deployment("spot", 6)
	s.settle(sizes{"spot": 6})
	s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fault))
	growIntoFault(s, reason, words, func() { s.must(pool.RemoveFaulty(s.ctx)) })
}

func TestFallbackFromQuota(t *testing.T) {
	run(t, func(s *scenario) {
		// Only spot's pods request resources, so only they count against the quota.
		spot := s.target("spot", s.pool("spot", fixture.Unlimited), 6).Deployment()
		spot.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m")}
		s.create(spot)
		s.settle(sizes{"spot": 6})
		s.kubectl("create", "quota", "six-pods", "--hard=pods=6", "--scopes=NotBestEffort")
		s.kubectl("wait", "quota/six-pods", "--for=jsonpath={.status.used.pods}=6", "--timeout="+patience.String())
		growIntoFault(s, "FailedCreate", []string{"exceeded quota", "six-pods"}, func() { s.kubectl("delete", "quota", "six-pods") })
	})
}

// growIntoFault asks for 10 replicas of spot, where 6 run and no more can start.
func growIntoFault(s *scenario, reason string, words []string, mend func()) {
	s.deployment("ondemand", 0)
	s.start(withFallback(fixture.Priority(s.ns, 6, "spot", "ondemand")), sizes{"spot": 6, "ondemand": 0})

	grown := time.Now()
	s.demand(10)
	s.awaitCounts(sizes{"spot": 7, "ondemand": 4}, sizes{"spot": 6, "ondemand": 4})
	s.expectSubstitutes(grown, 4, 10)
	s.expectCause(reason, words...)
	if fewest := s.record().Of("spot").Fewest(); fewest < 6 {
		s.Fatalf("spot's 6 healthy replicas fell to %d", fewest)
	}

	s.mark()
	mend()
	s.settle(sizes{"spot": 10, "ondemand": 0})
	s.expectBounds(10, 14)
}

func TestFallbackFromRunningPodsThatTurnUnready(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.start(withFallback(s.spotFirst(10)), sizes{"spot": 10, "ondemand": 0})

		failed := time.Now()
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, s.pods("spot")[:4]...))
		s.awaitAvailable("ondemand", 4)
		s.expectSubstitutes(failed, 4, 10)
		// One of the four stays as the probe and never recovers; a wider round gets past it.
		s.settle(sizes{"spot": 10, "ondemand": 0})
		if fewest := s.record().Of("spot").Fewest(); fewest < 6 {
			s.Fatalf("spot's 6 healthy replicas fell to %d", fewest)
		}
	})
}
