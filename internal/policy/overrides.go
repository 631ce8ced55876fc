package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	strict "sigs.k8s.io/json"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// longestOverrides has room for every field, and for 16 windows.
const longestOverrides = 4 << 10

// settings is the part of a template that a team may override.
type settings struct {
	Evacuation *v1alpha1.Evacuation `json:"evacuation,omitempty"`
	Policy     struct {
		Fallback *v1alpha1.Fallback `json:"fallback,omitempty"`
		Easing   *v1alpha1.Easing   `json:"easing,omitempty"`
	} `json:"policy"`
}

// Settings is what a Deployment has in place of that part, as JSON so that a watch can compare it. It is empty for no overrides.
type Settings string

// over is a template with the settings.
func (s Settings) over(t v1alpha1.TemplateSpec) v1alpha1.TemplateSpec {
	if s == "" {
		return t
	}
	var own settings
	utilruntime.Must(json.Unmarshal([]byte(s), &own)) // Override encoded it
	if t.Evacuation = own.Evacuation; t.Policy == nil && own.Policy.Fallback == nil && own.Policy.Easing == nil {
		return t
	}
	// A template with one pool needs no policy.
	p := ptr.Deref(t.Policy, v1alpha1.Policy{PolicyName: v1alpha1.PolicyPriority, Priorities: &v1alpha1.Priorities{TargetOrder: []string{t.Targets[0].Name}}})
	p.Fallback, p.Easing, t.Policy = own.Policy.Fallback, own.Policy.Easing, &p
	return t
}

// Override merges a Deployment's annotation into a template.
func Override(t v1alpha1.TemplateSpec, annotation string) (Settings, error) {
	patch, err := readOverrides(annotation)
	if patch == nil {
		return "", err
	}
	base := settings{Evacuation: t.Evacuation}
	if t.Policy != nil {
		base.Policy.Fallback, base.Policy.Easing = t.Policy.Fallback, t.Policy.Easing
	}
	merged, err := jsonpatch.MergePatch(base.encode(), patch)
	var own settings
	// In Go, a timeout that is absent looks like one of 0.
	var given struct {
		Policy struct {
			Fallback *struct{ StartupTimeoutSeconds *int64 }
		}
	}
	if err := cmp.Or(err, json.Unmarshal(merged, &own), json.Unmarshal(merged, &given)); err != nil {
		return "", err
	}
	if f := given.Policy.Fallback; f != nil && f.StartupTimeoutSeconds == nil {
		return "", errors.New("policy.fallback.startupTimeoutSeconds: Required value: the policy's template gives none")
	}
	spec.Default(own.Evacuation, own.Policy.Fallback, own.Policy.Easing)
	packed := Settings(own.encode())
	if errs := validate.Settings(spec.FromTemplate("", "", packed.over(t))); len(errs) > 0 {
		return "", errs[0]
	}
	return packed, nil
}

func (s settings) encode() []byte {
	text, err := json.Marshal(s)
	utilruntime.Must(err) // it has only strings, numbers and flags
	return text
}

// kinds words what a field takes.
var kinds = map[reflect.Kind]string{
	reflect.Int32: "a whole number up to 2147483647", reflect.Int64: "a whole number", reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "a list",
}

// Compact is an annotation as one line of JSON, if it can be read.
func Compact(annotation string) string {
	patch, _ := readOverrides(annotation)
	return cmp.Or(string(patch), printable.Clip(annotation, longestCause))
}

// readOverrides returns a merge patch in JSON, or nil for an annotation that says nothing.
func readOverrides(annotation string) ([]byte, error) {
	if len(annotation) > longestOverrides {
		return nil, fmt.Errorf("it is longer than %d KiB", longestOverrides>>10)
	}
	document, err := readDocument(annotation)
	if err != nil {
		return nil, err
	}
	patch, err := json.Marshal(document)
	if len(document) == 0 || err != nil {
		return nil, err
	}
	unknown, err := strict.UnmarshalStrict(patch, &settings{})
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return nil, fmt.Errorf("%s: must be %s, and not this %s", mistyped.Field, cmp.Or(kinds[mistyped.Type.Kind()], "an object"), mistyped.Value)
	} else if err != nil {
		return nil, err
	} else if len(unknown) > 0 {
		return nil, fmt.Errorf("%w: the overrides have the shape {evacuation: {...}, policy: {fallback: {...}, easing: {...}}}", unknown[0])
	}
	return patch, nil
}

func readDocument(text string) (document map[string]any, err error) {
	var first, second yamlv3.Node
	documents := yamlv3.NewDecoder(strings.NewReader(text))
	switch err = documents.Decode(&first); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
	case hasAlias(&first):
		// A few lines of them can stand for gigabytes.
		return nil, errors.New("it has a YAML alias; write the value out")
	case !errors.Is(documents.Decode(&second), io.EOF) && (len(second.Content) == 0 || second.Content[0].ShortTag() != "!!null"):
		return nil, errors.New("it has more than one document")
	default:
		err = first.Decode(&document)
	}
	if err != nil {
		return nil, fmt.Errorf("it is no JSON or YAML object: %w", err)
	}
	return document, nil
}

func hasAlias(n *yamlv3.Node) bool {
	return n.Kind == yamlv3.AliasNode || slices.ContainsFunc(n.Content, hasAlias)
}

// CheckOverrides finds what is wrong with an annotation under any policy. It returns a Balancer that has the overrides.
func CheckOverrides(annotation string) (*v1alpha1.Balancer, error) {
	one := new(intstr.FromInt32(1))
	lenient := v1alpha1.TemplateSpec{Targets: make([]v1alpha1.Target, 1), Policy: &v1alpha1.Policy{Fallback: &v1alpha1.Fallback{}, Easing: &v1alpha1.Easing{MaxSurge: one, MaxUnavailable: one}}}
	own, err := Override(lenient, annotation)
	return spec.FromTemplate("", "", own.over(lenient)), err
}
