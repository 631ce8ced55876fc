package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// These scenarios have what the twin test does not generate. In each, plain Kubernetes would lose nothing.

// patient has timeouts that outlast a scenario, so that only a scout can start a pod elsewhere.
func patient(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 3600}
	return b
}

func TestAPodThatFitsNoPoolStartsAsItsTemplateSays(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.deployment("web", 2)
		s.settle(sizes{"web": 2})
		b, _ := s.overlaid(patient(fixture.Priority(s.ns, 0, "spot", "ondemand")))
		s.create(b)
		s.awaitPools(sizes{"none": 2, "waiting standby spot": 1})
		s.awaitSteering()
		s.kubectl("delete", "pods", "--all")
		s.awaitPools(sizes{"none": 2, "waiting standby spot": 1})
	})
}

func TestAMissingReplicaStartsBesideABrokenRelease(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.onSpotFirst(patient(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2, surgeOnly)
		good := s.pods("web")[0]
		s.ship("web", "v2", fixture.ImagePull)
		s.awaitPools(sizes{"spot": 2, "waiting spot": 1})
		nodes, err := pools["spot"].Nodes(s.ctx)
		s.must(err)
		s.admin("cordon", nodes[0])
		s.kubectl("delete", "pod", good.Name)
		s.awaitPools(sizes{"spot": 1, "ondemand": 1, "waiting spot": 1})
	})
}

func TestASlowPodIsNeverDeleted(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]func(*appsv1.DeploymentSpec){"with a surge": surgeOnly, "with none": func(spec *appsv1.DeploymentSpec) {
		spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	}} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2, strategy)
				expectStarts := s.countStarts()
				s.editDeployment("web", func(spec *appsv1.DeploymentSpec) {
					fixture.StartIn(&spec.Template, 2*fallbackTimeout)
				})
				s.kubectl("rollout", "status", "deployment/web", "--timeout="+patience.String())
				// The second pod is known to work, so it may get a substitute.
				expectStarts(2, map[string]int64{"with a surge": 4, "with none": 2}[name])
			})
		})
	}
}

func TestAMovePreemptsNothing(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.kubectl("create", "priorityclass", s.ns, "--value=1000")
		s.Cleanup(func() { s.kubectl("delete", "priorityclass", s.ns) })
		s.ownDeployment(2, func(spec *appsv1.DeploymentSpec) { spec.Template.Spec.PriorityClassName = s.ns })
		b, _ := s.overlaid(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")))
		small := s.pool("spot-small", 2)
		b.Spec.Targets[0].Overlay = small.Overlay()
		s.create(s.target("low", small, 2).Deployment())
		s.settle(sizes{"low": 2})
		s.mark()
		s.create(b)
		s.awaitPools(sizes{"ondemand": 2, "waiting standby spot": 1})
		s.expectUntouched("low", 2)
		for _, pod := range s.pods("web") {
			if *pod.Spec.Priority != 1000 {
				s.Errorf("%s has the priority %d", pod.Name, *pod.Spec.Priority)
			}
		}
	})
}

func TestAProtectedPodStaysWhileItIsUnready(t *testing.T) {
	run(t, func(s *scenario) {
		s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 2)
		busy, expectStarts := s.pods("web")[0], s.countStarts()
		s.kubectl("annotate", "pod", busy.Name, "karpenter.sh/do-not-disrupt=true")
		time.Sleep(2 * time.Second) // a pod's conditions tell only of a readiness that has lasted
		s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, busy))
		s.awaitPools(sizes{"spot": 1, "waiting spot": 1})
		time.Sleep(2 * fallbackTimeout)
		expectStarts(0, 0)
	})
}

func TestAProbeLeavesTheQuotaToAnotherWorkload(t *testing.T) {
	t.Parallel()
	for kind, start := range map[string]func(*scenario){
		"Deployment": func(s *scenario) {
			s.deployment("other", 1)
			s.settle(sizes{"other": 1})
		},
		"Job": func(s *scenario) {
			s.kubectl("create", "job", "other", "--image="+fixture.Image)
			s.kubectl("wait", "job/other", "--for=jsonpath={.status.active}=1", "--timeout="+patience.String())
		},
	} {
		t.Run(kind, func(t *testing.T) {
			run(t, func(s *scenario) {
				pools := s.onSpotFirst(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), 1)
				s.must(pools["spot"].Lose(s.ctx))
				s.awaitPools(sizes{"ondemand": 1, "waiting standby spot": 1})
				s.kubectl("create", "quota", "pods", "--hard=pods=2")
				s.kubectl("wait", "quota/pods", "--for=jsonpath={.status.used.pods}=2", "--timeout="+patience.String())
				start(s)
			})
		})
	}
}

// zoned makes a pool's nodes, one in each of some zones. Its key is the scenario's own.
func (s *scenario) zoned(name string, zones ...string) (pool fixture.Pool) {
	s.Helper()
	pool = s.pool(name, 0)
	for _, zone := range zones {
		pool.Labels = map[string]string{s.ns: zone}
		s.must(pool.Add(s.ctx, fixture.Unlimited))
	}
	return pool
}

// spreadOver keeps the pods to some zones, and evenly so.
func (s *scenario) spreadOver(zones ...string) func(*appsv1.DeploymentSpec) {
	return func(spec *appsv1.DeploymentSpec) {
		pod := &spec.Template.Spec
		pod.Tolerations = []corev1.Toleration{{Key: fixture.Pool{}.Overlay().Tolerations[0].Key, Operator: corev1.TolerationOpExists}}
		pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: s.ns, Operator: corev1.NodeSelectorOpIn, Values: zones}},
		}}}
		pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: s.ns, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": fixture.App}},
		}}
	}
}

// awaitZones waits until the available pods are all that there are, but for those with no node, and are so many in each zone.
func (s *scenario) awaitZones(want sizes) {
	s.Helper()
	s.eventually(func() error {
		have := sizes{}
		for _, pod := range slices.DeleteFunc(s.pods("web"), func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
			node, err := s.cluster.Clientset.CoreV1().Nodes().Get(s.ctx, pod.Spec.NodeName, metav1.GetOptions{})
			if err != nil || !observe.Available(&pod) {
				return errors.Join(err, fmt.Errorf("%s is not available", pod.Name))
			}
			have[node.Labels[s.ns]]++
		}
		if !maps.Equal(have, want) {
			return fmt.Errorf("want the zones %v, have %v", want, have)
		}
		return nil
	})
}

func (s *scenario) overPools(b *v1alpha1.Balancer, pools ...fixture.Pool) *v1alpha1.Balancer {
	b.Spec.Replicas, b.Spec.Selector, b.Spec.WorkloadRef = nil, nil, &v1alpha1.WorkloadReference{Name: fixture.App}
	for i, pool := range pools {
		b.Spec.Targets[i] = v1alpha1.Target{Name: b.Spec.Targets[i].Name, Overlay: pool.Overlay()}
	}
	return b
}

// Counting every zone would leave the new pods waiting for the one that the template does not use.
func TestASpreadOverSomeZonesGrowsInAPatchedPool(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		b := s.overPools(fixture.Priority(s.ns, 0, "spot", "ondemand"), s.zoned("spot", "a", "b", "c"), s.zoned("ondemand", "a", "b", "c"))
		b.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(`{"metadata": {"annotations": {"tier": "cheap"}}}`)}
		s.ownDeployment(2, s.spreadOver("a", "b"))
		s.balance(b, sizes{"spot": 2})
		s.kubectl("scale", "deployment/web", "--replicas=6")
		s.restAt(sizes{"spot": 6})
		s.awaitZones(sizes{"a": 3, "b": 3})
	})
}

func TestAScaleInKeepsAHardSpreadBeforeTheSplit(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		b := s.overPools(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")), s.zoned("spot", "a"), s.zoned("ondemand", "a", "b", "c"))
		s.ownDeployment(6, s.spreadOver("a", "b", "c"))
		s.balance(b, sizes{"spot": 2, "ondemand": 4, "waiting standby spot": 1})
		s.expectCondition(v1alpha1.ConditionReady, true, "must stay spread over "+s.ns)
		s.eventually(func() error {
			costs := map[string]bool{}
			for _, pod := range s.pods("web") {
				costs[pod.Annotations[corev1.PodDeletionCost]] = true
			}
			return map[bool]error{false: errors.New("want a cost of its own on each pod")}[len(costs) >= 6]
		})
		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.awaitZones(sizes{"a": 1, "b": 1, "c": 1})
	})
}
