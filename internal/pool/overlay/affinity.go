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

// require adds requirements to each term of a pod's affinity, since a node need satisfy only one.
func require(pod *unstructured.Unstructured, requirements []v1alpha1.NodeRequirement) error {
	if len(requirements) == 0 {
		return nil
	}
	required, err := requiredAffinity(pod)
	if err != nil {
		return err
	}
	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = make([]corev1.NodeSelectorTerm, 1)
	}
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		for _, r := range requirements {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&required)
	if err != nil {
		return err
	}
	return unstructured.SetNestedMap(pod.Object, fields, affinityPath...)
}

func asLabelRequirement(r v1alpha1.NodeRequirement) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values}
}

// selecting leaves out a requirement that a label selector cannot express.
func selecting(nodeSelector map[string]string, requirements []v1alpha1.NodeRequirement) labels.Selector {
	selector := labels.SelectorFromSet(nodeSelector)
	for _, r := range requirements {
		if one, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{asLabelRequirement(r)}}); err == nil {
			parts, _ := one.Requirements()
			selector = selector.Add(parts...)
		}
	}
	return selector
}

// Nodes selects those that the overlay puts its pods on. Specificity is how many conditions that has.
func (p Pool) Nodes() (selector labels.Selector, specificity int) {
	return selecting(p.NodeSelector, p.NodeRequirements), len(p.NodeSelector) + len(p.NodeRequirements)
}

// NodesOf selects the nodes that a pod asks for, and perhaps more: an affinity with several terms is left out.
func NodesOf(pod *unstructured.Unstructured) labels.Selector {
	nodeSelector, _, _ := unstructured.NestedStringMap(pod.Object, "spec", "nodeSelector")
	var requirements []v1alpha1.NodeRequirement
	if required, err := requiredAffinity(pod); err == nil && len(required.NodeSelectorTerms) == 1 {
		for _, r := range required.NodeSelectorTerms[0].MatchExpressions {
			requirements = append(requirements, v1alpha1.NodeRequirement{Key: r.Key, Operator: string(r.Operator), Values: r.Values})
		}
	}
	return selecting(nodeSelector, requirements)
}

// Overruled is a label by which a pod already picks its nodes, and by which the overlay does too. It is "" if there is none.
func (p Pool) Overruled(pod *unstructured.Unstructured) string {
	patch := &unstructured.Unstructured{}
	if p.Patch != nil {
		_ = utiljson.Unmarshal(p.Patch.Raw, &patch.Object) // Validate reports one that cannot be decoded
	}
	own, patched := nodeKeys(pod), nodeKeys(patch)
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
	nodeSelector, _, _ := unstructured.NestedStringMap(pod.Object, "spec", "nodeSelector")
	keys := slices.Sorted(maps.Keys(nodeSelector))
	required, _ := requiredAffinity(pod) // the API server admits none that is malformed
	for _, term := range required.NodeSelectorTerms {
		for _, r := range term.MatchExpressions {
			keys = append(keys, r.Key)
		}
	}
	return keys
}
