package validate

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/config/crd"
)

func over(name, apiVersion, kind string, objects ...string) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, object := range objects {
		b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{Name: object, ScaleTargetRef: v1alpha1.TargetReference{APIVersion: apiVersion, Kind: kind, Name: object}})
	}
	return b
}

func TestValidate(t *testing.T) {
	type desired = v1alpha1.BalancerSpec
	weights := func(w map[string]int64) func(*desired) {
		return func(s *desired) {
			s.Policy = &v1alpha1.Policy{PolicyName: v1alpha1.PolicyProportional, Proportions: &v1alpha1.Proportions{TargetProportions: w}}
		}
	}
	overlaid := func(workload string, overlay v1alpha1.Overlay) func(*desired) {
		return func(s *desired) {
			s.WorkloadRef, s.Targets[0] = &v1alpha1.WorkloadReference{Name: workload}, v1alpha1.Target{Name: "a", Overlay: &overlay}
		}
	}
	schema := strings.Join(strings.Fields(string(crd.Balancer)), " ")
	for _, test := range []struct {
		field string
		// inSchema is set where the schema has the rule too, and must word it the same.
		inSchema bool
		spoil    func(*desired)
	}{
		{"", false, func(*desired) {}},
		{"spec.targets", false, func(s *desired) { s.Targets = slices.Repeat(s.Targets, 51) }},
		{"spec.targets[1].name", true, func(s *desired) { s.Targets[1].Name, s.Policy.Priorities.TargetOrder = "a", []string{"a"} }},
		{"spec.targets[1].scaleTargetRef", true, func(s *desired) {
			s.Targets[1].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: "apps/v1beta2", Kind: "Deployment", Name: "a"}
		}},
		{"spec.targets[1].scaleTargetRef", true, func(s *desired) {
			s.Targets[1].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: "apps/v1", Kind: "deployment", Name: "a"}
		}},
		{"spec.targets[0].name", false, func(s *desired) { s.Targets[0].Name = strings.Repeat("a", 254) }},
		{"spec.targets[0].scaleTargetRef.kind", false, func(s *desired) { s.Targets[0].ScaleTargetRef.Kind = strings.Repeat("a", 64) }},
		{"spec.policy.priorities.targetOrder", false, func(s *desired) { s.Policy.Priorities.TargetOrder = slices.Repeat([]string{"c"}, 100_000) }},
		{"spec.selector", false, func(s *desired) {
			s.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "In", Values: slices.Repeat([]string{"web"}, 20_000)}}}
		}},
		{"spec.targets[0].minReplicas", true, func(s *desired) { s.Targets[0].MinReplicas, s.Targets[0].MaxReplicas = new(int64(2)), new(int64(1)) }},
		{"spec.targets[0].maxReplicas", false, func(s *desired) { s.Targets[0].MaxReplicas = new(int64(1 << 31)) }},
		{"spec.policy.fallback.startupTimeoutSeconds", false, func(s *desired) { s.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 1 << 31} }},
		{"spec.policy.proportions.targetProportions[a]", true, weights(map[string]int64{"a": 1 << 31, "b": 1})},
		{"spec.targets[0].scaleTargetRef.name", true, func(s *desired) { s.Targets[0].ScaleTargetRef.Name = "../secrets/x" }},
		{"spec.targets[0].scaleTargetRef.apiVersion", false, func(s *desired) { s.Targets[0].ScaleTargetRef.APIVersion = "apps/v1/x" }},
		{"spec.selector.matchLabels", false, func(s *desired) {
			s.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web,tier=db"}}
		}},
		{"", false, overlaid("web", v1alpha1.Overlay{})},
		{"spec.workloadRef", true, func(s *desired) { s.Targets[0].Overlay = &v1alpha1.Overlay{} }},
		{"spec.workloadRef.name", false, overlaid("../web", v1alpha1.Overlay{})},
		{"spec.targets[0].overlay", false, overlaid("web", v1alpha1.Overlay{Labels: map[string]string{"a": strings.Repeat("a", 32<<10)}})},
		{"spec.targets[0].overlay.labels", false, overlaid("web", v1alpha1.Overlay{Labels: map[string]string{"a": "b,c"}})},
		{"spec.targets[1].name", false, func(s *desired) {
			s.WorkloadRef, s.Policy, s.Targets[1].Name = &v1alpha1.WorkloadReference{Name: "web"}, nil, "deployment/web"
		}},
		{"spec.policy.policyName", false, func(s *desired) { s.Policy.PolicyName = "random" }},
		{"spec.targets[1].price", true, func(s *desired) { s.Policy.PolicyName, s.Targets[0].Price = v1alpha1.PolicyCheapest, "1" }},
		{"spec.policy.priorities", true, func(s *desired) { s.Policy.Priorities = nil }},
		{"spec.policy.priorities.targetOrder", true, func(s *desired) { s.Policy.Priorities.TargetOrder[1] = "c" }},
		{"spec.policy.proportions", true, func(s *desired) { s.Policy.PolicyName = v1alpha1.PolicyProportional }},
		{"spec.policy.proportions.targetProportions", true, weights(map[string]int64{"a": 1, "c": 1})},
		{"spec.policy.proportions.targetProportions", true, weights(map[string]int64{"a": 0, "b": 0})},
		{"spec.policy.proportions.targetProportions[b]", true, weights(map[string]int64{"a": 1, "b": -1})},
	} {
		b := over("web", "apps/v1", "Deployment", "a", "b")
		b.Spec.Policy = &v1alpha1.Policy{PolicyName: v1alpha1.PolicyPriority, Priorities: &v1alpha1.Priorities{TargetOrder: []string{"a", "b"}}}
		test.spoil(&b.Spec)
		switch errs := Balancer(b); {
		case test.field == "" && len(errs) == 0:
		case len(errs) != 1 || errs[0].Field != test.field:
			t.Errorf("got %v, want one error on %q", errs, test.field)
		case test.inSchema && !strings.Contains(schema, errs[0].Detail):
			t.Errorf("the schema has no message %q", errs[0].Detail)
		}
	}
}

func TestCycle(t *testing.T) {
	all := map[string]*v1alpha1.Balancer{}
	for name, targets := range map[string][]string{"self": {"self"}, "a": {"absent", "b"}, "b": {"c"}, "c": {"a"}, "above": {"a", "self"}} {
		all[name] = over(name, v1alpha1.GroupVersion.String(), "Balancer", targets...)
	}
	all["namesake"] = over("namesake", "apps/v1", "Deployment", "namesake")
	all["lower"] = over("lower", v1alpha1.GroupVersion.String(), "balancer", "lower")
	for name, want := range map[string]string{"self": "self self", "lower": "lower lower", "b": "b c a b", "above": "", "namesake": ""} {
		if got := strings.Join(Cycle(all[name], all), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
