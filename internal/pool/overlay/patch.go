package overlay

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// fields is a JSON object.
type fields = map[string]any

// Validate finds what is wrong with an overlay whatever the workload.
func Validate(path *field.Path, o *v1alpha1.Overlay) field.ErrorList {
	errs := slices.Concat(
		metav1validation.ValidateLabels(o.NodeSelector, path.Child("nodeSelector")),
		metav1validation.ValidateLabels(o.Labels, path.Child("labels")))
	// The library reports in map order, which would change the status at every pass.
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for i, r := range o.NodeRequirements {
		errs = append(errs, metav1validation.ValidateLabelSelectorRequirement(asLabelRequirement(r), metav1validation.LabelSelectorValidationOptions{}, path.Child("nodeRequirements").Index(i))...)
	}
	if _, set := o.Labels[TargetLabel]; set {
		errs = append(errs, field.Forbidden(path.Child("labels").Key(TargetLabel), "the controller sets this label"))
	}
	if err := checkPatch(o.Patch); err != nil {
		errs = append(errs, badPatch(path, err))
	}
	return errs
}

// checkPatch tries a patch on the least that a pod template can be.
func checkPatch(patch *runtime.RawExtension) error {
	template, err := patched(fields{"metadata": fields{}, "spec": fields{"containers": []any{fields{"name": ""}}}}, patch)
	if err != nil {
		return err
	}
	text, err := json.Marshal(template)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(text, &corev1.PodTemplateSpec{})
	// A directive that finds nothing to act on is left in the result.
	if i := slices.IndexFunc(unknown, func(err error) bool { return !strings.Contains(err.Error(), "$") }); i >= 0 {
		return fmt.Errorf("%w; it patches the pod template, so it begins with metadata or spec", unknown[i])
	}
	return err
}

func badPatch(path *field.Path, err error) *field.Error {
	return field.Invalid(path.Child("patch"), field.OmitValueType{}, err.Error())
}

func patched(pod fields, patch *runtime.RawExtension) (_ fields, err error) {
	if patch == nil {
		return pod, nil
	}
	var changes fields
	if err := utiljson.Unmarshal(patch.Raw, &changes); err != nil {
		return nil, err
	}
	// The library panics on some patches, such as one whose merge key is an object.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot be merged: %v", cause)
		}
	}()
	return strategicpatch.StrategicMergeMapPatch(pod, changes, corev1.PodTemplateSpec{})
}
