package controllers

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// whileLeading keeps passes within the Lease. The status's version check stops only a
// leader with an old view; two with fresh ones could each take a step from the same budget.
func (o Options) whileLeading(inner reconcile.Reconciler) reconcile.Reconciler {
	if o.LeadsUntil == nil {
		return inner
	}
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		ctx, cancel := context.WithDeadline(ctx, o.LeadsUntil())
		defer cancel()
		if ctx.Err() == nil {
			return inner.Reconcile(ctx, request)
		}
		return reconcile.Result{RequeueAfter: time.Second}, nil
	})
}
