package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/webhooks"
)

type flags struct {
	kubeconfig, master     string
	verbosity              int
	version, uninstall     bool
	leaderElect            bool
	leaderNamespace        string
	health, metrics, pprof string
	secureMetrics          bool
	cluster                shared.Cluster
	webhook                webhooks.Options
}

func parseFlags(args []string) (flags, error) {
	var f flags
	set := flag.NewFlagSet("balancer-controller", flag.ExitOnError)
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to a kubeconfig. Needed only outside a cluster.")
	set.StringVar(&f.master, "master", "", "Address of the API server, in place of the kubeconfig's.")
	set.StringVar(&f.cluster.Namespace, "namespace", "", "Serve only this namespace.")
	set.IntVar(&f.cluster.Loops.Concurrency, "concurrency", 16, "How many Balancers are worked on at once, slow ones aside.")
	period := set.Int("reprocess-period-sec", 15, "Seconds between reads of a target that cannot be watched.")
	// An EKS node group's upgrade fails if a node is not drained in 15 minutes. That leaves a third for the pods to exit.
	hold := set.Int("max-hold-seconds", 600, "The longest that an eviction waits, whatever a Balancer's holdSeconds.")
	set.IntVar(&f.verbosity, "v", 0, "Log verbosity. 0 logs every event of a Balancer, and more adds the libraries' detail.")
	set.BoolVar(&f.version, "version", false, "Print the version and exit.")
	set.BoolVar(&f.uninstall, "remove-standbys", false, "Remove every standby, every steered pod that has no node and Evenkeel's deletion costs, and exit. It is for after an uninstall.")
	set.BoolVar(&f.leaderElect, "leader-elect", false, "Act only while holding the Lease. Required with more than one instance.")
	set.StringVar(&f.leaderNamespace, "leader-election-namespace", "", "Namespace of the Lease. In a cluster it defaults to the pod's.")
	set.StringVar(&f.health, "health-probe-bind-address", "", "Serve /healthz and /readyz on this `host:port`.")
	set.StringVar(&f.metrics, "metrics-bind-address", "", "Serve /metrics on this `host:port`.")
	set.BoolVar(&f.secureMetrics, "metrics-secure", true, "Serve metrics over HTTPS, to callers who may get /metrics.")
	set.StringVar(&f.pprof, "pprof-bind-address", "", "Serve Go profiles, with no authentication, on this `host:port`.")
	set.StringVar(&f.webhook.Address, "webhook-bind-address", "", "Serve the webhooks on this `host:port`.")
	set.StringVar(&f.webhook.Namespace, "webhook-namespace", "evenkeel-system", "Namespace of the webhook's Service and Secret.")
	set.StringVar(&f.webhook.Name, "webhook-name", "evenkeel-webhook", "Name of the webhooks' Service, Secret and two configurations.")
	set.StringVar(&f.webhook.Secret, "webhook-secret", "", "Serve the certificate that something else keeps in this Secret, and make none.")
	if err := set.Parse(args); err != nil {
		return f, err
	}
	f.cluster.Loops.PollPeriod = time.Duration(*period) * time.Second
	f.cluster.LongestHold = time.Duration(*hold) * time.Second
	f.cluster.Webhooks = f.webhook.Address != ""
	if f.metrics == "" {
		f.metrics = "0" // controller-runtime's word for off
	}

	if set.NArg() > 0 {
		return f, fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	return f, errors.Join(
		between("concurrency", f.cluster.Loops.Concurrency, 1, 10000),
		between("reprocess-period-sec", *period, 1, 86400),
		between("max-hold-seconds", *hold, 0, 86400),
		between("v", f.verbosity, 0, 127),
	)
}

func between(name string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("--%s must be from %d to %d, not %d", name, least, most, value)
	}
	return nil
}
