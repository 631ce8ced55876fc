// Package pooldrain writes the statuses of all PoolDrains, in one pass. The Balancers do the draining.
package pooldrain

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

type controller struct{ shared.Cluster }

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, cluster shared.Cluster) error {
	return cluster.OverAll(mgr, "pooldrain", controller{cluster}.pass)
}

func (c controller) pass(ctx context.Context, _ client.ObjectKey, session *watch.Session) (wake time.Time, err error) {
	w := drain.Watcher{Session: session}
	// A watch that fails logs why, and wakes the session when it works again.
	if drains, _ := w.Drains(ctx); len(drains) == 0 {
		return wake, nil
	}
	objects, _ := w.Objects(ctx)
	var balancers v1alpha1.BalancerList
	if err := c.Client.List(ctx, &balancers, client.UnsafeDisableDeepCopy); err != nil {
		return wake, err
	}
	var errs []error
	for _, object := range objects {
		now := time.Now()
		if d := drain.Of(object); !d.Expired(now) {
			wake = pace.Earliest(wake, d.Expires)
		}
		status, err := drain.Status(object, balancers.Items, w.Namespaces(ctx), now)
		if err == nil && !equality.Semantic.DeepEqual(status, object.Status) {
			updated := object.DeepCopy()
			updated.Status = status
			err = c.Client.Status().Update(ctx, updated)
		}
		if !kube.Raced(err) {
			errs = append(errs, err)
		}
	}
	return wake, errors.Join(errs...)
}
