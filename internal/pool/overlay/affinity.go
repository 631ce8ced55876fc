package overlay

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

var affinityPath = []string{"spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"}

func requiredAffinity(pod *unstructured.Unstructured) (required corev1.NodeSelector, err error) {
	fields, _, _ := unstructured.NestedMap(pod.Object, affinityPath...)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &required)
	return required, err
}

func setRequiredAffinity(pod *unstructured.Unstructured, terms []corev1.NodeSelectorTerm) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.NodeSelector{NodeSelectorTerms: terms})
	if err != nil {
		return err
	}
	return unstructured.SetNestedMap(pod.Object, fields, affinityPath...)
}

// termsOf has at least one term. A pod that requires nothing has an empty one.
func termsOf(pod *unstructured.Unstructured) ([]corev1.NodeSelectorTerm, error) {
	required, err := requiredAffinity(pod)
	if len(required.NodeSelectorTerms) == 0 {
		return make([]corev1.NodeSelectorTerm, 1), err
	}
	return required.NodeSelectorTerms, err
}

// narrow adds to each term of a pod's affinity, since a node need satisfy only one.
func narrow(pod *unstructured.Unstructured, by corev1.NodeSelectorTerm) error {
	if len(by.MatchExpressions)+len(by.MatchFields) == 0 {
		return nil
	}
	terms, err := termsOf(pod)
	if err != nil {
		return err
	}
	for i := range terms {
		terms[i].MatchExpressions = append(terms[i].MatchExpressions, by.MatchExpressions...)
		terms[i].MatchFields = append(terms[i].MatchFields, by.MatchFields...)
	}
	return setRequiredAffinity(pod, terms)
}

// Require keeps a pod to the nodes that meet some requirements.
func Require(pod *unstructured.Unstructured, requirements []v1alpha1.NodeRequirement) error {
	return narrow(pod, asTerm(nil, requirements))
}

// Avoid keeps a pod off some nodes. Karpenter launches no node for such a pod.
func Avoid(pod *unstructured.Unstructured, nodes []string) error {
	var term corev1.NodeSelectorTerm
	for _, name := range nodes {
		term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{name}})
	}
	return narrow(pod, term)
}

func asTerm(nodeSelector map[string]string, requirements []v1alpha1.NodeRequirement) (term corev1.NodeSelectorTerm) {
	for _, key := range slices.Sorted(maps.Keys(nodeSelector)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeSelector[key]}})
	}
	for _, r := range requirements {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
	}
	return term
}

func nodeSelectorOf(pod *unstructured.Unstructured) map[string]string {
	nodeSelector, _, _ := unstructured.NestedStringMap(pod.Object, "spec", "nodeSelector")
	return nodeSelector
}

func asLabelRequirement(r v1alpha1.NodeRequirement) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values}
}

// selecting leaves out a requirement that a label selector cannot express.
func selecting(nodeSelector map[string]string, requirements []v1alpha1.NodeRequirement) labels.Selector {
	var all []labels.Requirement
	for _, r := range requirements {
		if one, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{asLabelRequirement(r)}}); err == nil {
			parts, _ := one.Requirements()
			all = append(all, parts...)
		}
	}
	return labels.SelectorFromSet(nodeSelector).Add(all...)
}

// Nodes selects those that the overlay puts its pods on. Specificity is how many conditions that has.
func (p Pool) Nodes() (selector labels.Selector, specificity int) {
	return selecting(p.NodeSelector, p.NodeRequirements), len(p.NodeSelector) + len(p.NodeRequirements)
}

// Reach selects the nodes on which a pod with the overlay could run. A patch that selects nodes may allow any.
func (p Pool) Reach() labels.Selector {
	if p.patchSelects() {
		return labels.Everything()
	}
	selector, _ := p.Nodes()
	return selector
}

// Selects reports whether the overlay has a say in a pod's node.
func (p Pool) Selects() bool {
	return len(p.NodeSelector)+len(p.NodeRequirements) > 0 || p.patchSelects()
}

func (p Pool) patchSelects() bool {
	spec, _, _ := unstructured.NestedMap(p.patch().Object, "spec")
	_, selects := spec["nodeSelector"]
	_, requires := spec["affinity"]
	return selects || requires
}

// Alternatives has a selector for each term of a pod's affinity. The pod asks for a node that any of them selects.
func Alternatives(pod *unstructured.Unstructured) (selectors []labels.Selector) {
	terms, _ := termsOf(pod) // the API server admits none that is malformed
	for _, term := range terms {
		var requirements []v1alpha1.NodeRequirement
		for _, r := range term.MatchExpressions {
			requirements = append(requirements, v1alpha1.NodeRequirement{Key: r.Key, Operator: string(r.Operator), Values: r.Values})
		}
		selectors = append(selectors, selecting(nodeSelectorOf(pod), requirements))
	}
	return selectors
}

// NodesOf selects the nodes that a pod asks for, and perhaps more: an affinity with several terms is left out.
func NodesOf(pod *unstructured.Unstructured) labels.Selector {
	if terms, _ := termsOf(pod); len(terms) == 1 {
		return Alternatives(pod)[0]
	}
	return selecting(nodeSelectorOf(pod), nil)
}

func (p Pool) patch() *unstructured.Unstructured {
	patch := &unstructured.Unstructured{}
	if p.Patch != nil {
		_ = utiljson.Unmarshal(p.Patch.Raw, &patch.Object) // Validate reports one that cannot be decoded
	}
	return patch
}

// Overruled is a label by which a pod already picks its nodes, and by which the overlay does too. It is "" if there is none.
func (p Pool) Overruled(pod *unstructured.Unstructured) string {
	own, patched := nodeKeys(pod), nodeKeys(p.patch())
	for _, key := range own {
		_, selects := p.NodeSelector[key]
		if selects || slices.Contains(patched, key) || slices.ContainsFunc(p.NodeRequirements, func(r v1alpha1.NodeRequirement) bool { return r.Key == key }) {
			return key
		}
	}
	return ""
}

// nodeKeys lists the labels in a pod's nodeSelector and required node affinity.
func nodeKeys(pod *unstructured.Unstructured) []string {
	keys := slices.Sorted(maps.Keys(nodeSelectorOf(pod)))
	required, _ := requiredAffinity(pod) // the API server admits none that is malformed
	for _, term := range required.NodeSelectorTerms {
		for _, r := range term.MatchExpressions {
			keys = append(keys, r.Key)
		}
	}
	return keys
}
