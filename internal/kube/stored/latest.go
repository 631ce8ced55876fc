package stored

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// mostAhead is how many writes the cache may lag behind. Beyond that, a pass may read an older Balancer, and its write then fails.
const mostAhead = 1000

// Latest reads Balancers from a cache, but none older than this process's last write. controller-runtime's
// own consistency would not see the writes of a Client, and makes a read wait for a watch that is slow.
type Latest struct{ versions cache.MutationCache }

// NewLatest takes a reader that is backed by a cache.
func NewLatest(cached client.Reader) *Latest {
	return &Latest{cache.NewIntegerResourceVersionMutationCacheWithOptions(log.Log, byKey{reader: cached}, cache.MutationCacheOptions{MaxCacheSize: mostAhead})}
}

// Get returns nil for a Balancer that does not exist.
func (l *Latest) Get(key client.ObjectKey) (*v1alpha1.Balancer, error) {
	found, _, err := l.versions.GetByKey(cache.NamespacedNameAsObjectName(key).String())
	b, _ := found.(*v1alpha1.Balancer)
	return b.DeepCopy(), err
}

// Wrote keeps the answer to a write, which must not be changed afterwards.
func (l *Latest) Wrote(b *v1alpha1.Balancer) { l.versions.Mutation(b) }

// Cached lets a write go as soon as the cache has it.
func (l *Latest) Cached(b client.Object) { l.versions.OnAddOrUpdate(b) }

// byKey is as much of a Store as a MutationCache reads. controller-runtime does not hand out its own.
type byKey struct {
	cache.Store
	reader client.Reader
}

func (s byKey) GetByKey(key string) (item any, exists bool, err error) {
	name, err := cache.ParseObjectName(key)
	if err != nil {
		return nil, false, err
	}
	b := &v1alpha1.Balancer{}
	if err := s.reader.Get(context.Background(), name.AsNamespacedName(), b, client.UnsafeDisableDeepCopy); err != nil {
		return nil, false, client.IgnoreNotFound(err)
	}
	return b, true, nil
}
