package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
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
		return follow(ctx, a, o, follower[*v1alpha1.Balancer]{client: c, key: key, kind: "balancer", list: &v1alpha1.BalancerList{}}, view[*v1alpha1.Balancer]{
			conditions: func(b *v1alpha1.Balancer) (int64, []metav1.Condition) {
				return b.Status.ObservedGeneration, b.Status.Conditions
			},
			fresh: a.fresh, line: render.Terminal.Summary, whole: render.Terminal.Status,
		})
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

// view is how one kind is judged and drawn.
type view[T client.Object] struct {
	// conditions also returns the generation that they describe.
	conditions func(T) (int64, []metav1.Condition)
	// fresh reports whether the status has seen the changes of other objects too.
	fresh       func(context.Context, T) (bool, error)
	line, whole func(render.Terminal, T) []render.Line
}

// follow draws an object at each change. With --wait it ends once a status that is up to date gets a verdict.
func follow[T client.Object](ctx context.Context, a *app, o statusOptions, f follower[T], v view[T]) error {
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("%s %q was not Ready within %s", f.kind, f.key.Name, o.timeout))
		defer cancel()
	}
	screen := render.Screen{Out: a.Out}
	f.lost = func(err error) {
		a.complain("Warning", "lost the API server, and trying again: "+err.Error())
		screen = render.Screen{Out: a.Out}
	}
	f.visit = func(object T) (done bool, err error) {
		if observed, conditions := v.conditions(object); o.wait && observed >= object.GetGeneration() {
			if done = meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady); meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled) {
				done, err = true, fmt.Errorf("%s %q is stalled: %s", f.kind, f.key.Name, meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled).Message)
			}
		}
		if done {
			if fresh, err := v.fresh(ctx, object); !fresh {
				return err != nil, err
			}
		}
		drawErr := screen.Draw(func(t render.Terminal) []render.Line {
			if o.wait && !done && t.Height == 0 {
				return v.line(t, object) // a pipeline's log gets a line for each change
			}
			return v.whole(t, object)
		})
		return done || drawErr != nil, errors.Join(err, drawErr)
	}
	return f.run(ctx)
}
