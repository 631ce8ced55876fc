package cli

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

//go:embed balancer.yaml.tmpl
var starterText string

var starter = template.Must(template.New("").Funcs(template.FuncMap{"quote": func(text string) (string, error) {
	quoted, err := yaml.Marshal(text)
	return strings.TrimSpace(string(quoted)), err
}}).Parse(starterText))

func (a *app) initialize() *cobra.Command {
	var name string
	var noPools bool
	cmd := &cobra.Command{
		Use:   "init DEPLOYMENT",
		Short: "Print a Balancer that runs a Deployment on spot nodes, and on demand when there are none",
		Example: `  kubectl balancer init web > balancer.yaml
  kubectl balancer init web --preset gke | kubectl apply -f -
  kubectl balancer init web --no-pools | kubectl apply -f -`,
		Args:              operands(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen := slices.Index(presetNames(), strings.ToLower(name))
			if chosen < 0 && name != "" {
				return fmt.Errorf("--preset %q: want one of %s", name, strings.Join(presetNames(), ", "))
			}
			return a.printStarter(cmd.Context(), args[0], chosen, noPools)
		},
	}
	cmd.Flags().StringVar(&name, "preset", "", "Whose node labels and taints to use: "+strings.Join(presetNames(), ", ")+"; by default the nodes tell")
	cmd.Flags().BoolVar(&noPools, "no-pools", false, "Leave the pods where they run, and only have each eviction wait for its replacement")
	cmd.MarkFlagsMutuallyExclusive("preset", "no-pools")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presetNames(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (a *app) printStarter(ctx context.Context, operand string, chosen int, noPools bool) error {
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
	if chosen < 0 && !noPools {
		if chosen = a.detectPreset(ctx); chosen < 0 {
			a.complain("Warning", "no node shows whose cluster this is, so Karpenter's labels are used; --preset takes "+strings.Join(presetNames(), ", ")+", and --no-pools needs none")
			chosen = 0
		}
	}
	var p preset
	if !noPools {
		p = presets[chosen]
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

// starterFor writes a Balancer, and checks it as the API server and the webhook would. With an empty preset it has no pools.
func starterFor(workload *unstructured.Unstructured, p preset) (string, error) {
	var text strings.Builder
	if err := starter.Execute(&text, struct {
		Name, Namespace string
		Preset          preset
		Surges          bool
	}{workload.GetName(), workload.GetNamespace(), p, target.Surges(workload)}); err != nil {
		return "", err
	}
	file, err := manifest.Read(strings.NewReader(text.String()), "the Balancer for "+workload.GetName(), workload.GetNamespace())
	if err != nil {
		return "", err
	}
	return text.String(), validate.Overlays(file.Balancers[0].Balancer, workload)
}
