package e2e

import (
	"errors"
	"strings"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

// steeringController replaces the scenario's controller with one that also serves its namespace's mutating webhooks.
func (s *scenario) steeringController() {
	s.Helper()
	flags := s.steerThrough(1)[0]
	s.must(s.controller.Kill())
	s.controller = s.another("steering", cluster.ControllerOptions{Args: flags})
}

// dyingController replaces the controller with one that is killed at each write to
// a pod: by turns just before the API server gets it, and just after that has stored it.
func (s *scenario) dyingController() (deaths *atomic.Int64) {
	between, dying := s.proxiedController("dying")

	deaths = &atomic.Int64{}
	struck, stopped := make(chan struct{}, 1), make(chan struct{})
	arm := func() {
		between.Set(proxy.Fault{Kind: []proxy.Kind{proxy.Conflict, proxy.LoseReply}[deaths.Load()%2], Share: 1, Match: func(path string) bool {
			// An eviction is only ever a dry run.
			if !strings.Contains(path, "/namespaces/"+s.ns+"/pods") || strings.HasSuffix(path, "/eviction") {
				return false
			}
			_ = dying.Kill() // it may be dead already
			select {
			case struck <- struct{}{}:
			default:
			}
			return true
		}})
	}
	// The dry runs come first, and store nothing.
	s.kubectl("wait", "balancer/web", "--for=jsonpath={.status.targets[0].memory.overlay}", "--timeout="+patience.String())
	arm()
	go func() {
		defer close(stopped)
		for range struck {
			deaths.Add(1)
			if arm(); dying.Start() != nil {
				return
			}
		}
	}()
	s.Cleanup(func() {
		between.Set(proxy.Fault{})
		close(struck)
		<-stopped
	})
	return deaths
}

func workloadWithTheControllerKilledAtEachWrite(s *scenario) {
	s.needsSimulatedNodes()
	s.ownDeployment(3)
	b, _ := s.twoToOne()
	b.Spec.Paused = true
	s.create(b)
	deaths := s.dyingController()
	s.mark()
	s.expectReported(3)
	expectStarts := s.countStarts()
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Paused = false })
	s.restAt(sizes{"spot": 2, "ondemand": 1})
	expectStarts(3, 3)
	s.expectBounds(3, 4)
	// A creation, a cost and a hand-in for each pod.
	if s.Logf("killed %d times", deaths.Load()); deaths.Load() < 18 {
		s.Error("want a death before and after each write")
	}
}

func workloadWithoutItsController(s *scenario) {
	s.steeringController()
	pools := s.onSpotFirst(fixture.Priority(s.ns, 0, "spot", "ondemand"), 2)
	s.must(s.controller.Kill())
	s.kubectl("scale", "deployment/web", "--replicas=3")
	s.awaitPools(sizes{"spot": 2, "none": 1})
	s.ship("web", "v2", fixture.Healthy)
	s.pluginSays("balancer status web --wait --timeout 1s", false, "not Ready within")
	s.awaitPools(sizes{"none": 3})
	s.must(s.checkServing("v2", 3))

	// It is left with a standby and a pod that wait for spot nodes, and the Balancer goes while it is down.
	s.must(pools["spot"].Lose(s.ctx))
	s.must(s.controller.Start())
	s.awaitPools(sizes{"none": 3, "waiting standby spot": 1})
	s.awaitSteering()
	s.kubectl("scale", "deployment/web", "--replicas=5")
	s.eventually(func() error {
		if have := s.poolsNow(); have["waiting spot"] != 2 || have["waiting standby spot"] == 0 {
			return errors.New("want two pods and a standby that wait for spot")
		}
		return nil
	})
	s.must(s.controller.Kill())
	s.kubectl("delete", "balancer/web")
	s.must(s.controller.Start())
	s.awaitPools(sizes{"none": 5})
}

// leftByAd07f33 builds what that release made of a Deployment of 6: two copies, and the Deployment itself empty.
// The copy for spot is at v1. The one for on-demand nodes and the Deployment are at the given version.
func (s *scenario) leftByAd07f33(version string, fault fixture.Fault, spot, onDemand int32) (*v1alpha1.Balancer, map[string]fixture.Pool) {
	s.steeringController()
	s.must(s.controller.Kill())
	s.ownDeployment(0)
	b, pools := s.twoToOne()
	workload := s.workloadNow()
	for name, replicas := range map[string]int32{"spot": spot, "ondemand": onDemand} {
		c := s.target("web", pools[name], replicas).Deployment()
		c.Name, c.OwnerReferences = "web-"+name, []metav1.OwnerReference{*metav1.NewControllerRef(workload, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		c.Spec.Selector.MatchLabels[poolLabel], c.Spec.Template.Labels[poolLabel] = name, name
		surgeOnly(&c.Spec)
		s.create(c)
	}
	s.settle(sizes{"web-spot": int(spot), "web-ondemand": int(onDemand)})
	if version != "v1" {
		s.ship("web", version, fault)
		s.ship("web-ondemand", version, fault)
	}
	b.Spec.Replicas = new(int32(6))
	return withFallback(b), pools
}

func (s *scenario) upgradeCopies(b *v1alpha1.Balancer) {
	s.create(b)
	s.mark()
	s.must(s.controller.Start())
}

func (s *scenario) expectCopiesEmptied(want sizes) {
	s.Helper()
	s.awaitOutput(`["web-ondemand","web-spot"];`, "get", "balancer/web", "-o", "jsonpath={.status.workload.emptyCopies};{.status.workload.retired}")
	s.awaitDeployments("web web-ondemand web-spot")
	s.awaitPools(want)
	s.pluginSays("balancer status web", true, "can be deleted: web-ondemand, web-spot")
	if out := s.kubectl("patch", "deployment/web", "-p", `{"spec": {"replicas": 0}}`); !mentions(out, "stays at 6") {
		s.Errorf("want replicas: 0 to change nothing, have %s", out)
	}
	s.awaitPools(want)
	s.expectBounds(6, 12)
}

func upgradeOfCopiesAtRest(s *scenario) {
	b, _ := s.leftByAd07f33("v1", fixture.Healthy, 4, 2)
	s.upgradeCopies(b)
	s.expectCopiesEmptied(sizes{"spot": 4, "ondemand": 2})
	s.expectBounds(6, 8)
}

func upgradeOfCopiesInFallback(s *scenario) {
	b, pools := s.leftByAd07f33("v1", fixture.Healthy, 1, 6)
	s.must(pools["spot"].Lose(s.ctx))
	s.upgradeCopies(b)
	s.expectCopiesEmptied(sizes{"ondemand": 6, "waiting standby spot": 1})
}

func upgradeOfCopiesInMidRelease(s *scenario) {
	b, _ := s.leftByAd07f33("v2", fixture.CrashLoop, 4, 2)
	s.upgradeCopies(b)
	s.eventually(func() error {
		if s.workloadNow().Status.UnavailableReplicas == 0 {
			return errors.New("want the Deployment to try its broken template")
		}
		return nil
	})
	s.ship("web", "v3", fixture.Healthy)
	s.expectCopiesEmptied(sizes{"spot": 4, "ondemand": 2})
	s.must(s.checkServing("v3", 6))
}
