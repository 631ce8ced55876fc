// Package e2e tests the controller from outside, on the real control plane.
//
//	go test ./e2e                                      a local cluster with simulated nodes
//	go test ./e2e -provider=existing -kubeconfig FILE  a cluster on this machine that has no controller
//	make e2e-kind                                      kind, with real pods and the shipped manifests
//
// This file and kind_test.go hold all that differs between them.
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
	"time"

	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/metricsapi"
)

var (
	provider = flag.String("provider", "kwok", "where the scenarios run: kwok, existing (with -kubeconfig) or kind")
	podStart = flag.Duration("pod-start", 0, "the longest that a healthy pod takes to start (default 2s, or 10s on kind)")
)

// needRealNodes matches the scenarios that only kind can play.
const needRealNodes = "^TestReal"

// Every time that depends on the provider follows from -pod-start.
var (
	// patience bounds every wait. It is generous: no scenario passes by being quick.
	patience time.Duration
	// fallbackTimeout is long enough that no healthy pod is taken for stuck.
	fallbackTimeout time.Duration
)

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
	controller process
	// externalMetrics is nil where the API server cannot reach this process.
	externalMetrics *metricsapi.Server
)

// process is a controller that a scenario can end and start again.
type process interface {
	Kill() error
	Start() error
}

// realNodes tells whether pods really run. Otherwise kwok plays them.
func realNodes() bool { return *provider == "kind" }

func TestMain(m *testing.M) {
	if err := configure(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	code := testEnv.Run(m)
	// The framework only logs what its last steps return.
	if code == 0 && shared != nil {
		if err := shared.Crashes(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// pace sets the times, and gives go test's own flags the provider's defaults.
func pace() error {
	// Scenarios on simulated nodes mostly wait, so several share a core. Many more would keep
	// the control plane too busy to start a pod in time. Real pods need the cores themselves.
	usualStart, perCore, defaults := 2*time.Second, 6, map[string]string{}
	switch {
	case !realNodes():
		defaults["test.skip"] = needRealNodes
	case !*wholeSuite:
		defaults["test.run"] = needRealNodes
	}
	if realNodes() {
		usualStart, perCore = 10*time.Second, 1
	}
	defaults["test.parallel"] = strconv.Itoa(min(perCore*runtime.NumCPU(), 24))
	defaults["pod-start"] = usualStart.String()
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			return err
		}
	}
	if *podStart < time.Second || *podStart%time.Second != 0 {
		return fmt.Errorf("-pod-start=%s: want whole seconds, 1s or more", *podStart)
	}
	patience, fallbackTimeout = 2*time.Minute+15**podStart, 3**podStart
	return nil
}

func configure() (err error) {
	if testEnv, err = env.NewFromFlags(); err != nil {
		return err
	}
	if err := pace(); err != nil {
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
		testEnv.Setup(startKind, deploy, confineWebhook).Finish(stopKind)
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
	if _, err := shared.Kubectl(ctx, "create", "-f", cluster.Path("e2e", "testdata", "nodeclaims.yaml")); err != nil {
		return ctx, err
	}
	// For the pods that name no pool.
	return ctx, fixture.Pool{Client: shared.Client, Name: "general"}.Add(ctx, fixture.Unlimited)
}

func attach(ctx context.Context, cfg *envconf.Config) (_ context.Context, err error) {
	if shared, err = cluster.Attach("e2e-"+*provider, cfg.KubeconfigFile()); err != nil {
		return ctx, err
	}
	// An earlier run may have left a crash in it.
	return ctx, os.RemoveAll(filepath.Join(shared.Dir, "controller.log"))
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
	started, err := shared.StartController(ctx, cluster.ControllerOptions{Args: []string{"-v=2", webhook}})
	if err != nil {
		return ctx, err
	}
	controller = started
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

// confineWebhook limits the validating webhook to the namespaces that ask for it. Every other scenario
// thereby shows that the controller is correct without it. The mutating ones serve those that do not opt out.
func confineWebhook(ctx context.Context, _ *envconf.Config) (context.Context, error) {
	_, err := shared.Kubectl(ctx, "patch", "validatingwebhookconfiguration", cluster.WebhookName, "--type=json", "-p",
		`[{"op": "add", "path": "/webhooks/0/namespaceSelector", "value": {"matchLabels": {"webhook": "on"}}}]`)
	for hook := 0; hook < 2 && err == nil; hook++ {
		_, err = shared.Kubectl(ctx, "patch", "mutatingwebhookconfiguration", cluster.WebhookName, "--type=json", "-p", fmt.Sprintf(
			`[{"op": "add", "path": "/webhooks/%d/namespaceSelector/matchExpressions/-", "value": {"key": "steering", "operator": "DoesNotExist"}}]`, hook))
	}
	return ctx, err
}
