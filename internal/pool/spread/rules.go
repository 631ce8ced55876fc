// Package spread keeps a template's hard topology spreads across pools. It has no client.
//
// The scheduler cannot do that alone. It counts only the nodes that a pod selects, which an overlay narrows.
// And it counts the pod that a standby is about to replace.
package spread

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// Rules are the hard rules by which a template's pods keep apart from each other.
type Rules struct {
	// Nodes has the selectors of the nodes that the template asks for.
	Nodes   []string `json:",omitempty"`
	Spreads []Rule   `json:",omitempty"`
	// Apart has the topology keys of its required anti-affinity to its own pods.
	Apart []string `json:",omitempty"`
}

// Rule is one hard spread.
type Rule struct {
	Key                 string
	MaxSkew, MinDomains int `json:",omitempty"`
	// Shared is its selector, if that may also select the pods of other workloads.
	Shared string `json:",omitempty"`
	// Cohort has the template's values of its matchLabelKeys. It counts only the pods of templates that have the same.
	Cohort string `json:",omitempty"`
	// AllNodes and OpenNodes are its nodeAffinityPolicy Ignore, and its nodeTaintsPolicy Honor.
	AllNodes, OpenNodes bool `json:",omitempty"`
}

// perNode reports whether each domain is one node, which no standby can share with the pod that it takes off that node.
func (r Rule) perNode() bool { return r.Key == corev1.LabelHostname }

// Packed is Rules in a form that a watch can keep and compare. It is empty if there are none.
type Packed string

// Pack reads the rules of a ReplicaSet's template. One that is too large has none, and its Deployment is left alone.
func Pack(set *unstructured.Unstructured) Packed {
	fields, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "template", "spec")
	whole, _ := fields.(map[string]any)
	if whole["affinity"] == nil && whole[constraints] == nil || overlay.Excess(set) != "" {
		return ""
	}
	var spec corev1.PodSpec
	// What the API server stores fits the type.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"affinity": whole["affinity"], constraints: whole[constraints]}, &spec)
	pod, r := overlay.TemplateOf(set), Rules{}
	own := func(s *metav1.LabelSelector) (labels.Selector, bool) {
		selector, err := metav1.LabelSelectorAsSelector(s)
		return selector, err == nil && selector.Matches(labels.Set(pod.GetLabels()))
	}
	for _, c := range spec.TopologySpreadConstraints {
		if selector, selects := own(c.LabelSelector); selects && c.WhenUnsatisfiable == corev1.DoNotSchedule {
			cohort := labels.Set(pod.GetLabels())
			maps.DeleteFunc(cohort, func(key, _ string) bool { return !slices.Contains(c.MatchLabelKeys, key) })
			r.Spreads = append(r.Spreads, Rule{
				Key: c.TopologyKey, MaxSkew: int(c.MaxSkew), MinDomains: int(ptr.Deref(c.MinDomains, 0)), Shared: shared(selector, cohort, overlay.SelectorOf(set)), Cohort: cohort.String(),
				AllNodes: ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore, OpenNodes: ptr.Deref(c.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor,
			})
		}
	}
	anti := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		here := len(term.Namespaces) == 0 && term.NamespaceSelector == nil || slices.Contains(term.Namespaces, set.GetNamespace())
		if _, selects := own(term.LabelSelector); selects && here && len(term.MismatchLabelKeys) == 0 && term.TopologyKey != corev1.LabelHostname {
			r.Apart = append(r.Apart, term.TopologyKey)
		}
	}
	if len(r.Spreads)+len(r.Apart) == 0 {
		return ""
	}
	for _, selector := range overlay.Alternatives(pod) {
		r.Nodes = append(r.Nodes, selector.String())
	}
	text, err := json.Marshal(r)
	utilruntime.Must(err) // it has only strings, numbers and flags
	return Packed(text)
}

// shared is a spread's whole selector, unless that asks for all that the workload's own does.
func shared(selector labels.Selector, cohort labels.Set, workload labels.Selector) string {
	more, _ := labels.SelectorFromSet(cohort).Requirements()
	selector = selector.Add(more...)
	has, _ := selector.Requirements()
	needs, _ := workload.Requirements()
	if slices.ContainsFunc(needs, func(r labels.Requirement) bool {
		return r.Key() != overlay.HashLabel && !slices.ContainsFunc(has, r.Equal)
	}) {
		return selector.String()
	}
	return ""
}

// Rules unpacks them.
func (p Packed) Rules() (r Rules) {
	_ = json.Unmarshal([]byte(p), &r) // fails only if it is empty
	return r
}

// selected picks the nodes that the template asks for.
func (r Rules) selected(all []nodes.Node) []nodes.Node {
	selects := r.selects()
	return slices.DeleteFunc(slices.Clone(all), func(n nodes.Node) bool { return !selects(n) })
}

func (r Rules) selects() func(nodes.Node) bool {
	var selectors []labels.Selector
	for _, text := range r.Nodes {
		if selector, err := labels.Parse(text); err == nil {
			selectors = append(selectors, selector)
		}
	}
	return func(n nodes.Node) bool { return slices.ContainsFunc(selectors, n.Matches) }
}

// counted picks the nodes that the scheduler counts for a rule, out of those that a pod selects.
func (r Rules) counted(rule Rule, among []nodes.Node, tolerates string) []nodes.Node {
	return slices.DeleteFunc(slices.Clone(among), func(n nodes.Node) bool {
		return rule.OpenNodes && !n.Admits(tolerates) || slices.ContainsFunc(r.Spreads, func(other Rule) bool { _, has := n.Label(other.Key); return !has })
	})
}

func domains(key string, among []nodes.Node) map[string]int {
	found := map[string]int{}
	for _, n := range among {
		if domain, has := n.Label(key); has {
			found[domain] = 0
		}
	}
	return found
}

// Reachable reports whether every domain of the cluster has a node that the template asks for, in some pool.
// Otherwise a pod that counted all nodes would wait for its siblings to start where they cannot.
func (r Rules) Reachable(all []nodes.Node, pooled func(nodes.Node) bool, tolerates string) bool {
	usable := slices.DeleteFunc(r.selected(all), func(n nodes.Node) bool { return !pooled(n) })
	return !slices.ContainsFunc(r.Spreads, func(rule Rule) bool {
		return !rule.AllNodes && len(domains(rule.Key, r.counted(rule, usable, tolerates))) < len(domains(rule.Key, r.counted(rule, all, tolerates)))
	})
}

// Clash reports whether the anti-affinity forbids pods on both of two nodes.
func (r Rules) Clash(a, b nodes.Node) bool {
	return slices.ContainsFunc(r.Apart, func(key string) bool {
		one, has := a.Label(key)
		other, too := b.Label(key)
		return has && too && one == other
	})
}

// Crowded reports whether the anti-affinity of the pods on some nodes leaves no domain for another.
func (r Rules) Crowded(all, occupied []nodes.Node, tolerates string) bool {
	return slices.ContainsFunc(r.Apart, func(key string) bool {
		taken := domains(key, occupied)
		return len(taken) > 0 && !slices.ContainsFunc(r.selected(all), func(n nodes.Node) bool {
			domain, has := n.Label(key)
			_, full := taken[domain]
			return (!has || !full) && n.Admits(tolerates)
		})
	})
}
