package render

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func target(name string, state v1alpha1.TargetState, available, requested, goal int32) v1alpha1.TargetStatus {
	t := v1alpha1.TargetStatus{Name: name, State: state, AvailableReplicas: available, RequestedReplicas: requested, GoalReplicas: goal}
	if state == v1alpha1.TargetBlocked {
		t.StuckReplicas = requested - available
	}
	return t
}

func waiting(message string, targets ...v1alpha1.TargetStatus) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	order := &v1alpha1.Priorities{}
	b.Spec.Policy = &v1alpha1.Policy{PolicyName: v1alpha1.PolicyPriority, Priorities: order}
	for i, t := range targets {
		b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{Name: t.Name, ScaleTargetRef: v1alpha1.TargetReference{Name: fmt.Sprint(i)}})
		order.TargetOrder = append(order.TargetOrder, t.Name)
		b.Status.Demand += t.GoalReplicas
		b.Status.AvailableReplicas += t.AvailableReplicas
	}
	b.Status.Targets, b.Status.DesiredReplicas = targets, b.Status.Demand
	b.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: "Moving", Message: message}}
	return b
}

func with(b *v1alpha1.Balancer, kind, message string) *v1alpha1.Balancer {
	b.Status.Conditions = append(b.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Message: message})
	return b
}

func moving() *v1alpha1.Balancer {
	return waiting("Waiting for spot (25 of 50 requested replicas available, goal 100)",
		target("spot", v1alpha1.TargetFilling, 25, 50, 100), target("on-demand", v1alpha1.TargetDraining, 75, 75, 0))
}

func releasing() *v1alpha1.Balancer {
	b := waiting("Waiting for b to roll out version 22222222 (web:2)",
		target("a", v1alpha1.TargetSteady, 8, 8, 8), target("b", v1alpha1.TargetFilling, 3, 4, 4), target("c", v1alpha1.TargetSteady, 0, 0, 0))
	b.Status.Workload = &v1alpha1.WorkloadStatus{Version: "2222222222222222", WorkingVersion: "1111111111111111"}
	for i := range b.Status.Targets {
		b.Status.Targets[i].Version, b.Status.Targets[i].Image = b.Status.Workload.WorkingVersion, "web:1"
	}
	ahead := &b.Status.Targets[1]
	ahead.Version, ahead.Image, ahead.Release = b.Status.Workload.Version, "web:2", &v1alpha1.Release{}
	b.Status.Conditions[0].Reason = "Releasing"
	return b
}

func hundred() *v1alpha1.Balancer {
	var targets []v1alpha1.TargetStatus
	for i := range 100 {
		targets = append(targets, target(fmt.Sprint("zone-", i), v1alpha1.TargetSteady, 10, 10, 10))
	}
	targets[70], targets[90] = target("zone-70", v1alpha1.TargetFilling, 10, 15, 15), target("zone-90", v1alpha1.TargetBlocked, 5, 10, 5)
	return waiting("Waiting for zone-70", targets...)
}

func TestStatusGolden(t *testing.T) {
	behind, invalid, claimed := moving(), moving(), moving()
	behind.Generation = 2
	invalid.Spec.Policy.Priorities = nil
	claimed.Spec.Sizing, claimed.Status.Demand = &v1alpha1.Sizing{Demand: v1alpha1.DemandAllocations}, 0
	back := target("spot", v1alpha1.TargetBlocked, 15, 31, 15)
	back.Blocked = &v1alpha1.Blocked{Phase: v1alpha1.ProbeReturning}
	leaving := target("spot", v1alpha1.TargetFilling, 20, 25, 20)
	leaving.EvacuatingReplicas, leaving.Memory.ServingReplicas = 5, 5
	contestedSpot := target("spot", v1alpha1.TargetUnknown, 40, 40, 40)
	contestedSpot.Reason = "Conflict"
	var have strings.Builder
	for _, c := range []struct {
		name string
		t    Terminal
		b    *v1alpha1.Balancer
	}{
		{"a move, piped", Terminal{}, moving()},
		{"a move, 80 columns", Terminal{Width: 80}, moving()},
		{"a move, 40 columns", Terminal{Width: 40}, moving()},
		{"one probe among thousands", Terminal{Width: 80}, with(waiting("Waiting for on-demand",
			target("spot", v1alpha1.TargetBlocked, 0, 1, 0), target("on-demand", v1alpha1.TargetFilling, 4999, 5000, 5000)),
			v1alpha1.ConditionFallbackActive, "5000 replicas run elsewhere")},
		{"a return", Terminal{Width: 80}, waiting("Waiting for spot", back, target("on-demand", v1alpha1.TargetSteady, 85, 85, 85))},
		{"an evacuation", Terminal{Width: 80}, with(waiting("Waiting for spot", leaving), v1alpha1.ConditionEvacuating, "spot has 5 evacuating from node-1 [cordoned]")},
		{"a loss and a conflict", Terminal{Width: 80}, waiting("Waiting for spot", contestedSpot, target("on-demand", v1alpha1.TargetFilling, 53, 60, 60))},
		{"a release", Terminal{Width: 80}, releasing()},
		{"a status that is behind", Terminal{Width: 80}, behind},
		{"an invalid spec", Terminal{Width: 80}, with(invalid, v1alpha1.ConditionStalled, "spec.policy.priorities: Required value")},
		{"a total made of claims", Terminal{Width: 80}, claimed},
		{"no status", Terminal{Width: 80}, &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}},
		{"100 targets in 16 rows", Terminal{Width: 80, Height: 16}, hundred()},
	} {
		fmt.Fprintf(&have, "=== %s\n%s\n", c.name, c.t.Format(c.t.Status(c.b)))
	}
	list := health.ListOf([]v1alpha1.Balancer{*moving(), *invalid, *releasing()}, false)
	fmt.Fprintf(&have, "=== a list, piped\n%s\n", Terminal{}.Format(Terminal{}.List(list, true)))
	fmt.Fprintf(&have, "=== a list of one namespace, 80 columns\n%s\n", Terminal{}.Format(Terminal{Width: 80}.List(list, false)))
	if *update {
		if err := os.WriteFile("testdata/status.txt", []byte(have.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/status.txt")
	if diff := cmp.Diff(string(want), have.String()); err != nil || diff != "" {
		t.Errorf("%v; -update accepts this change:\n%s", err, diff)
	}
}

func TestAnyTextFitsAnyWidthAndStaysText(t *testing.T) {
	odd := "a\x1b[2J\r\n\u009b\u202e\xff\t" + strings.Repeat("東京", 40)
	b := with(waiting(odd, target(odd, v1alpha1.TargetState(odd), 1, 2147483647, 3), target("b", v1alpha1.TargetBlocked, 1, 2, 1)), v1alpha1.ConditionConflict, odd)
	plan := plan.Plan{Notes: []string{odd}, Message: odd, Targets: []plan.Target{{Name: odd}}, Writes: slices.Repeat([]plan.Write{{Target: odd}}, 50)}
	colour := regexp.MustCompile("\x1b\\[[0-9]+m")
	for width := 16; width < 140; width++ {
		plain, coloured := Terminal{Width: width}, Terminal{Width: width, Color: true}
		lines := slices.Concat(plain.Status(b), plain.Status(moving()), plain.Plan(plan))
		text := plain.Format(lines)
		if painted := coloured.Format(lines); painted == text || colour.ReplaceAllString(painted, "") != text {
			t.Fatalf("at width %d, colour should add colour and nothing else:\n%s", width, painted)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if cells(line) > width || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Fatalf("at width %d: %q", width, line)
			}
		}
	}
}

func TestEveryTargetIsPrinted(t *testing.T) {
	terminal := Terminal{Width: 80}
	if n := strings.Count(terminal.Format(terminal.Status(hundred())), "\nzone-"); n != 100 {
		t.Errorf("want 100 rows, have %d", n)
	}
}

func TestPodsInNoPoolHaveARowOnlyWhileThereIsSomethingToTell(t *testing.T) {
	for _, c := range []struct {
		rest  v1alpha1.TargetStatus
		shown bool
	}{
		{target("deployment/web", v1alpha1.TargetSteady, 0, 0, 0), false},
		{target("deployment/web", v1alpha1.TargetSteady, 2, 2, 2), true},
		{target("deployment/web", v1alpha1.TargetDraining, 0, 1, 0), true},
		{target("deployment/web", v1alpha1.TargetUnknown, 0, 0, 0), true},
	} {
		b := waiting("", target("spot", v1alpha1.TargetSteady, 0, 0, 0))
		b.Spec.WorkloadRef, b.Status.Targets = &v1alpha1.WorkloadReference{Name: "web"}, append(b.Status.Targets, c.rest)
		if text := (Terminal{}).Format(Terminal{}.Status(b)); strings.Contains(text, "\ndeployment/web ") != c.shown || !strings.Contains(text, "\nspot ") {
			t.Errorf("want it shown %t, have:\n%s", c.shown, text)
		}
	}
}

func TestPipedScreenPrintsOnlyChanges(t *testing.T) {
	var out strings.Builder
	screen := Screen{Out: &out}
	for _, text := range []string{"one", "one", "two"} {
		if err := screen.Draw(func(Terminal) []Line { return []Line{{{text, Red}}} }); err != nil {
			t.Fatal(err)
		}
	}
	if out.String() != "one\ntwo\n" {
		t.Errorf("have %q", out.String())
	}
}
