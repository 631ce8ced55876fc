package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// Between two tries a kubelet reports either the last failure or its own back-off, so each fault has two reasons.

func TestRealFallbackFromFailedPull(t *testing.T) {
	run(t, func(s *scenario) { fallBackFromRealFault(s, fixture.ImagePull, "ErrImagePull", "ImagePullBackOff") })
}

func TestRealFallbackFromCrashLoop(t *testing.T) {
	run(t, func(s *scenario) { fallBackFromRealFault(s, fixture.CrashLoop, "Error", "CrashLoopBackOff") })
}

// fallBackFromRealFault asks for 4 replicas of a broken spot, and mends it once ondemand serves them.
func fallBackFromRealFault(s *scenario, fault fixture.Fault, reasons ...string) {
	mended := s.server("spot", s.pool("spot", fixture.Unlimited), 0)
	broken := mended
	broken.Fault = fault
	s.create(broken.Deployment(), s.server("ondemand", s.pool("ondemand", fixture.Unlimited), 0).Deployment())
	s.start(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), sizes{"spot": 0, "ondemand": 0})

	asked := time.Now()
	s.demand(4)
	s.awaitCounts(sizes{"spot": 1, "ondemand": 4}, sizes{"ondemand": 4})
	s.expectSubstitutes(asked, 4, 4)
	s.expectCause("", "container app", broken.Template().Spec.Containers[0].Image)
	if have := s.targetStatus("spot").Reason; !slices.Contains(reasons, have) {
		s.Errorf("spot is blocked for the reason %q, want one of %q", have, reasons)
	}

	traffic := s.startTraffic()
	s.mark()
	s.editDeployment("spot", func(spec *appsv1.DeploymentSpec) { spec.Template = mended.Template() })
	s.settle(sizes{"spot": 4, "ondemand": 0})
	// Up to 4 probes are outside the ceiling.
	s.expectBounds(4, 8)
	s.awaitCondition(v1alpha1.ConditionFallbackActive, false)
	traffic.expectNoLoss()
}

// A container with no readiness probe is ready between its crashes.
func TestRealFallbackFromPodsThatAreReadyBetweenCrashes(t *testing.T) {
	run(t, func(s *scenario) {
		broken := s.target("spot", s.pool("spot", fixture.Unlimited), 0)
		broken.Fault = fixture.Flap
		s.create(broken.Deployment())
		s.deployment("ondemand", 0)
		b := fixture.Priority(s.ns, 0, "spot", "ondemand")
		b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: longTimeout}
		s.start(b, sizes{"spot": 0, "ondemand": 0})

		asked := time.Now()
		s.demand(4)
		time.Sleep(longTimeout * time.Second)
		since := s.awaitTarget("spot", v1alpha1.TargetBlocked).Blocked.Since
		s.Logf("blocked after %.0f s", since.Sub(asked).Seconds())
		// Two crashes show what the pods are, and the kubelet waits up to 10 s between them.
		if latest := asked.Add(longTimeout*time.Second + 10*time.Second + 4**podStart); since.After(latest) {
			s.Errorf("want it blocked within %.0f s", latest.Sub(asked).Seconds())
		}
		s.awaitCounts(sizes{"spot": 1, "ondemand": 4}, sizes{"ondemand": 4})

		// A new probe has no history, and restarts the most often.
		s.mark()
		s.kubectl("delete", "pods", "--selector=target=spot")
		s.await("three restarts of the probe", func(observe.Sample) bool {
			return slices.ContainsFunc(s.pods("spot"), func(pod corev1.Pod) bool {
				return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount >= 3 && !observe.Available(&pod)
			})
		})
		s.expectUntouched("ondemand", 4)
		if s.record().From(func(at observe.Sample) bool { return at.Targets["spot"].Available > 0 }) == nil {
			s.Error("the probe was never ready, so this shows nothing")
		}
	})
}

// workers names the two, the leader's last.
func (s *scenario) workers() []string {
	s.Helper()
	workers := strings.Fields(s.admin("get", "nodes", "--selector=!"+controlPlaneLabel, "-o", "jsonpath={.items[*].metadata.name}"))
	if s.leader().Spec.NodeName == workers[0] {
		slices.Reverse(workers)
	}
	return workers
}

// serversOnAWorkerEach runs n servers in spot and returns its pool, which is the worker that the leader is not on.
func (s *scenario) serversOnAWorkerEach(n int32) fixture.Pool {
	s.Helper()
	workers := s.workers()
	spot := s.poolOn("spot", workers[0])
	s.create(s.server("spot", spot, n).Deployment(), s.server("ondemand", s.poolOn("ondemand", workers[1]), 0).Deployment())
	s.settle(sizes{"spot": int(n)})
	return spot
}

// Nothing drains the worker. It gets 30 s of notice, as on GKE and AKS, and then every process on it stops.
func TestRealReclaimWithNotice(t *testing.T) {
	runAlone(t, func(s *scenario) {
		spot := s.serversOnAWorkerEach(6)
		traffic := s.startTraffic()
		s.start(fixture.OnSpot(fixture.Priority(s.ns, 6, "spot", "ondemand")), sizes{"spot": 6, "ondemand": 0})

		func() {
			s.must(spot.Warn(s.ctx))
			defer s.admin("taint", "node", spot.Node, fixture.Notice+"-")
			time.Sleep(3 * *podStart)
			s.must(s.cluster.Engine(s.ctx, "pause", spot.Node))
			defer func() { s.must(s.cluster.Engine(s.ctx, "unpause", spot.Node)) }()
			time.Sleep(10 * time.Second)
			s.awaitCounts(sizes{"spot": 1, "ondemand": 6}, sizes{"ondemand": 6})
			r := s.expectBounds(6, 12)
			s.Logf("all replaced after %.1f s", r.From(func(at observe.Sample) bool { return at.Targets["ondemand"].Available == 6 })[0].At.Sub(r[0].At).Seconds())
			traffic.expectNoLoss()
			s.mark()
		}()

		s.settle(sizes{"spot": 6, "ondemand": 0})
		s.expectBounds(6, 10)
		traffic.expectNoLoss()
	})
}

// The Deployment has one pod and no PodDisruptionBudget. The worker that the leader is on has room for the replacement.
func TestRealDrainOfALoneReplica(t *testing.T) {
	runAlone(t, func(s *scenario) {
		workers := s.workers()
		pool := s.poolOn("all", workers[0])
		s.create(s.server("web", pool, 1).Deployment())
		s.settle(sizes{"web": 1})
		pool.Node = workers[1]
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.initialize("--no-pools")
		s.pluginSays(pluginWait(), true)
		traffic := s.startTraffic()
		s.mark()

		s.Cleanup(func() { s.admin("uncordon", workers[0]) })
		s.drain(workers[0])
		s.settle(sizes{"web": 1})
		s.expectBounds(1, 2)
		traffic.expectNoLoss()
	})
}

// Each target has one worker, so the drain can go on only as replicas fall back to the other.
func TestRealDrainWithDisruptionBudget(t *testing.T) {
	runAlone(t, func(s *scenario) {
		worker := s.serversOnAWorkerEach(4).Node
		s.budget("--min-available=3")
		traffic := s.startTraffic()
		s.start(withFallback(fixture.Priority(s.ns, 4, "spot", "ondemand")), sizes{"spot": 4, "ondemand": 0})

		s.Cleanup(func() { s.admin("uncordon", worker) })
		s.drain(worker)
		s.awaitCounts(sizes{"spot": 1, "ondemand": 4}, sizes{"ondemand": 4})
		s.expectBounds(3, 8)
		s.expectCause("Unschedulable", schedulerWords)
		traffic.expectNoLoss()

		s.mark()
		s.admin("uncordon", worker)
		s.settle(sizes{"spot": 4, "ondemand": 0})
		s.expectBounds(4, 8)
		traffic.expectNoLoss()
	})
}

// leader is the controller's pod that holds the Lease.
func (s *scenario) leader() *corev1.Pod {
	s.Helper()
	var pod corev1.Pod
	s.eventually(func() error {
		var lease coordinationv1.Lease
		s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: cluster.ControllerNamespace, Name: "evenkeel"}, &lease))
		name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		return s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: cluster.ControllerNamespace, Name: name}, &pod)
	})
	return &pod
}

func TestRealLeaderKilledInMidMove(t *testing.T) {
	runAlone(t, func(s *scenario) {
		b := s.servers(6)
		b.Spec.Policy.Easing = fixture.Easing("1", "0")
		s.start(b, sizes{"spot": 6, "ondemand": 0})
		traffic, leader := s.startTraffic(), s.leader()

		s.prefer("ondemand", "spot")
		s.awaitAvailable("ondemand", 1)
		s.must(s.cluster.KillContainer(s.ctx, leader))
		killed, left := time.Now(), s.observer.Now().Targets["spot"].Requested
		if left < 2 {
			s.Fatal("the move was over before the kill")
		}
		s.await("another step", func(now observe.Sample) bool { return now.Targets["spot"].Requested < left })
		s.Logf("the move went on %.0f s after the kill", time.Since(killed).Seconds())
		s.settle(sizes{"spot": 0, "ondemand": 6})
		s.expectBounds(6, 7)
		traffic.expectNoLoss()

		s.eventually(func() error {
			const bySIGKILL = 137
			s.must(s.cluster.Client.Get(s.ctx, client.ObjectKeyFromObject(leader), leader))
			if c := leader.Status.ContainerStatuses[0]; !c.Ready || c.LastTerminationState.Terminated == nil || c.LastTerminationState.Terminated.ExitCode != bySIGKILL {
				return fmt.Errorf("want the old leader ready again after a SIGKILL, have %v", &c)
			}
			return nil
		})
	})
}
