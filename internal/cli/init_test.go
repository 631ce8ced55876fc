package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/validate"
)

const ownDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`

func deploymentWith(t *testing.T, pairs ...string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(strings.NewReplacer(pairs...).Replace(ownDeployment)), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestPresetsGolden(t *testing.T) {
	var have strings.Builder
	for _, p := range presets {
		text, _, err := starterFor(deploymentWith(t), p)
		if err != nil {
			t.Fatalf("%s: %v", p.Name, err)
		}
		have.WriteString("--- # " + p.Name + "\n" + text)
	}
	if *update {
		if err := os.WriteFile("testdata/presets.yaml", []byte(have.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/presets.yaml")
	if diff := cmp.Diff(string(want), have.String()); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestInitKeepsANameAsText(t *testing.T) {
	for _, name := range []string{"no", "1.5", "007", "null"} {
		if _, b, err := starterFor(deploymentWith(t, "{name: web, namespace", `{name: "`+name+`", namespace`), presets[0]); err != nil || b.Spec.WorkloadRef.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, _, err := starterFor(deploymentWith(t, "{name: web, namespace", "{name: "+strings.Repeat("a", 235)+", namespace"), presets[0]); err == nil {
		t.Error("want a name that is too long refused")
	}
}

func TestInitCautions(t *testing.T) {
	for want, pairs := range map[string][]string{
		"":                {"spec: {containers", "spec: {nodeSelector: {kubernetes.io/os: linux}, containers"},
		"bind its copies": {"spec: {containers", "spec: {nodeSelector: {pool: big}, containers"},
		"tolerates":       {"spec: {containers", "spec: {tolerations: [{operator: Exists}], containers"},
		"sets replicas":   {"shop}", `shop, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"replicas": 3}}'}}`},
		"each apply":      {"shop}", `shop, managedFields: [{operation: Apply, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}`},
	} {
		have := cautions(deploymentWith(t, pairs...), presets[len(presets)-1])
		if len(have) != min(len(want), 1) || !strings.Contains(strings.Join(have, ""), want) {
			t.Errorf("want %q, have %q", want, have)
		}
	}
}

func TestGiveBack(t *testing.T) {
	text := webWith("{name: a, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-a}}", "{name: a, overlay: {}}",
		"name: b,", "name: web, minReplicas: 2,", "[b, a]", "[web, a]", "  replicas:", "  workloadRef: {name: web}\n  replicas:")
	file, err := manifest.Read(strings.NewReader(text), "test", "shop")
	if err != nil {
		t.Fatal(err)
	}
	b := file.Balancers[0].Balancer
	for range 2 {
		if _, err := giveBack(b); err != nil || len(validate.Balancer(b)) > 0 {
			t.Fatal(err, validate.Balancer(b))
		}
		if d := convert.Sized(b); len(d.Targets) != 2 || d.Targets[0].Goal != 100 || d.Targets[1].Goal != 0 || b.Spec.Targets[0].ScaleTargetRef.Name != "web" {
			t.Fatalf("want all in the workload, have %+v", b.Spec.Targets)
		}
	}
	b.Spec.Paused = true
	if _, err := giveBack(b); err == nil {
		t.Error("want a paused Balancer refused")
	}
}

func TestPlanChecksOverlaysAgainstTheFile(t *testing.T) {
	text, _, err := starterFor(deploymentWith(t), presets[0])
	if err != nil {
		t.Fatal(err)
	}
	file := ownDeployment + "---\n" + text
	if out, code := offline(t, file, "plan -f - --current web=12"); code != 0 || !strings.Contains(out, "Fewest available 12, most requested 15") {
		t.Errorf("want an eased adoption, have:\n%s", out)
	}
	file = strings.Replace(file, "overlay:\n", "overlay:\n      labels: {app: other}\n", 1)
	if out, code := offline(t, file, "plan -f - --current web=12"); code != 1 || !strings.Contains(out, "spec.targets[0].overlay.labels") {
		t.Errorf("want the overlay refused, have:\n%s", out)
	}
}
