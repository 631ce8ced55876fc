// Package manifest reads Balancers and PoolDrains from a file as kubectl would, and checks
// them as the API server would, with no cluster.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/window"
)

const (
	mostMiB       = 4
	mostBalancers = 100
	mostDrains    = 100
)

var kind, drainKind = v1alpha1.GroupVersion.WithKind("Balancer"), v1alpha1.GroupVersion.WithKind("PoolDrain")

// File is what a manifest holds.
type File struct {
	// Balancers are valid, and have their defaults.
	Balancers []Balancer
	// Drains are valid.
	Drains []*v1alpha1.PoolDrain
	others []*unstructured.Unstructured
}

// Balancer is a Balancer from a file.
type Balancer struct {
	*v1alpha1.Balancer
	// SetsPaused tells `paused: false` from no mention of it.
	SetsPaused bool
}

// Read reads YAML or JSON documents and Lists. Objects that name no namespace get the given one.
func Read(r io.Reader, source, namespace string) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, mostMiB<<20+1))
	if err != nil {
		return nil, err
	}
	if len(data) > mostMiB<<20 {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", source, mostMiB)
	}
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	infos, err := resource.NewLocalBuilder().Unstructured().Stream(text, source).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}

	var file File
	var balancers, drains []*unstructured.Unstructured
	for _, info := range infos {
		u, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		if u.GetNamespace() == "" {
			u.SetNamespace(namespace)
		}
		switch u.GroupVersionKind().GroupKind() {
		case kind.GroupKind():
			balancers = append(balancers, u)
		case drainKind.GroupKind():
			u.SetNamespace("")
			drains = append(drains, u)
		default:
			file.others = append(file.others, u)
		}
	}
	switch n := len(balancers); {
	case n == 0:
		return nil, fmt.Errorf("%s holds no object with apiVersion %s and kind %s", source, kind.GroupVersion(), kind.Kind)
	case n > mostBalancers:
		return nil, fmt.Errorf("%s holds %d Balancers, and the limit is %d", source, n, mostBalancers)
	case len(drains) > mostDrains:
		return nil, fmt.Errorf("%s holds %d PoolDrains, and the limit is %d", source, len(drains), mostDrains)
	}

	var problems []error
	note := func(u *unstructured.Unstructured, errs []error) {
		for _, err := range errs {
			problems = append(problems, fmt.Errorf("%s: %s %q: %w", source, u.GetKind(), u.GetName(), err))
		}
	}
	for _, u := range drains {
		d, errs := admit(u, drainSchema(), drain.Validate)
		note(u, errs)
		file.Drains = append(file.Drains, d)
	}
	for _, u := range balancers {
		b, errs := admit(u, balancerSchema(), validate)
		note(u, errs)
		_, setsPaused, _ := unstructured.NestedBool(u.Object, "spec", "paused")
		file.Balancers = append(file.Balancers, Balancer{Balancer: b, SetsPaused: setsPaused})
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &file, nil
}

func validate(b *v1alpha1.Balancer) field.ErrorList {
	return append(spec.Validate(b), window.Validate(b)...)
}

// NamespaceLabels is empty unless the file holds that namespace.
func (f *File) NamespaceLabels(name string) map[string]string {
	for _, u := range f.others {
		if u.GetAPIVersion() == "v1" && u.GetKind() == "Namespace" && u.GetName() == name {
			return u.GetLabels()
		}
	}
	return nil
}

// Object is the referenced object, or nil if the file does not hold it.
func (f *File) Object(namespace string, ref v1alpha1.TargetReference) *unstructured.Unstructured {
	for _, u := range f.others {
		if u.GetNamespace() == namespace && u.GetName() == ref.Name && u.GroupVersionKind().GroupKind() == spec.Kind(ref) {
			return u
		}
	}
	return nil
}

// Replicas reports whether the file holds a target's object, and its spec.replicas if that is set.
func (f *File) Replicas(namespace string, ref v1alpha1.TargetReference) (replicas *int64, found bool) {
	u := f.Object(namespace, ref)
	if u == nil {
		return nil, false
	}
	if n, set, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); set {
		return new(int64(spec.Int32(n))), true
	}
	return nil, true
}
