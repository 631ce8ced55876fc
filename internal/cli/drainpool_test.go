package cli

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestEachScopeOfADrainHasItsOwnName(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range [][4]string{
		{"zone-a", "", "", "<none>"},
		{"zone-a", "shop", "", "<none>"},
		{"zone-a", "", "team=web", "team in (web)"},
		{"zone-a", "", "team!=web,!canary", "!canary,team notin (web)"},
		{"Zone A/../x", "", "", "<none>"},
		{strings.Repeat("a", 253), "", "", "<none>"},
	} {
		d, err := newPoolDrain(c[0], c[1], c[2])
		if err != nil {
			t.Fatal(err)
		}
		if seen[d.Name] || validation.IsDNS1123Subdomain(d.Name) != nil || d.Spec.Names[0] != c[0] || metav1.FormatLabelSelector(d.Spec.BalancerSelector) != c[3] {
			t.Errorf("%q: %s has %+v", c, d.Name, d.Spec)
		}
		seen[d.Name] = true
	}
	if !seen["zone-a"] {
		t.Error("the plain drain lacks the pool's name")
	}
}

func TestDrainingAgainChangesOnlyTheEnd(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	fresh := func(pool string) *v1alpha1.PoolDrain {
		return &v1alpha1.PoolDrain{ObjectMeta: metav1.ObjectMeta{Name: "zone-a"}, Spec: v1alpha1.PoolDrainSpec{Names: []string{pool}}}
	}
	expired := fresh("zone-a")
	expired.CreationTimestamp, expired.Spec.DurationSeconds = metav1.NewTime(time.Now().Add(-5*time.Hour)), new(int32(60))
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(expired).Build()
	put := func(length time.Duration) *int32 {
		var d v1alpha1.PoolDrain
		if _, err := putDrain(t.Context(), c, fresh("zone-a"), length); err != nil || c.Get(t.Context(), client.ObjectKeyFromObject(expired), &d) != nil {
			t.Fatal(err)
		}
		return d.Spec.DurationSeconds
	}
	if n := put(2 * time.Hour); n == nil || *n/3600 != 7 {
		t.Errorf("two more hours after five: %v", n)
	}
	if n := put(0); n != nil {
		t.Errorf("with no end: %d", *n)
	}
	if _, err := putDrain(t.Context(), c, fresh("zone-b"), 0); err == nil {
		t.Error("another drain of the same name was taken over")
	}
}
