package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func inFolder(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPlanReadsWhatKubectlWould(t *testing.T) {
	named := func(name string) string { return webWith("{name: web}", "{name: "+name+"}") }
	inFolder(t, map[string]string{
		"apps/a.yaml": named("a"), "apps/b.yml": "\ufeff" + strings.ReplaceAll(named("b"), "\n", "\r\n"), "apps/README.md": "# no manifest",
		"apps/fleet.yaml": fleetOf("a", ""), "apps/more/c.yaml": named("c"), "x,[y].txt": named("odd"),
		"bad/a.yaml": named("a"), "bad/b.yaml": webWith("replicas", "replica"),
		"base/web.yaml": web, "base/kustomization.yaml": "resources: [web.yaml]", "prod/kustomization.yaml": "{resources: [../base], namePrefix: prod-}",
	})
	if err := os.Symlink("apps", "link"); err != nil {
		t.Fatal(err)
	}
	heading := regexp.MustCompile(`Plan for Balancer default/(\S+)`)
	for flags, want := range map[string]string{
		"-f apps/a.yaml -f apps/b.yml":      "a b",
		"-f apps/b.yml,apps/a.yaml":         "b a",
		"-f apps/a.yaml -f -":               "a web",
		"-f apps":                           "a b",
		"-f link":                           "a b",
		"-f apps -R":                        "a b c",
		"-f apps/*.yaml":                    "a",
		"-f x,[y].txt":                      "odd",
		"-f apps/fleet.yaml -f apps/a.yaml": "a",
		"-k prod":                           "prod-web",
	} {
		out, code := offline(t, web, "plan --current b=100 "+flags)
		var have []string
		for _, match := range heading.FindAllStringSubmatch(out, -1) {
			have = append(have, match[1])
		}
		if code != 0 || strings.Join(have, " ") != want {
			t.Errorf("%s: want plans for %s, have %s", flags, want, out)
		}
	}
	if out, code := offline(t, "", "plan --current b=100 -f bad"); code == 0 || !strings.Contains(out, `bad/b.yaml: Balancer "web": unknown field "spec.replica"`) {
		t.Errorf("want the file and the field named, have %s", out)
	}
}
