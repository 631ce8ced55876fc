package controllers

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// cacheAt holds one Balancer, and runs afterRead before its answer arrives.
type cacheAt struct {
	client.Client
	version   string
	afterRead func()
}

func (c cacheAt) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.SetName(key.Name)
	into.SetResourceVersion(c.version)
	c.afterRead()
	return nil
}

func TestAPassNeverReadsABalancerOlderThanTheLastWrite(t *testing.T) {
	for _, c := range []struct {
		name, cached, arrives, want string
		kept                        bool
	}{
		{name: "the cache lags", cached: "9", want: "10", kept: true},
		{name: "the cache catches up during the read", cached: "9", arrives: "10", want: "10"},
		{name: "the cache has the write", cached: "10", want: "10"},
		{name: "the cache has a later change", cached: "11", want: "11"},
	} {
		t.Run(c.name, func(t *testing.T) {
			key, n := client.ObjectKey{Name: "shop"}, &notes{}
			n.written.Store(&v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Name: key.Name, ResourceVersion: "10"}})
			r := &reconciler{notebook: map[client.ObjectKey]*notes{key: n}}
			r.client = cacheAt{version: c.cached, afterRead: func() {
				if c.arrives != "" {
					n.cacheHas(c.arrives)
				}
			}}
			b, err := (&visit{reconciler: r, key: key}).load(t.Context())
			if err != nil || b.ResourceVersion != c.want {
				t.Fatalf("want version %s, have %v, %v", c.want, b, err)
			}
			if kept := n.written.Load() != nil; kept != c.kept {
				t.Errorf("the write is kept: want %t, have %t", c.kept, kept)
			}
		})
	}
}
