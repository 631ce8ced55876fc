// Command cluster starts a local cluster to play with, and stops it again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func main() {
	name := flag.String("name", "play", "name of the cluster")
	bare := flag.Bool("bare", false, "start only the control plane: no CRDs, nodes or controller")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := errors.New("usage: cluster [-name NAME] [-bare] up|down")
	switch flag.Arg(0) {
	case "up":
		err = up(ctx, *name, *bare)
	case "down":
		err = cluster.Delete(*name)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func up(ctx context.Context, name string, bare bool) error {
	fmt.Println("Starting the control plane. Without micromamba, the first start downloads Kubernetes.")
	c, err := cluster.Start(ctx, cluster.Options{Name: name, Keep: true})
	if err != nil {
		return err
	}
	if !bare {
		if err := furnish(ctx, c); err != nil {
			return errors.Join(err, c.Stop())
		}
	}
	fmt.Printf("\nThe cluster is up. To use it:\n\n  export KUBECONFIG=%q\n  export PATH=%q:%q:\"$PATH\"\n\nTo stop it: make cluster-down\n",
		c.Kubeconfig, cluster.Path(".build", "bin"), filepath.Dir(c.KubectlPath()))
	return nil
}

func furnish(ctx context.Context, c *cluster.Cluster) error {
	if err := c.Install(ctx); err != nil {
		return err
	}
	for _, name := range []string{"spot", "on-demand"} {
		pool := fixture.Pool{Client: c.Client, Name: name, Labels: map[string]string{"pool": name, "karpenter.sh/capacity-type": name}}
		if err := pool.Add(ctx, fixture.Unlimited); err != nil {
			return err
		}
	}
	webhook, err := c.InstallWebhook(ctx)
	if err != nil {
		return err
	}
	controller, err := c.StartController(ctx, cluster.ControllerOptions{Args: []string{webhook}})
	if err != nil {
		return err
	}
	fmt.Printf("Nodes are labelled pool=spot and pool=on-demand, and the same by karpenter.sh/capacity-type. The controller logs to %s\n", controller.LogFile)
	return awaitWebhook(ctx, c)
}

// awaitWebhook returns once a Balancer would be admitted, so that the user's first apply is.
func awaitWebhook(ctx context.Context, c *cluster.Cluster) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = c.Client.Create(ctx, fixture.Priority("default", 1, "trial"), client.DryRunAll)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the webhook: %w", errors.Join(err, last))
	}
	return nil
}
