// Package cluster runs the real Kubernetes control plane on loopback, with
// kwok's simulated nodes, and the controller as a process beside it; or it runs
// kind. Every file that it writes is under the checkout's .build folder.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Scheme holds the kinds that a Cluster's Client knows.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

// Cluster is an administrator's unthrottled, uncached access to a cluster.
type Cluster struct {
	Name       string
	Dir        string // holds the controller's logs; it outlives the cluster
	Kubeconfig string
	Config     *rest.Config
	Client     client.WithWatch
	Clientset  kubernetes.Interface

	stop func() error
}

// Attach connects to a cluster that is already up. Stop leaves it running.
func Attach(name, kubeconfig string) (*Cluster, error) {
	log.SetLogger(logr.Discard()) // with none set, a client made after a slow start prints a stack trace
	kubeconfig, err := filepath.Abs(kubeconfig)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Name: name, Dir: dirOf(name), Kubeconfig: kubeconfig, stop: func() error { return nil }}
	if err := os.MkdirAll(c.Dir, 0o750); err != nil {
		return nil, err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", kubeconfig); err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: Scheme}); err != nil {
		return nil, err
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return nil, err
	}
	return c, nil
}

// Stop ends a cluster that Start made, and every controller started on it. It fails if one of them has crashed.
func (c *Cluster) Stop() error { return errors.Join(c.stop(), c.Crashes()) }

// Install applies the shipped CRDs and RBAC, and waits until the CRDs are served.
func (c *Cluster) Install(ctx context.Context) error {
	if err := c.EnsureNamespace(ctx, ControllerNamespace); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "-k", Path("config", "crd")},
		{"apply", "-k", Path("config", "rbac")},
		{"wait", "--for=condition=Established", "crd", "--all"},
	} {
		if _, err := c.Kubectl(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// Path returns an absolute path inside the checkout.
func Path(elem ...string) string {
	return filepath.Join(root(), filepath.Join(elem...))
}

var root = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	utilruntime.Must(err)
	for !exists(filepath.Join(dir, "make", "cluster.mk")) {
		if dir == filepath.Dir(dir) {
			panic("the working directory must be inside the Evenkeel checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir
})

func dirOf(name string) string { return Path(".build", "clusters", name) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
