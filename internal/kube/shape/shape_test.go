package shape

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// places has a document for each place at which a type holds a quantity or a string, with %q in that place.
func places(t reflect.Type) (quantities, texts []string) {
	within := func(inner reflect.Type, wrapper string) {
		q, s := places(inner)
		for _, document := range q {
			quantities = append(quantities, fmt.Sprintf(wrapper, document))
		}
		for _, document := range s {
			texts = append(texts, fmt.Sprintf(wrapper, document))
		}
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return []string{"%q"}, nil
	case kind == reflect.String:
		return nil, []string{"%q"}
	case kind == reflect.Pointer:
		return places(t.Elem())
	case kind == reflect.Slice:
		within(t.Elem(), "[%s]")
	case kind == reflect.Map:
		within(t.Elem(), `{"key": %s}`)
	case kind == reflect.Struct:
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				within(f.Type, `{"`+name+`": %s}`)
			} else if f.Anonymous {
				within(f.Type, "%s")
			}
		}
	}
	return quantities, texts
}

func TestEveryQuantityOfADeploymentIsBoundedAndNoText(t *testing.T) {
	refused := func(document, value string) bool {
		v := Value{Type: reflect.TypeFor[appsv1.Deployment]()}
		if err := json.Unmarshal(fmt.Appendf(nil, document, value), &v.JSON); err != nil {
			t.Fatal(err)
		}
		return v.Check(VastQuantity) != nil
	}
	quantities, texts := places(reflect.TypeFor[appsv1.Deployment]())
	if len(quantities) < 10 {
		t.Fatalf("found only %v", quantities)
	}
	for value, vast := range map[string]bool{"1e-100000000": true, "1E+100000000": true, strings.Repeat("9", 1000): true, "500m": false, "1Ei": false, "12e6": false} {
		for _, document := range quantities {
			if refused(document, value) != vast {
				t.Errorf("%s with %.20s: want it refused: %t", document, value, vast)
			}
		}
	}
	for _, document := range texts {
		if refused(document, "1e-100000000") {
			t.Errorf("%s is taken for a quantity", document)
		}
	}
}
