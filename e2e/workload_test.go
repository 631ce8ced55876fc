package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// thereAndBack takes a running Deployment of 12 to spot nodes, to on-demand nodes, back, and away from Evenkeel.
func (s *scenario) thereAndBack() {
	s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=12")
	s.kubectl("autoscale", "deployment/web", "--min=12", "--max=20")
	if out := s.kubectl("balancer", "init", "web", "--preset=karpenter"); !mentions(out, "PodDisruptionBudget web allows no eviction") {
		s.Errorf("want init to tell of the budget, have:\n%s", out)
	}
	b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot", "ondemand"))
	s.mark()
	s.expectReported(12)
	original, expectStarts := s.workloadNow(), s.countStarts()
	s.create(b)
	s.restAt(sizes{"spot": 12})
	if realNodes() {
		// Each real node is in both pools.
		expectStarts(0, 0)
	} else {
		expectStarts(12, 12)
	}
	for _, order := range [][]string{{"ondemand", "spot"}, {"spot", "ondemand"}} {
		s.prefer(order...)
		s.restAt(sizes{order[0]: 12})
		expectStarts(12, 12)
	}
	s.expectCondition(v1alpha1.ConditionConflict, false)
	if b := s.balancer(); b.Spec.Replicas != nil || b.Generation != 3 || b.Status.Selector != "app=web,target=web" {
		s.Errorf("the Balancer was written, or lacks the workload's selector: %+v", b)
	}
	s.kubectl("delete", "balancer/web")
	s.awaitPools(sizes{"spot": 12})
	s.expectBounds(12, 15)
	if now := s.workloadNow(); now.Generation != original.Generation || !equality.Semantic.DeepEqual(now.Spec, original.Spec) || !maps.Equal(now.Annotations, original.Annotations) {
		s.Errorf("the Deployment was\n%v\nand is now\n%v", original, now)
	}
	s.awaitDeployments("web")
}

func TestWorkloadThereAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(12)
		s.thereAndBack()
	})
}

func TestRealWorkloadThereAndBack(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(12)
		traffic := s.startTraffic()
		s.thereAndBack()
		traffic.expectNoLoss()
	})
}

// onAnyOf keeps a Deployment's pods to the nodes of some pools.
func onAnyOf(pools map[string]fixture.Pool) func(*appsv1.DeploymentSpec) {
	return func(spec *appsv1.DeploymentSpec) {
		selector := &corev1.NodeSelector{}
		for _, pool := range pools {
			for key := range fixture.NodeSelector(pool.Name) {
				selector.NodeSelectorTerms = append(selector.NodeSelectorTerms,
					corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpExists}}})
			}
		}
		spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}}
		spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	}
}

func TestWorkloadPodsJoinThePoolsThatTheyRunIn(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		b, pools := s.twoToOne()
		s.ownDeployment(12, onAnyOf(pools))
		var onSpot int64
		for _, pod := range s.pods("web") {
			if strings.HasPrefix(pod.Spec.NodeName, pools["spot"].Name) {
				onSpot++
			}
		}
		b.Spec.Policy.Proportions.TargetProportions = map[string]int64{"spot": onSpot, "ondemand": 12 - onSpot}
		s.planSays(s.yamlOf(b), "12 pods already run in a pool", "follows its Deployment, which has 12", "No target would be scaled")
		expectStarts := s.countStarts()
		s.balance(b, sizes{"spot": int(onSpot), "ondemand": 12 - int(onSpot)})
		expectStarts(0, 0)

		// A new name is the same pool, and a new overlay is not.
		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Targets[0].Overlay.Labels = map[string]string{"tier": "steady"}
			spec.Targets[1].Name, spec.Policy.Proportions.TargetProportions = "spo", map[string]int64{"spo": onSpot, "ondemand": 12 - onSpot}
		})
		s.restAt(sizes{"spo": int(onSpot), "ondemand": 12 - int(onSpot)})
		expectStarts(12-onSpot, 12-onSpot)
		s.expectBounds(12, 15)
	})
}

func (s *scenario) planSays(file string, words ...string) {
	s.Helper()
	if out, err := s.tryKubectl(file, "balancer", "plan", "-f", "-"); err != nil || !mentions(strings.Join(strings.Fields(out), " "), words...) {
		s.Fatalf("want a plan with %q, have %v:\n%s", words, err, out)
	}
}

func TestWorkloadKeepsItsSplit(t *testing.T) {
	t.Parallel()
	for _, processes := range []int{1, 2} {
		t.Run(fmt.Sprint(processes), func(t *testing.T) {
			run(t, func(s *scenario) {
				if processes > 1 {
					// Neither leads, since they have no right to that Lease. The shared controller does the rest.
					for i, flags := range s.steerThrough(processes) {
						s.another(fmt.Sprint(i), cluster.ControllerOptions{Args: append(flags, "--leader-elect", "--leader-election-namespace", s.ns)})
					}
				}
				s.ownDeployment(12)
				b, _ := s.twoToOne()
				s.balance(b, sizes{"spot": 8, "ondemand": 4})
				s.awaitSteering()
				expectStarts := s.countStarts()

				s.ship("web", "v2", fixture.Healthy)
				s.kubectl("rollout", "status", "deployment/web", "--timeout="+patience.String())
				s.restAt(sizes{"spot": 8, "ondemand": 4})
				expectStarts(12, 13)
				s.kubectl("scale", "deployment/web", "--replicas=60")
				s.restAt(sizes{"spot": 40, "ondemand": 20})
				expectStarts(48, 49)
				s.expectNoWrites(func() {})
				s.kubectl("scale", "deployment/web", "--replicas=6")
				s.restAt(sizes{"spot": 4, "ondemand": 2})
				expectStarts(0, 1)
				s.kubectl("scale", "deployment/web", "--replicas=0")
				s.restAt(sizes{})
				expectStarts(0, 0)
			})
		})
	}
}

func TestWorkloadWithNoWebhookIsMovedOnce(t *testing.T) {
	run(t, func(s *scenario) {
		s.unsteered()
		s.ownDeployment(3)
		b, _ := s.twoToOne()
		b.Spec.Policy.Easing = fixture.Easing("100%", "0")
		s.balance(b, sizes{"spot": 2, "ondemand": 1})
		expectStarts := s.countStarts()
		s.kubectl("scale", "deployment/web", "--replicas=6")
		s.restAt(sizes{"spot": 4, "ondemand": 2})
		expectStarts(6, 6)

		// The successor of an evicted pod would need moving too.
		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Policy.Easing, spec.Policy.Proportions.TargetProportions["spot"] = fixture.Easing("0", "1"), 1
		})
		s.awaitCondition(v1alpha1.ConditionReady, false, "PodWriteFailed", "does not steer")
		expectStarts(0, 0)
	})
}

func TestWorkloadBeyondItsPools(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(0)
		b, _ := s.twoToOne()
		b.Spec.Targets[0].MinReplicas, b.Spec.Targets[0].MaxReplicas, b.Spec.Targets[1].MaxReplicas = new(int64(1)), new(int64(1)), new(int64(2))
		s.balance(b, sizes{})
		expectStarts := s.countStarts()
		s.kubectl("scale", "deployment/web", "--replicas=5")
		s.restAt(sizes{"spot": 2, "ondemand": 1, "none": 2})
		s.expectCondition(v1alpha1.ConditionScalingLimited, true, "No pool has room for 2 of the 5")
		s.expectNoWrites(func() { s.kubectl("get", "pods") })
		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.restAt(sizes{"spot": 2, "ondemand": 1})
		expectStarts(5, 5)
	})
}

func TestWorkloadThatMustNotRunTwice(t *testing.T) {
	t.Parallel()
	for why, change := range map[string]func(*appsv1.DeploymentSpec){
		"Recreate": func(spec *appsv1.DeploymentSpec) { spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType },
		"PersistentVolumeClaim data": func(spec *appsv1.DeploymentSpec) {
			claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
			spec.Template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		},
	} {
		t.Run(why, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.needsSimulatedNodes()
				s.apply(strings.ReplaceAll(`
{apiVersion: v1, kind: PersistentVolume, metadata: {name: NS}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, "NS", s.ns))
				s.Cleanup(func() { s.kubectl("delete", "pv", s.ns, "--wait=false") })
				s.ownDeployment(1, change)
				if out := s.kubectl("balancer", "init", "web", "--preset=karpenter"); !mentions(out, "must not run twice", why) {
					s.Errorf("want init to tell of it, have:\n%s", out)
				}
				b, pools := s.overlaid(fixture.OnSpot(fixture.Priority(s.ns, 0, "spot", "ondemand")))
				b.Spec.Policy.Fallback.UnschedulableTimeoutSeconds = new(int32(2))
				s.balance(b, sizes{"none": 1})
				s.expectCondition(v1alpha1.ConditionReady, true, "must not run twice", why)
				s.kubectl("delete", "pods", "--all")
				s.restAt(sizes{"spot": 1})
				s.must(pools["spot"].Lose(s.ctx))
				s.restAt(sizes{"ondemand": 1})
				for _, sample := range s.record() {
					if sample.Targets["web"].Pods > 1 {
						s.Fatal("it ran twice")
					}
				}
			})
		})
	}
}

func TestWorkloadWithOnePodForEachHost(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		b, pools := s.twoToOne()
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.ownDeployment(3, onAnyOf(pools), func(spec *appsv1.DeploymentSpec) {
			spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
			spec.Template.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": fixture.App}}},
			}}
		})
		s.balance(b, sizes{"spot": 2, "ondemand": 1})
		expectStarts := s.countStarts()
		for _, version := range []string{"v2", "v3"} {
			s.ship("web", version, fixture.Healthy)
			s.kubectl("rollout", "status", "deployment/web", "--timeout="+patience.String())
			s.restAt(sizes{"spot": 2, "ondemand": 1})
			expectStarts(3, 3)
		}

		// It is moved only once the Balancer lets a pod stop first, and a budget can refuse that.
		s.must(pools["ondemand"].Add(s.ctx, fixture.Unlimited))
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Proportions.TargetProportions["ondemand"] = 4 })
		s.restAt(sizes{"spot": 2, "ondemand": 1})
		s.expectCondition(v1alpha1.ConditionReady, true, "maxSurge is 0", "never moved")
		s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=3")
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = fixture.Easing("0", "1") })
		s.awaitCondition(v1alpha1.ConditionReady, false, "Moving", "disruption budget")
		s.kubectl("delete", "poddisruptionbudget/web")
		s.restAt(sizes{"spot": 1, "ondemand": 2})
		expectStarts(1, 1)
		s.expectBounds(2, 3)
	})
}

func TestWorkloadKeepsPodsThatMayNotBeDisrupted(t *testing.T) {
	run(t, func(s *scenario) {
		s.ownDeployment(3)
		pinned := s.pods("web")[0].Name
		s.kubectl("annotate", "pod", pinned, "karpenter.sh/do-not-disrupt=true")
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
		s.needsSimulatedNodes()
		s.balance(b, sizes{"spot": 2, "none": 1})
		s.kubectl("annotate", "pod", pinned, "karpenter.sh/do-not-disrupt-")
		s.restAt(sizes{"spot": 3})
	})
}

func TestWorkloadWhoseOverlayIsRefused(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(0)
		s.kubectl("create", "priorityclass", s.ns, "--value=1")
		s.Cleanup(func() { s.kubectl("delete", "priorityclass", s.ns) })
		b, _ := s.twoToOne()
		b = patched(b, `{"spec": {"priorityClassName": "`+s.ns+`", "containers": [{"name": "app", "resources": {"limits": {"cpu": "2"}}}]}}`)
		s.balance(b, sizes{})
		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.restAt(sizes{"spot": 2, "ondemand": 1})

		// Admission changes under an overlay that is in use.
		s.apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: "1"}}]}}`)
		time.Sleep(time.Second) // the API server's own cache
		s.kubectl("scale", "deployment/web", "--replicas=6")
		s.awaitPools(sizes{"spot": 2, "ondemand": 4})
		s.awaitTarget("spot", v1alpha1.TargetUnknown, "OverlayRefused", "maximum cpu usage")
		s.kubectl("delete", "limitrange/small")
		s.restAt(sizes{"spot": 4, "ondemand": 2})
	})
}

func TestWorkloadUnderAQuota(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(2)
		s.kubectl("create", "quota", "pods", "--hard=pods=3")
		s.kubectl("wait", "quota/pods", "--for=jsonpath={.status.used.pods}=2", "--timeout="+patience.String())
		b, pools := s.overlaid(fixture.Priority(s.ns, 0, "spot", "ondemand"))
		s.must(pools["spot"].Lose(s.ctx))
		s.create(b)
		s.awaitPools(sizes{"none": 2, "waiting standby spot": 1})

		// The standby has the last of the quota, and gives way.
		s.kubectl("scale", "deployment/web", "--replicas=3")
		s.awaitPools(sizes{"none": 2, "waiting spot": 1})
		s.kubectl("delete", "balancer/web")
		s.awaitPools(sizes{"none": 3})
	})
}

func TestWorkloadOfABalancerThatSetsItsSize(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		b, _ := s.twoToOne()
		b.Spec.Replicas, b.Spec.Policy.Easing = new(int32(3)), fixture.Easing("100%", "0")
		s.create(b.DeepCopy())
		s.awaitCondition(v1alpha1.ConditionReady, false, "WorkloadNotFound", "spec.workloadRef", "Deployment web does not exist")
		manifest := s.helm("template", "web", testChart, "--set", "replicas=0")
		s.apply(manifest)
		s.restAt(sizes{"spot": 2, "ondemand": 1})
		s.expectCondition(v1alpha1.ConditionReady, true, "manifest of Deployment web sets replicas")

		s.mark()
		for _, flags := range [][]string{nil, {"--server-side", "--force-conflicts"}} {
			if out := s.apply(manifest, flags...); !mentions(out, "Warning", "stays at 3") {
				s.Errorf("want a warning, have %s", out)
			}
		}
		s.demand(6)
		s.restAt(sizes{"spot": 4, "ondemand": 2})
		s.expectBounds(3, 7)

		second := b.DeepCopy()
		second.Name = "younger"
		s.create(second)
		s.eventually(func() error {
			return checkCondition(s.balancerNamed("younger"), v1alpha1.ConditionConflict, true, "older Balancer web")
		})
		s.kubectl("delete", "balancer/younger")

		s.kubectl("autoscale", "deployment/web", "--min=6", "--max=9")
		s.awaitCondition(v1alpha1.ConditionConflict, true, "HorizontalPodAutoscaler web", "leave it on the Deployment")
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Replicas = nil })
		s.awaitCondition(v1alpha1.ConditionConflict, false)
		// The pods are idle, so the HPA would take back a size that was set by hand.
		s.kubectl("patch", "hpa/web", "-p", `{"spec": {"minReplicas": 9}}`)
		s.restAt(sizes{"spot": 6, "ondemand": 3})
	})
}

func TestWorkloadBesideATargetOfItsOwn(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(4)
		s.deployment("far", 0)
		b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
		b.Spec.Targets, b.Spec.Policy.Easing = append(b.Spec.Targets, fixture.Entry("far")), fixture.Easing("2", "0")
		s.planSays(s.yamlOf(b), "would be set to 4", "spot 0 4 4 4", "deployment/web 4 0 0 0", "Fewest available 4, most requested 6")
		s.balance(b, sizes{"spot": 4})
		expectStarts := s.countStarts()
		s.prefer("far", "spot")
		s.restAt(sizes{})
		s.settle(sizes{"web": 0, "far": 4})
		s.prefer("spot", "far")
		s.restAt(sizes{"spot": 4})
		s.settle(sizes{"web": 4, "far": 0})
		expectStarts(8, 8)
		s.expectBounds(4, 6)
	})
}
