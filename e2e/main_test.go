// Package e2e tests the controller from outside, on the real control plane.
//
//	go test ./e2e                                      a local cluster with simulated nodes
//	go test ./e2e -provider=existing -kubeconfig FILE  a cluster on this machine that has no controller
//	go test ./e2e -provider=kind                       kind, with real pods and the shipped manifests
//
// This file holds all that differs between them.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/third_party/kind"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/metricsapi"
)

var (
	provider = flag.String("provider", "kwok", "where the scenarios run: kwok, existing (with -kubeconfig) or kind")
	image    = flag.String("image", "evenkeel:dev", "with -provider=kind, the controller's image")
	archive  = flag.String("image-archive", ".build/image.tar", "with -provider=kind, the file that holds -image")
)

// Scenarios mostly wait, so several share a core. Many more would keep the
// control plane too busy to start a pod within their timeouts.
const scenariosPerCore = 4

// auditPolicy logs the controller's writes.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, users: ["` + cluster.ControllerUser + `"], verbs: [create, update, patch, delete]}
`

var (
	testEnv env.Environment
	// shared is the cluster of every scenario that does not start its own.
	shared *cluster.Cluster
	// controller is the one that serves the shared cluster.
	controller interface {
		Kill() error
		Start() error
	}
	// externalMetrics is nil where the API server cannot reach this process.
	externalMetrics *metricsapi.Server
)

// realNodes tells whether pods really run. Otherwise kwok plays them.
func realNodes() bool { return *provider == "kind" }

func TestMain(m *testing.M) {
	if err := configure(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(testEnv.Run(m))
}

func configure() (err error) {
	if err := flag.Set("test.parallel", strconv.Itoa(min(scenariosPerCore*runtime.NumCPU(), 16))); err != nil {
		return err
	}
	if testEnv, err = env.NewFromFlags(); err != nil {
		return err
	}
	switch *provider {
	case "kwok":
		testEnv.Setup(startKwok, startProcess, confineWebhook).Finish(stopProcess)
	case "existing":
		kubeconfig := flag.Lookup("kubeconfig").Value.String()
		if kubeconfig == "" {
			return errors.New("-provider=existing needs -kubeconfig FILE")
		}
		testEnv.Setup(func(ctx context.Context, cfg *envconf.Config) (context.Context, error) {
			return attach(ctx, cfg.WithKubeconfigFile(kubeconfig))
		}, startProcess, confineWebhook).Finish(stopProcess)
	case "kind":
		if !filepath.IsAbs(*archive) {
			*archive = cluster.Path(*archive)
		}
		const name = "evenkeel-e2e"
		testEnv.Setup(
			envfuncs.CreateClusterWithConfig(kind.NewProvider(), name, cluster.Path("e2e", "testdata", "kind.yaml")),
			envfuncs.LoadImageArchiveToCluster(name, *archive),
			attach, deploy, confineWebhook,
		).Finish(envfuncs.DestroyCluster(name))
		return os.Setenv("KUBECONFIG", cluster.Path(".build", "kind.kubeconfig")) // where kind adds its context
	default:
		return fmt.Errorf("-provider=%s: want kwok, existing or kind", *provider)
	}
	return nil
}

func startKwok(ctx context.Context, cfg *envconf.Config) (_ context.Context, err error) {
	if shared, err = cluster.Start(ctx, cluster.Options{Name: "e2e", AuditPolicy: auditPolicy}); err != nil {
		return ctx, err
	}
	cfg.WithKubeconfigFile(shared.Kubeconfig)
	// For the pods that name no pool.
	return ctx, fixture.Pool{Client: shared.Client, Name: "general"}.Add(ctx, fixture.Unlimited)
}

func attach(ctx context.Context, cfg *envconf.Config) (_ context.Context, err error) {
	shared, err = cluster.Attach("e2e-"+*provider, cfg.KubeconfigFile())
	return ctx, err
}

// startProcess runs the controller, its webhook and a metrics API on this machine.
func startProcess(ctx context.Context, _ *envconf.Config) (context.Context, error) {
	if err := shared.Install(ctx); err != nil {
		return ctx, err
	}
	webhook, err := shared.InstallWebhook(ctx)
	if err != nil {
		return ctx, err
	}
	process, err := shared.StartController(ctx, cluster.ControllerOptions{Args: []string{"-v=2", webhook}})
	if err != nil {
		return ctx, err
	}
	controller = process
	externalMetrics, err = metricsapi.Start(ctx, shared)
	return ctx, err
}

func stopProcess(ctx context.Context, _ *envconf.Config) (_ context.Context, err error) {
	if controller != nil {
		err = controller.Kill()
	}
	if externalMetrics != nil {
		err = errors.Join(err, externalMetrics.Stop(ctx))
	}
	if shared != nil {
		err = errors.Join(err, shared.Stop())
	}
	return ctx, err
}

// confineWebhook limits the webhook to the namespaces that ask for it. Every other
// scenario thereby shows that the controller is correct without it.
func confineWebhook(ctx context.Context, _ *envconf.Config) (context.Context, error) {
	_, err := shared.Kubectl(ctx, "patch", "validatingwebhookconfiguration", cluster.WebhookName, "--type=json", "-p",
		`[{"op": "add", "path": "/webhooks/0/namespaceSelector", "value": {"matchLabels": {"webhook": "on"}}}]`)
	return ctx, err
}

// deploy runs the controller in the cluster, from the shipped manifests.
func deploy(ctx context.Context, _ *envconf.Config) (context.Context, error) {
	controller = deployed{}
	if _, err := shared.Kubectl(ctx, "apply", "--server-side", "-k", cluster.Path("config", "install")); err != nil {
		return ctx, err
	}
	return ctx, deployed{}.kubectl(
		[]string{"set", "image", controllerDeployment, "*=" + *image},
		[]string{"rollout", "status", controllerDeployment, "--timeout=5m"})
}

const controllerDeployment = "deployment/evenkeel-controller"

// deployed is the controller as pods.
type deployed struct{}

func (d deployed) Kill() error {
	return d.kubectl(
		[]string{"scale", controllerDeployment, "--replicas=0"},
		[]string{"delete", "pods", "--all", "--now"})
}

func (d deployed) Start() error {
	return d.kubectl(
		[]string{"scale", controllerDeployment, "--replicas=1"},
		[]string{"rollout", "status", controllerDeployment, "--timeout=5m"})
}

func (deployed) kubectl(commands ...[]string) error {
	for _, args := range commands {
		if _, err := shared.Kubectl(context.Background(), append(args, "--namespace", cluster.ControllerNamespace)...); err != nil {
			return err
		}
	}
	return nil
}
