package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const refusingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: [%[3]s], apiVersions: ["*"], resources: [%[4]s], resourceNames: [%[5]s], operations: [CREATE, UPDATE]}]
  validations: [{expression: "false", message: not today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`

// refuseWrites has the API server refuse every write of one object, or of its subresource, until allow is called.
func (s *scenario) refuseWrites(group, subresource, name string) (allow func()) {
	s.Helper()
	policy := fmt.Sprintf(refusingPolicy, s.ns+"-"+name, s.ns, group, subresource, name)
	s.apply(policy)
	resource, part, _ := strings.Cut(subresource, "/")
	s.eventually(func() error {
		if out, _ := s.tryKubectl("", "patch", resource, name, "--subresource="+part, "--type=merge", "-p", "{}", "--dry-run=server"); !strings.Contains(out, "not today") {
			return errors.New("the policy is not in force yet: " + out)
		}
		return nil
	})
	allow = sync.OnceFunc(func() {
		_, err := s.tryKubectl(policy, "delete", "-f", "-")
		s.must(err)
	})
	s.Cleanup(allow)
	return allow
}

func TestScaleInBesideAnHPASurvivesARefusedWrite(t *testing.T) {
	run(t, func(s *scenario) {
		s.create(pinSpot("leftover"))
		s.create(s.spotFirst(4))
		s.awaitCondition(v1alpha1.ConditionConflict, true)
		s.demand(10)
		s.settle(sizes{"spot": 4, "ondemand": 6})

		s.mark()
		allow := s.refuseWrites("apps", "deployments/scale", "ondemand")
		s.demand(5)
		s.awaitEvent("ScaleFailed", "ondemand", "not today")
		allow()
		s.settle(sizes{"spot": 4, "ondemand": 1})
		s.expectBounds(5, 10)
	})
}

func TestPreferredTargetThatRefusesEveryWrite(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(6)
		b.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(10))}
		s.start(b, sizes{"spot": 6})
		allow := s.refuseWrites("apps", "deployments/scale", "ondemand")
		s.prefer("ondemand", "spot")
		s.awaitCondition(v1alpha1.ConditionReady, false)

		versions := s.versions()
		s.awaitCondition(v1alpha1.ConditionStalled, true, "ondemand", "not today")
		time.Sleep(20 * time.Second)
		s.expectCondition(v1alpha1.ConditionStalled, true)
		if slices.ContainsFunc(versions(), func(b *v1alpha1.Balancer) bool {
			return meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionReady)
		}) {
			s.Error("it was Ready in between")
		}
		if events := strings.Join(s.events(), "\n"); strings.Contains(events, "The move took") {
			s.Errorf("a move was reported:\n%s", events)
		}
		s.expectUntouched("spot", 6)

		allow()
		s.settle(sizes{"spot": 0, "ondemand": 6})
		s.expectBounds(6, 8)
	})
}

func TestMoveIntoADeadPoolStallsWhileDemandSwings(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("spot", 12)
		s.starved("ondemand")
		b := fixture.Priority(s.ns, 12, "spot", "ondemand")
		b.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(8))}
		s.start(b, sizes{"spot": 12})
		s.prefer("ondemand", "spot")
		demand := 12
		s.eventually(func() error {
			demand = 16 - demand
			s.demand(demand)
			time.Sleep(time.Second)
			return checkCondition(s.balancer(), v1alpha1.ConditionStalled, true, "ondemand")
		})
	})
}

// Kubernetes 1.30 to 1.32 refuse every status of a Balancer whose stored spec breaks the schema. A policy plays that part.
func TestStatusThatCannotBeWritten(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(3), sizes{"spot": 3})
		allow := s.refuseWrites("balancer.x-k8s.io", "balancers/status", fixture.App)
		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Replicas, spec.Selector.MatchLabels["app"] = new(int32(5)), "not a value"
		})
		s.awaitEvent("StatusWriteFailed", "not today", "InvalidSpec", "spec.selector")
		s.expectUntouched("spot", 3)

		allow()
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Selector.MatchLabels["app"] = fixture.App })
		s.settle(sizes{"spot": 5})
	})
}
