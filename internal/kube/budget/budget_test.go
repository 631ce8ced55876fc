package budget

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestBudgetsOverFourPods(t *testing.T) {
	for spec, want := range map[string]struct{ tight, countsPending bool }{
		"{selector: {}, minAvailable: 4}":                          {true, false},
		"{selector: {}, minAvailable: 80%}":                        {true, true},
		"{selector: {}, maxUnavailable: 0}":                        {true, true},
		"{selector: {}, minAvailable: 3}":                          {false, false},
		"{selector: {}, maxUnavailable: 1%}":                       {false, true},
		"{selector: {matchLabels: {app: web}}, minAvailable: 5}":   {true, false},
		"{selector: {matchLabels: {app: other}}, minAvailable: 4}": {},
		"{maxUnavailable: 0}":                                      {},
	} {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{kind: PodDisruptionBudget, spec: "+spec+"}"), u); err != nil {
			t.Fatal(err)
		}
		var covering []Budget
		if b, topic := source.Trim(u); topic == "" {
			covering = Covering([]Budget{b}, "app=web,tier=front")
		}
		if _, tight := Tight(covering, 4); tight != want.tight || (len(covering) > 0 && covering[0].CountsPending()) != want.countsPending {
			t.Errorf("%s: have %+v, want %+v", spec, covering, want)
		}
	}
}
