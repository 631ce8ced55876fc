package overlay

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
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
	"github.com/evenkeel/evenkeel/internal/kube/shape"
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
	if err := shapeOf(path, o.Patch).Check(shape.VastQuantity); err != nil {
		errs = append(errs, err)
	} else if err := checkPatch(o.Patch); err != nil {
		errs = append(errs, badPatch(path, err))
	}
	return errs
}

// shapeOf takes a patch that cannot be decoded for an empty one. checkPatch reports it.
func shapeOf(path *field.Path, patch *runtime.RawExtension) shape.Value {
	v := shape.Value{Path: path.Child("patch"), Type: reflect.TypeFor[corev1.PodTemplateSpec]()}
	if patch != nil {
		_ = utiljson.Unmarshal(patch.Raw, &v.JSON)
	}
	return v
}

// CheckDirectives finds a misspelt directive in an overlay's patch, which the merge would pass over. Validate
// does not: an earlier release admitted them, and a stored Balancer with one goes on working as it did.
func CheckDirectives(path *field.Path, o *v1alpha1.Overlay) *field.Error {
	return shapeOf(path, o.Patch).Check(func(v shape.Value) *field.Error {
		for _, key := range v.Keys() {
			member := v.Member(key)
			switch directive, list, _ := strings.Cut(key, "/"); {
			case !strings.HasPrefix(key, "$"), key == "$retainKeys", key == "$patch" && (member.JSON == "replace" || member.JSON == "delete"):
			case key == "$patch":
				return field.NotSupported(member.Path, member.JSON, []string{"replace", "delete"})
			case directive != "$setElementOrder" && directive != "$deleteFromPrimitiveList":
				return field.NotSupported(v.Path, key, []string{"$patch", "$retainKeys", "$setElementOrder/LIST", "$deleteFromPrimitiveList/LIST"})
			case v.Member(list).Type == nil || v.Member(list).Type.Kind() != reflect.Slice:
				return field.Invalid(v.Path, key, "names no list that a pod template has here")
			}
		}
		return nil
	})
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
	for _, fault := range unknown {
		// A directive that finds nothing to act on is left in the result.
		if at, ok := errors.AsType[strictjson.FieldError](fault); !ok || !strings.Contains(at.FieldPath(), "$") {
			return fmt.Errorf("%w; it patches the pod template, so it begins with metadata or spec", fault)
		}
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
