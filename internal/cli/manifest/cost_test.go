package manifest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	limits "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"
)

// plain is a Balancer of Deployments with a policy, and nothing else.
func plain(t *testing.T, c compiled, policy string, targets int) *unstructured.Unstructured {
	t.Helper()
	var list, names, weights []string
	for i := range targets {
		list = append(list, fmt.Sprintf("{name: pool-%d, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-pool-%[1]d}}", i))
		names, weights = append(names, fmt.Sprint("pool-", i)), append(weights, fmt.Sprintf("pool-%d: 1", i))
	}
	policies := map[string]string{
		"priority":     ", policy: {policyName: priority, priorities: {targetOrder: [" + strings.Join(names, ", ") + "]}}",
		"proportional": ", policy: {policyName: proportional, proportions: {targetProportions: {" + strings.Join(weights, ", ") + "}}}",
	}
	u := &unstructured.Unstructured{}
	err := yaml.Unmarshal([]byte("{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {name: web, namespace: shop}, "+
		"spec: {replicas: 10, selector: {matchLabels: {app: web}}, targets: ["+strings.Join(list, ", ")+"]"+policies[policy]+"}}"), u)
	if err != nil {
		t.Fatal(err)
	}
	defaulting.Default(u.Object, c.schema)
	return u
}

// TestAPlainBalancerPaysNothingForOtherFeatures holds the rules to a budget, in the units that the API server counts.
// A write of the status runs them as an update that leaves the spec as it is.
func TestAPlainBalancerPaysNothingForOtherFeatures(t *testing.T) {
	c := balancerSchema()
	rules := cel.NewValidator(c.schema, true, limits.PerCallLimit)
	for _, budget := range []struct {
		policy         string
		targets        int
		create, update int64
	}{
		{"", 1, 103, 53},
		{"priority", 1, 142, 92},
		{"priority", 2, 269, 139},
		{"priority", 10, 2509, 803},
		{"priority", 100, 185929, 43751},
		{"proportional", 1, 194, 144},
		{"proportional", 2, 333, 203},
		{"proportional", 3, 495, 259},
		{"proportional", 100, 148067, 5889},
	} {
		u := plain(t, c, budget.policy, budget.targets)
		errs, afterCreate := rules.Validate(t.Context(), nil, c.schema, u.Object, nil, budget.create)
		more, afterUpdate := rules.Validate(t.Context(), nil, c.schema, u.Object, u.DeepCopy().Object, budget.update)
		if errs = append(errs, more...); len(errs) > 0 || afterCreate < 0 || afterUpdate < 0 {
			t.Errorf("%+v: %v", budget, errs)
		}
	}
}
