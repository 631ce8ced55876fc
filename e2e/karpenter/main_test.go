// Package karpenter_test runs Deployments beside the real Karpenter, with and without Evenkeel. `make e2e-karpenter` builds what it needs.
//
// All cases share one cluster and run at once, since they affect each other through Karpenter's events. Each has NodePools of its own.
package karpenter_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

var (
	shared *cluster.Cluster
	// seen is read ten times a second by every case.
	seen cache.Cache
)

// A node registers 60 s after its launch.
const nodeClass = `{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: slow}, spec: {nodeRegistrationDelay: 60s}}`

func TestMain(m *testing.M) {
	ctx, cancel := context.WithCancel(context.Background())
	code, err := 1, start(ctx)
	if err == nil {
		code = m.Run()
	}
	if cancel(); shared != nil {
		err = errors.Join(err, shared.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func start(ctx context.Context) (err error) {
	module, err := exec.CommandContext(ctx, "go", "list", "-C", cluster.Path("tools", "karpenter"), "-m", "-f", "{{.Dir}}", "sigs.k8s.io/karpenter").Output()
	if err != nil {
		return fmt.Errorf("find Karpenter's CRDs: %w", err)
	}
	if shared, err = cluster.Start(ctx, cluster.Options{Name: "karpenter"}); err != nil {
		return err
	}
	for _, folder := range []string{"pkg/apis/crds", "kwok/apis/crds"} {
		if _, err := shared.Kubectl(ctx, "create", "-f", filepath.Join(strings.TrimSpace(string(module)), folder)); err != nil {
			return err
		}
	}
	if err := shared.Install(ctx); err != nil {
		return err
	}
	webhook, err := shared.InstallWebhook(ctx)
	if err != nil {
		return err
	}
	for _, options := range []cluster.ControllerOptions{
		{Args: []string{webhook}},
		{Name: "karpenter", Binary: cluster.Path(".build", "bin", "karpenter"), Kubeconfig: shared.Kubeconfig, Env: []string{"DISABLE_LEADER_ELECTION=true"}},
	} {
		if _, err := shared.StartController(ctx, options); err != nil {
			return err
		}
	}
	if _, err := shared.KubectlWithInput(ctx, nodeClass, "create", "-f", "-"); err != nil {
		return err
	}
	if seen, err = cache.New(shared.Config, cache.Options{Scheme: cluster.Scheme, DefaultUnsafeDisableDeepCopy: new(true)}); err != nil {
		return err
	}
	go func() { _ = seen.Start(ctx) }() // it ends with the context
	seen.WaitForCacheSync(ctx)
	return nil
}
