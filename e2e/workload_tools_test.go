package e2e

import (
	"fmt"
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/metricsapi"
)

// The tools that look at a Deployment must see what they would without Evenkeel.

var testChart = cluster.Path("e2e", "testdata", "chart")

func TestWorkloadUnderHelmAndItsHPA(t *testing.T) {
	run(t, func(s *scenario) {
		if externalMetrics == nil {
			s.Skip("the API server cannot reach the test's metrics API")
		}
		upgrade := func(values, timeout string) error {
			_, err := s.tryHelm("upgrade", "--install", "web", testChart, "--namespace", s.ns, "--rollback-on-failure", "--timeout", timeout,
				"--set", "metric="+metricsapi.Metric, "--set", values)
			return err
		}
		externalMetrics.Set(s.ns, 30)
		s.must(upgrade("version=v1", patience.String()))
		s.settle(sizes{"web": 3})
		b, _ := s.twoToOne()
		s.balance(withFallback(b), sizes{"spot": 2, "ondemand": 1})
		seen := s.versions()

		externalMetrics.Set(s.ns, 60)
		s.restAt(sizes{"spot": 4, "ondemand": 2})
		if err := upgrade("version=v2,fault=crashloop", (3 * fallbackTimeout).String()); err == nil || !mentions(err.Error(), "rolled back") {
			s.Fatalf("want the broken release rolled back, have %v", err)
		}
		s.restAt(sizes{"spot": 4, "ondemand": 2})
		s.must(s.checkServing("v1", 6))

		s.must(upgrade("version=v3", patience.String()))
		s.restAt(sizes{"spot": 4, "ondemand": 2})
		s.must(s.checkServing("v3", 6))
		externalMetrics.Set(s.ns, 30)
		s.restAt(sizes{"spot": 2, "ondemand": 1})
		for _, b := range seen() {
			for _, t := range b.Status.Targets {
				if t.Blocked != nil || t.Reason == v1alpha1.ReasonConflict {
					s.Fatalf("%s was %s: %s", t.Name, t.State, t.Message)
				}
			}
		}

		s.kubectl("delete", "balancer/web")
		s.must(upgrade("version=v4", patience.String()))
		s.awaitPools(sizes{"none": 3})
		s.must(s.checkServing("v4", 3))
	})
}

func TestWorkloadUnderGitOps(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []bool{false, true} {
		t.Run(fmt.Sprint("server side ", serverSide), func(t *testing.T) {
			run(t, func(s *scenario) {
				s.needsSimulatedNodes()
				// The policy would have refused a Deployment that Evenkeel made.
				policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  validations: [{expression: "object.metadata.?annotations.owner.hasValue()"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.ns)
				s.apply(policy)
				s.Cleanup(func() { s.kubectl("delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", s.ns) })

				b, _ := s.twoToOne()
				repository := s.helm("template", "web", testChart, "--set", "replicas=6") + "---\n" + s.yamlOf(b)
				sync := func() { s.apply(repository, fmt.Sprint("--server-side=", serverSide)) }
				sync()
				s.restAt(sizes{"spot": 4, "ondemand": 2})
				expectStarts := s.countStarts()
				s.expectNoWrites(func() {
					for range 5 {
						sync()
					}
				})
				expectStarts(0, 0)

				// A restore from Git.
				s.kubectl("delete", "balancer/web", "deployment/web")
				s.awaitPools(sizes{})
				sync()
				s.restAt(sizes{"spot": 4, "ondemand": 2})
			})
		})
	}
}

func TestWorkloadProbeIsOutOfSight(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.apply(s.helm("template", "web", testChart))
		b, pools := s.overlaid(withFallback(fixture.Priority(s.ns, 0, "spot", "ondemand")))
		s.balance(b, sizes{"spot": 1})
		s.must(pools["spot"].Lose(s.ctx))
		s.awaitPools(sizes{"ondemand": 1, "waiting standby spot": 1})
		s.kubectl("rollout", "status", "deployment/web", "--timeout="+patience.String())
		s.eventually(func() error {
			counts := s.kubectl("get", "deployment/web", "pdb/web", "-o",
				"jsonpath={.items[*].status['replicas','unavailableReplicas','expectedPods','currentHealthy','disruptionsAllowed']}")
			if counts != "1 1 1 1" {
				return fmt.Errorf("want one pod that is available, expected, healthy and may be evicted, have %s", counts)
			}
			return nil
		})

		// At 1.5 times its target, the one pod is not enough. Beside a pod that stayed pending it would seem to be.
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Fallback.UnschedulableTimeoutSeconds = new(int32(1)) })
		externalMetrics.Set(s.ns, 75)
		s.apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 2
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]`)
		s.awaitPools(sizes{"ondemand": 2})

		s.mark()
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.restAt(sizes{"spot": 2})
		s.expectBounds(2, 6)
	})
}
