package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/provider"
)

func (a *app) initialize() *cobra.Command {
	var name string
	var noPools, asPolicy, zoned bool
	cmd := &cobra.Command{
		Use:   "init (DEPLOYMENT | --policy [NAME])",
		Short: "Print a Balancer, or a policy for many Deployments, that runs pods on spot nodes, and on demand when there are none",
		Example: `  kubectl balancer init --policy > policy.yaml
  kubectl balancer init web --preset gke | kubectl apply -f -
  kubectl balancer init web --no-pools | kubectl apply -f -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if asPolicy && len(args) == 0 {
				return nil
			}
			return operands(1)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen := slices.Index(presetNames(), strings.ToLower(name))
			if chosen < 0 && name != "" {
				return fmt.Errorf("--preset %q: want one of %s", name, strings.Join(presetNames(), ", "))
			}
			var zones []string
			if zoned {
				var err error
				if zones, err = a.zones(cmd.Context()); err != nil {
					return err
				}
			}
			choose := func() (p preset, err error) {
				if !noPools {
					p.Provider, err = a.chooseProvider(cmd.Context(), chosen)
				}
				p.Zones = zones
				return p, err
			}
			if asPolicy {
				return a.printPolicy(strings.Join(args, ""), choose)
			}
			return a.printStarter(cmd.Context(), args[0], choose)
		},
	}
	cmd.Flags().StringVar(&name, "preset", "", "Whose node labels and taints to use: "+strings.Join(presetNames(), ", ")+"; by default the nodes tell")
	cmd.Flags().BoolVar(&noPools, "no-pools", false, "Leave the pods where they run, and only have each eviction wait for its replacement")
	cmd.Flags().BoolVar(&asPolicy, "policy", false, "Print a BalancerPolicy, for the Deployments that you then label")
	cmd.Flags().BoolVar(&zoned, "zones", false, "Give each zone that has a node a spot pool of its own, under the policy cheapest")
	cmd.MarkFlagsMutuallyExclusive("preset", "no-pools")
	cmd.MarkFlagsMutuallyExclusive("zones", "no-pools")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presetNames(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// chooseProvider takes an index, or -1 to let the nodes tell.
func (a *app) chooseProvider(ctx context.Context, chosen int) (provider.Provider, error) {
	if chosen >= 0 {
		return a.withCurrentLabel(ctx, provider.All[chosen]), nil
	}
	p, err := a.detectProvider(ctx)
	return a.withCurrentLabel(ctx, p), err
}

func (a *app) printPolicy(name string, choose func() (preset, error)) error {
	p, err := choose()
	if err != nil {
		return err
	}
	if name == "" && p.Name == "" {
		name = "replace-first"
	}
	name = cmp.Or(name, "spot-first")
	text, _, err := starter{Name: name, Preset: p}.write("policy")
	if err == nil {
		_, err = fmt.Fprint(a.Out, text)
		a.complain("Note", "once it is applied, add a service with: kubectl label deployment NAME "+v1alpha1.PolicyLabel+"="+name)
	}
	return err
}

func (a *app) printStarter(ctx context.Context, operand string, choose func() (preset, error)) error {
	namespace, _, err := a.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return err
	}
	kind, name, qualified := strings.Cut(operand, "/")
	if !qualified {
		name = operand
	} else if !slices.Contains([]string{"deploy", "deployment", "deployments"}, strings.TrimSuffix(strings.ToLower(kind), ".apps")) {
		return fmt.Errorf("%q: only a Deployment can be spread over pools; list any other kind in a Balancer with a scaleTargetRef", operand)
	}
	workload, err := a.deployment(ctx, namespace, name)
	if err != nil {
		return err
	} else if workload == nil {
		return fmt.Errorf("there is no Deployment %q in namespace %q", name, namespace)
	}
	p, err := choose()
	if err == nil {
		err = a.checkComputeClass(ctx, workload, p)
	}
	if err != nil {
		return err
	}
	text, err := starterFor(workload, p)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(a.Out, text); err != nil {
		return err
	}

	for _, caution := range a.cautions(ctx, workload, p) {
		a.complain("Warning", caution)
	}
	return nil
}
