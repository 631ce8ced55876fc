package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// nodePool is the part of Karpenter's that says which pods its nodes take.
type nodePool struct {
	Metadata struct{ Name string }
	Spec     struct {
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Requirements []corev1.NodeSelectorRequirement
				Taints       []corev1.Taint
			}
		}
	}
}

// offers reports whether its nodes could have the labels that a selector asks for.
func (p nodePool) offers(selector labels.Selector) bool {
	wanted, _ := selector.Requirements()
	return !slices.ContainsFunc(wanted, func(r labels.Requirement) bool {
		// With the values that are asked for and one other, every kind of requirement has a chance.
		values := p.values(r.Key(), append(r.ValuesUnsorted(), "other"))
		if len(values) == 0 {
			return !r.Matches(labels.Set{})
		}
		return !slices.ContainsFunc(values, func(v string) bool { return r.Matches(labels.Set{r.Key(): v}) })
	})
}

// cloudLabels begin the keys of those that Karpenter and its clouds set, whatever a NodePool says.
var cloudLabels = []string{
	"kubernetes.io/", "beta.kubernetes.io/", "node.kubernetes.io/", "topology.", "karpenter.sh/initialized", "karpenter.sh/registered",
	"karpenter.k8s.", "karpenter.azure.com/", "kubernetes.azure.com/", "karpenter.kwok.sh/", "eks.amazonaws.com/instance-", "eks.amazonaws.com/compute-type",
}

// values is what a label can be on its nodes, and is empty if they lack it. Where nothing lists them, they are the guesses that it does not rule out.
func (p nodePool) values(key string, guesses []string) []string {
	template := p.Spec.Template
	if value, set := labels.Merge(template.Metadata.Labels, labels.Set{"karpenter.sh/nodepool": p.Metadata.Name})[key]; set {
		return []string{value}
	}
	set := slices.ContainsFunc(cloudLabels, func(known string) bool { return strings.HasPrefix(key, known) })
	if key == "karpenter.sh/capacity-type" {
		set, guesses = true, []string{"spot", "on-demand", "reserved"}
	}
	for _, r := range template.Spec.Requirements {
		switch {
		case r.Key != key:
		case r.Operator == corev1.NodeSelectorOpIn:
			return r.Values
		case r.Operator == corev1.NodeSelectorOpDoesNotExist:
			return nil
		case r.Operator == corev1.NodeSelectorOpNotIn:
			set, guesses = true, slices.DeleteFunc(guesses, func(v string) bool { return slices.Contains(r.Values, v) })
		default:
			set = true
		}
	}
	if !set {
		return nil
	}
	return guesses
}
