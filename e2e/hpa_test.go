package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/metricsapi"
)

// autoscale has the real HPA controller ask for one replica for each 10 of load.
func (s *scenario) autoscale(load int64) {
	s.Helper()
	s.autoscaleOn(load, 100, `{type: External, external: {metric: {name: `+metricsapi.Metric+`}, target: {type: AverageValue, averageValue: "10"}}}`)
}

func (s *scenario) autoscaleOn(load int64, most int, metric string) {
	s.Helper()
	if externalMetrics == nil {
		s.Skip("the API server cannot reach the test's metrics API")
	}
	externalMetrics.Set(s.ns, load)
	s.apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web}
  maxReplicas: ` + fmt.Sprint(most) + `
  metrics: [` + metric + `]
  behavior:
    scaleUp: {policies: [{type: Pods, value: 100, periodSeconds: 1}]}
    scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 100, periodSeconds: 1}]}
`)
	s.kubectl("wait", "hpa/web", "--for=condition=ScalingActive", "--timeout="+patience.String())
}

func TestHPADrivesBalancer(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(4)
		b.Spec.Targets[0].MaxReplicas = new(int64(15))
		s.start(b, sizes{"spot": 4})

		s.autoscale(200)
		s.settle(sizes{"spot": 15, "ondemand": 5})
		externalMetrics.Set(s.ns, 60)
		s.settle(sizes{"spot": 6, "ondemand": 0})
		s.expectBounds(4, 20)
		s.expectCondition(v1alpha1.ConditionConflict, false)
	})
}

// Each of the three extras keeps the pod count within the HPA's tolerance of 10%,
// where it copies /scale's status into the spec.
func TestHPADoesNotCreep(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 20)
		s.deployment("ondemand", 0)
		s.starved("reserve")
		s.settle(sizes{"spot": 20})
		b := withFallback(fixture.Priority(s.ns, 20, "spot", "ondemand", "reserve"))
		b.Spec.Policy.Easing = fixture.Easing("2", "0")
		s.start(b, sizes{"spot": 20})
		s.autoscale(200)
		versions := s.versions()
		const severalSyncs = 4 * time.Second

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(14)) })
		s.settle(sizes{"spot": 14, "ondemand": 6})

		s.prefer("reserve", "spot", "ondemand")
		// That is the second round of probes. Under an HPA none stands between rounds.
		s.awaitCounts(sizes{"reserve": 4}, nil)
		s.awaitCounts(sizes{"reserve": 0}, nil)

		s.prefer("spot", "ondemand", "reserve")
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromInt32(2))} })
		s.settle(sizes{"spot": 14, "ondemand": 8, "reserve": 0})
		time.Sleep(severalSyncs)

		for _, b := range versions() {
			if *b.Spec.Replicas != 20 {
				s.Fatalf("spec.replicas crept from 20 to %d", *b.Spec.Replicas)
			}
		}
		// The HPA was in charge all along.
		externalMetrics.Set(s.ns, 100)
		s.settle(sizes{"spot": 12, "ondemand": 0})
	})
}

// withSpare runs a demand of 4 and a spare of 2, in pods that each request a tenth of a core.
func (s *scenario) withSpare() {
	s.Helper()
	d := s.target("spot", s.pool("spot", fixture.Unlimited), 6).Deployment()
	d.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("1Mi")}
	b := fixture.Priority(s.ns, 4, "spot")
	b.Spec.Sizing = &v1alpha1.Sizing{Spare: new(intstr.FromInt32(2))}
	s.create(d)
	s.start(b, sizes{"spot": 6})
}

func TestHPAOnCPULeavesTheSpareOnTop(t *testing.T) {
	run(t, func(s *scenario) {
		s.withSpare()
		// At 50%, a load of 150m needs 3 pods, however many there are.
		s.autoscaleOn(150, 12, `{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}`)
		s.settle(sizes{"spot": 5})
		s.mark()
		time.Sleep(4 * time.Second)
		s.expectUntouched("spot", 5)
	})
}

func TestHPAOnMemoryMultipliesTheSpare(t *testing.T) {
	run(t, func(s *scenario) {
		s.withSpare()
		// Each pod is at 80% of the target, so alone the HPA would shrink. It asks for 80% of the 6, then of 7, and so on.
		s.autoscaleOn(0, 8, `{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 125}}}`)
		s.settle(sizes{"spot": 10})
	})
}

func TestHPAKubectlScaleAutoscaleAndWait(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(2), sizes{"spot": 2})

		s.kubectl("scale", "balancer", "web", "--current-replicas=2", "--replicas=5")
		s.kubectl("wait", "balancer/web", "--for=condition=Ready", "--timeout="+patience.String())
		if record := s.record(); record[len(record)-1].Available() != 5 {
			s.Fatalf("kubectl wait returned at %s, want 5 available", record[len(record)-1])
		}
		scale := s.kubectl("get", "balancer", "web", "--subresource=scale", "-o", "jsonpath={.spec.replicas} {.status.replicas} {.status.selector}")
		if want := "5 5 app=web"; scale != want {
			s.Errorf("/scale shows %q, want %q", scale, want)
		}

		s.kubectl("autoscale", "balancer", "web", "--min=8", "--max=10")
		s.settle(sizes{"spot": 8})
	})
}

func TestHPAKstatusFollowsBalancer(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 0)
		pool := s.starved("ondemand")
		b := fixture.Priority(s.ns, 2, "spot", "ondemand")
		versions := s.versions()
		s.start(b, sizes{"spot": 2})

		s.edit(func(spec *v1alpha1.BalancerSpec) {
			// In one step, so that no later one can run into the deadline on a busy cluster.
			spec.Policy.Easing = fixture.Easing("100%", "0")
			spec.Policy.Easing.ProgressDeadlineSeconds = new(int32(8))
			slices.Reverse(spec.Policy.Priorities.TargetOrder)
		})
		s.awaitCondition(v1alpha1.ConditionStalled, true)
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.settle(sizes{"spot": 0, "ondemand": 2})
		s.awaitCondition(v1alpha1.ConditionReady, true)

		var readings []kstatus.Status
		for _, b := range versions() {
			// Read each version as it was stored: the Go type would drop an empty status.
			var stored unstructured.UnstructuredList
			stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("BalancerList"))
			exact := &metav1.ListOptions{ResourceVersion: b.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
			s.must(s.cluster.Client.List(s.ctx, &stored, &client.ListOptions{Namespace: s.ns, Raw: exact}))
			result, err := kstatus.Compute(&stored.Items[0])
			s.must(err)
			readings = append(readings, result.Status)
		}
		if have, want := fmt.Sprint(slices.Compact(readings)), "[InProgress Current InProgress Failed InProgress Current]"; have != want {
			s.Fatalf("kstatus read %s, want %s", have, want)
		}
	})
}
