package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func (s *scenario) awaitSpotAt(n int) {
	s.Helper()
	s.await(fmt.Sprintf("%d requested of spot", n), func(now observe.Sample) bool { return now.Targets["spot"].Requested == n })
}

// slowToStop makes spot a StatefulSet whose pods take that many seconds to go.
func (s *scenario) slowToStop(replicas int32, grace int64) *v1alpha1.Balancer {
	s.Helper()
	spot := s.target("spot", s.pool("spot", fixture.Unlimited), replicas)
	spot.Grace = grace
	s.create(spot.StatefulSet())
	s.deployment("ondemand", 0)
	b := fixture.Priority(s.ns, replicas, "spot", "ondemand")
	b.Spec.Targets[0].ScaleTargetRef.Kind = "StatefulSet"
	return b
}

func TestTerminatingPodsNeverCount(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.slowToStop(8, 150), sizes{"spot": 8})
		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 8})
		s.prefer("spot", "ondemand")
		s.awaitSpotAt(2)

		time.Sleep(70 * time.Second)
		if ready := s.kubectl("get", "statefulset", "spot", "-o", "jsonpath={.status.readyReplicas}"); ready != "8" {
			s.Fatalf("the StatefulSet reports %s ready, so it is not counting its terminating pods as scripted", ready)
		}
		if counted := s.targetStatus("spot").AvailableReplicas; counted != 0 {
			s.Errorf("%d terminating pods count", counted)
		}
		s.kubectl("delete", "pods", "--selector=target=spot", "--force", "--wait=false")
		s.settle(sizes{"spot": 8, "ondemand": 0})
		s.expectBounds(8, 10)
	})
}

// Each shrink is made while the pods of the first are still there, so it has not waited for them.
func TestTerminatingPodsDoNotHoldUpAScaleIn(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.slowToStop(8, 600), sizes{"spot": 8})
		for _, demand := range []int{4, 8, 3, 7, 2} {
			s.demand(demand)
			s.awaitSpotAt(demand)
		}
		s.awaitCondition(v1alpha1.ConditionReady, true)
		if pods := s.pods("spot"); len(pods) != 8 {
			s.Errorf("%d pods are left, want all 8", len(pods))
		}
		s.kubectl("delete", "pods", "--selector=target=spot", "--force", "--wait=false")
	})
}

// unseen makes changes while the workloads' controllers stand still.
func (s *scenario) unseen(change func()) {
	s.Helper()
	if *provider != "kwok" {
		s.Skip("needs a control plane of its own")
	}
	s.must(s.cluster.Signal("kube-controller-manager", syscall.SIGSTOP))
	defer func() { s.must(s.cluster.Signal("kube-controller-manager", syscall.SIGCONT)) }()
	change()
}

// expectCounted waits for a count, which must come from a look and not from waiting the doubt out.
func (s *scenario) expectCounted(target string, n int32) {
	s.Helper()
	s.within(30*time.Second, func() error {
		if have := s.targetStatus(target); have.AvailableReplicas < n || have.Memory.CreditLimit != nil {
			return fmt.Errorf("want %d to count in %s, have %+v", n, target, have)
		}
		return nil
	})
}

func TestDipInDemandThatIsSeenAsOneChange(t *testing.T) {
	runAlone(t, func(s *scenario) {
		s.start(s.spotFirst(20), sizes{"spot": 20})
		s.unseen(func() {
			for _, demand := range []int{12, 20} {
				s.demand(demand)
				s.awaitSpotAt(demand)
			}
			if have := s.targetStatus("spot"); have.AvailableReplicas != 12 {
				s.Errorf("%d count while 8 may be about to go", have.AvailableReplicas)
			}
		})
		s.expectCounted("spot", 20)
		s.settle(sizes{"spot": 20})
		s.mark()
		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 20})
		s.expectBounds(20, 25)
	})
}

func TestCapacityReturnsJustAsARoundEnds(t *testing.T) {
	runAlone(t, func(s *scenario) {
		// Only the controllers that will be frozen can make a new node ready, so the pool's node is there, under another label.
		pool, spare := s.starved("spot"), s.pool("spare", fixture.Unlimited)
		s.deployment("ondemand", 8)
		s.create(withFallback(fixture.Priority(s.ns, 8, "spot", "ondemand")))
		s.eventually(func() error {
			if b := s.targetStatus("spot").Blocked; b == nil || b.Phase != v1alpha1.ProbeRetrying || s.observer.Now().Targets["spot"].Pods != 2 {
				return fmt.Errorf("want a round of two probes, have %+v", b)
			}
			return nil
		})
		s.mark()
		s.unseen(func() {
			s.awaitSpotAt(1)
			s.kubectl("label", "nodes", "--selector", labels.FormatLabels(fixture.NodeSelector(spare.Name)), labels.FormatLabels(fixture.NodeSelector(pool.Name)))
			s.awaitAvailable("spot", 2)
		})
		s.expectCounted("spot", 8)
		s.settle(sizes{"spot": 8, "ondemand": 0})
		if fewest := s.record().Fewest(); fewest < 8 {
			s.Errorf("as few as %d were available", fewest)
		}
	})
}

func TestMoveBetweenPausedDeploymentsWithANewImage(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(8), sizes{"spot": 8})
		for _, name := range []string{"spot", "ondemand"} {
			s.editDeployment(name, func(spec *appsv1.DeploymentSpec) {
				spec.Paused, spec.Template.Spec.Containers[0].Image = true, fixture.MissingImage
			})
		}
		s.kubectl("wait", "deployment/spot", "--for=condition=Progressing=Unknown", "--timeout="+patience.String())
		s.prefer("ondemand", "spot")
		s.settle(sizes{"spot": 0, "ondemand": 8})
		s.prefer("spot", "ondemand")
		s.settle(sizes{"spot": 8, "ondemand": 0})
		s.expectBounds(8, 10)
	})
}

func TestBalancerOverABalancerOnFallback(t *testing.T) {
	run(t, func(s *scenario) {
		s.starved("spot")
		s.deployment("ondemand", 0)
		s.deployment("reserve", 0)
		inner := withFallback(fixture.Priority(s.ns, 8, "spot", "ondemand"))
		inner.Name = "inner"
		outer := fixture.Priority(s.ns, 8, "inner", "reserve")
		outer.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: inner.APIVersion, Kind: inner.Kind, Name: inner.Name}
		s.create(inner, outer)
		s.awaitCounts(sizes{"spot": 1, "ondemand": 8}, sizes{"ondemand": 8})
		s.awaitCondition(v1alpha1.ConditionReady, true, "total of 8")

		s.mark()
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(0)) })
		s.settle(sizes{"spot": 0, "ondemand": 0, "reserve": 8})
		// The inner Balancer's probes are outside the ceiling, and it takes a moment to pass a shrink on.
		s.expectBounds(8, 10+4+2)
	})
}
