package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func parse(t *testing.T, text string) *v1alpha1.Balancer {
	t.Helper()
	file, err := manifest.Read(strings.NewReader(text), "test", "shop")
	if err != nil {
		t.Fatal(err)
	}
	return file.Balancers[0].Balancer
}

func TestChanges(t *testing.T) {
	bounded := func(bounds string) string { return webWith("name: b,", "name: b, "+bounds+",") }
	annotated := func(text, saved string) string {
		return strings.Replace(text, "{name: web}", fmt.Sprintf("{name: web, annotations: {%s: '%s'}}", spec.SavedBoundsAnnotation, saved), 1)
	}
	proportional := webWith("priority", "proportional", "priorities: {targetOrder: [b, a]}", "proportions: {targetProportions: {a: 1, b: 1}}")
	small := webWith("name: a,", "name: a, maxReplicas: 30,")
	running := func(text string) *v1alpha1.Balancer {
		b := parse(t, text)
		b.Status = v1alpha1.BalancerStatus{DesiredReplicas: 100, Targets: []v1alpha1.TargetStatus{{Name: "b", RequestedReplicas: 100, AvailableReplicas: 100}}}
		return b
	}
	changes := map[string]change{
		"prefer": prefer, "undrain": eachMember(undrain),
		"drain": eachMember(func(b *v1alpha1.Balancer, target string) (string, error) { return drainTarget(b, target, false) }),
		"force": func(b *v1alpha1.Balancer, target string) (string, error) { return drainTarget(b, target, true) },
	}
	for _, c := range []struct{ before, commands, after, says string }{
		{web, "prefer a, prefer a", webWith("[b, a]", "[a, b]"), "the order is a, b"},
		{webWith("[b, a]", "[b]"), "prefer a", webWith("[b, a]", "[a, b]"), "the order is a, b"},
		{bounded("maxReplicas: 0"), "prefer b", bounded("maxReplicas: 0"), "b gets nothing while it is drained"},
		{web, "prefer c", "", `has no target "c"; its targets are a, b`},
		{zones, "prefer b", strings.Replace(zones, "[a, b]", "[b, a]", 1), "the order is b, a"},
		{zones, "prefer a-od", strings.Replace(zones, "[a-spot, a-od]", "[a-od, a-spot]", 1), "the order in a is a-od, a-spot"},
		{zones, "prefer b-od", "", "change spec.policy.groups[1].proportions"},
		{zones, "drain a, undrain a", zones, "a-spot has no maximum again; a-od has no maximum again"},
		{zones, "drain a, drain b", "", "would cut the total"},
		{proportional, "prefer a", "", "has a proportional policy"},
		{proportional, "drain a, undrain a", proportional, "a has no maximum again"},
		{bounded("minReplicas: 5, maxReplicas: 80"), "drain b, drain b", annotated(bounded("minReplicas: 0, maxReplicas: 0"), `{"b":{"minReplicas":5,"maxReplicas":80}}`), "already"},
		{bounded("minReplicas: 5, maxReplicas: 80"), "drain b, drain b, undrain b, undrain b", bounded("minReplicas: 5, maxReplicas: 80"), "not drained"},
		{bounded("minReplicas: 0"), "drain b, undrain b", bounded("minReplicas: 0"), "no maximum again"},
		{web, "drain a, force b, undrain a, undrain b", web, "again"},
		{annotated(bounded("maxReplicas: 7"), `{"b":{"maxReplicas":80}}`), "undrain b", bounded("maxReplicas: 7"), "keeps maxReplicas 7"},
		{annotated(bounded("maxReplicas: 7"), `{"b":{"maxReplicas":80},"gone":{}}`), "drain b, undrain b", bounded("maxReplicas: 7"), "maxReplicas 7 again"},
		{bounded("maxReplicas: 0"), "undrain b", "", "no earlier maximum is known"},
		{annotated(web, "null"), "drain b, undrain b", web, "again"},
		{annotated(web, "oops"), "drain b", "", "cannot be read"},
		{small, "drain b", annotated(strings.Replace(small, "name: b,", "name: b, maxReplicas: 0,", 1), `{"b":{}}`), "No other target has room for 70 replicas, so those stay"},
		{web, "drain a, drain b", "", "would cut the total from 100 to 0"},
	} {
		b := running(c.before)
		var said string
		var err error
		for command := range strings.SplitSeq(c.commands, ", ") {
			verb, target, _ := strings.Cut(command, " ")
			if said, err = changes[verb](b, target); err != nil {
				said = err.Error()
				break
			}
		}
		if (err != nil) != (c.after == "") || !strings.Contains(said, c.says) {
			t.Errorf("%s: want %q, have %q (error: %t)", c.commands, c.says, said, err != nil)
		} else if err == nil && !equality.Semantic.DeepEqual(running(c.after), b) {
			t.Errorf("%s:\n%s", c.commands, cmp.Diff(running(c.after), b))
		}
	}
}

func TestEditKeepsAConcurrentChange(t *testing.T) {
	b := parse(t, web)
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	c, key, attempts := fake.NewClientBuilder().WithScheme(scheme).WithObjects(b).Build(), client.ObjectKeyFromObject(b), 0
	_, err := edit(t.Context(), c, key, "b", func(read *v1alpha1.Balancer, target string) (string, error) {
		if attempts++; attempts == 1 {
			other := read.DeepCopy()
			other.Spec.Targets[0].MinReplicas, other.Spec.Targets[1].MaxReplicas = new(int64(3)), new(int64(60))
			if err := c.Update(t.Context(), other); err != nil {
				return "", err
			}
		}
		return drainTarget(read, target, false)
	})
	if err != nil || c.Get(t.Context(), key, b) != nil {
		t.Fatal(err)
	}
	if b.Spec.Targets[0].MinReplicas == nil || !spec.Emptied(&b.Spec.Targets[1]) || b.Annotations[spec.SavedBoundsAnnotation] != `{"b":{"maxReplicas":60}}` {
		t.Errorf("the other change was lost: %+v, %v", b.Spec.Targets, b.Annotations)
	}
}
