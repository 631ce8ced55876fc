package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/provider"
)

var presets = func() (all []preset) {
	for _, p := range provider.All {
		all = append(all, preset{Provider: p})
	}
	return all
}()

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
	zoned := presets[0]
	zoned.Zones = []string{"eu-1a", "1"}
	for _, p := range append(slices.Clone(presets), preset{}, zoned) {
		text, err := starterFor(deploymentWith(t), p)
		if err != nil {
			t.Fatalf("%s: %v", p.Name, err)
		}
		have.WriteString(strings.TrimSpace("--- # "+p.Name) + "\n" + text)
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
		text, err := starterFor(deploymentWith(t, "{name: web, namespace", `{name: "`+name+`", namespace`), presets[0])
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if file, err := manifest.Read(strings.NewReader(text), "test", "shop"); err != nil || file.Balancers[0].Spec.WorkloadRef.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := starterFor(deploymentWith(t, "{name: web, namespace", "{name: "+strings.Repeat("a", 241)+", namespace"), presets[0]); err == nil {
		t.Error("want a name that is too long refused")
	}
}

func typed(t *testing.T, pairs ...string) *appsv1.Deployment {
	t.Helper()
	var d appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(deploymentWith(t, pairs...).Object, &d); err != nil {
		t.Fatal(err)
	}
	return &d
}

func TestInitCautions(t *testing.T) {
	for want, pod := range map[string]string{
		"":              "nodeSelector: {kubernetes.io/os: linux}",
		"in every pool": "nodeSelector: {pool: big}",
		"tolerates":     "tolerations: [{operator: Exists}]",
		"anti-affinity": "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host}]}}",
	} {
		have := templateCautions(typed(t, "spec: {containers", "spec: {"+pod+", containers"), presets[len(presets)-1])
		if len(have) != min(len(want), 1) || !strings.Contains(strings.Join(have, ""), want) {
			t.Errorf("want %q, have %q", want, have)
		}
	}
}

func TestPlanChecksOverlaysAgainstTheFile(t *testing.T) {
	text, err := starterFor(deploymentWith(t), presets[0])
	if err != nil {
		t.Fatal(err)
	}
	file := ownDeployment + "---\n" + text
	if out, code := offline(t, file, "plan -f - --current web=12"); code != 0 || !strings.Contains(out, "Fewest available 12, most requested 18") {
		t.Errorf("want an eased adoption, have:\n%s", out)
	}
	file = strings.Replace(file, "overlay:\n", "overlay:\n      labels: {app: other}\n", 1)
	if out, code := offline(t, file, "plan -f - --current web=12"); code != 1 || !strings.Contains(out, "spec.targets[0].overlay.labels") {
		t.Errorf("want the overlay refused, have:\n%s", out)
	}
}
