package cli

import (
	_ "embed"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

//go:embed starter.yaml.tmpl
var starterText string

// starter is what init fills in. With an empty preset there are no pools.
type starter struct {
	Name, Namespace string
	Preset          preset
	// Surges is set unless the workload's own rollouts have no room for a surge.
	Surges bool
}

// write fills in the template "balancer" or "policy", and checks the result as the API server would.
func (s starter) write(kind string) (string, *manifest.File, error) {
	var all *template.Template
	include := func(name string, s starter, indent int) (string, error) {
		var text strings.Builder
		err := all.ExecuteTemplate(&text, name, s)
		margin := strings.Repeat(" ", indent)
		return margin + strings.ReplaceAll(text.String(), "\n", "\n"+margin), err
	}
	all = template.Must(template.New("").Funcs(template.FuncMap{"include": include, "quote": func(text string) (string, error) {
		quoted, err := yaml.Marshal(text)
		return strings.TrimSpace(string(quoted)), err
	}}).Parse(starterText))
	text, err := include(kind, s, 0)
	if err != nil {
		return "", nil, err
	}
	file, err := manifest.Read(strings.NewReader(text), "what init would write", s.Namespace)
	return text, file, err
}

// starterFor also checks a Balancer as the webhook would.
func starterFor(workload *unstructured.Unstructured, p preset) (string, error) {
	text, file, err := starter{Name: workload.GetName(), Namespace: workload.GetNamespace(), Preset: p, Surges: target.Surges(workload)}.write("balancer")
	if err != nil {
		return "", err
	}
	return text, validate.Overlays(file.Balancers[0].Balancer, workload)
}

type spotPool struct{ Name, Zone string }

// SpotPools has one for each zone, or else one for all.
func (s starter) SpotPools() (pools []spotPool) {
	for _, zone := range s.Preset.Zones {
		pools = append(pools, spotPool{"spot-" + strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(zone)), zone})
	}
	if pools == nil {
		return []spotPool{{Name: "spot"}}
	}
	return pools
}
