package policy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestOverrides(t *testing.T) {
	const (
		evacuation = `"evacuation":{"holdSeconds":%d,"cordon":true,"replaceIn":"SameTarget"}`
		fallback   = `"fallback":{"startupTimeoutSeconds":180,"probeReplicas":1}`
	)
	held := "{" + fmt.Sprintf(evacuation, 60) + `,"policy":{` + fallback + "}}"
	template := v1alpha1.TemplateSpec{
		Targets: []v1alpha1.Target{{Name: "spot"}}, Evacuation: &v1alpha1.Evacuation{}, Policy: &v1alpha1.Policy{Fallback: &v1alpha1.Fallback{StartupTimeoutSeconds: 180}},
	}
	for annotation, want := range map[string]string{
		"": "", " \n": "", "{}": "", "# none": "",
		`{"evacuation": {"holdSeconds": 60}}`:                      held,
		"\ufeff---\r\nevacuation:\r\n  holdSeconds: 60\r\n---\r\n": held,
		"evacuation: null": `{"policy":{` + fallback + "}}",
		"policy: {fallback: null, easing: {maxSurge: 1}}": "{" + fmt.Sprintf(evacuation, 300) + `,"policy":{"easing":{"maxSurge":1,"maxUnavailable":0,"progressDeadlineSeconds":600}}}`,
	} {
		if have, err := Override(template, annotation); string(have) != want || err != nil {
			t.Errorf("%q: want %s, have %s, %v", annotation, want, have, err)
		}
	}
	for annotation, want := range map[string]string{
		"targets: []":                                       `unknown field "targets": the overrides have the shape`,
		"policy: {priorities: null}":                        `unknown field "policy.priorities"`,
		"evacuation: {holdseconds: 1}":                      `unknown field "evacuation.holdseconds"`,
		"evacuation: {holdSeconds: 1m}":                     "evacuation.holdSeconds: must be a whole number",
		"evacuation: {holdSeconds: -1}":                     "evacuation.holdSeconds: Invalid value: -1",
		"evacuation: {}\nevacuation: {}":                    "already defined",
		"evacuation: {}\n---\npolicy: {}":                   "more than one document",
		"policy: {easing: {maxSurge: 0}}":                   "policy.easing.maxSurge: Invalid value: 0: maxSurge and maxUnavailable",
		"policy: {fallback: {startupTimeoutSeconds: null}}": "policy.fallback.startupTimeoutSeconds: Required",
		"evacuation: {taints: [&a x, *a]}":                  "YAML alias",
		"holdSeconds=60":                                    "no JSON or YAML object",
		"#" + strings.Repeat("x", longestOverrides):         "longer than 4 KiB",
		`policy: {easing: {windows: [{start: "0 22 * * *", durationSeconds: 60, timeZone: Mars}]}}`: "policy.easing.windows[0].timeZone",
	} {
		if have, err := Override(template, annotation); have != "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80q: want an error with %q, have %s, %v", annotation, want, have, err)
		}
	}
}

func TestAServiceWithOverridesGoesOnFollowingItsPolicy(t *testing.T) {
	c := newTenants(1, "a/web")
	follow := func() string {
		c.policy.Status.Memory.Proven = c.policy.Spec.Template.Spec.DeepCopy()
		c.Policies[0].Workloads[0].Own, _ = Override(c.policy.Spec.Template.Spec, "policy: {easing: {maxSurge: 7}}")
		c.pass(0, running)
		text, _ := json.Marshal(c.Balancers[0].Spec)
		return string(text)
	}
	follow()
	c.policy.Spec.Template.Spec.Evacuation = &v1alpha1.Evacuation{HoldSeconds: new(int32(9))}
	if have := follow(); !strings.Contains(have, `"maxSurge":7`) || !strings.Contains(have, `"holdSeconds":9`) || !strings.Contains(have, `"targetOrder":["spot"]`) {
		t.Errorf("have %s", have)
	}
}

func TestWhatIsPutBack(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*v1alpha1.BalancerPolicy, *v1alpha1.Balancer)
		want string
	}{
		"a size":       {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) { b.Spec.Replicas = new(int32(1)) }, v1alpha1.OverridesAnnotation},
		"its label":    {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) { b.Labels = nil }, v1alpha1.IgnoreLabel},
		"its owner":    {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) { b.OwnerReferences = nil }, v1alpha1.IgnoreLabel},
		"a pause":      {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) { b.Spec.Paused = true }, "<nil>"},
		"a team's own": {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) { b.Labels["team"] = "shop" }, "<nil>"},
		"an orphan": {func(p *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) {
			p.DeletionTimestamp, b.OwnerReferences = &b.CreationTimestamp, nil
		}, "<nil>"},
		"a manifest of its own": {func(_ *v1alpha1.BalancerPolicy, b *v1alpha1.Balancer) {
			b.Spec.Replicas, b.Annotations = new(int32(1)), map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {"targets": [{"name": "mine"}]}}`}
		}, "<nil>"},
	} {
		in := settled("a", 1)
		p, edited := in.Policies[0].Policy, in.Balancers[0].DeepCopy()
		if c.edit(p, edited); !strings.Contains(fmt.Sprint(PutsBack(p, &in.Balancers[0], edited)), c.want) {
			t.Errorf("%s: want %s, have %v", name, c.want, PutsBack(p, &in.Balancers[0], edited))
		}
	}
}
