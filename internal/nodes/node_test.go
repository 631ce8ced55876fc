package nodes

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, manifest string) Node {
	t.Helper()
	var node corev1.Node
	if err := yaml.UnmarshalStrict([]byte("{"+manifest+"}"), &node); err != nil {
		t.Fatal(err)
	}
	return Trim(&node)
}

func TestAdmits(t *testing.T) {
	const spot = "spec: {taints: [{key: spot, effect: NoSchedule}, {key: hint, effect: PreferNoSchedule}]}"
	for _, c := range []struct {
		node, tolerated string
		want            bool
	}{
		{"", "", true},
		{spot, "", false},
		{spot, "gpu spot", true},
		{"spec: {unschedulable: true}", "spot", false},
		{"spec: {unschedulable: true}", AnyTaint, true},
	} {
		if have := parse(t, c.node).Admits(c.tolerated); have != c.want {
			t.Errorf("%s, tolerating %q: have %t", c.node, c.tolerated, have)
		}
	}
}
