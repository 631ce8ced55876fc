// Package controllers starts the controllers. Each has a folder, which says when its passes run.
package controllers

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/controllers/balancer"
	"github.com/evenkeel/evenkeel/controllers/claim"
	"github.com/evenkeel/evenkeel/controllers/policy"
	"github.com/evenkeel/evenkeel/controllers/pooldrain"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/controllers/steering"
	"github.com/evenkeel/evenkeel/controllers/sweep"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// Setup adds the controllers of all four kinds to a manager. own is the namespace that the process runs in.
func Setup(ctx context.Context, mgr manager.Manager, cluster shared.Cluster, own string, steerer *pool.Steerer) (err error) {
	if cluster.Namespace == "" {
		err = errors.Join(pooldrain.Setup(mgr, cluster), policy.Setup(mgr, cluster, own))
	}
	if cluster.Webhooks {
		err = errors.Join(err, steering.Setup(mgr, cluster, steerer))
	}
	return errors.Join(err, sweep.Setup(mgr, cluster), claim.Setup(ctx, mgr, cluster), balancer.Setup(ctx, mgr, cluster))
}
