package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/cli/render"
)

type planOptions struct {
	inputOptions
	plan.Suppositions
	output string
}

func (a *app) plan() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan (-f FILE... | -k FOLDER)",
		Short: "Show step by step what applying manifests would do, and change nothing",
		Example: `  # Start from the cluster as it is
  kubectl balancer plan -f web.yaml

  # Which Deployments would a BalancerPolicy take, and how many pods would restart?
  kubectl balancer plan -f policy.yaml

  # With no cluster: what if the spot pool were lost?
  kubectl balancer plan -f web.yaml --current spot=100,on-demand=0 --blocked spot

  # What if every spot node got a notice, and no other spot node could be had?
  kubectl balancer plan -f web.yaml --evacuate spot --blocked spot`,
		Args:              operands(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.offline = cmd.Flags().Changed("current")
			return a.printPlans(cmd.Context(), o)
		},
	}
	o.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Current, "current", nil, "Use no cluster, and start from these replicas, such as a=100,b=0; targets left out have none")
	flags.StringSliceVar(&o.Blocked, "blocked", nil, "Suppose that these targets or groups lose their replicas and can start no more")
	flags.StringSliceVar(&o.Evacuate, "evacuate", nil, "Suppose that every node of these targets or groups gets a notice; with --blocked, that no other node can be had")
	addOutput(cmd, &o.output)
	return cmd
}

func (a *app) printPlans(ctx context.Context, o planOptions) error {
	file, err := a.readManifests(o.inputOptions)
	if err != nil {
		return err
	}
	var live *plan.Live
	if !o.offline {
		c, _, connectErr := a.connect()
		reader, readerErr := a.targetReader()
		if err := cmp.Or(connectErr, readerErr); err != nil {
			return plan.Unreadable(err)
		}
		live = &plan.Live{Client: c, Reader: reader}
	}
	var plans []plan.Plan
	if len(file.Balancers) > 0 {
		plans, err = plan.Make(ctx, file, live, o.Suppositions)
	}
	var fleets []plan.Fleet
	switch {
	case err != nil, len(file.Policies) == 0:
	case live != nil:
		fleets, err = live.Fleets(ctx, file, a.controllerNamespace(ctx), o.Suppositions)
	case len(plans) == 0:
		err = errors.New("a BalancerPolicy is planned from the Deployments of a cluster, so leave --current out")
	default:
		a.complain("Note", "with --current no BalancerPolicy is planned, since that takes a cluster")
	}
	if err != nil {
		return err
	}
	return cmp.Or(show(a, plans, render.Terminal.Plan, o.output, false), show(a, fleets, render.Terminal.Fleet, o.output, len(plans) > 0))
}

// show prints each value. follows is set if something has been printed before.
func show[T printed](a *app, values []T, draw func(render.Terminal, T) []render.Line, format string, follows bool) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		if format == "json" {
			err = writeJSON(a.Out, values[i])
			continue
		}
		err = render.Print(a.Out, func(t render.Terminal) []render.Line {
			if follows || i > 0 {
				return append([]render.Line{nil}, draw(t, values[i])...)
			}
			return draw(t, values[i])
		})
	}
	return err
}
