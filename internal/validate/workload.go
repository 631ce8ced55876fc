package validate

import (
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/shape"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// validateWorkload checks what can be checked without the workload itself.
func validateWorkload(path *field.Path, b *v1alpha1.Balancer) (errs field.ErrorList) {
	ref := b.Spec.WorkloadRef
	if ref != nil {
		for _, why := range validation.IsDNS1123Subdomain(ref.Name) {
			errs = append(errs, field.Invalid(path.Child("workloadRef", "name"), ref.Name, why))
		}
	}
	for i, t := range b.Spec.Targets {
		switch name := path.Child("targets").Index(i).Child("name"); {
		case spec.Implied(b, t.Name):
			errs = append(errs, field.Invalid(name, t.Name, "names that begin with "+spec.ImpliedPrefix+" are kept for the workload's pods that are in no pool"))
		case t.Overlay == nil:
		case ref == nil:
			return field.ErrorList{field.Required(path.Child("workloadRef"), "a target with an overlay needs a workload")}
		default:
			errs = append(errs, overlay.Validate(spec.OverlayPath(i), t.Overlay)...)
		}
	}
	return errs
}

// Directives finds those that are misspelt in the patches of the overlays that are new.
func Directives(b *v1alpha1.Balancer, isNew func(v1alpha1.Target) bool) (errs field.ErrorList) {
	for i, t := range b.Spec.Targets {
		if t.Overlay == nil || !isNew(t) {
			continue
		}
		if err := overlay.CheckDirectives(spec.OverlayPath(i), t.Overlay); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// Overlays finds an overlay that does not fit its workload, or a quantity that makes the workload unsafe to decode.
func Overlays(b *v1alpha1.Balancer, workload *unstructured.Unstructured) error {
	if workload == nil {
		return nil
	}
	if err := (shape.Value{JSON: workload.Object, Type: reflect.TypeFor[appsv1.Deployment]()}).Check(shape.VastQuantity); err != nil {
		return fmt.Errorf("deployment %q: %w", workload.GetName(), err)
	}
	for i, t := range b.Spec.Targets {
		if t.Overlay == nil {
			continue
		}
		if _, err := spec.Pool(b, i).Apply(overlay.TemplateOf(workload), overlay.SelectorOf(workload)); err != nil {
			return fmt.Errorf("balancer %q: %w", b.Name, err)
		}
	}
	return nil
}
