package manifest

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

const web = `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  replicas: 10
  selector: {matchLabels: {app: web}}
  targets:
  - {name: a, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
  policy:
    policyName: priority
    priorities: {targetOrder: [a]}
    easing: {maxUnavailable: 0}
`

const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: 3}\n"

func TestReadsEveryForm(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(web))
	if err != nil {
		t.Fatal(err)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(web)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"YAML":              web,
		"several documents": "---\n# nothing\n---\n" + deployment + "---\n" + web + "---\n",
		"another group":     "apiVersion: example.com/v1\nkind: Balancer\n---\n" + web,
		"JSON":              string(asJSON),
		"JSON with a BOM":   "\ufeff" + string(asJSON),
		"List":              `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + `]}`,
		"CRLF and a BOM":    "\ufeff" + strings.ReplaceAll(deployment+"---\n"+web, "\n", "\r\n"),
		"CR alone":          strings.ReplaceAll(deployment+"---\n"+web, "\n", "\r"),
		"UTF-16":            wide,
		"with a status":     web + "status: {desiredReplicas: 7}\n",
		"with a null":       web + "  sizing: null\n",
	} {
		file, err := Read(strings.NewReader(text), "web.yaml", "shop")
		if err != nil || len(file.Balancers) != 1 {
			t.Errorf("%s: want one Balancer, have %+v, %v", name, file, err)
			continue
		}
		b := file.Balancers[0]
		if b.Namespace != "shop" || *b.Spec.Replicas != 10 || b.Spec.Policy.Easing.MaxSurge.StrVal != "25%" || b.Status.DesiredReplicas != 0 {
			t.Errorf("%s: want namespace shop, 10 replicas, the default surge and no status, have %+v", name, b.Balancer)
		}
	}
}

func TestRefusals(t *testing.T) {
	with := func(old, updated string) string { return strings.Replace(web, old, updated, 1) }
	for _, c := range []struct{ text, want string }{
		{with("maxUnavailable", "maxUnavailible"), `web.yaml: Balancer "web": unknown field "spec.policy.easing.maxUnavailible"`},
		{with("replicas", "Replicas"), `unknown field "spec.Replicas"`},
		{with("{name: web}", "{name: web, lables: {}}"), `unknown field "metadata.lables"`},
		{with("{name: web}", "{}"), "metadata.name: Required value"},
		{with("v1alpha1", "v1"), "must be balancer.x-k8s.io/v1alpha1"},
		{with("10", "ten"), "spec.replicas in body must be of type integer"},
		{with("10", "2147483648"), "spec.replicas in body should be less than or equal to"},
		{with("maxUnavailable", "maxSurge"), "must not both be 0"},
		{with("[a]", "[b]"), "spec.policy.priorities.targetOrder: Invalid value"},
		{with("  policy:", "  - {name: a, scaleTargetRef: {kind: Other, name: b}}\n  policy:"), "spec.targets: Invalid value: duplicate target name"},
		{with("  policy:", "  - {name: b, scaleTargetRef: {apiVersion: apps/v2, kind: Deployment, name: a}}\n  policy:"), "the same object is listed twice"},
		{with("app: web", "app: not valid"), "spec.selector.matchLabels"},
		{with("  replicas", "\treplicas"), "line 5"},
		{deployment, "holds no object with apiVersion balancer.x-k8s.io/v1alpha1 and kind Balancer"},
		{"", "holds no object"},
		{strings.Repeat(web+"---\n", 101), "holds 101 Balancers, and the limit is 100"},
	} {
		if _, err := Read(strings.NewReader(c.text), "web.yaml", "shop"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want an error with %q, have %v", c.want, err)
		}
	}
}

func TestOnlyTheFaultIsReported(t *testing.T) {
	_, err := Read(strings.NewReader(strings.Replace(web, "policyName: priority", "policyName: random", 1)), "web.yaml", "shop")
	if err == nil || strings.Contains(err.Error(), "\n") {
		t.Errorf("want the fault alone, with no remark on the rules that it kept from running, have %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(endless{}, "standard input", "shop"); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("want the limit named, have %v", err)
	}
}

func TestFindsTargetsInTheFile(t *testing.T) {
	file, err := Read(strings.NewReader(deployment+"---\n"+web), "web.yaml", "shop")
	if err != nil {
		t.Fatal(err)
	}
	ref := v1alpha1.TargetReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "a"}
	if n, found := file.Replicas("shop", ref); !found || *n != 3 {
		t.Errorf("want 3 replicas, have %v, %t", n, found)
	}
	if _, found := file.Replicas("other", ref); found {
		t.Error("found a Deployment of another namespace")
	}
}
