package validate

import (
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// The limits. All but the selector's and the overlay's are the schema's too.
const (
	mostTargets                              = spec.MostTargets
	longestName, longestKind, longestVersion = 253, 63, 128
	// LongestSelector keeps the selector's copy in the status, and in an HPA's requests, far from the API server's limits.
	LongestSelector = 64 << 10
	// longestOverlay bounds the work of steering one pod.
	longestOverlay = 32 << 10
)

// Selector is spec.selector as a string, unless it is invalid or too long.
func Selector(b *v1alpha1.Balancer) (string, bool) {
	if selectorLength(b.Spec.Selector) > LongestSelector {
		return "", false
	}
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil {
		return "", false
	}
	return selector.String(), true
}

// oversized finds the first list or string that is past its limit, before any work is spent on it.
func oversized(path *field.Path, b *v1alpha1.Balancer) *field.Error {
	policy := ptr.Deref(b.Spec.Policy, v1alpha1.Policy{})
	order, weights := ptr.Deref(policy.Priorities, v1alpha1.Priorities{}).TargetOrder, ptr.Deref(policy.Proportions, v1alpha1.Proportions{}).TargetProportions
	switch {
	case len(b.Spec.Targets) > mostTargets:
		return field.TooMany(path.Child("targets"), len(b.Spec.Targets), mostTargets)
	case len(order) > mostTargets:
		return field.TooMany(path.Child("policy", "priorities", "targetOrder"), len(order), mostTargets)
	case len(weights) > mostTargets:
		return field.TooMany(path.Child("policy", "proportions", "targetProportions"), len(weights), mostTargets)
	case selectorLength(b.Spec.Selector) > LongestSelector:
		return field.TooLong(path.Child("selector"), "", LongestSelector)
	}
	for i, t := range b.Spec.Targets {
		switch ref := t.ScaleTargetRef; {
		case utf8.RuneCountInString(t.Name) > longestName:
			return field.TooLong(path.Child("targets").Index(i).Child("name"), "", longestName)
		case t.Overlay != nil && len(overlay.Encode(t.Overlay)) > longestOverlay:
			return field.TooLong(path.Child("targets").Index(i).Child("overlay"), "", longestOverlay)
		case utf8.RuneCountInString(ref.Name) > longestName:
			return field.TooLong(path.Child("targets").Index(i).Child("scaleTargetRef", "name"), "", longestName)
		case utf8.RuneCountInString(ref.Kind) > longestKind:
			return field.TooLong(path.Child("targets").Index(i).Child("scaleTargetRef", "kind"), "", longestKind)
		case utf8.RuneCountInString(ref.APIVersion) > longestVersion:
			return field.TooLong(path.Child("targets").Index(i).Child("scaleTargetRef", "apiVersion"), "", longestVersion)
		}
	}
	return nil
}

// selectorLength is at least the length of a selector as a string.
func selectorLength(selector *metav1.LabelSelector) (n int) {
	if selector == nil {
		return 0
	}
	for key, value := range selector.MatchLabels {
		n += len(key) + len(value) + len("=,")
	}
	for _, e := range selector.MatchExpressions {
		n += len(e.Key) + len(" notin (),")
		for _, value := range e.Values {
			n += len(value) + len(",")
		}
	}
	return n
}
