// Package validate holds the rules for a Balancer that the controller, the webhook and the plugin share.
package validate

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Balancer finds what makes a stored Balancer impossible to act on. It repeats
// the schema's rules for the fields that kubernetes/autoscaler's schema also
// had, since objects stored under that never met them, and checks the selector and the overlays.
func Balancer(b *v1alpha1.Balancer) field.ErrorList {
	path := field.NewPath("spec")
	if err := oversized(path, b); err != nil {
		return field.ErrorList{err}
	}
	errs := LabelSelector(path.Child("selector"), b.Spec.Selector)
	names, objects := map[string]bool{}, map[string]bool{}
	for i, t := range spec.Targets(b, nil)[:len(b.Spec.Targets)] {
		at := path.Child("targets").Index(i)
		if names[t.Name] {
			errs = append(errs, field.Invalid(at.Child("name"), t.Name, "duplicate target name: each name must be unique"))
		}
		if objects[spec.Identity(t.ScaleTargetRef)] && t.Overlay == nil {
			errs = append(errs, field.Invalid(at.Child("scaleTargetRef"), spec.Identity(t.ScaleTargetRef), "the same object is listed twice: each scaleTargetRef must be unique"))
		}
		if names[t.Name] = true; t.Overlay == nil {
			objects[spec.Identity(t.ScaleTargetRef)] = true
		}
		if t.MinReplicas != nil && t.MaxReplicas != nil && *t.MinReplicas > *t.MaxReplicas {
			errs = append(errs, field.Invalid(at.Child("minReplicas"), *t.MinReplicas, "minReplicas must not be above maxReplicas"))
		}
		if t.Price == "" && b.Spec.Policy != nil && b.Spec.Policy.PolicyName == v1alpha1.PolicyCheapest {
			errs = append(errs, field.Required(at.Child("price"), "every target needs a price when policyName is cheapest"))
		}
		errs = slices.Concat(errs, inRange(at.Child("minReplicas"), t.MinReplicas), inRange(at.Child("maxReplicas"), t.MaxReplicas))
		if t.Overlay == nil {
			errs = append(errs, validateReference(at.Child("scaleTargetRef"), t.ScaleTargetRef)...)
		}
	}
	errs = append(errs, validateWorkload(path, b)...)
	if b.Spec.Policy != nil {
		for _, g := range b.Spec.Policy.Groups {
			names[g.Name] = true
		}
		errs = append(errs, validatePolicy(path.Child("policy"), b.Spec.Policy, names)...)
	}
	return errs
}

// LabelSelector checks one, which may be nil.
func LabelSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	if selectorLength(selector) > LongestSelector {
		return field.ErrorList{field.TooLong(path, "", LongestSelector)}
	}
	return ordered(metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path))
}

// ordered is the first few errors. The library reports on labels in map order, which would change a status at every pass.
func ordered(errs field.ErrorList) field.ErrorList {
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs[:min(len(errs), mostTargets)]
}

func inRange(path *field.Path, n *int64) field.ErrorList {
	if n != nil && *n > math.MaxInt32 {
		return field.ErrorList{field.Invalid(path, *n, "must not be above 2147483647")}
	}
	return nil
}

func validateReference(path *field.Path, ref v1alpha1.TargetReference) (errs field.ErrorList) {
	if _, err := schema.ParseGroupVersion(ref.APIVersion); err != nil {
		errs = append(errs, field.Invalid(path.Child("apiVersion"), ref.APIVersion, "must be a group and version, such as apps/v1"))
	}
	if ref.Name == "" || len(content.IsPathSegmentName(ref.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("name"), ref.Name, "must name an object: not . or .., and without / or %"))
	}
	return errs
}

func validatePolicy(path *field.Path, policy *v1alpha1.Policy, known map[string]bool) (errs field.ErrorList) {
	if policy.Fallback != nil {
		errs = inRange(path.Child("fallback", "startupTimeoutSeconds"), &policy.Fallback.StartupTimeoutSeconds)
	}
	switch policy.PolicyName {
	case v1alpha1.PolicyPriority:
		if policy.Priorities == nil {
			return field.ErrorList{field.Required(path.Child("priorities"), "priorities is required when policyName is priority")}
		}
		for _, name := range policy.Priorities.TargetOrder {
			if !known[name] {
				errs = append(errs, field.Invalid(path.Child("priorities", "targetOrder"), name, "names an unknown target or group: each entry must be the name of one of spec.targets or spec.policy.groups"))
			}
		}
	case v1alpha1.PolicyProportional:
		if policy.Proportions == nil {
			return field.ErrorList{field.Required(path.Child("proportions"), "proportions is required when policyName is proportional")}
		}
		path, weights, anyWeight := path.Child("proportions", "targetProportions"), policy.Proportions.TargetProportions, false
		for _, name := range slices.Sorted(maps.Keys(weights)) {
			if !known[name] {
				errs = append(errs, field.Invalid(path, name, "names an unknown target or group: each key must be the name of one of spec.targets or spec.policy.groups"))
			}
			if weights[name] < 0 {
				errs = append(errs, field.Invalid(path.Key(name), weights[name], "a weight must not be negative"))
			}
			errs = append(errs, inRange(path.Key(name), new(weights[name]))...)
			anyWeight = anyWeight || weights[name] != 0
		}
		if !anyWeight {
			errs = append(errs, field.Invalid(path, 0, "all weights are zero: at least one must be above 0"))
		}
	case v1alpha1.PolicyCheapest:
		// Its settings are the targets' prices.
	default:
		errs = append(errs, field.NotSupported(path.Child("policyName"), policy.PolicyName, []v1alpha1.PolicyName{v1alpha1.PolicyPriority, v1alpha1.PolicyProportional, v1alpha1.PolicyCheapest}))
	}
	return errs
}

// Windows finds the windows that could never open.
func Windows(b *v1alpha1.Balancer) field.ErrorList {
	_, errs := spec.WindowAt(b, time.Now())
	return errs
}
