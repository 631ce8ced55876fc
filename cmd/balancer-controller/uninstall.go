package main

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// removeStandbys sweeps as if no Balancer were left. It uses only the manager's connection.
func removeStandbys(ctx context.Context, mgr manager.Manager, namespace string) error {
	reader, err := target.NewReader(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	swept, err := pool.Sweep(ctx, reader, namespace, func(types.NamespacedName) bool { return false })
	mgr.GetLogger().Info(fmt.Sprintf("Cleared up %d pods: standbys, steered pods that had no node, and deletion costs", swept))
	return err
}
