package stored

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// cacheAt holds one Balancer, at a version. With none it is empty.
type cacheAt struct {
	client.Reader
	version string
}

func (c *cacheAt) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if c.version == "" {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	*into.(*v1alpha1.Balancer) = *shopAt(c.version)
	return nil
}

func shopAt(version string) *v1alpha1.Balancer {
	return &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop", ResourceVersion: version}}
}

func TestAReadIsNeverOlderThanTheLastWrite(t *testing.T) {
	for name, c := range map[string]struct{ cached, want string }{
		"the cache lags":               {"9", "10"},
		"the cache has the write":      {"10", "10"},
		"the cache has a later change": {"11", "11"},
		"it has been deleted since":    {"", ""},
	} {
		latest := NewLatest(&cacheAt{version: c.cached})
		latest.Wrote(shopAt("10"))
		latest.Cached(shopAt("9"))
		b, err := latest.Get(client.ObjectKeyFromObject(shopAt("")))
		if have := ptr.Deref(b, v1alpha1.Balancer{}).ResourceVersion; err != nil || have != c.want {
			t.Errorf("%s: want version %q, have %q, %v", name, c.want, have, err)
		}
	}
}

func TestAWriteIsLetGoOnceTheCacheHasIt(t *testing.T) {
	// No real cache goes back, so to read 9 shows that nothing is kept.
	latest := NewLatest(&cacheAt{version: "9"})
	latest.Wrote(shopAt("10"))
	latest.Cached(shopAt("10"))
	if b, err := latest.Get(client.ObjectKeyFromObject(shopAt(""))); err != nil || b.ResourceVersion != "9" {
		t.Errorf("have %v, %v", b, err)
	}
}
