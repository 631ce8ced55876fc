// Package claim says when a Balancer's game servers are labelled, and its ReplicaClaims served.
package claim

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/agones/claims"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status"
)

type controller struct{ shared.Cluster }

// Setup adds the controller to a manager. Its passes go by the Balancer's name.
func Setup(ctx context.Context, mgr manager.Manager, cluster shared.Cluster) error {
	c, l := controller{cluster}, loop.New("replicaclaim", cluster.Loops)
	// A player is waiting.
	l.News = func(bool) bool { return true }
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ReplicaClaim{}, claims.Index, func(o client.Object) []string { return []string{shared.Claimed(o).Name} }),
		l.Builder(mgr).
			Watches(&v1alpha1.ReplicaClaim{}, shared.ByClaimed, builder.WithPredicates(loop.SpecChanged)).
			Watches(&v1alpha1.Balancer{}, &handler.EnqueueRequestForObject{}).
			Watches(&v1alpha1.ReplicaClaim{}, handler.EnqueueRequestsFromMapFunc(c.reportUndecodable)).
			Complete(l.Reconciler(c.pass)),
	)
}

func (c controller) pass(ctx context.Context, key client.ObjectKey, session *watch.Session) (time.Time, error) {
	wake, err := claims.Serve(ctx, c.Client, c.Reader(session), key)
	if kube.Raced(err) {
		return wake, nil
	}
	return wake, err
}

// reportUndecodable tells of a claim that no pass will serve.
func (c controller) reportUndecodable(ctx context.Context, claim client.Object) []reconcile.Request {
	if problem := stored.Problem(claim); problem != "" {
		log.FromContext(ctx).Error(nil, "Cannot decode a ReplicaClaim, so it is not served", "namespace", claim.GetNamespace(), "name", claim.GetName(), "cause", problem)
		c.Recorder.Eventf(claim, nil, corev1.EventTypeWarning, v1alpha1.ReasonUndecodable, "Serve", "%s",
			printable.Clip(fmt.Sprintf("ReplicaClaim %s is not served; delete it and create another: %s", claim.GetName(), problem), status.MostText))
	}
	return nil
}
