// Command balancer-controller runs Evenkeel's controllers and its webhook.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	goruntime "runtime"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"github.com/klauspost/compress/gzhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers"
	"github.com/evenkeel/evenkeel/internal/kube/access"
	"github.com/evenkeel/evenkeel/internal/kube/lease"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/metrics"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/version"
	"github.com/evenkeel/evenkeel/webhooks"
)

const leaseName = "evenkeel"

// gcPercent halves Go's default. Most of the heap is caches that last, and memory is what a controller at rest costs.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	f, err := parseFlags(os.Args[1:])
	switch {
	case err != nil:
		// It is for whoever has typed the flags, as their usage is.
		fmt.Fprintln(os.Stderr, "balancer-controller:", err)
		os.Exit(1)
	case f.version:
		fmt.Println("balancer-controller", version.Version)
		return
	}
	logger := logAsJSON(f.verbosity)
	if err := run(signals.SetupSignalHandler(), f, logger); err != nil {
		logger.Error(err, "Stopping")
		os.Exit(1)
	}
}

// logAsJSON has every library write through one logger. Go's HTTP server uses the standard one, for a handshake that fails.
func logAsJSON(verbosity int) logr.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	base := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(os.Stderr), zapcore.Level(-verbosity)))
	logger := zapr.NewLogger(base)
	log.SetLogger(logger)
	klog.SetLogger(logger)
	zap.RedirectStdLog(base)
	return logger
}

func run(ctx context.Context, f flags, logger logr.Logger) error {
	if f.pprof == "" {
		// Samples that nobody can read would come to a few MiB.
		goruntime.MemProfileRate = 0
	}
	var lock lease.Lock
	if f.leaderElect {
		f.cluster.Loops.LeadsUntil = lock.End
	}
	// Only a filter can put a page in the place of the metrics server's own. It is called when the manager starts.
	var page http.Handler
	mgr, err := newManager(f, &lock, func(logr.Logger, http.Handler) (http.Handler, error) { return page, nil })
	if err != nil {
		return err
	}
	cluster := f.cluster
	if err := cluster.Connect(mgr); err != nil {
		return err
	}
	if f.uninstall {
		// It sweeps as if no Balancer were left.
		swept, err := pool.Sweep(ctx, cluster.Targets, cluster.Namespace, func(client.ObjectKey) bool { return false })
		logger.Info(fmt.Sprintf("Cleared up %d pods: standbys, steered pods that had no node, and deletion costs", swept))
		return err
	}
	page = gzhttp.GzipHandler(&metrics.Page{Cache: mgr.GetCache(), Watches: cluster.Loops.Watches, Elected: mgr.Elected()})
	if f.secureMetrics {
		page = access.Guarded(mgr.GetClient(), page)
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheFilled(mgr))); err != nil {
		return err
	}
	steerer := pool.NewSteerer(cluster.Loops.Watches, cluster.Targets.Client)
	if err := controllers.Setup(ctx, mgr, cluster, cmp.Or(f.leaderNamespace, f.webhook.Namespace), steerer); err != nil {
		return fmt.Errorf("starting the controllers (are the CRDs installed?): %w", err)
	}
	if cluster.Webhooks {
		if err := webhooks.Setup(ctx, mgr, f.webhook, cluster, steerer); err != nil {
			return fmt.Errorf("starting the webhook: %w", err)
		}
	}
	logger.Info("Starting", "version", version.Version)
	return start(ctx, mgr)
}

// start runs the manager until ctx ends. A manager whose cache has yet to fill,
// say for want of a permission, never returns; but then it has nothing to finish.
func start(ctx context.Context, mgr manager.Manager) error {
	result := make(chan error, 2)
	go func() { result <- mgr.Start(ctx) }()
	go func() {
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			result <- errors.New("stopped before Balancers and ReplicaClaims could be listed")
		}
	}()
	return <-result
}

func cacheFilled(mgr manager.Manager) healthz.Checker {
	return func(r *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("not all Balancers and ReplicaClaims have been listed")
		}
		return nil
	}
}

// compact is what the cache keeps of an object. A copy has none of the spare room that decoding leaves in slices.
func compact(object any) (any, error) {
	if o, ok := object.(client.Object); ok {
		o.SetManagedFields(policy.Appliers(o))
		return o.DeepCopyObject(), nil
	}
	return object, nil
}

func newManager(f flags, lock *lease.Lock, filter metricsserver.Filter) (manager.Manager, error) {
	config, err := clientcmd.BuildConfigFromFlags(f.master, f.kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	// --concurrency bounds the requests in flight, and the API server's priority and fairness does the rest.
	config.QPS, config.UserAgent = -1, "evenkeel/"+version.Version
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	objects, err := stored.NewClient(config, httpClient)
	if err != nil {
		return nil, err
	}

	options := manager.Options{
		Scheme:                              runtime.NewScheme(),
		Cache:                               cache.Options{DefaultTransform: compact, NewInformer: objects.Informers(f.cluster.Namespace)},
		LeaderElection:                      f.leaderElect,
		LeaderElectionID:                    leaseName,
		LeaderElectionResourceLockInterface: lock,
		LeaderElectionReleaseOnCancel:       true,
		HealthProbeBindAddress:              f.health,
		PprofBindAddress:                    f.pprof,
		Metrics:                             metricsserver.Options{BindAddress: f.metrics, SecureServing: f.secureMetrics},
	}
	options.Metrics.FilterProvider = func(*rest.Config, *http.Client) (metricsserver.Filter, error) { return filter, nil }
	if f.cluster.Namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{f.cluster.Namespace: {}}
	}
	if err := errors.Join(clientgoscheme.AddToScheme(options.Scheme), v1alpha1.AddToScheme(options.Scheme)); err != nil {
		return nil, err
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, err
	}
	// The lock records its events through the manager, so it can be made only now.
	lock.Interface, err = leaderelection.NewResourceLock(rest.CopyConfig(config), mgr, leaderelection.Options{
		LeaderElection: f.leaderElect, LeaderElectionID: leaseName, LeaderElectionNamespace: f.leaderNamespace, RenewDeadline: lease.RenewDeadline,
	})
	return mgr, err
}
