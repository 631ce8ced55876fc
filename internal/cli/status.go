package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

type statusOptions struct {
	watch, wait, everywhere, trouble bool
	timeout                          time.Duration
	selector, output                 string
}

func (a *app) status() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show where a Balancer's replicas are and what it waits for, or list many, the worst first",
		Example: `  # What is in trouble, anywhere?
  kubectl balancer status -A --trouble

  # Follow a move
  kubectl balancer status web --watch

  # In a pipeline: fail unless the Balancer is Ready within ten minutes
  kubectl balancer status web --wait --timeout 10m`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.complete(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch follows := o.watch || o.wait; {
			case o.timeout < 0 || o.timeout > 0 && !o.wait:
				return errors.New("--timeout needs --wait, and must not be negative")
			case follows && len(args) == 0:
				return errors.New("--watch and --wait need a Balancer's name; to follow many, use kubectl get balancers --watch")
			case follows && o.output != "":
				return errors.New("--output cannot go with --watch or --wait")
			case len(args) == 0:
				return a.list(cmd.Context(), o)
			case o.everywhere || o.trouble || o.selector != "":
				return errors.New("-A, -l and --trouble pick from a list, so leave the name out")
			}
			return a.showStatus(cmd.Context(), args[0], o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.watch, "watch", "w", false, "Keep drawing as the status changes")
	flags.BoolVar(&o.wait, "wait", false, "Follow the Balancer until it is Ready, and fail if it is Stalled")
	flags.DurationVar(&o.timeout, "timeout", 0, "With --wait, fail after this long, such as 10m; 0 is no limit")
	flags.BoolVarP(&o.everywhere, "all-namespaces", "A", false, "List the Balancers of every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "List only the Balancers with these labels, such as team=shop")
	flags.BoolVar(&o.trouble, "trouble", false, "List only the Balancers in trouble")
	addOutput(cmd, &o.output)
	return cmd
}

func (a *app) showStatus(ctx context.Context, name string, o statusOptions) error {
	c, namespace, err := a.connect()
	if err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if o.wait {
		return a.watch(ctx, c, key, verdict, o.timeout)
	} else if o.watch {
		return a.watch(ctx, c, key, nil, 0)
	}
	var b v1alpha1.Balancer
	if err := c.Get(ctx, key, &b); err != nil {
		return err
	}
	if o.output != "" {
		return writeJSON(a.Out, health.Summarize(&b))
	}
	return render.Print(a.Out, func(t render.Terminal) []render.Line { return t.Status(&b) })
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
