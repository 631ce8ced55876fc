package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func targetYAML(name, deployment, more string) string {
	return fmt.Sprintf("{name: %s, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, %s}", name, deployment, more)
}

func targetsYAML(n int) string {
	targets := []string{targetYAML("spot", "spot", ""), targetYAML("ondemand", "ondemand", "")}
	for i := len(targets); i < n; i++ {
		targets = append(targets, targetYAML(fmt.Sprint("t", i), fmt.Sprint("t", i), ""))
	}
	return "targets: [" + strings.Join(targets, ", ") + "]"
}

func besideOndemand(target string) string {
	return "targets: [" + target + ", " + targetYAML("ondemand", "ondemand", "") + "]"
}

func weightsYAML(weights string) string {
	return "policy: {policyName: proportional, proportions: {targetProportions: {" + weights + "}}}"
}

// groupsYAML puts the first group before ondemand.
func groupsYAML(groups ...string) string {
	return "policy: {priorities: {targetOrder: [zone, ondemand]}, groups: [{name: zone, " + strings.Join(groups, "}, {") + "}]}"
}

const spotAlone = "policyName: priority, priorities: {targetOrder: [spot]}"

func windowYAML(window string) string { return "policy: {easing: {windows: [{" + window + "}]}}" }

// mostGroupsYAML has every list and name at its limit.
func mostGroupsYAML(policy string) string {
	name := func(prefix string, i int) string { return fmt.Sprintf("%s%0252d", prefix, i) }
	rule := func(members []string) string {
		if policy == "priority" {
			return "policyName: priority, priorities: {targetOrder: [" + strings.Join(members, ", ") + "]}"
		}
		weights := "{" + strings.Join(members, ": 1, ") + ": 1}"
		return "policyName: proportional, proportions: {targetProportions: " + weights + ", base: " + weights + "}"
	}
	var targets, groups, names []string
	for i := range 50 {
		a, b := name("a", i), name("b", i)
		targets, names = append(targets, targetYAML(a, a, ""), targetYAML(b, b, "")), append(names, name("g", i))
		groups = append(groups, "{name: "+names[i]+", "+rule([]string{a, b})+"}")
	}
	return "targets: [" + strings.Join(targets, ", ") + "], policy: {" + rule(names) + ", groups: [" + strings.Join(groups, ", ") + "]}"
}

// badSpecs are patches that spoil a valid spec. The schema of kubernetes/autoscaler
// admits those marked stored.
var badSpecs = []struct {
	name, patch, field, cause string
	stored                    bool
}{
	{"duplicate-name", "targets: [" + targetYAML("spot", "spot", "") + ", " + targetYAML("spot", "other", "") + ", " + targetYAML("ondemand", "ondemand", "") + "]", "spec.targets", "duplicate", true},
	{"object-twice", besideOndemand(targetYAML("spot", "ondemand", "")), "spec.targets", "listed twice", true},
	{"huge-name", besideOndemand(targetYAML(strings.Repeat("a", 254), "spot", "")), "spec.targets[0].name", "253", true},
	{"min-above-max", besideOndemand(targetYAML("spot", "spot", "minReplicas: 5, maxReplicas: 4")), "spec.targets[0].minReplicas", "above maxReplicas", true},
	{"unknown-in-order", "policy: {priorities: {targetOrder: [spot, typo]}}", "spec.policy.priorities.targetOrder", "unknown target", true},
	{"unknown-in-weights", weightsYAML("spot: 1, typo: 1"), "spec.policy.proportions.targetProportions", "unknown target", true},
	{"unknown-policy", "policy: {policyName: random}", "spec.policy.policyName", "Unsupported value", true},
	{"no-priorities", "policy: {priorities: null}", "spec.policy.priorities", "required", true},
	{"no-proportions", "policy: {policyName: proportional}", "spec.policy.proportions", "required", true},
	{"negative-weight", weightsYAML("spot: -1, ondemand: 2"), "spec.policy.proportions.targetProportions", "negative", true},
	{"zero-weights", weightsYAML("spot: 0, ondemand: 0"), "spec.policy.proportions.targetProportions", "zero", true},
	{"huge-maximum", besideOndemand(targetYAML("spot", "spot", "maxReplicas: 9999999999")), "spec.targets[0].maxReplicas", "2147483647", true},
	{"huge-weight", weightsYAML("spot: 9999999999, ondemand: 1"), "spec.policy.proportions.targetProportions", "2147483647", true},
	{"101-targets", targetsYAML(101), "spec.targets", "at most 100", true},
	{"no-targets", "targets: []", "spec.targets", "at least 1", false},
	{"no-policy", "policy: null", "spec.policy", "required", false},
	{"no-selector", "selector: null", "spec.selector", "required", false},
	{"negative-replicas", "replicas: -1", "spec.replicas", "greater than or equal to 0", false},
	{"surge-in-words", "policy: {easing: {maxSurge: lots}}", "spec.policy.easing.maxSurge", "must be a count", false},
	{"surge-fraction", "policy: {easing: {maxSurge: 2.5%}}", "spec.policy.easing.maxSurge", "whole percent", false},
	{"negative-surge", "policy: {easing: {maxSurge: -1}}", "spec.policy.easing.maxSurge", "must be a count", false},
	{"negative-percent", "policy: {easing: {maxUnavailable: -5%}}", "spec.policy.easing.maxUnavailable", "must be a count", false},
	{"unavailable-above-all", "policy: {easing: {maxUnavailable: 101%}}", "spec.policy.easing.maxUnavailable", "100%", false},
	{"zero-budgets", "policy: {easing: {maxSurge: 0, maxUnavailable: 0}}", "spec.policy.easing.maxSurge", "both be 0", false},
	{"zero-percent-budgets", "policy: {easing: {maxSurge: 0%}}", "spec.policy.easing.maxSurge", "both be 0", false},
	{"negative-probes", "policy: {fallback: {startupTimeoutSeconds: 5, probeReplicas: -1}}", "spec.policy.fallback.probeReplicas", "greater than or equal to 0", false},
	{"shrinking-wait", "policy: {fallback: {startupTimeoutSeconds: 5, returnAfterSeconds: 9, maxReturnAfterSeconds: 8}}", "spec.policy.fallback.maxReturnAfterSeconds", "below returnAfterSeconds", false},
	{"negative-timeout", besideOndemand(targetYAML("spot", "spot", "startupTimeoutSeconds: -1")), "spec.targets[0].startupTimeoutSeconds", "greater than or equal to 0", false},
	{"whole-taint", "evacuation: {taints: ['maintenance=true:NoSchedule']}", "spec.evacuation.taints[0]", "key alone", false},
	{"17-taints", "evacuation: {taints: [a" + strings.Repeat(", a", 16) + "]}", "spec.evacuation.taints", "at most 16", false},
	{"replace-anywhere", "evacuation: {replaceIn: Anywhere}", "spec.evacuation.replaceIn", "Unsupported value", false},
	{"all-spare", "sizing: {spare: 100%}", "spec.sizing.spare", "below 100%", false},
	{"counter-with-no-key", "sizing: {demand: Counter}", "spec.sizing.key", "key is required", false},
	{"key-of-nothing", "sizing: {key: players}", "spec.sizing.key", "not allowed otherwise", false},
	{"list-of-deployments", "sizing: {demand: List, key: rooms}", "spec.sizing.demand", "agones.dev Fleet", false},
	{"reserved-replicas", "sizing: {reserved: Spare}", "spec.sizing.reserved", "needs a demand of", false},
	{"negative-least-spare", "sizing: {minSpare: -1}", "spec.sizing.minSpare", "greater than or equal to 0", false},
	{"negative-delay", "sizing: {scaleInDelaySeconds: -1}", "spec.sizing.scaleInDelaySeconds", "greater than or equal to 0", false},
	{"another-workload-kind", "workloadRef: {kind: StatefulSet, name: web}", "spec.workloadRef.kind", "must be Deployment", false},
	{"another-workload-group", "workloadRef: {apiVersion: argoproj.io/v1alpha1, name: web}", "spec.workloadRef.apiVersion", "only a Deployment", false},
	{"overlay-of-nothing", besideOndemand("{name: spot, overlay: {}}"), "spec.workloadRef", "needs a workload", false},
	{"overlay-and-reference", "workloadRef: {name: web}, " + besideOndemand(targetYAML("spot", "spot", "overlay: {}")), "spec.targets[0].scaleTargetRef", "exactly one", false},
	{"bare-target", besideOndemand("{name: spot}"), "spec.targets[0].scaleTargetRef", "exactly one", false},
	{"pool-name-in-capitals", "policy: null, workloadRef: {name: web}, targets: [{name: Spot, overlay: {}}]", "spec.targets[0].name", "lower-case", false},
	{"long-label", "policy: null, workloadRef: {name: web}, targets: [{overlay: {}, name: " + strings.Repeat("a", 64) + "}]", "spec.targets[0].name", "at most 63", false},
	{"patch-as-text", "workloadRef: {name: web}, " + besideOndemand("{name: spot, overlay: {patch: 'spec: {}'}}"), "spec.targets[0].overlay.patch", "must be of type object", false},
	{"unknown-group", "policy: {priorities: {targetOrder: [zone, ondemand]}}", "spec.policy.priorities.targetOrder", "unknown target or group", false},
	{"unknown-member", groupsYAML("policyName: priority, priorities: {targetOrder: [spot, typo]}"), "spec.policy.groups", "unknown target", false},
	{"group-in-a-group", groupsYAML("policyName: priority, priorities: {targetOrder: [inner]}", "name: inner, "+spotAlone), "spec.policy.groups", "unknown target", false},
	{"empty-group", groupsYAML("policyName: priority, priorities: {targetOrder: []}"), "spec.policy.groups[0].priorities.targetOrder", "at least 1", false},
	{"bare-group", groupsYAML("policyName: proportional"), "spec.policy.groups[0].proportions", "must list its targets", false},
	{"weightless-group", groupsYAML("policyName: proportional, proportions: {targetProportions: {spot: 0}}"), "spec.policy.groups[0].proportions.targetProportions", "zero", false},
	{"overlapping-groups", groupsYAML(spotAlone, "name: other, "+spotAlone), "spec.policy.groups", "overlap", false},
	{"member-in-the-policy", groupsYAML("policyName: priority, priorities: {targetOrder: [spot, ondemand]}"), "spec.policy.groups", "overlap", false},
	{"group-twice", groupsYAML(spotAlone, "name: zone, "+spotAlone), "spec.policy.groups[1]", "Duplicate", false},
	{"group-named-like-a-target", "policy: {groups: [{name: spot, " + spotAlone + "}]}", "spec.policy.groups", "has the name of a target", false},
	{"base-with-no-weight", "policy: {policyName: proportional, proportions: {targetProportions: {spot: 1}, base: {ondemand: 1}}}", "spec.policy.proportions.base", "must also have a weight", false},
	{"negative-base", "policy: {policyName: proportional, proportions: {targetProportions: {spot: 1}, base: {spot: -1}}}", "spec.policy.proportions.base", "from 0 to", false},
	{"percents-crossed", besideOndemand(targetYAML("spot", "spot", "minPercent: 61, maxPercent: 60")), "spec.targets[0].minPercent", "above maxPercent", false},
	{"percent-above-all", besideOndemand(targetYAML("spot", "spot", "maxPercent: 101")), "spec.targets[0].maxPercent", "100", false},
	{"window-in-words", windowYAML("start: at night, durationSeconds: 60"), "spec.policy.easing.windows[0].start", "cron schedule", false},
	{"zone-in-the-start", windowYAML("start: 'TZ=UTC 0 22 * * *', durationSeconds: 60"), "spec.policy.easing.windows[0].start", "timeZone", false},
	{"window-of-no-time", windowYAML("start: '@daily', durationSeconds: 0"), "spec.policy.easing.windows[0].durationSeconds", "greater than or equal to 1", false},
	{"total-min-above-max", "sizing: {minReplicas: 5, maxReplicas: 4}", "spec.sizing.minReplicas", "above maxReplicas", false},
}

// patchedBalancer merges YAML into a valid spec. It can say what the Go types cannot.
func (s *scenario) patchedBalancer(name, patch string) *unstructured.Unstructured {
	s.Helper()
	b := fixture.Priority(s.ns, 9, "spot", "ondemand")
	b.Name = name
	valid, err := json.Marshal(b)
	s.must(err)
	change, err := yaml.YAMLToJSON([]byte("spec: {" + patch + "}"))
	s.must(err)
	merged, err := jsonpatch.MergePatch(valid, change)
	s.must(err)
	var u unstructured.Unstructured
	s.must(u.UnmarshalJSON(merged))
	return &u
}

func TestSchemaRefusesNonsense(t *testing.T) {
	run(t, func(s *scenario) {
		for _, bad := range badSpecs {
			err := s.cluster.Client.Create(s.ctx, s.patchedBalancer(bad.name, bad.patch), client.DryRunAll)
			if !apierrors.IsInvalid(err) || !mentions(err.Error(), bad.field, bad.cause) {
				s.Errorf("%s: want a refusal that names %s and says %q, have: %v", bad.name, bad.field, bad.cause, err)
			}
		}
	})
}

func TestSchemaAcceptsItsLimits(t *testing.T) {
	run(t, func(s *scenario) {
		for _, patch := range []string{
			targetsYAML(100), mostGroupsYAML("priority"), mostGroupsYAML("proportional"),
			windowYAML("start: '*/15 22-23 1,15 JAN-MAR mon', durationSeconds: 2147483647, timeZone: UTC"),
			"replicas: 2147483647",
			"replicas: null",
			"policy: null, targets: [" + targetYAML("spot", "spot", "minReplicas: 4, maxReplicas: 4") + "]",
			weightsYAML("spot: 0, ondemand: 1"),
			"policy: {easing: {maxSurge: 0, maxUnavailable: 1}}",
			"policy: {easing: {maxSurge: 100%, maxUnavailable: 100%}}",
			"sizing: {spare: 99%}",
			"policy: {fallback: {startupTimeoutSeconds: 0, unschedulableTimeoutSeconds: 0, probeReplicas: 0, returnAfterSeconds: 9, maxReturnAfterSeconds: 9}}",
			"evacuation: {}",
			"selector: null, workloadRef: {name: " + strings.Repeat("a", 237) + "}, " + besideOndemand("{name: spot, overlay: {}}"),
			"evacuation: {cordon: false, taints: [Maintenance, example.com/a_b.c], replaceIn: OtherTargets}",
		} {
			if err := s.cluster.Client.Create(s.ctx, s.patchedBalancer("web", patch), client.DryRunAll); err != nil {
				s.Errorf("%.80s: %v", patch, err)
			}
		}
	})
}

func TestSchemaBadObjectsAlreadyStored(t *testing.T) {
	runAlone(t, func(s *scenario) {
		s.spotFirst(3)
		s.mark()
		storeBadSpecs(s)

		for _, bad := range badSpecs {
			if bad.stored {
				s.eventually(func() error {
					return checkCondition(s.balancerNamed(bad.name), v1alpha1.ConditionBalancing, false, bad.field, bad.cause)
				})
				s.must(checkCondition(s.balancerNamed(bad.name), v1alpha1.ConditionStalled, true))
			}
		}
		s.expectUntouched("spot", 3)
		s.expectUntouched("ondemand", 0)

		// The controller is still alive, and takes up an object once it is mended.
		s.kubectl("delete", "balancers", "--field-selector", "metadata.name!=unknown-in-order")
		s.kubectl("patch", "balancer", "unknown-in-order", "--type=merge", "-p", `{"spec": {"policy": {"priorities": {"targetOrder": ["spot"]}}}}`)
		s.settle(sizes{"spot": 9, "ondemand": 0})
	})
}

func storeBadSpecs(s *scenario) {
	s.withoutSchemas(func() {
		for _, bad := range badSpecs {
			if bad.stored {
				s.eventually(func() error { return s.cluster.Client.Create(s.ctx, s.patchedBalancer(bad.name, bad.patch)) })
			}
		}
	})
}

// withoutSchemas lets a scenario store objects under schemas that check nothing, while the controller is away.
func (s *scenario) withoutSchemas(store func()) {
	s.must(s.controller.Kill())
	defer func() {
		s.kubectl("replace", "-k", cluster.Path("config", "crd"))
		s.eventually(func() error {
			for _, bad := range []client.Object{s.patchedBalancer("trial", "replicas: -1"), s.claimWith("timeoutSeconds", -1)} {
				if s.cluster.Client.Create(s.ctx, bad, client.DryRunAll) == nil {
					return errors.New("the shipped schemas are not back in force")
				}
			}
			return nil
		})
		s.must(s.controller.Start())
	}()
	for _, resource := range []string{"balancers", "replicaclaims"} {
		s.kubectl("patch", "crd", resource+".balancer.x-k8s.io", "--type=json", "-p",
			`[{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}]`)
	}
	store()
}
