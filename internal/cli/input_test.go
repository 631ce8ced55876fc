package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// TestMain lets a test run the plugin in a process of its own, which work past a limit needs.
func TestMain(m *testing.M) {
	if os.Getenv("AS_PLUGIN") != "" {
		os.Exit(Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}
	m.Run()
}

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

func TestTheLimitOnSizeCoversAllFiles(t *testing.T) {
	padded := web + strings.Repeat("#\n", 3<<19)
	inFolder(t, map[string]string{"a.yaml": padded, "b.yaml": padded})
	if out, code := offline(t, "", "plan --current b=100 -f ."); code == 0 || !strings.Contains(out, "b.yaml takes the input past the limit of 4 MiB") {
		t.Errorf("want the limit named, have %s", out)
	}
}

// aliases is 1 MB that stands for 3 GB.
var (
	aliases = "text: &text " + strings.Repeat("x", 1e6) + "\nagain: [" + strings.Repeat("*text,", 3000) + "]\n"
	aliased = web + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\n" + aliases
)

// crowd is Balancers of 100 targets, each with a move that has no end.
func crowd(balancers int) string {
	var targets, order []string
	for i := range 100 {
		targets, order = append(targets, fmt.Sprintf("{name: t%d, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: t%[1]d}}", i)), append(order, fmt.Sprint("t", i))
	}
	var text strings.Builder
	for i := range balancers {
		fmt.Fprintf(&text, "---\napiVersion: balancer.x-k8s.io/v1alpha1\nkind: Balancer\nmetadata: {name: b%d}\nspec: {replicas: 1000000, selector: {}, targets: [%s], "+
			"policy: {policyName: priority, priorities: {targetOrder: [%s]}, easing: {maxSurge: 1}}}\n", i, strings.Join(targets, ", "), strings.Join(order, ", "))
	}
	return text.String()
}

func planApart(t testing.TB, flags string) (string, *os.ProcessState) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, strings.Fields("plan "+flags)...)
	cmd.Env = append(os.Environ(), "AS_PLUGIN=1")
	out, _ := cmd.CombinedOutput() // the state has the exit code
	return string(out), cmd.ProcessState
}

// patched hides the aliases in a string, which only kustomize parses.
var patched = "resources: [web.yaml]\npatches:\n- patch: |" +
	strings.ReplaceAll("\napiVersion: balancer.x-k8s.io/v1alpha1\nkind: Balancer\nmetadata: {name: web}\n"+aliases, "\n", "\n    ")

func TestAliasesCannotUseUpTheMemory(t *testing.T) {
	inFolder(t, map[string]string{
		"big.yaml": aliased, "kustomization.yaml": "resources: [big.yaml]", "hidden/web.yaml": web, "hidden/kustomization.yaml": patched,
		"few.yaml": webWith("apps/v1, kind: Deployment, name: web-a", "&v apps/v1, kind: Deployment, name: web-a", "apps/v1, kind: Deployment, name: web-b", "*v, kind: Deployment, name: web-b"),
	})
	for flags, want := range map[string]string{
		"-f big.yaml": "big.yaml: the YAML aliases stand for more text than the limit of 4 MiB",
		"-k .":        "big.yaml: the YAML aliases stand for more text than the limit of 4 MiB",
		"-k hidden":   "the input takes more than the limit of",
		"-f few.yaml": "Settles with 100 available",
	} {
		if out, _ := planApart(t, "--current a=1 "+flags); !strings.Contains(out, want) {
			t.Errorf("%s: want %q, have %.300s", flags, want, out)
		}
	}
}

// BenchmarkPlanAtItsLimits reports the time and, on Linux, the peak memory of a whole run.
func BenchmarkPlanAtItsLimits(b *testing.B) {
	other := func(body string) string {
		return web + "---\n{apiVersion: v1, kind: Other, metadata: {name: big}, data: " + body + "}\n"
	}
	inFolder(b, map[string]string{
		"aliases.yaml": aliased, "crowd.yaml": crowd(100), "values.yaml": other("[" + strings.Repeat("1,", 2e6) + "]"),
		"documents.yaml":     web + strings.Repeat("---\napiVersion: v1\nkind: A\n", 150_000),
		"kustomization.yaml": "resources: [aliases.yaml]", "hidden/web.yaml": web, "hidden/kustomization.yaml": patched,
	})
	for _, flags := range []string{
		"-f aliases.yaml --current a=1", "-k . --current a=1", "-k hidden --current a=1", "-f values.yaml --current a=1", "-f documents.yaml --current a=1",
		"-f crowd.yaml --current t99=1000000", "-f crowd.yaml --current t99=1000000 -o json",
	} {
		b.Run(flags, func(b *testing.B) {
			for b.Loop() {
				_, state := planApart(b, flags)
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MiB")
				b.ReportMetric(float64(state.ExitCode()), "exit-code")
			}
		})
	}
}
