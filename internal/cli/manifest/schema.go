package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/config/crd"
)

// compiled is what the API server makes of a CRD.
type compiled struct {
	schema   *structural.Structural
	strategy rest.RESTCreateStrategy
}

var (
	balancerSchema = sync.OnceValue(func() compiled { return compile(parse(crd.Balancer)) })
	quickSchema    = sync.OnceValue(func() compiled { return compile(withoutPairs(parse(crd.Balancer))) })
	drainSchema    = sync.OnceValue(func() compiled { return compile(parse(crd.PoolDrain)) })
	policySchema   = sync.OnceValue(func() compiled { return compile(parse(crd.BalancerPolicy)) })
)

// withoutPairs leaves out the rules that compare each target with every other, or with every name in the order. They take
// 0.6 s for a Balancer of 100 targets, and validate.Balancer finds the same faults.
func withoutPairs(definition apiextensionsv1.CustomResourceDefinition) apiextensionsv1.CustomResourceDefinition {
	root := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	spec, targets := root["spec"], root["spec"].Properties["targets"]
	targets.XValidations = nil
	spec.XValidations = slices.DeleteFunc(spec.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.FieldPath == ".policy.priorities.targetOrder" })
	root["spec"], spec.Properties["targets"] = spec, targets
	return definition
}

func parse(text []byte) (definition apiextensionsv1.CustomResourceDefinition) {
	utilruntime.Must(yaml.Unmarshal(text, &definition))
	return definition
}

func compile(definition apiextensionsv1.CustomResourceDefinition) compiled {
	version := definition.Spec.Versions[0]
	var sub apiextensions.CustomResourceSubresources
	utilruntime.Must(apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(version.Subresources, &sub, nil))
	var props apiextensions.JSONSchemaProps
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil))
	schema, err := structural.NewStructural(&props)
	utilruntime.Must(err)
	validator, _, err := validation.NewSchemaValidator(&props)
	utilruntime.Must(err)
	kind, namespaced := v1alpha1.GroupVersion.WithKind(definition.Spec.Names.Kind), definition.Spec.Scope == apiextensionsv1.NamespaceScoped
	return compiled{schema, customresource.NewStrategy(nil, namespaced, kind, validator, nil, schema, sub.Status, sub.Scale, nil)}
}

// checked is the kinds that are checked.
type checked interface {
	v1alpha1.Balancer | v1alpha1.PoolDrain | v1alpha1.BalancerPolicy
}

// admit takes an object through the API server's steps for a strict create, then through the controller's checks.
func admit[T checked](u *unstructured.Unstructured, c compiled, check func(*T) field.ErrorList) (*T, []error) {
	u, schema, strategy := u.DeepCopy(), c.schema, c.strategy
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(u.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, []error{fmt.Errorf("metadata: %w", err)}
	}
	var errs []error
	for _, path := range append(unknown, pruning.PruneWithOptions(u.Object, schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...) {
		errs = append(errs, fmt.Errorf("unknown field %q", path))
	}
	if errs != nil {
		return nil, errs
	}

	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, schema)
	defaulting.Default(u.Object, schema)
	strategy.PrepareForCreate(context.Background(), u)
	if invalid := strategy.Validate(context.Background(), u); len(invalid) > 0 {
		return nil, sorted(invalid)
	}
	var object T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &object); err != nil {
		return nil, []error{err}
	}
	return &object, sorted(check(&object))
}

// sorted orders errors by field, and drops the server's remark that they kept its other rules from running.
// That is the one invalid value that has neither a field nor a value.
func sorted(list field.ErrorList) (errs []error) {
	slices.SortFunc(list, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, err := range list {
		remark := err.Type == field.ErrorTypeInvalid && err.Field == (*field.Path)(nil).String() && err.BadValue == nil
		if len(list) == 1 || !remark {
			errs = append(errs, err)
		}
	}
	return errs
}
