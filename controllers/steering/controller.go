// Package steering keeps the watches from which the webhook steers pods. It runs in every process, since each serves the webhook.
package steering

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, cluster shared.Cluster, steerer *pool.Steerer) error {
	l := loop.New("steering", cluster.Loops)
	l.Everywhere, l.Concurrency = true, 1
	return l.Builder(mgr).For(&v1alpha1.Balancer{}, builder.WithPredicates(shared.WorkloadChanged)).
		Complete(l.Reconciler(func(ctx context.Context, key client.ObjectKey, session *watch.Session) (time.Time, error) {
			b := &v1alpha1.Balancer{}
			err := cluster.Client.Get(ctx, key, b, client.UnsafeDisableDeepCopy)
			if err != nil || b.Spec.WorkloadRef == nil {
				steerer.Forget(key)
			} else {
				steerer.Keep(ctx, cluster.Reader(session), b)
			}
			return time.Time{}, client.IgnoreNotFound(err)
		}))
}
