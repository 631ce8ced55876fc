package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/validate"
)

func TestOverridesHaveTheSchemasRulesAndDefaults(t *testing.T) {
	amounts, numbers := `-1|0|1|0%|25%|100%|101%|9999%|10000%|"5"|+5%|1.5`, "-1|0|1|60|86400|86401|2147483647|2147483648"
	const fallback, window = "policy: {fallback: {startupTimeoutSeconds: 1, ", "policy: {easing: {windows: ["
	for format, values := range map[string]string{
		"evacuation: {holdSeconds: %s}":                                  numbers,
		"evacuation: {replaceIn: %s}":                                    "SameTarget|OtherTargets|Elsewhere",
		"evacuation: {taints: [%s]}":                                     "a|example.com/a|a=b|a:NoSchedule|" + strings.Repeat("a,", 16) + "|" + strings.Repeat("a,", 17),
		"policy: {fallback: {startupTimeoutSeconds: %s}}":                numbers,
		fallback + "unschedulableTimeoutSeconds: %s}}":                   numbers,
		fallback + "probeReplicas: %s}}":                                 numbers,
		fallback + "returnAfterSeconds: %s}}":                            numbers,
		fallback + "returnAfterSeconds: 30, maxReturnAfterSeconds: %s}}": numbers,
		"policy: {easing: {maxSurge: %s}}":                               amounts,
		"policy: {easing: {maxSurge: 0, maxUnavailable: %s}}":            amounts,
		"policy: {easing: {progressDeadlineSeconds: %s}}":                numbers,
		window + `{start: "@daily", durationSeconds: %s}]}}`:             numbers,
		window + `{start: "%s", durationSeconds: 1}]}}`:                  "0 22 * * 1-5|0 22 * *|@every 1h|TZ=UTC 0 1 * * *|0 0 30 2 *|",
		window + "%s]}}": strings.Repeat(`{start: "@daily", durationSeconds: 1},`, 17),
	} {
		for value := range strings.SplitSeq(values, "|") {
			annotation := fmt.Sprintf(format, value)
			whole := strings.Replace(annotation, "policy: {", "policy: {policyName: priority, priorities: {targetOrder: [a]}, ", 1)
			text, err := yaml.YAMLToJSON([]byte("{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {name: a, namespace: a}, spec: {workloadRef: {name: a}, targets: [{name: a, overlay: {}}], " + whole + "}}"))
			u := &unstructured.Unstructured{}
			if err != nil || u.UnmarshalJSON(text) != nil {
				t.Fatal(annotation, err)
			}
			stored, refusals := admit(u, balancerSchema(), validate.NewBalancer)
			own, err := policy.Override(v1alpha1.TemplateSpec{Targets: []v1alpha1.Target{{Name: "a"}}}, annotation)
			if (err == nil) != (len(refusals) == 0) {
				t.Errorf("%s: the schema says %v, and the controller %v", annotation, refusals, err)
			} else if err == nil {
				merged := stored.DeepCopy()
				if merged.Spec.Evacuation = nil; merged.Spec.Policy != nil {
					merged.Spec.Policy.Fallback, merged.Spec.Policy.Easing = nil, nil
				} else {
					stored.Spec.Policy = &v1alpha1.Policy{}
				}
				if json.Unmarshal([]byte(own), &merged.Spec) != nil || !equality.Semantic.DeepEqual(stored, merged) {
					t.Errorf("%s: the API server would not store %s as it is", annotation, own)
				}
			}
		}
	}
}
