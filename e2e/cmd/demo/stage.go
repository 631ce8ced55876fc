package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
	"github.com/evenkeel/evenkeel/internal/cli/render"
)

const (
	sceneLimit = 3 * time.Minute
	// readingTime lets a person take in the last scene before the next begins.
	readingTime = 3 * time.Second
)

// stage is the cluster, and an observer that owes nothing to the controller's status.
type stage struct {
	cluster  *cluster.Cluster
	observer *observe.Observer
}

func (s *stage) setUp(ctx context.Context) (err error) {
	say(render.Bold, "Starting Evenkeel and two pools of simulated nodes, where a pod starts in 2s")
	if err := errors.Join(s.cluster.Install(ctx), s.pool(onDemand).Add(ctx, fixture.Unlimited), s.pool(spot).Add(ctx, fixture.Unlimited)); err != nil {
		return err
	}
	webhook, err := s.cluster.InstallWebhook(ctx)
	if err != nil {
		return err
	}
	if _, err := s.cluster.StartController(ctx, cluster.ControllerOptions{Args: []string{webhook}}); err != nil {
		return err
	}
	if s.observer, err = observe.StartByPool(ctx, s.cluster.Client, metav1.NamespaceDefault); err != nil {
		return err
	}
	manifest := filepath.Join("e2e", "cmd", "demo", "web.yaml")
	// The webhook has to make its certificate first.
	if err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, sceneLimit, true, func(ctx context.Context) (bool, error) {
		_, err := s.cluster.Kubectl(ctx, "apply", "--dry-run=server", "-f", cluster.Path(manifest))
		return err == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for the webhook: %w", err)
	}
	_, err = s.scene(ctx, allOn(onDemand), func() error {
		return errors.Join(s.kubectl(ctx, "apply", "-f", manifest), s.kubectl(ctx, "wait", "balancer/web", "--for=condition=Ready"),
			s.kubectl(ctx, "scale", "deployment/web", fmt.Sprint("--replicas=", total)))
	})
	return err
}

func (s *stage) pool(name string) fixture.Pool {
	return fixture.Pool{Client: s.cluster.Client, Name: name, Labels: map[string]string{"pool": name}}
}

func (s *stage) kubectl(ctx context.Context, args ...string) error {
	say(render.Cyan, "$ kubectl %s", strings.Join(args, " "))
	cmd := s.cluster.KubectlCommand(ctx, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = cluster.Path(), os.Stdout, os.Stderr
	return cmd.Run()
}

// scene takes an action, draws the Balancer until the pods reach a state and it is Ready, and returns what was observed.
func (s *stage) scene(ctx context.Context, reached func(observe.Sample) bool, action func() error) (observe.Record, error) {
	select {
	case <-ctx.Done():
	case <-time.After(readingTime):
	}
	if err := s.observer.Reset(ctx); err != nil {
		return nil, err
	}
	if err := action(); err != nil {
		return nil, err
	}
	fmt.Println()
	screen, period := render.Screen{Out: os.Stdout}, 100*time.Millisecond
	if render.Detect(os.Stdout).Height == 0 {
		period = 2 * time.Second // a log keeps every frame
	}
	var drawn time.Time
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, sceneLimit, true, func(ctx context.Context) (bool, error) {
		var b v1alpha1.Balancer
		if err := s.cluster.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "web"}, &b); err != nil {
			return false, err
		}
		now := s.observer.Now()
		done := reached(now) && meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionReady) && agree(&b, now)
		if !done && time.Since(drawn) < period {
			return false, nil
		}
		drawn = time.Now()
		return done, screen.Draw(func(t render.Terminal) []render.Line { return t.Status(&b) })
	})
	if err != nil {
		return nil, fmt.Errorf("waiting at %s: %w (the controller's log is in %s)", s.observer.Now(), err, s.cluster.Dir)
	}
	return s.observer.Record(ctx)
}

// agree reports whether the status has caught up with the pods, so that the last frame shows the end.
func agree(b *v1alpha1.Balancer, now observe.Sample) bool {
	return !slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool {
		return int(t.RequestedReplicas) != now.Targets[t.Name].Pods || int(t.AvailableReplicas) != now.Targets[t.Name].Available
	})
}
