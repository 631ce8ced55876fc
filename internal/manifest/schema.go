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
	"github.com/evenkeel/evenkeel/internal/spec"
)

// compile turns the embedded CRD into what the API server makes of it.
var compile = sync.OnceValues(func() (*structural.Structural, rest.RESTCreateStrategy) {
	var definition apiextensionsv1.CustomResourceDefinition
	utilruntime.Must(yaml.Unmarshal(crd.Balancer, &definition))
	version := definition.Spec.Versions[0]
	var sub apiextensions.CustomResourceSubresources
	utilruntime.Must(apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(version.Subresources, &sub, nil))
	var props apiextensions.JSONSchemaProps
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil))
	schema, err := structural.NewStructural(&props)
	utilruntime.Must(err)
	validator, _, err := validation.NewSchemaValidator(&props)
	utilruntime.Must(err)
	return schema, customresource.NewStrategy(nil, true, kind, validator, nil, schema, sub.Status, sub.Scale, nil)
})

// admit takes an object through the API server's steps for a strict create, then through the controller's checks.
func admit(u *unstructured.Unstructured) (*v1alpha1.Balancer, []error) {
	schema, strategy := compile()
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
	var b v1alpha1.Balancer
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &b); err != nil {
		return nil, []error{err}
	}
	return &b, sorted(spec.Validate(&b))
}

// sorted orders errors by field, and drops the server's remark that they kept its other rules from running.
func sorted(list field.ErrorList) (errs []error) {
	slices.SortFunc(list, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, err := range list {
		if len(list) == 1 || !strings.HasPrefix(err.Detail, "some validation rules were not checked") {
			errs = append(errs, err)
		}
	}
	return errs
}
