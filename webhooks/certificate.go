package webhooks

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// certificate follows a Secret with a watch. That costs no request at rest, and
// spares a first install the minute or more that a mounted Secret lags. controller-runtime's
// certwatcher reads only files, and fails to start if they are not there yet.
type certificate struct {
	secrets cache.Getter
	secret  client.ObjectKey
	// dir is empty unless the rotator runs, which stops the process if the certificate does not show up there.
	dir     string
	current atomic.Pointer[tls.Certificate]
}

// followCertificate adds the certificate to a manager, and its upkeep unless something else sees to that.
func followCertificate(mgr manager.Manager, options Options) (*certificate, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	c := &certificate{secrets: core.RESTClient(), secret: client.ObjectKey{Namespace: options.Namespace, Name: cmp.Or(options.Secret, options.Name)}}
	if options.Secret != "" {
		return c, mgr.Add(c)
	}
	if c.dir, err = os.MkdirTemp("", "evenkeel-webhook-"); err != nil {
		return nil, err
	}
	return c, errors.Join(mgr.Add(c), rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey: c.secret, CertDir: c.dir, IsReady: make(chan struct{}), FieldOwner: kube.FieldManager,
		CAName: "evenkeel-ca", CAOrganization: "Evenkeel", DNSName: options.Name + "." + options.Namespace + ".svc",
		Webhooks: []rotator.WebhookInfo{{Name: options.Name, Type: rotator.Validating}, {Name: options.Name, Type: rotator.Mutating}},
	}))
}

func (c *certificate) NeedLeaderElection() bool { return false }

func (c *certificate) Start(ctx context.Context) error {
	load := func(object any) {
		if err := c.load(object.(*corev1.Secret)); err != nil {
			log.FromContext(ctx).Info("Waiting for the webhook's certificate", "secret", c.secret, "cause", err.Error())
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.secrets, "secrets", c.secret.Namespace, fields.OneTermEqualSelector("metadata.name", c.secret.Name)),
		ObjectType:    &corev1.Secret{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: load, UpdateFunc: func(_, updated any) { load(updated) }},
	})
	informer.RunWithContext(ctx)
	return os.RemoveAll(c.dir)
}

func (c *certificate) load(secret *corev1.Secret) error {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	if c.current.Store(&pair); c.dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(c.dir, corev1.TLSCertKey), secret.Data[corev1.TLSCertKey], 0o600)
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if pair := c.current.Load(); pair != nil {
		return pair, nil
	}
	return nil, errors.New("the Secret " + c.secret.String() + " has no certificate yet")
}
