package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/origin"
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
		Use:   "status [NAME | policy/NAME | deployment/NAME | pod/NAME]",
		Short: "Show where a Balancer's replicas are and what it waits for, or list many, the worst first",
		Example: `  # What is in trouble, anywhere?
  kubectl balancer status -A --trouble

  # A BalancerPolicy and its services
  kubectl balancer status policy/spot-first

  # Which policy has placed this pod, and why?
  kubectl balancer status pod/web-5d9c7b7f4-x2kqp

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

// showStatus falls back on a policy, a Deployment or a pod of that name.
func (a *app) showStatus(ctx context.Context, operand string, o statusOptions) error {
	c, namespace, err := a.connect()
	if err != nil {
		return err
	}
	if name, is := policyName(operand); is {
		return a.showPolicy(ctx, c, name, o)
	}
	if kind, name, qualified := strings.Cut(operand, "/"); qualified {
		return a.showKind(ctx, c, kind, client.ObjectKey{Namespace: namespace, Name: name}, o)
	}
	key := client.ObjectKey{Namespace: namespace, Name: operand}
	err = a.showBalancer(ctx, c, key, o)
	if isPolicy(ctx, c, operand, err) {
		return a.showPolicy(ctx, c, operand, o)
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	for _, find := range []finding{origin.Finder.Deployment, origin.Finder.Pod} {
		if other := a.showOrigin(ctx, c, find, key, o); !apierrors.IsNotFound(other) && !apierrors.IsForbidden(other) {
			return other
		}
	}
	return err
}

func (a *app) showBalancer(ctx context.Context, c client.WithWatch, key client.ObjectKey, o statusOptions) error {
	if o.wait || o.watch {
		f := follower[*v1alpha1.Balancer]{
			app: a, client: c, key: key, kind: "balancer", list: &v1alpha1.BalancerList{},
			conditions: func(b *v1alpha1.Balancer) (int64, []metav1.Condition) {
				return b.Status.ObservedGeneration, b.Status.Conditions
			},
			fresh: a.fresh, line: render.Terminal.Summary, whole: render.Terminal.Status,
		}
		return f.run(ctx, o)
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
