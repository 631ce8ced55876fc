package cli

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/spec"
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
	cmd := &cobra.Command{
		Use:   "init DEPLOYMENT",
		Short: "Print a Balancer that runs a Deployment on spot nodes, and on demand when there are none",
		Example: `  kubectl balancer init web > balancer.yaml
  kubectl balancer init web --preset gke | kubectl apply -f -`,
		Args:              operands(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen := slices.Index(presetNames(), strings.ToLower(name))
			if chosen < 0 && name != "" {
				return fmt.Errorf("--preset %q: want one of %s", name, strings.Join(presetNames(), ", "))
			}
			return a.printStarter(cmd.Context(), args[0], chosen)
		},
	}
	cmd.Flags().StringVar(&name, "preset", "", "Whose node labels and taints to use: "+strings.Join(presetNames(), ", ")+"; by default the nodes tell")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presetNames(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (a *app) printStarter(ctx context.Context, operand string, chosen int) error {
	namespace, _, err := a.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return err
	}
	kind, name, qualified := strings.Cut(operand, "/")
	if !qualified {
		name = operand
	} else if !slices.Contains([]string{"deploy", "deployment", "deployments"}, strings.TrimSuffix(strings.ToLower(kind), ".apps")) {
		return fmt.Errorf("%q: only a Deployment can be copied; list any other kind in a Balancer with a scaleTargetRef", operand)
	}
	workload, err := a.deployment(ctx, namespace, name)
	if err != nil {
		return err
	} else if workload == nil {
		return fmt.Errorf("there is no Deployment %q in namespace %q", name, namespace)
	}
	if chosen < 0 {
		if chosen = a.detectPreset(ctx); chosen < 0 {
			a.complain("Warning", "no node shows whose cluster this is, so Karpenter's labels are used; --preset takes "+strings.Join(presetNames(), ", "))
			chosen = 0
		}
	}
	text, b, err := starterFor(workload, presets[chosen])
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(a.Out, text); err != nil {
		return err
	}

	commands, err := a.repointing(ctx, namespace, spec.Deployment(name), spec.Self(b))
	if err != nil {
		a.complain("Warning", "any autoscaler of the Deployment must be pointed at the Balancer, and none could be listed: "+err.Error())
	}
	for _, command := range commands {
		a.complain("Next", "no replica moves until this autoscaler points at the Balancer. Change its manifest, or run: "+command)
	}
	for _, caution := range cautions(workload, presets[chosen]) {
		a.complain("Warning", caution)
	}
	return nil
}

// starterFor writes a Balancer, and checks it as the API server and the webhook would.
func starterFor(workload *unstructured.Unstructured, p preset) (string, *v1alpha1.Balancer, error) {
	var text strings.Builder
	if err := starter.Execute(&text, struct {
		Name, Namespace string
		Preset          preset
	}{workload.GetName(), workload.GetNamespace(), p}); err != nil {
		return "", nil, err
	}
	file, err := manifest.Read(strings.NewReader(text.String()), "the Balancer for "+workload.GetName(), workload.GetNamespace())
	if err != nil {
		return "", nil, err
	}
	b := file.Balancers[0].Balancer
	return text.String(), b, validate.Overlays(b, workload)
}

// cautions lists what in a Deployment would work against its Balancer.
func cautions(u *unstructured.Unstructured, p preset) (found []string) {
	var d appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &d); err != nil {
		return nil
	}
	if appliesReplicas(&d) {
		found = append(found, "the Deployment's manifest sets replicas. Once the Balancer has emptied it, leave that out or make it 0. "+
			"Otherwise each apply starts pods that are stopped again at once")
	}
	pod := d.Spec.Template.Spec
	required := pod.Affinity != nil && pod.Affinity.NodeAffinity != nil && pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
	if delete(pod.NodeSelector, corev1.LabelOSStable); required || len(pod.NodeSelector) > 0 {
		found = append(found, "the Deployment's own nodeSelector and node affinity bind its copies too; check that they admit both kinds of node")
	}
	if p.OnDemand.Key == "" && slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == p.Spot.Key || t.Key == "" }) {
		found = append(found, "the Deployment tolerates the spot nodes' taint, so give the on-demand overlay a nodeSelector")
	}
	return found
}

func appliesReplicas(d *appsv1.Deployment) bool {
	var applied appsv1.Deployment
	_ = json.Unmarshal([]byte(d.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) // absent unless kubectl applied it
	return applied.Spec.Replicas != nil || slices.ContainsFunc(d.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		var owned struct {
			Spec map[string]json.RawMessage `json:"f:spec"`
		}
		text, _ := json.Marshal(e.FieldsV1)
		return e.Operation == metav1.ManagedFieldsOperationApply && json.Unmarshal(text, &owned) == nil && owned.Spec["f:replicas"] != nil
	})
}
