package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// TestMain lets a test run the plugin in a process of its own, which a kustomization past its limit needs.
func TestMain(m *testing.M) {
	if os.Getenv("AS_PLUGIN") != "" {
		os.Exit(Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}
	m.Run()
}

func TestLimitsCoverAllFiles(t *testing.T) {
	for want, text := range map[string]string{
		"b.yaml takes the input past the limit of 4 MiB":         web + strings.Repeat("#\n", 3<<19),
		"b.yaml takes the input past the limit of 500000 values": withList("1,", 300_000),
		`Deployment "shop" counts once for each target`:          overlaid(1, 600),
	} {
		inFolder(t, map[string]string{"a.yaml": text, "b.yaml": text})
		if out, code := offline(t, "", "plan --current b=100 -f ."); code == 0 || !strings.Contains(out, want) {
			t.Errorf("want %q, have %.300s", want, out)
		}
	}
}

func withList(item string, times int) string {
	return web + "---\napiVersion: v1\nkind: Other\nmetadata: {name: big}\ndata: [" + strings.Repeat(item, times) + "]\n"
}

// overlaid is Balancers of 100 overlays, and their workload, with 100 bytes for each of its variables.
func overlaid(balancers, variables int) string {
	var targets, order []string
	for i := range 100 {
		targets, order = append(targets, fmt.Sprintf("{name: t%d, overlay: {patch: {spec: {hostname: a}}}}", i)), append(order, fmt.Sprint("t", i))
	}
	text := "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\nspec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, " +
		"spec: {containers: [{name: a, env: [" + strings.Repeat("{name: a},", variables*100/len(`{"name":"a"},`)) + "]}]}}}\n"
	for i := range balancers {
		text += fmt.Sprintf("---\napiVersion: balancer.x-k8s.io/v1alpha1\nkind: Balancer\nmetadata: {name: b%d}\nspec: {replicas: 1, workloadRef: {name: shop}, "+
			"targets: [%s], policy: {policyName: priority, priorities: {targetOrder: [%s]}}}\n", i, strings.Join(targets, ", "), strings.Join(order, ", "))
	}
	return text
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

// doubling is a kustomization of 2 KB whose patch makes a billion values.
func doubling() string {
	text := "resources: [web.yaml]\npatches:\n- target: {name: web}\n  patch: |\n    - {op: add, path: /x, value: {a: b}}\n"
	for i := range 30 {
		text += fmt.Sprintf("    - {op: copy, from: /x, path: /x/%d}\n", i)
	}
	return text
}

func TestSmallFilesCannotUseUpTheMemory(t *testing.T) {
	inFolder(t, map[string]string{
		"big.yaml": aliased, "kustomization.yaml": "resources: [big.yaml]", "hidden/web.yaml": web, "hidden/kustomization.yaml": patched,
		"doubling/web.yaml": web, "doubling/kustomization.yaml": doubling(),
		"few.yaml": webWith("apps/v1, kind: Deployment, name: web-a", "&v apps/v1, kind: Deployment, name: web-a", "apps/v1, kind: Deployment, name: web-b", "*v, kind: Deployment, name: web-b"),
	})
	for flags, want := range map[string]string{
		"-f big.yaml": "big.yaml: the YAML aliases stand for more text than the limit of 4 MiB",
		"-k .":        "big.yaml: the YAML aliases stand for more text than the limit of 4 MiB",
		"-k hidden":   "the kustomization takes more than the limit of",
		"-k doubling": "the kustomization takes more than the limit of",
		"-f few.yaml": "Settles with 100 available",
	} {
		if out, _ := planApart(t, "--current a=1 "+flags); !strings.Contains(out, want) {
			t.Errorf("%s: want %q, have %.300s", flags, want, out)
		}
	}
}

// BenchmarkPlanAtItsLimits reports the time and, on Linux, the peak memory of a whole run.
func BenchmarkPlanAtItsLimits(b *testing.B) {
	inFolder(b, map[string]string{
		"aliases.yaml": aliased, "crowd.yaml": crowd(100), "values.yaml": withList("{a},", 249_000), "past.yaml": withList("{a},", 1e6),
		"documents.yaml": web + strings.Repeat("---\napiVersion: v1\nkind: A\n", 99_000), "overlays.yaml": overlaid(100, 6),
		"hidden/web.yaml": web, "hidden/kustomization.yaml": patched, "doubling/web.yaml": web, "doubling/kustomization.yaml": doubling(),
	})
	for _, flags := range []string{
		"-f crowd.yaml --current t99=1000000", "-f crowd.yaml --current t99=1000000 -o json", "-f overlays.yaml --current t0=1",
		"-f values.yaml --current a=1", "-f documents.yaml --current a=1",
		"-f past.yaml --current a=1", "-f aliases.yaml --current a=1", "-k hidden --current a=1", "-k doubling --current a=1",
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
