package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/render"
)

func (a *app) status() *cobra.Command {
	var watch, wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Show where a Balancer's replicas are, and what it waits for",
		Example: `  # Follow a move
  kubectl balancer status web --watch

  # In a pipeline: fail unless the Balancer is Ready within ten minutes
  kubectl balancer status web --wait --timeout 10m`,
		Args:              operands(1),
		ValidArgsFunction: a.complete(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout < 0 || timeout > 0 && !wait {
				return errors.New("--timeout needs --wait, and must not be negative")
			}
			c, namespace, err := a.connect()
			if err != nil {
				return err
			}
			ctx, key := cmd.Context(), client.ObjectKey{Namespace: namespace, Name: args[0]}
			if wait {
				return a.watch(ctx, c, key, verdict, timeout)
			} else if watch {
				return a.watch(ctx, c, key, nil, 0)
			}
			var b v1alpha1.Balancer
			if err := c.Get(ctx, key, &b); err != nil {
				return err
			}
			return render.Print(a.Out, func(t render.Terminal) []render.Line { return t.Status(&b) })
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Keep drawing as the status changes")
	cmd.Flags().BoolVar(&wait, "wait", false, "Follow the Balancer until it is Ready, and fail if it is Stalled")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "With --wait, fail after this long, such as 10m; 0 is no limit")
	return cmd
}

// watch draws a Balancer at each change, until a status that is up to date gets a verdict. With no judge it goes on for good.
func (a *app) watch(ctx context.Context, c client.WithWatch, key client.ObjectKey, judge func(*v1alpha1.Balancer) (bool, error), timeout time.Duration) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("balancer %q was not Ready within %s", key.Name, timeout))
		defer cancel()
	}
	screen := render.Screen{Out: a.Out}
	f := follower{client: c, key: key}
	f.lost = func(err error) {
		a.complain("Warning", "lost the API server, and trying again: "+err.Error())
		screen = render.Screen{Out: a.Out}
	}
	f.visit = func(b *v1alpha1.Balancer) (done bool, err error) {
		wait := judge != nil
		if wait {
			done, err = judge(b)
		}
		if done {
			if fresh, err := a.fresh(ctx, b); !fresh {
				return err != nil, err
			}
		}
		drawErr := screen.Draw(func(t render.Terminal) []render.Line {
			if wait && !done && t.Height == 0 {
				return t.Summary(b) // a pipeline's log gets a line for each change
			}
			return t.Status(b)
		})
		return done || drawErr != nil, errors.Join(err, drawErr)
	}
	return f.run(ctx)
}

// verdict says whether a wait is over. A status that describes an older spec says nothing.
func verdict(b *v1alpha1.Balancer) (done bool, err error) {
	conditions := b.Status.Conditions
	switch {
	case b.Status.ObservedGeneration < b.Generation:
		return false, nil
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled):
		return true, fmt.Errorf("balancer %q is stalled: %s", b.Name, meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled).Message)
	}
	return meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady), nil
}
