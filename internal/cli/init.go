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

type initOptions struct {
	preset                   string
	noPools, asPolicy, zoned bool
}

func (a *app) initialize() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init (DEPLOYMENT | --policy [NAME])",
		Short: "Print a Balancer, or a policy for many Deployments, that runs pods on spot nodes, and on demand when there are none",
		Example: `  kubectl balancer init --policy > policy.yaml
  kubectl balancer init web --preset gke | kubectl apply -f -
  kubectl balancer init web --no-pools | kubectl apply -f -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.asPolicy && len(args) == 0 {
				return nil
			}
			return operands(1)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.preset != "" && !slices.Contains(presetNames(), strings.ToLower(o.preset)) {
				return fmt.Errorf("--preset %q: want one of %s", o.preset, strings.Join(presetNames(), ", "))
			}
			if o.asPolicy {
				return a.printPolicy(cmd.Context(), strings.Join(args, ""), o)
			}
			return a.printStarter(cmd.Context(), args[0], o)
		},
	}
	cmd.Flags().StringVar(&o.preset, "preset", "", "Whose node labels and taints to use: "+strings.Join(presetNames(), ", ")+"; by default the nodes tell")
	cmd.Flags().BoolVar(&o.noPools, "no-pools", false, "Leave the pods where they run, and only have each eviction wait for its replacement")
	cmd.Flags().BoolVar(&o.asPolicy, "policy", false, "Print a BalancerPolicy, for the Deployments that you then label")
	cmd.Flags().BoolVar(&o.zoned, "zones", false, "Give each zone that has a node a spot pool of its own, under the policy cheapest")
	cmd.MarkFlagsMutuallyExclusive("preset", "no-pools")
	cmd.MarkFlagsMutuallyExclusive("zones", "no-pools")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presetNames(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// choosePreset lets the nodes tell, unless a flag does.
func (a *app) choosePreset(ctx context.Context, o initOptions) (p preset, err error) {
	if o.zoned {
		if p.Zones, err = a.zones(ctx); err != nil {
			return p, err
		}
	}
	if named := slices.Index(presetNames(), strings.ToLower(o.preset)); named >= 0 {
		p.Provider = provider.All[named]
	} else if !o.noPools {
		p.Provider, err = a.detectProvider(ctx)
	}
	p.Provider = a.withCurrentLabel(ctx, p.Provider)
	return p, err
}

func (a *app) printPolicy(ctx context.Context, name string, o initOptions) error {
	p, err := a.choosePreset(ctx, o)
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

func (a *app) printStarter(ctx context.Context, operand string, o initOptions) error {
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
	p, err := a.choosePreset(ctx, o)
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
