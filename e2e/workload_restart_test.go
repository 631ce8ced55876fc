package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

// dyingController replaces the controller with one that is killed twice at each write to
// a copy: just before the API server gets it, and just after that has stored it.
func (s *scenario) dyingController() (dying *cluster.Controller, deaths *atomic.Int64) {
	s.must(s.controller.Kill())
	s.Cleanup(func() { s.must(s.controller.Start()) })
	between, err := proxy.Start(s.cluster.Config, 0)
	s.must(err)
	s.Cleanup(between.Close)
	kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	s.must(errors.Join(err, between.Redirect(kubeconfig)))
	dying, err = s.cluster.StartController(s.ctx, cluster.ControllerOptions{Name: "dying", Kubeconfig: kubeconfig, Args: []string{"--namespace", s.ns}})
	s.must(err)

	deaths = &atomic.Int64{}
	struck, stopped := make(chan struct{}, 1), make(chan struct{})
	// stored sums up what has been written to the copies, so that a write which changes nothing is let through.
	stored := func() (sum string) {
		var list appsv1.DeploymentList
		_ = s.cluster.Client.List(s.ctx, &list, client.InNamespace(s.ns)) // a failure only costs one more death
		for _, d := range list.Items {
			sum += fmt.Sprint(d.Name, d.Annotations, d.Spec.MinReadySeconds)
		}
		return sum
	}
	arm := func() {
		kind, before := []proxy.Kind{proxy.Conflict, proxy.LoseReply}[deaths.Load()%2], stored()
		between.Set(proxy.Fault{Kind: kind, Share: 1, Match: func(path string) bool {
			if !strings.Contains(path, "/namespaces/"+s.ns+"/deployments") || strings.HasSuffix(path, "/scale") || kind == proxy.LoseReply && stored() == before {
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
		s.must(dying.Kill())
	})
	return dying, deaths
}

func workloadWithTheControllerKilledAtEachWrite(s *scenario) {
	s.needsSimulatedNodes()
	dying, deaths := s.dyingController()
	s.ownDeployment(3)
	b, _ := s.twoToOne()
	// The API server gives this container its defaults.
	b.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(`{"spec": {"initContainers": [{"name": "warm", "image": "warm"}]}}`)}
	b.Spec.Policy.Easing = fixture.Easing("100%", "0")
	s.mark()
	s.create(b)
	s.settle(sizes{"web": 0, "web-spot": 2, "web-ondemand": 1})
	uids := s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.uid}")

	s.ship("web", "v2", fixture.Healthy)
	s.pluginSays(pluginWait(), true)
	s.must(s.checkServing("v2", 3))
	s.expectHistory("web-spot", "v1 v2")
	s.expectHistory("web-ondemand", "v1 v2")

	s.kubectl("patch", "deployment/web-spot", "-p", `{"spec": {"minReadySeconds": 1}}`)
	s.eventually(func() error {
		if s.deploymentNamed("web-spot").Spec.MinReadySeconds != 0 {
			return errors.New("the edit has not been put back")
		}
		return nil
	})
	s.expectNoWrites(func() {
		s.must(dying.Restart())
		time.Sleep(time.Second)
	})
	if now := s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.uid}"); now != uids {
		s.Fatalf("the Deployments were %s, and are %s", uids, now)
	}

	s.pluginSays("balancer release web --timeout "+patience.String(), true)
	s.awaitDeployments("web")
	s.awaitCondition(v1alpha1.ConditionReady, true)
	s.must(s.checkServing("v2", 3))
	s.expectBounds(3, 6)
	// Two creations, two updates, one edit put back and two deletions, at the least.
	if s.Logf("killed %d times", deaths.Load()); deaths.Load() < 14 {
		s.Error("want a death before and after each write")
	}
}
