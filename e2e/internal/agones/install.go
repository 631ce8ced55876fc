package agones

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed crds.yaml
var crds []byte

// aggregation makes the API server pass allocations on to a port of its own machine.
const aggregation = `
---
apiVersion: v1
kind: Service
metadata: {name: agones-stand-in, namespace: default}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.allocation.agones.dev}
spec:
  group: allocation.agones.dev
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 15
  insecureSkipTLSVerify: true
  service: {name: agones-stand-in, namespace: default, port: %d}
`

const patience = 2 * time.Minute

// Installed reports whether the cluster has a real Agones, known by a kind that the stand-in lacks.
func Installed(t *testing.T, cfg *rest.Config) bool {
	t.Helper()
	crd := &unstructured.Unstructured{}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	err := newClient(t, cfg).Get(t.Context(), client.ObjectKey{Name: "gameserversets.agones.dev"}, crd)
	must(t, client.IgnoreNotFound(err))
	return err == nil
}

// Start installs the stand-in and runs it until the test ends, then removes it from the cluster.
// The API server must run on this machine.
func Start(t *testing.T, cfg *rest.Config, errorLog io.Writer) {
	t.Helper()
	// As in Agones, the controller, the allocator and the games each write under a name of their own.
	a := &standIn{live: client.WithFieldOwner(newClient(t, cfg), "controller")}
	// The stand-in outlives t.Context, which ends before the clean-ups of the test's namespaces.
	ctx, stop := context.WithCancel(context.Background())
	api := httptest.NewTLSServer(a.allocationAPI(ctx))
	t.Cleanup(api.Close)
	t.Cleanup(stop)

	address := netip.MustParseAddrPort(api.Listener.Addr().String())
	manifests := yaml.NewYAMLToJSONDecoder(bytes.NewReader(fmt.Appendf(bytes.Clone(crds), aggregation, address.Port())))
	for {
		object := &unstructured.Unstructured{}
		err := manifests.Decode(object)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		must(t, a.live.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("agones-stand-in")))
		t.Cleanup(func() { must(t, uninstall(ctx, a.live, object)) })
	}
	must(t, awaitDiscovery(ctx, cfg))

	mgr, err := a.newManager(cfg, errorLog)
	must(t, err)
	run(t, mgr.Start)
	if !mgr.GetCache().WaitForCacheSync(t.Context()) {
		t.Fatal("the Agones stand-in did not start")
	}
}

func awaitDiscovery(ctx context.Context, cfg *rest.Config) error {
	server, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return err
	}
	for group, resources := range map[schema.GroupVersion]int{coreGroup: 4, autoscalingGroup: 1, allocationGroup: 1} {
		var cause error
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
			served, err := server.ServerResourcesForGroupVersion(group.String())
			cause = err
			return err == nil && len(served.APIResources) >= resources, nil
		})
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", group, errors.Join(err, cause))
		}
	}
	return nil
}

func uninstall(ctx context.Context, c client.Client, object client.Object) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := c.Delete(ctx, object)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}

func newClient(t *testing.T, cfg *rest.Config) client.Client {
	t.Helper()
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	c, err := client.New(cfg, client.Options{Scheme: newScheme()})
	must(t, err)
	return c
}

// run keeps a task going in the background until the test cleans up.
func run(t *testing.T, task func(context.Context) error) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- task(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
