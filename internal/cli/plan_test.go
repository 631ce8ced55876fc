package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/evenkeel/evenkeel/internal/cli/plan"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const web = `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  replicas: 100
  selector: {matchLabels: {app: web}}
  targets:
  - {name: a, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-a}}
  - {name: b, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-b}}
  policy:
    policyName: priority
    priorities: {targetOrder: [b, a]}
`

const (
	fallback = "    fallback: {startupTimeoutSeconds: 900}\n"
	onSpot   = "    fallback: {startupTimeoutSeconds: 900, unschedulableTimeoutSeconds: 30}\n"
)

// zones is two groups of two.
const zones = `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  replicas: 8
  workloadRef: {name: web}
  targets: [{name: a-spot, overlay: {}}, {name: a-od, overlay: {}}, {name: b-spot, overlay: {}}, {name: b-od, overlay: {}}]
  policy:
    policyName: priority
    priorities: {targetOrder: [a, b]}
    groups:
    - {name: a, policyName: priority, priorities: {targetOrder: [a-spot, a-od]}}
    - {name: b, policyName: proportional, proportions: {targetProportions: {b-spot: 1, b-od: 1}, base: {b-od: 2}}}
`

// plaza keeps 200 seats free, and prefers the Fleet b.
const plaza = `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: plaza}
spec:
  targets:
  - {name: a, scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: a}}
  - {name: b, scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: b}}
  policy: {policyName: priority, priorities: {targetOrder: [b, a]}, fallback: {startupTimeoutSeconds: 60}}
  sizing: {demand: Counter, key: players, spare: 200}
`

// over is a Balancer of 8 that prefers one Balancer to another.
func over(name, first, second string) string {
	return "---\n" + webWith("{name: web}", "{name: "+name+"}", "100", "8", "apps/v1", "balancer.x-k8s.io/v1alpha1", "Deployment", "Balancer", "web-b", first, "web-a", second) + fallback
}

// alone is a Balancer of one Deployment, with no spec.replicas.
func alone(name, target string) string {
	return fmt.Sprintf("---\n{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {name: %s}, spec: {selector: {}, "+
		"targets: [{name: %s, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[2]s}}]}}\n", name, target)
}

var nested = "# three\n" + alone("east", "x") + over("web", "west", "east") + alone("west", "z")

// pooled is a Balancer that prefers spot, over a Deployment with the given strategy and pod annotations.
func pooled(easing, strategy, annotations string) string {
	return `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  workloadRef: {name: web}
  targets: [{name: spot, overlay: {nodeSelector: {kind: spot}}}, {name: on-demand, overlay: {nodeSelector: {kind: on-demand}}}]
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
` + onSpot + easing + `
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  strategy: {` + strategy + `}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}, annotations: {` + annotations + `}}, spec: {containers: [{name: web}]}}
`
}

func fleetOf(name, counters string) string {
	return "---\napiVersion: agones.dev/v1\nkind: Fleet\nmetadata: {name: " + name + "}\nspec: {template: {spec: {counters: {" + counters + "}}}}\n"
}

func TestOfflinePlanNeedsTheFleetsOfACounter(t *testing.T) {
	out, code := offline(t, plaza+fleetOf("a", "players: {}"), "plan -f - --current a=1")
	if code == 0 || !strings.Contains(out, "spec.targets[1].scaleTargetRef") || !strings.Contains(out, "the file must hold this Fleet") {
		t.Errorf("exit code %d: %s", code, out)
	}
}

func drainOf(spec string) string {
	return "---\napiVersion: balancer.x-k8s.io/v1alpha1\nkind: PoolDrain\nmetadata: {name: outage}\nspec: {" + spec + "}\n"
}

func webWith(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(web) }

// offline runs a command line with a kubeconfig that cannot be read.
func offline(t *testing.T, input, line string) (output string, code int) {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	argv := append([]string{program, "--kubeconfig=" + kubeconfig}, strings.Fields(line)...)
	code = Run(t.Context(), argv, genericiooptions.IOStreams{In: strings.NewReader(input), Out: &out, ErrOut: &out})
	return out.String(), code
}

func TestPlanGolden(t *testing.T) {
	var have strings.Builder
	for _, c := range []struct{ name, file, flags string }{
		{"a swap", web, "--current a=100,b=0"},
		{"no surge", webWith("100", "12") + "    easing: {maxSurge: 0, maxUnavailable: 6}\n", "--current a=12"},
		{"nothing to do", web, "--current b=100"},
		{"adoption", webWith("  replicas: 100\n", ""), "--current a=1,b=7"},
		{"paused, with more demand", web + "  paused: true\n", "--current a=30,b=20"},
		{"a limit on the total", web + "  sizing: {maxReplicas: 80}\n", "--current b=100"},
		{"a lost pool", web + fallback, "--current b=100 --blocked b"},
		{"a lost pool, with no timeout", web + "    fallback: {startupTimeoutSeconds: 0}\n", "--current b=100 --blocked b"},
		{"a move into a lost pool", web + fallback, "--current a=100 --blocked b"},
		{"the same with no fallback", web, "--current a=100 --blocked b"},
		{"a drain into a lost pool", webWith("name: a,", "name: a, maxReplicas: 0,") + fallback, "--current a=100 --blocked b"},
		{"a notice", web + "  evacuation: {}\n", "--current b=100 --evacuate b"},
		{"a reclaim", web + onSpot + "  evacuation: {}\n", "--current b=100 --evacuate b --blocked b"},
		{"a reclaim, replaced in other targets", web + onSpot + "  evacuation: {replaceIn: OtherTargets}\n", "--current b=100 --evacuate b --blocked b"},
		{"a reclaim, with no evacuation", web + onSpot, "--current b=100 --evacuate b --blocked b"},
		{"the most replicas, one at a time", webWith("100", "2147483647") + "    easing: {maxSurge: 1}\n", "--current a=2147483647"},
		{"two Balancers", webWith("100", "1") + "---\n" + webWith("{name: web}", "{name: api}", "100", "0"), "--current b=1 -n shop"},
		{"a lost group", zones + onSpot, "--current a-spot=8 --blocked a"},
		{"a drained group", zones + drainOf("names: [a], durationSeconds: 60"), "--current a-spot=8"},
		{"a drain of other namespaces", zones + drainOf("names: [a], namespaceSelector: {matchLabels: {env: prod}}"), "--current a-spot=8"},
		{"a drain with no room", webWith("name: a,", "name: a, maxPercent: 60,", "100", "11") + drainOf("names: [b]"), "--current b=11"},
		{"a delayed scale-in", webWith("100", "60") + "  sizing: {scaleInDelaySeconds: 300}\n", "--current b=100"},
		{"larger servers", plaza + fleetOf("a", "players: {capacity: 10}") + fleetOf("b", "players: {capacity: 100}"), "--current a=20"},
		{"smaller servers on fallback", plaza + fleetOf("a", "players: {capacity: 10}") + fleetOf("b", "players: {}"), "--current b=1 --blocked b"},
		{"a Fleet without the key", plaza + fleetOf("a", "players: {capacity: 10}") + fleetOf("b", "rooms: {}"), "--current a=20"},
		{"nested Balancers", nested, "--current x=8"},
		{"nested Balancers, with one lost", nested, "--current z=8 --blocked z"},
		{"Balancers in a cycle", over("web", "api", "a") + over("api", "web", "b"), "--current a=1"},
		{"pods in no pool", pooled("", "", ""), "--current web=4"},
		{"pods that are moved by evictions", pooled("    easing: {maxSurge: 0, maxUnavailable: 2}", "", ""), "--current on-demand=4"},
		{"a reclaim of a pool", pooled("", "", ""), "--current spot=4 --evacuate spot --blocked spot"},
		{"a lost pool of pods", pooled("", "", ""), "--current spot=4 --blocked spot"},
		{"pods that may not be disrupted", pooled("", "", `karpenter.sh/do-not-disrupt: "true"`), "--current on-demand=8"},
		{"a Deployment with no surge", pooled("", "rollingUpdate: {maxSurge: 0}", ""), "--current on-demand=2"},
		{"the same, with an easing", pooled("    easing: {maxSurge: 1}", "rollingUpdate: {maxSurge: 0}", ""), "--current on-demand=2"},
		{"a reclaim of pods that must not run twice", pooled("", "type: Recreate", ""), "--current spot=2 --evacuate spot --blocked spot"},
		{"a pod that stays, as JSON", pooled("", "type: Recreate", ""), "--current on-demand=1 -o json"},
		{"a pool beside an object", webWith("100", "4", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-a}", "overlay: {}") + "  workloadRef: {name: web}\n", "--current a=4"},
		{"too many pods to play", pooled("", "", ""), "--current on-demand=2147483647"},
		{"JSON", webWith("100", "1"), "--current a=1 -o json"},
	} {
		out, code := offline(t, c.file, "plan -f - "+c.flags)
		if code != 0 {
			t.Errorf("%s: %s", c.name, out)
		}
		fmt.Fprintf(&have, "=== %s: %s\n%s\n", c.name, c.flags, out)
	}
	if *update {
		if err := os.WriteFile("testdata/plans.txt", []byte(have.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/plans.txt")
	if diff := cmp.Diff(string(want), have.String()); err != nil || diff != "" {
		t.Errorf("%v; -update accepts this change:\n%s", err, diff)
	}
}

func TestBadCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"plan --current a=1":                        `"filename" not set`,
		"plan -f nowhere.yaml --current a=1":        "nowhere.yaml: no such file",
		"plan -f - --current c=1":                   `--current: the file has no target "c"; its targets are a, b`,
		"plan -f - --current a":                     `--current "a": want TARGET=REPLICAS`,
		"plan -f - --current a=-1":                  "from 0 to 2147483647",
		"plan -f - --current a=2147483648":          "from 0 to 2147483647",
		"plan -f - --current a=1,a=2":               `names "a" twice`,
		"plan -f - --current a=1 --blocked c":       `--blocked: the file has no target "c"`,
		"plan -f - --current a=1 --evacuate c":      `--evacuate: the file has no target "c"`,
		"plan -f - --current a=1 -o yaml":           "the only format is json",
		"plan -f - --current a=1 --namespace other": `is in namespace "shop", but --namespace is "other"`,
		"plan -f - -k . --current a=1":              "-k cannot go with -f",
		"plan -k nowhere --current a=1":             "nowhere",
		"plan -f plan --current a=1":                "the folder plan/ holds no file that ends in .json, .yaml, .yml",
		"status --wait":                             "need a Balancer's name",
		"status web -A":                             "leave the name out",
		"status web --watch -o json":                "--output cannot go with",
		"status -l a=b=c":                           "--selector: ",
		"status -o yaml":                            "the only format is json",
		"status web --timeout 1m":                   "--timeout needs --wait",
		"drain-pool a --for 0s":                     "--for must be from 1s",
		"drain-pool a -l a=b=c":                     "--selector: ",
		"drain-pool a -l a>1":                       "cannot compare numbers",
		"undrain-pool a -n shop":                    "--namespace: ",
		"drain web":                                 "usage: kubectl balancer drain NAME TARGET",
	} {
		if out, code := offline(t, webWith("{name: web}", "{name: web, namespace: shop}"), line); code == 0 || !strings.Contains(out, want) {
			t.Errorf("%s: want a failure with %q, have %d: %s", line, want, code, out)
		}
	}
}

func TestPlanOfTheSampleWaitsForItsWindow(t *testing.T) {
	sample, err := os.ReadFile("../../config/samples/placement/zones.yaml")
	if err != nil {
		t.Fatal(err)
	}
	opens := time.Now().UTC().Add(3 * time.Hour).Truncate(time.Minute)
	file := strings.NewReplacer("0 22 * * *", opens.Format("4 15 * * *"), "Europe/Berlin", "UTC").Replace(string(sample))
	out, _ := offline(t, file, "plan -f - --current a-on-demand=4,b-spot=4,c-spot=2 -o json")
	var planned plan.Plan
	if err := json.Unmarshal([]byte(out), &planned); err != nil {
		t.Fatal(out)
	}
	growth, move := planned.Writes[0], planned.Writes[1]
	if growth.WaitSeconds != 0 || move.WaitSeconds < 2*3600 || planned.Outcome != plan.Settles || !strings.Contains(out, opens.Format(time.RFC3339)) {
		t.Errorf("want the growth at once and the move at %s, have %s", opens, out)
	}
	for text, want := range map[string]string{
		strings.Replace(file, "UTC", "Mars", 1): `Balancer "shop": spec.policy.easing.windows[0].timeZone`,
		file + drainOf("names: []"):             `PoolDrain "outage": spec.names`,
	} {
		if out, code := offline(t, text, "plan -f - --current a-spot=1"); code == 0 || !strings.Contains(out, want) {
			t.Errorf("want a failure with %q, have %s", want, out)
		}
	}
}

func TestControlCharactersInAFileStayText(t *testing.T) {
	const quoted, name = `"x\e[2J\x9b\u202e\x7f"`, "x\x1b[2J\u009b\u202e\x7f"
	file := webWith("name: b,", "name: "+quoted+",", "[b, a]", "["+quoted+", a]")
	asJSON, _ := offline(t, file, "plan -f - --current a=100 -o json")
	var planned plan.Plan
	if err := json.Unmarshal([]byte(asJSON), &planned); err != nil || planned.Targets[1].Name != name {
		t.Errorf("JSON should keep the name: %v: %s", err, asJSON)
	}
	asText, _ := offline(t, file, "plan -f - --current a=100")
	refusal, _ := offline(t, file, "plan -f - --current c=1")
	for _, out := range []string{asJSON, asText, refusal} {
		if !strings.Contains(out, "[2J") || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("want the name with no control character, have %q", out)
		}
	}
}

func TestVersion(t *testing.T) {
	for _, line := range []string{"version", "--version"} {
		if out, code := offline(t, "", line); code != 0 || out != "kubectl-balancer devel\n" {
			t.Errorf("%s: %d: %q", line, code, out)
		}
	}
}
