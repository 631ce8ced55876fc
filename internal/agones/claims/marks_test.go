package claims

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

func TestLabellingFollowsNoCountsAndSkipsAMissingFleet(t *testing.T) {
	// It shares the Balancer's watch only if that has no counts.
	for wantLists, sizing := range map[int]v1alpha1.Sizing{1: {Demand: v1alpha1.DemandAllocations}, 2: {Demand: v1alpha1.DemandCounter, Key: "players"}} {
		b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: "games"}, Spec: v1alpha1.BalancerSpec{Sizing: &sizing}}
		for _, name := range []string{"spot", "gone"} {
			b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{Name: name, ScaleTargetRef: v1alpha1.TargetReference{APIVersion: "agones.dev/v1", Kind: "Fleet", Name: name}})
		}
		b.Status.Targets = []v1alpha1.TargetStatus{{Name: "gone", State: v1alpha1.TargetMissing}}

		api := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{agones.GameServers: "GameServerList"})
		watches := watch.NewSet(api, "")
		pass := target.Reader{Client: api, Session: watches.Begin("balancer", func(bool) {}), Key: spec.Key(b)}
		if _, err := pass.Servers(t.Context(), b.Namespace, "spot"); err != nil {
			t.Fatal(err)
		}
		fleets, err := mark(t.Context(), target.Reader{Client: api, Session: watches.Begin("claims", func(bool) {})}, b)
		lists := 0
		for _, a := range api.Actions() {
			if a.GetVerb() == "list" {
				lists++
			}
		}
		if err != nil || lists != wantLists || len(fleets) != 1 || fleets[0].Name != "spot" {
			t.Errorf("%s: %v after %d lists, with the Fleets %+v", sizing.Demand, err, lists, fleets)
		}
	}
}
