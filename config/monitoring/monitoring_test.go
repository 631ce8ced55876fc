package monitoring

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// promtool runs in a folder that has the groups as rules.yaml, and the files of testdata.
func promtool(t *testing.T, groups []group, args ...string) {
	t.Helper()
	folder := t.TempDir()
	program, pathErr := filepath.Abs("../../.build/bin/promtool")
	rules, err := yaml.Marshal(map[string][]group{"groups": groups})
	if err := errors.Join(pathErr, err, os.CopyFS(folder, os.DirFS("testdata")), os.WriteFile(filepath.Join(folder, "rules.yaml"), rules, 0o600)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = folder
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool (make test-unit fetches it): %v\n%s", err, out)
	}
}

func TestAlerts(t *testing.T) {
	var alerts struct{ Spec struct{ Groups []group } }
	if err := yaml.Unmarshal(read(t, "alerts.yaml"), &alerts); err != nil {
		t.Fatal(err)
	}
	tests, manual := string(read(t, "testdata/alerts.yaml"))+string(read(t, "testdata/days.yaml")), string(read(t, "../../docs/reference/metrics.md"))
	for _, r := range alerts.Spec.Groups[0].Rules {
		if !strings.Contains(tests, r.Alert) || !strings.Contains(manual, r.Alert) {
			t.Errorf("%s needs a test, and a row in the manual", r.Alert)
		}
	}
	promtool(t, alerts.Spec.Groups, "test", "rules", "alerts.yaml", "days.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := yaml.Unmarshal(read(t, "dashboard.json"), &dashboard); err != nil {
		t.Fatal(err)
	}
	queries := group{Name: "dashboard"}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries.Rules = append(queries.Rules, rule{Record: fmt.Sprint("query", len(queries.Rules)), Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	if len(queries.Rules) == 0 {
		t.Fatal("the dashboard has no query")
	}
	promtool(t, []group{queries}, "check", "rules", "rules.yaml")
}
