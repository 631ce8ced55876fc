package drain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

var created = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func poolDrain(t *testing.T, name, spec string) *v1alpha1.PoolDrain {
	t.Helper()
	d := &v1alpha1.PoolDrain{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(created)}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &d.Spec); err != nil {
		t.Fatal(err)
	}
	return d
}

func balancer(t *testing.T, name, more, status string) (b v1alpha1.Balancer) {
	t.Helper()
	err := yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {namespace: shop, name: %s, labels: {team: web}}, status: {%s}, spec: {
  targets: [{name: a-spot}, {name: a-od}, {name: b}], policy: {groups: [{name: a, policyName: priority, priorities: {targetOrder: [a-spot, a-od]}}]}, %s}}`,
		name, status, more), &b)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func inProduction(selector, _ string) (bool, error) {
	return Matches(selector, labels.Set{"env": "prod"})
}

func TestInForce(t *testing.T) {
	b := balancer(t, "web", "", "")
	for spec, want := range map[string]string{
		"names: [b]":                    "b",
		"names: [a]":                    "a-od a-spot",
		"names: [a-od, b, unknown]":     "a-od b",
		`names: [spot, a-, "b\"\n\"a"]`: "",
		"names: [b], balancerSelector: {}, namespaceSelector: {}":    "b",
		"names: [b], balancerSelector: {matchLabels: {team: web}}":   "b",
		"names: [b], balancerSelector: {matchLabels: {team: db}}":    "",
		"names: [b], balancerSelector: {matchLabels: {x: 'a,team'}}": "",
		"names: [b], namespaceSelector: {matchLabels: {env: prod}}":  "b",
		"names: [b], namespaceSelector: {matchLabels: {env: dev}}":   "",
		"names: [b], durationSeconds: 61":                            "b",
		"names: [b], durationSeconds: 60":                            "",
	} {
		found, err := InForce([]Drain{Of(poolDrain(t, "outage", spec))}, &b, inProduction, created.Add(time.Minute))
		if got := strings.Join(slices.Sorted(maps.Keys(found)), " "); got != want || err != nil {
			t.Errorf("%s: drains %q, want %q (%v)", spec, got, want, err)
		}
	}
	both := []Drain{Of(poolDrain(t, "second", "names: [a]")), Of(poolDrain(t, "first", "names: [a-od]"))}
	if found, _ := InForce(both, &b, inProduction, created); found["a-od"].Name != "first" || found["a-spot"].Name != "second" {
		t.Errorf("of two drains: %v", found)
	}
}

func TestStatus(t *testing.T) {
	const noRoom = ", conditions: [{type: Ready, status: 'False', reason: NoRoom, message: no room}]"
	target := func(fields string) string { return "targets: [{name: b, " + fields + "}]" }
	done, moving := balancer(t, "done", "", target("drainedBy: outage")), balancer(t, "moving", "", target("drainedBy: outage, requestedReplicas: 3"))
	type all = []v1alpha1.Balancer
	for _, c := range []struct {
		spec      string
		balancers all
		want      string
	}{
		{"", all{done}, "Drained: 1 of 1 Balancers are done, and 0 replicas"},
		{"", all{done, moving}, "Draining: 1 of 2 Balancers are done, and 3 replicas"},
		{"", all{balancer(t, "unaware", "", target(""))}, "Draining: 0 of 1"},
		{"", all{balancer(t, "unwritten", "", target("drainedBy: outage, memory: {shrinkingFrom: 2}"))}, "Draining: 0 of 1 Balancers are done, and 2 replicas"},
		{"", all{moving, balancer(t, "full", "", target("drainedBy: outage, requestedReplicas: 2")+noRoom)}, "5 replicas are left. 1 cannot finish, such as shop/full: no room"},
		{"", all{balancer(t, "paused", "paused: true", target("drainedBy: outage, requestedReplicas: 2"))}, "Stalled: "},
		{"", all{balancer(t, "empty", "paused: true", target("drainedBy: outage")+noRoom)}, "Drained: "},
		{"", nil, "NoMatch: "},
		{"durationSeconds: 1", all{moving}, "Expired: The drain ended at 2026-01-01T00:00:01Z"},
		{"balancerSelector: {matchLabels: {'a b': c}}", all{moving}, "InvalidSpec: Nothing is drained: spec.balancerSelector.matchLabels"},
	} {
		s, err := Status(poolDrain(t, "outage", "names: [b], "+c.spec), c.balancers, inProduction, created.Add(time.Minute))
		got := s.Conditions[0]
		if err != nil || !strings.Contains(got.Reason+": "+got.Message, c.want) || (got.Status == metav1.ConditionTrue) != (got.Reason == "Drained") {
			t.Errorf("want %q, have %+v (%v)", c.want, got, err)
		}
	}

	var many all
	for i := range 30 {
		many = append(many, balancer(t, fmt.Sprint("web-", 99-i), "paused: true", target("requestedReplicas: 1")))
	}
	if s, _ := Status(poolDrain(t, "outage", "names: [b]"), many, inProduction, created); s.StalledBalancers != 30 || len(s.Stalls) != 20 || s.Stalls[0].Name != "web-70" {
		t.Errorf("of 30 stalls: %+v", s)
	}
}
