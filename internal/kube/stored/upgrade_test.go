package stored

import (
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// copies said which version each copy was to be given. No copy is written any more, and the API server drops the field.
var copies = regexp.MustCompile(`(?m)^    copies:\n(    [- ] .*\n)+`)

func TestObjectsStoredByAd07f33OpenWhole(t *testing.T) {
	for name, object := range map[string]client.Object{
		"balancer-drained":   &v1alpha1.Balancer{},
		"balancer-moving":    &v1alpha1.Balancer{},
		"balancer-releasing": &v1alpha1.Balancer{},
		"pooldrain":          &v1alpha1.PoolDrain{},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/ad07f33/" + name + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			text = copies.ReplaceAll(text, nil)
			if err := yaml.UnmarshalStrict(text, object); err != nil {
				t.Fatal(err)
			}
			again, err := yaml.Marshal(object)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(text), origin+string(again)); diff != "" {
				t.Errorf("(-stored +written again):\n%s", diff)
			}
		})
	}
}

const origin = "# Stored by ad07f33 on the local cluster, and saved with kubectl get. Never edit it.\n"
