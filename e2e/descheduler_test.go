package e2e

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// deschedule asks once for the eviction of each pod, and waits until all have gone.
func (s *scenario) deschedule(pods ...corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		s.expectHeld(pod.Name, "Balancer web")
	}
	s.awaitGone(pods...)
}

func (s *scenario) awaitGone(pods ...corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		s.kubectl("wait", "--for=delete", "pod/"+pod.Name, "--timeout="+patience.String())
	}
}

// slowToStart runs "web" with pods that take 8 s to start.
func (s *scenario) slowToStart(replicas int32) fixture.Pool {
	s.Helper()
	s.needsSimulatedNodes()
	pool := s.pool("web", fixture.Unlimited)
	d := s.target("web", pool, replicas).Deployment()
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))}
	fixture.StartIn(&d.Spec.Template, 8*time.Second)
	s.create(d)
	s.settle(sizes{"web": int(replicas)})
	return pool
}

// pausedInARelease runs 4 pods of "web" in a pool, and a fifth of a release that is paused. The old pods are the slower to start.
func (s *scenario) pausedInARelease() (pool fixture.Pool, released corev1.Pod, old []corev1.Pod) {
	s.Helper()
	pool = s.slowToStart(4)
	s.protect(true, 4, v1alpha1.Evacuation{})
	s.edit(func(spec *v1alpha1.BalancerSpec) {
		spec.Policy = fixture.Priority(s.ns, 0, "all").Spec.Policy
		spec.Policy.Easing = fixture.Easing("2", "0")
	})
	old = s.pods("web")

	s.editDeployment("web", func(spec *appsv1.DeploymentSpec) { fixture.StartIn(&spec.Template, 5*time.Second) })
	s.await("the release's first pod", func(observe.Sample) bool { return len(s.pods("web")) == 5 })
	s.kubectl("rollout", "pause", "deployment/web")
	s.await("five pods", func(now observe.Sample) bool { return now.Available() == 5 })
	s.mark()
	pods := slices.DeleteFunc(s.pods("web"), func(pod corev1.Pod) bool {
		return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == old[0].Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	})
	return pool, pods[0], old
}

// A descheduler goes on to the next pod after a refusal, and may not come back for minutes.
func TestOneRunOfADeschedulerDoesItsJob(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(8)
		s.editDeployment("web", func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 3 })
		s.protect(pooled, 8, v1alpha1.Evacuation{})
		pods, expectStarts := s.pods("web"), s.countStarts()
		s.expectHeld(pods[0].Name, "Balancer web", "until a replacement for the pod is available, or until 20")
		for _, pod := range pods[1:5] {
			s.expectHeld(pod.Name, "Balancer web has queued this eviction")
		}
		s.awaitCondition(v1alpha1.ConditionEvacuating, true, "2 held from eviction", "more queued")
		s.awaitGone(pods[:5]...)
		s.settle(sizes{"web": 8})
		s.awaitCondition(v1alpha1.ConditionEvacuating, false)
		s.expectBounds(8, 10)
		// The ReplicaSet of an object may start a pod in the moment before the request falls.
		expectStarts(5, map[bool]int64{true: 5, false: 10}[pooled])

		if err := s.evict(pods[0].Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			s.Errorf("want a pod that is gone not to be found, have %v", err)
		}
		s.kubectl("get", "pod", pods[5].Name, pods[6].Name, pods[7].Name)
	})
}

func TestADeschedulerCostsAReleaseNoReplica(t *testing.T) {
	run(t, func(s *scenario) {
		_, released, old := s.pausedInARelease()
		s.deschedule(append([]corev1.Pod{released}, old...)...)
		s.expectFloor(4)
	})
}

func TestAnUnreadyPodDoesNotHoldTheQueue(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(5)
		s.protect(pooled, 5, v1alpha1.Evacuation{})
		pods := s.pods("web")
		s.makeUnready(pods[0], 4)
		s.mark()
		s.deschedule(pods[1:]...)
		s.expectFloor(4)
	})
}

// Such a budget expects each replacement that is starting, in a target that is an object of its own.
// If each eviction waited for one more start, the last pods of a turn would run out of time.
func TestTheQueueGetsPastABudget(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.slowToStart(16)
		s.protect(pooled, 16, v1alpha1.Evacuation{HoldSeconds: new(int32(35))})
		s.budget("--max-unavailable=1")
		s.deschedule(s.pods("web")[:8]...)
		s.settle(sizes{"web": 16})
		s.expectBounds(16, 20)
	})
}

func TestAnEarlierReplacementThatFailsDoesNotHoldTheQueue(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(4)
		s.protect(pooled, 4, v1alpha1.Evacuation{})
		old := s.pods("web")
		for _, pod := range old {
			s.expectHeld(pod.Name, "Balancer web")
		}
		s.awaitGone(old[0], old[1])
		replacements := slices.DeleteFunc(s.pods("web"), func(pod corev1.Pod) bool {
			return slices.ContainsFunc(old, func(o corev1.Pod) bool { return o.UID == pod.UID })
		})
		slices.SortFunc(replacements, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, replacements[0]))
		s.awaitGone(old...)
	})
}

func TestAPodThatNoBudgetLetsGoDoesNotHoldTheQueue(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(8)
		s.protect(pooled, 8, v1alpha1.Evacuation{})
		pods := s.pods("web")
		s.budget("--max-unavailable=2")
		s.kubectl("label", "pod", pods[0].Name, "kept=true")
		s.kubectl("create", "poddisruptionbudget", "kept", "--selector=kept=true", "--max-unavailable=0")
		s.expectHeld(pods[0].Name, "Balancer web")
		s.deschedule(pods[1:4]...)
	})
}
