package validate

import (
	"slices"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// longestTemplate leaves room in one object for the copies in its status and in kubectl's annotation.
const longestTemplate = 128 << 10

// BalancerPolicy checks its selectors, and its template as a new Balancer's spec is checked.
func BalancerPolicy(p *v1alpha1.BalancerPolicy) field.ErrorList {
	path, template := field.NewPath("spec"), &p.Spec.Template
	at := path.Child("template")
	if len(spec.Encode(template.Spec)) > longestTemplate {
		return field.ErrorList{field.TooLong(at, "", longestTemplate)}
	}
	b := spec.FromTemplate("", "workload", template.Spec)
	errs := NewBalancer(b)
	for _, err := range errs {
		err.Field = at.String() + "." + err.Field
	}
	labels := at.Child("metadata", "labels")
	if _, set := template.Metadata.Labels[v1alpha1.PolicyLabel]; set {
		errs = append(errs, field.Forbidden(labels.Key(v1alpha1.PolicyLabel), "the controller sets this label"))
	}
	return slices.Concat(
		LabelSelector(path.Child("workloadSelector"), &p.Spec.WorkloadSelector), LabelSelector(path.Child("namespaceSelector"), p.Spec.NamespaceSelector),
		ordered(metav1validation.ValidateLabels(template.Metadata.Labels, labels)), errs)
}

// NewBalancer is Balancer, and also refuses what only an object stored by an earlier release may have.
func NewBalancer(b *v1alpha1.Balancer) field.ErrorList {
	errs := Balancer(b)
	if len(errs) == 0 {
		errs = Directives(b, func(v1alpha1.Target) bool { return true })
	}
	return append(errs, Windows(b)...)
}
