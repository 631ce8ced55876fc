package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// nearlyThree passes for an integer in an OpenAPI schema, and for none in Go.
var nearlyThree = math.Nextafter(3, 4)

func (s *scenario) claimWith(field string, value float64) *unstructured.Unstructured {
	s.Helper()
	claim := &unstructured.Unstructured{}
	s.must(claim.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ReplicaClaim", "metadata": {"namespace": %q, "name": "odd"},
		"spec": {"balancerName": "web", %q: %v}}`, v1alpha1.GroupVersion, s.ns, field, value)))
	return claim
}

func TestSchemaRefusesNumbersThatAreNearlyWhole(t *testing.T) {
	run(t, func(s *scenario) {
		objects := map[string]client.Object{}
		for field, patch := range map[string]string{
			"spec.replicas":                                    "replicas: N",
			"spec.targets[0].minReplicas":                      besideOndemand(targetYAML("spot", "spot", "minReplicas: N")),
			"spec.targets[0].maxReplicas":                      besideOndemand(targetYAML("spot", "spot", "maxReplicas: N")),
			"spec.policy.proportions.targetProportions":        weightsYAML("spot: N"),
			"spec.policy.fallback.startupTimeoutSeconds":       "policy: {fallback: {startupTimeoutSeconds: N}}",
			"spec.policy.fallback.probeReplicas":               "policy: {fallback: {startupTimeoutSeconds: 5, probeReplicas: N}}",
			"spec.policy.fallback.returnAfterSeconds":          "policy: {fallback: {startupTimeoutSeconds: 5, returnAfterSeconds: N}}",
			"spec.policy.fallback.maxReturnAfterSeconds":       "policy: {fallback: {startupTimeoutSeconds: 5, maxReturnAfterSeconds: N}}",
			"spec.policy.fallback.unschedulableTimeoutSeconds": "policy: {fallback: {startupTimeoutSeconds: 5, unschedulableTimeoutSeconds: N}}",
			"spec.targets[0].startupTimeoutSeconds":            besideOndemand(targetYAML("spot", "spot", "startupTimeoutSeconds: N")),
			"spec.policy.easing.maxSurge":                      "policy: {easing: {maxSurge: N}}",
			"spec.policy.easing.maxUnavailable":                "policy: {easing: {maxUnavailable: N}}",
			"spec.policy.easing.progressDeadlineSeconds":       "policy: {easing: {progressDeadlineSeconds: N}}",
			"spec.sizing.spare":                                "sizing: {spare: N}",
			"spec.sizing.minReplicas":                          "sizing: {minReplicas: N}",
			"spec.sizing.maxReplicas":                          "sizing: {maxReplicas: N}",
		} {
			objects[field] = s.patchedBalancer("web", strings.Replace(patch, ": N", fmt.Sprint(": ", nearlyThree), 1))
		}
		for _, field := range []string{"timeoutSeconds", "ttlSecondsAfterFinished"} {
			objects["spec."+field] = s.claimWith(field, nearlyThree)
		}
		for field, object := range objects {
			if err := s.cluster.Client.Create(s.ctx, object, client.DryRunAll); !apierrors.IsInvalid(err) || !mentions(err.Error(), field) {
				s.Errorf("want a refusal that names %s, have: %v", field, err)
			}
		}
	})
}

func TestUndecodableObjectsHarmOnlyThemselves(t *testing.T) {
	runAlone(t, func(s *scenario) {
		s.spotFirst(3)
		s.mark()
		s.withoutSchemas(func() {
			for _, object := range []client.Object{s.patchedBalancer("odd", fmt.Sprintf("sizing: {maxReplicas: %v}", nearlyThree)), s.claimWith("timeoutSeconds", nearlyThree)} {
				s.eventually(func() error { return s.cluster.Client.Create(s.ctx, object) })
			}
		})

		// The controller has started with both stored. It serves, and so does its webhook, in their own namespace too.
		s.useWebhook()
		s.deployment("reserve", 0)
		s.create(fixture.Priority(s.ns, 2, "reserve"))
		s.settle(sizes{"reserve": 2})
		s.awaitEvent("Undecodable", "Balancer odd", "sizing.maxReplicas")
		// The schema that refuses the number also refuses any status beside it.
		s.awaitEvent("StatusWriteFailed", "Undecodable")
		s.expectUntouched("spot", 3)
		s.eventually(func() error {
			if events := s.kubectl("events", "--for=replicaclaim/odd"); !mentions(events, "Undecodable", "ReplicaClaim odd", "timeoutSeconds") {
				return fmt.Errorf("the claim's events are: %s", events)
			}
			return nil
		})
		if !realNodes() {
			log, err := os.ReadFile(filepath.Join(s.cluster.Dir, "controller.log"))
			if s.must(err); !mentions(string(log), "Cannot decode a Balancer", "Cannot decode a ReplicaClaim", `"name":"odd"`) {
				s.Error("the log does not name them")
			}
		}

		// An edit that goes through the webhook mends it.
		s.kubectl("patch", "balancer/odd", "--type=merge", "-p", `{"spec": {"sizing": {"maxReplicas": 4}, "policy": {"easing": {"maxSurge": 2}}}}`)
		s.settle(sizes{"spot": 4})
	})
}

// The schema takes any RFC 3339 time, and Go only one with microseconds.
func TestUndecodableStatusIsReplaced(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(3), sizes{"spot": 3})
		s.kubectl("patch", "balancer/web", "--subresource=status", "--type=merge", "-p",
			`{"status": {"progress": {"startTime": "2026-01-01T00:00:00Z", "lastAdvanceTime": "2026-01-01T00:00:00Z", "remaining": 1}}}`)
		s.awaitEvent("Undecodable", "Balancer web", "status")
		s.kubectl("scale", "balancer/web", "--replicas=5")
		s.settle(sizes{"spot": 5})
		s.awaitCondition(v1alpha1.ConditionReady, true)
	})
}

func TestSelectorTooLargeForTheStatus(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(3)
		values := make([]string, 15_000) // 940 KB
		for i := range values {
			values[i] = fmt.Sprintf("%060d", i)
		}
		b.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: values}}
		s.create(b.DeepCopy())
		s.awaitCondition(v1alpha1.ConditionStalled, true, "spec.selector", "65536")

		s.useWebhook()
		b.Name = "second"
		if err := s.cluster.Client.Create(s.ctx, b); !apierrors.IsInvalid(err) || !mentions(err.Error(), "spec.selector", "65536") {
			s.Errorf("want a refusal that names the field and the limit, have: %.300v", err)
		}
	})
}

func TestKindInLowerCaseIsTheSameTarget(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(4)
		s.create(pinSpot("leftover"))
		b.Spec.Replicas, b.Spec.Targets[0].ScaleTargetRef.Kind = new(int32(9)), "deployment"
		s.mark()
		s.create(b)
		s.awaitCondition(v1alpha1.ConditionConflict, true, "leftover")
		s.settle(sizes{"spot": 4, "ondemand": 5})
		s.expectUntouched("spot", 4)

		itself := fixture.Priority(s.ns, 1, "itself")
		itself.Name, itself.Spec.Sizing = "itself", &v1alpha1.Sizing{Spare: fixture.Easing("1", "0").MaxSurge}
		itself.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: itself.APIVersion, Kind: "balancer", Name: "itself"}
		s.create(itself)
		s.eventually(func() error {
			return checkCondition(s.balancerNamed("itself"), v1alpha1.ConditionStalled, true, "Cycle")
		})
		if replicas := *s.balancerNamed("itself").Spec.Replicas; replicas != 1 {
			s.Errorf("it has scaled itself to %d", replicas)
		}

		s.useWebhook()
		second := fixture.Priority(s.ns, 1, "spot")
		second.Name = "second"
		s.awaitRefusal(second, nil, "spec.targets[0]", "already a target of Balancer web")
	})
}

// After a restart, the Balancer that lists an HPA as its target is the first to read HPAs.
func hpaAsATargetHidesNoHPA(s *scenario) {
	odd := fixture.Priority(s.ns, 1, "leftover")
	odd.Name, odd.Spec.Targets[0].ScaleTargetRef = "odd", v1alpha1.TargetReference{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: "leftover"}
	s.must(s.controller.Kill())
	s.create(odd)
	s.must(s.controller.Start())
	s.eventually(func() error { return checkCondition(s.balancerNamed("odd"), v1alpha1.ConditionBalancing, false) })

	b := s.spotFirst(4)
	s.create(pinSpot("leftover"), b)
	s.awaitCondition(v1alpha1.ConditionConflict, true, "HorizontalPodAutoscaler leftover")
}
