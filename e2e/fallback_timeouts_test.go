package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// impatient gives up on a replica with no node long before the start-up timeout.
func impatient(b *v1alpha1.Balancer, unschedulable time.Duration) *v1alpha1.Balancer {
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: longTimeout, UnschedulableTimeoutSeconds: new(seconds(unschedulable))}
	return b
}

func (s *scenario) expectVerdict(target, want string) {
	s.Helper()
	if have := s.awaitTarget(target, v1alpha1.TargetBlocked).Blocked.Reason; have != want {
		s.Errorf("%s was blocked by %s, want %s", target, have, want)
	}
}

// tell writes a node autoscaler's event on the first n of a target's 2 pods.
func (s *scenario) tell(target string, n int, source, reason, message string) {
	s.Helper()
	s.await("pending pods", func(now observe.Sample) bool { return now.Targets[target].Pods == 2 })
	for _, pod := range s.pods(target)[:n] {
		s.tellOf(pod, source, reason, message)
	}
}

func (s *scenario) tellOf(pod corev1.Pod, source, reason, message string) {
	s.Helper()
	s.create(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: pod.Name + "."},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.ns, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: source}, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	})
}

func TestFallbackFromLostPoolInTheUnschedulableTimeout(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("spot", 20)
		s.deployment("ondemand", 0)
		s.settle(sizes{"spot": 20})
		s.start(impatient(fixture.Priority(s.ns, 20, "spot", "ondemand"), fallbackTimeout), sizes{"spot": 20, "ondemand": 0})

		lost := time.Now()
		s.must(pool.Lose(s.ctx))
		s.awaitCounts(sizes{"spot": 1, "ondemand": 20}, sizes{"ondemand": 20})
		s.expectSubstitutes(lost, 20, 20)
		s.expectVerdict("spot", "UnschedulableTimeout")
		s.expectCause("Unschedulable", schedulerWords)
	})
}

func TestFallbackPastThreeEmptyPools(t *testing.T) {
	run(t, func(s *scenario) {
		empty := []string{"a", "b", "c"}
		for _, name := range empty {
			s.starved(name)
		}
		s.deployment("d", 0)
		began := time.Now()
		s.create(impatient(fixture.Priority(s.ns, 6, append(empty, "d")...), 5*time.Second))
		s.awaitAvailable("d", 6)
		s.Logf("available after %.1f s", time.Since(began).Seconds())
		s.awaitCounts(sizes{"a": 1, "b": 1, "c": 1, "d": 6}, sizes{"d": 6})
		for _, name := range empty {
			s.expectVerdict(name, "UnschedulableTimeout")
		}
	})
}

func waitsForPromisedNode(s *scenario) {
	s.starved("spot")
	s.starved("gpu")
	s.deployment("ondemand", 0)
	s.create(impatient(fixture.Priority(s.ns, 2, "spot", "gpu", "ondemand"), fallbackTimeout))
	for _, c := range []struct{ target, next, source, promise, refusal string }{
		{"spot", "gpu", "cluster-autoscaler", "TriggeredScaleUp", "NotTriggerScaleUp"},
		{"gpu", "ondemand", "karpenter", "Nominated", "FailedScheduling"},
	} {
		// One pod's promise is dropped, and a disruption elsewhere has Karpenter speak of the other.
		s.tell(c.target, 1, c.source, c.promise, "a node is coming")
		if c.source == "karpenter" {
			s.tell(c.target, 1, c.source, c.refusal, "would schedule against uninitialized nodeclaim/gpu-x")
			s.tell(c.target, 2, "cluster-autoscaler", "NotTriggerScaleUp", "they are not its pods")
		}
		s.tell(c.target, 2, "default-scheduler", "FailedScheduling", "no node yet")
		s.mark()
		time.Sleep(fallbackTimeout + calm)
		s.expectUntouched(c.next, 0)

		s.tell(c.target, 2, c.source, c.refusal, "the pool is at its limit")
		s.awaitTarget(c.target, v1alpha1.TargetBlocked, c.refusal, "the pool is at its limit")
		s.expectVerdict(c.target, "Refused")
	}
	s.awaitAvailable("ondemand", 2)
}

func TestFallbackAtOnceFromRefusedPods(t *testing.T) {
	for kind, build := range workloadKinds {
		t.Run(kind, func(t *testing.T) {
			run(t, func(s *scenario) {
				// The pods name a priority class that does not exist.
				w := s.target("spot", s.pool("spot", fixture.Unlimited), 0)
				s.create(build(w))
				s.kubectl("patch", kind, "spot", "--type=merge", "-p", `{"spec": {"template": {"spec": {"priorityClassName": "missing"}}}}`)
				s.deployment("ondemand", 0)
				b := impatient(fixture.Priority(s.ns, 4, "spot", "ondemand"), time.Hour)
				b.Spec.Targets[0].ScaleTargetRef.Kind = kind
				s.create(b)
				s.awaitAvailable("ondemand", 4)
				s.expectVerdict("spot", "Refused")
				s.expectCause("FailedCreate", "PriorityClass")
			})
		})
	}
}

func TestFallbackWaitsForATargetsOwnTimeout(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.must(s.starved("gpu").AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.deployment("ondemand", 0)
		b := impatient(fixture.Priority(s.ns, 3, "gpu", "ondemand"), time.Second)
		b.Spec.Policy.Fallback.StartupTimeoutSeconds, b.Spec.Targets[0].StartupTimeoutSeconds = 1, new(int32(900))
		s.create(b)
		s.await("3 pods that load", func(now observe.Sample) bool { return now.Targets["gpu"].Pods == 3 })
		time.Sleep(2 * calm)
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Healthy, s.pods("gpu")...))
		s.settle(sizes{"gpu": 3})
		s.expectUntouched("ondemand", 0)
	})
}

func TestFallbackWaitsLongerEachTimeCapacityFails(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		// In the end capacity stays for this long each time, which is less than the wait has grown to.
		const stays = 7 * time.Second
		pool := s.deployment("spot", 1)
		s.deployment("ondemand", 0)
		b := impatient(fixture.Priority(s.ns, 1, "spot", "ondemand"), time.Second)
		b.Spec.Policy.Fallback.MaxReturnAfterSeconds = new(int32(3600))
		s.start(b, sizes{"spot": 1, "ondemand": 0})

		lose := func(wait int32) {
			s.must(pool.Lose(s.ctx))
			s.awaitCounts(sizes{"spot": 1, "ondemand": 1}, sizes{"ondemand": 1})
			s.eventually(func() error {
				switch have := s.targetStatus("spot"); {
				case have.Blocked == nil || have.Blocked.ProbeUpSince != nil:
					return errors.New("the loss has not been seen")
				case have.Memory.ReturnAfterSeconds != wait:
					return fmt.Errorf("want a wait of %d s, have %d", wait, have.Memory.ReturnAfterSeconds)
				}
				return nil
			})
		}
		for _, wait := range []int32{0, 5, 10} {
			lose(wait)
			restored := time.Now()
			s.must(pool.Add(s.ctx, fixture.Unlimited))
			s.settle(sizes{"spot": 1, "ondemand": 0})
			if after := time.Since(restored); after < time.Duration(wait)*time.Second {
				s.Fatalf("it returned after %s, want at least %d s", after, wait)
			}
		}
		lose(20)
		s.mark()
		for range 2 {
			s.must(pool.Add(s.ctx, fixture.Unlimited))
			s.awaitAvailable("spot", 1)
			time.Sleep(stays)
			lose(20)
		}
		s.expectUntouched("ondemand", 1)
	})
}
