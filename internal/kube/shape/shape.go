// Package shape looks at JSON beside the Go type that it stands for, without decoding it.
package shape

import (
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Value is a part of a JSON document. Type is nil where the Go type has no place for it.
type Value struct {
	Path *field.Path
	JSON any
	Type reflect.Type
}

// Member is an object's value for a key.
func (v Value) Member(key string) Value {
	object, _ := v.JSON.(map[string]any)
	member := Value{Path: v.Path.Child(key), JSON: object[key]}
	switch {
	case v.Type == nil:
	case v.Type.Kind() == reflect.Map:
		member.Type = v.Type.Elem()
	default:
		if found, _, err := (strategicpatch.PatchMetaFromStruct{T: v.Type}).LookupPatchMetadataForStruct(key); err == nil {
			member.Type = found.(strategicpatch.PatchMetaFromStruct).T
		}
	}
	return member
}

// Keys are an object's, in order.
func (v Value) Keys() []string {
	object, _ := v.JSON.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

// Check returns the first fault that is found in a value, or in any within it.
func (v Value) Check(fault func(Value) *field.Error) *field.Error {
	if v.Type != nil && v.Type.Kind() == reflect.Pointer {
		v.Type = v.Type.Elem()
	}
	if err := fault(v); err != nil {
		return err
	}
	var within []Value
	for _, key := range v.Keys() {
		within = append(within, v.Member(key))
	}
	items, _ := v.JSON.([]any)
	for i, item := range items {
		if within = append(within, Value{Path: v.Path.Index(i), JSON: item}); v.Type != nil && v.Type.Kind() == reflect.Slice {
			within[i].Type = v.Type.Elem()
		}
	}
	for _, inner := range within {
		if err := inner.Check(fault); err != nil {
			return err
		}
	}
	return nil
}

// longestQuantity is twice what an int64 with nine decimals takes.
const longestQuantity = 64

var vastExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// VastQuantity finds fault with one that must not be parsed. For 1e-100000000, Kubernetes' parser works out a number of that many digits.
func VastQuantity(v Value) *field.Error {
	switch text, _ := v.JSON.(string); {
	case v.Type != reflect.TypeFor[resource.Quantity]():
	case len(text) > longestQuantity:
		return field.TooLong(v.Path, "", longestQuantity)
	case vastExponent.MatchString(text):
		return field.Invalid(v.Path, text, "a quantity's exponent may have at most two digits")
	}
	return nil
}
