// Package controllers starts the controllers. Each has a folder, which says when its passes run.
package controllers

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/controllers/balancer"
	"github.com/evenkeel/evenkeel/controllers/claim"
	"github.com/evenkeel/evenkeel/controllers/policy"
	"github.com/evenkeel/evenkeel/controllers/pooldrain"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/controllers/steering"
	"github.com/evenkeel/evenkeel/controllers/sweep"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/metrics"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Options configure the controllers.
type Options struct {
	// Namespace is the one namespace to serve, or empty for all. PoolDrains and BalancerPolicies apply only if it is empty.
	Namespace string
	// Own is the namespace that the controller runs in.
	Own string
	// Concurrency is how many Balancers are worked on at once.
	Concurrency int
	// PollPeriod is how often to look at a target that cannot be watched.
	PollPeriod time.Duration
	// LongestHold is the most that any eviction waits.
	LongestHold time.Duration
	// Steers is set if this process serves the webhooks.
	Steers bool
	// LeadsUntil, if set, tells how long this process is sure to be the only one that writes.
	LeadsUntil func() time.Time
}

// Setup adds the controllers of all four kinds, and their metrics, to a manager. It returns what the webhook steers pods with.
func Setup(ctx context.Context, mgr manager.Manager, options Options, page *metrics.Page) (*pool.Steerer, error) {
	reader, err := target.NewReader(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	direct, err := stored.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	cluster := shared.Cluster{
		Namespace: options.Namespace, Webhooks: options.Steers, LongestHold: options.LongestHold,
		Loops: loop.Options{
			Watches: watch.NewSet(reader.Client, options.Namespace), Concurrency: options.Concurrency, PollPeriod: options.PollPeriod, LeadsUntil: options.LeadsUntil,
		},
		Client: client.WithFieldOwner(mgr.GetClient(), kube.FieldManager), Direct: direct, Targets: reader, Recorder: mgr.GetEventRecorder(kube.FieldManager),
	}
	if options.Namespace == "" {
		err = errors.Join(pooldrain.Setup(mgr, cluster), policy.Setup(mgr, cluster, options.Own))
	}
	page.Cache, page.Watches, page.Elected = mgr.GetCache(), cluster.Loops.Watches, mgr.Elected()
	steerer := pool.NewSteerer(cluster.Loops.Watches, reader.Client)
	if options.Steers {
		err = errors.Join(err, steering.Setup(mgr, cluster, steerer))
	}
	return steerer, errors.Join(err, sweep.Setup(mgr, cluster), claim.Setup(ctx, mgr, cluster), balancer.Setup(ctx, mgr, cluster), metrics.Register())
}
