package target

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestWhatIsACopy(t *testing.T) {
	const (
		notes  = "annotations: {balancer.x-k8s.io/template: '{}'}"
		owners = "ownerReferences: [{uid: first, controller: true}]"
		stored = "{kind: Deployment, metadata: {name: web-spot, " + notes + ", " + owners + "}, spec: {selector: {matchLabels: {balancer.x-k8s.io/target: spot}}}}"
	)
	for name, c := range map[string]struct {
		edits []string
		want  bool
	}{
		"as it was made":        {nil, true},
		"an orphan":             {[]string{owners, "a: b"}, true},
		"no annotations":        {[]string{notes, "a: b"}, true},
		"neither":               {[]string{notes, "a: b", owners, "c: d"}, false},
		"another name":          {[]string{"web-spot", "web-a-spot"}, false},
		"no label":              {[]string{"io/target", "io/other"}, false},
		"another's":             {[]string{"first", "second"}, false},
		"owned, not controlled": {[]string{"true", "false"}, false},
	} {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.NewReplacer(c.edits...).Replace(stored)), u); err != nil {
			t.Fatal(err)
		}
		if originOf(u).of("web", "first") != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
