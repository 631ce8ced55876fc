package overlay_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

func TestAnAnyPoolPodFitsTheNodesOfEachPoolAndNoOthers(t *testing.T) {
	pool := func(o v1alpha1.Overlay) overlay.Pool { return overlay.New("pool", &o, field.NewPath("overlay"), nil) }
	arm := pool(v1alpha1.Overlay{NodeSelector: map[string]string{"kind": "spot", "arch": "arm"}, Labels: map[string]string{"tier": "cheap"}})
	steady := pool(v1alpha1.Overlay{NodeRequirements: []v1alpha1.NodeRequirement{{Key: "kind", Operator: "In", Values: []string{"steady"}}}})
	all := []string{"arch=arm,kind=spot,os=linux", "arch=amd,kind=steady,os=linux", "arch=amd,os=linux", "arch=arm,kind=steady,os=linux", "arch=arm,kind=spot"}
	for name, test := range map[string]struct {
		span overlay.Span
		want []string
	}{
		"two pools":               {overlay.Span{Pools: []overlay.Pool{arm, steady}}, all[:2]},
		"and the template":        {overlay.Span{Pools: []overlay.Pool{arm, steady}, Beyond: true}, all[:3]},
		"a pool that selects all": {overlay.Span{Pools: []overlay.Pool{steady, pool(v1alpha1.Overlay{})}}, all[1:3]},
	} {
		plain := &unstructured.Unstructured{}
		if err := plain.UnmarshalJSON([]byte(`{"kind": "Pod", "spec": {"nodeSelector": {"os": "linux", "arch": "amd"}}}`)); err != nil {
			t.Fatal(err)
		}
		pod, err := test.span.Apply(plain, labels.Everything())
		if err != nil {
			t.Fatal(err)
		}
		fits := slices.DeleteFunc(slices.Clone(all), func(node string) bool {
			set, _ := labels.ConvertSelectorToLabelsMap(node)
			return !slices.ContainsFunc(overlay.Alternatives(pod), func(s labels.Selector) bool { return s.Matches(set) })
		})
		if !slices.Equal(fits, test.want) || pod.GetLabels()["tier"] != "" {
			t.Errorf("%s: it fits %v, and has the labels %v", name, fits, pod.GetLabels())
		}
	}
}
