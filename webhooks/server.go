package webhooks

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/controllers/shared"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// locks is enough that the Balancers on one node seldom share one.
const locks = 1024

// Options configure the webhook.
type Options struct {
	// Address is the host and port to listen on.
	Address string
	// Namespace and Name identify the webhook's Service, the Secret that holds
	// its certificate, and its validating and mutating configurations.
	Namespace, Name string
	// Secret, if set, names a Secret in Namespace whose certificate something else keeps, such as cert-manager.
	Secret string
}

// Setup adds the webhooks, and the upkeep of their certificate, to a manager.
func Setup(ctx context.Context, mgr manager.Manager, options Options, cluster shared.Cluster, steerer *pool.Steerer) error {
	host, portText, err := net.SplitHostPort(options.Address)
	if err != nil {
		return err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return fmt.Errorf("address %s: %w", options.Address, err)
	}
	cert, err := followCertificate(mgr, options)
	if err != nil {
		return err
	}

	server := &lingering{delay: time.Second, Server: webhook.NewServer(webhook.Options{
		Host: host, Port: int(port), TLSOpts: []func(*tls.Config){func(c *tls.Config) { c.GetCertificate = cert.get }},
	})}
	own := &self{client: mgr.GetClient()}
	hook := admission.WithValidator[*v1alpha1.Balancer](mgr.GetScheme(), &validator{client: mgr.GetClient(), live: cluster.Direct, reader: cluster.Targets, self: own, longestHold: cluster.LongestHold})
	hook.Handler = mendable(hook.Handler)
	server.Register("/validate-balancer", hook)
	server.Register("/validate-policy", admission.WithValidator[*v1alpha1.BalancerPolicy](mgr.GetScheme(), policyValidator{mgr.GetClient(), cluster.LongestHold}))
	g := guard{live: cluster.Direct, policies: mgr.GetAPIReader(), self: own, longestHold: cluster.LongestHold}
	server.Register("/guard-balancer", &admission.Webhook{Handler: admission.HandlerFunc(g.balancer)})
	server.Register("/check-overrides", &admission.Webhook{Handler: admission.HandlerFunc(g.overrides)})
	m := mutator{cache: mgr.GetCache(), steerer: steerer}
	server.Register("/steer-pod", &admission.Webhook{Handler: admission.HandlerFunc(m.steer)})
	server.Register("/keep-size", &admission.Webhook{Handler: admission.HandlerFunc(m.keepSize)})
	h := holder{cache: mgr.GetCache(), live: cluster.Direct, reader: cluster.Targets, recording: keymutex.NewHashed(locks), patience: patience{cluster.LongestHold, cache.NewExpiring()}}
	server.Register("/hold-eviction", &admission.Webhook{Handler: admission.HandlerFunc(h.hold)})
	return errors.Join(mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Balancer{}, workloadIndex, heldWorkload), mgr.Add(server), mgr.AddReadyzCheck("webhook", server.StartedChecker()))
}
