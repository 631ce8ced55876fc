// Package manifest reads Balancers, BalancerPolicies and PoolDrains from files as kubectl would, and checks
// them as the API server would, with no cluster.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/workqueue"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

var (
	kind          = v1alpha1.GroupVersion.WithKind("Balancer")
	drainKind     = v1alpha1.GroupVersion.WithKind("PoolDrain").GroupKind()
	policyKind    = v1alpha1.GroupVersion.WithKind("BalancerPolicy").GroupKind()
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
)

// File is what the manifests hold together.
type File struct {
	// Balancers are valid, and have their defaults.
	Balancers []Balancer
	// Drains and Policies are valid.
	Drains   []*v1alpha1.PoolDrain
	Policies []*v1alpha1.BalancerPolicy
	// objects has the last of each, as the cluster would after an apply.
	objects map[key]*unstructured.Unstructured
}

type key struct {
	kind            schema.GroupKind
	namespace, name string
}

// Balancer is a Balancer from a file.
type Balancer struct {
	*v1alpha1.Balancer
	// SetsPaused tells `paused: false` from no mention of it.
	SetsPaused bool
}

// Read parses one stream.
func Read(r io.Reader, source, namespace string) (*File, error) {
	var in Input
	if err := in.Add(r, source); err != nil {
		return nil, err
	}
	return in.Parse(namespace)
}

// Parse reads YAML or JSON documents and Lists. Objects that name no namespace get the given one.
func (in *Input) Parse(namespace string) (*File, error) {
	documents, err := in.documents()
	if err != nil {
		return nil, err
	}
	file := File{objects: map[key]*unstructured.Unstructured{}}
	var balancers, drains, policies []document
	for _, d := range documents {
		groupKind := d.GroupVersionKind().GroupKind()
		if d.SetNamespace(cmp.Or(d.GetNamespace(), namespace)); groupKind == drainKind || groupKind == policyKind || groupKind == namespaceKind {
			d.SetNamespace("")
		}
		file.objects[key{spec.Fold(groupKind), d.GetNamespace(), d.GetName()}] = d.Unstructured
		switch groupKind {
		case kind.GroupKind():
			balancers = append(balancers, d)
		case drainKind:
			drains = append(drains, d)
		case policyKind:
			policies = append(policies, d)
		}
	}
	switch n := len(balancers); {
	case n+len(policies) == 0:
		return nil, fmt.Errorf("%s holds no object with apiVersion %s and kind %s or %s", in, kind.GroupVersion(), kind.Kind, policyKind.Kind)
	case n > mostBalancers:
		return nil, fmt.Errorf("%s holds %d Balancers, and the limit is %d", in, n, mostBalancers)
	case len(drains) > mostDrains:
		return nil, fmt.Errorf("%s holds %d PoolDrains, and the limit is %d", in, len(drains), mostDrains)
	case len(policies) > mostPolicies:
		return nil, fmt.Errorf("%s holds %d BalancerPolicies, and the limit is %d", in, len(policies), mostPolicies)
	}

	var badPolicies, badDrains [][]error
	file.Policies, badPolicies = admitAll(policies, policySchema, validate.BalancerPolicy)
	file.Drains, badDrains = admitAll(drains, drainSchema, drain.Validate)
	admitted, badBalancers := admitAll(balancers, quickSchema, validate.NewBalancer)
	if i := slices.IndexFunc(badBalancers, func(errs []error) bool { return len(errs) > 0 }); i >= 0 {
		// The first that is refused gets the API server's own words. For all of them that could take a minute.
		_, whole := admitAll(balancers[i:i+1], balancerSchema, validate.NewBalancer)
		badBalancers[i] = whole[0]
	}
	if problems := slices.Concat(slices.Concat(badPolicies, badDrains, badBalancers)...); len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	for i, b := range admitted {
		_, setsPaused, _ := unstructured.NestedBool(balancers[i].Object, "spec", "paused")
		file.Balancers = append(file.Balancers, Balancer{b, setsPaused})
	}
	return &file, file.checkRepeats(in)
}

// admitAll checks the documents of one kind in parallel, and says of each error where it is.
func admitAll[T checked](documents []document, definition func() compiled, check func(*T) field.ErrorList) ([]*T, [][]error) {
	objects, problems := make([]*T, len(documents)), make([][]error, len(documents))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(documents), func(i int) {
		d := documents[i]
		objects[i], problems[i] = admit(d.Unstructured, definition(), check)
		for j, err := range problems[i] {
			problems[i][j] = fmt.Errorf("%s: %s %q: %w", d.source, d.GetKind(), d.GetName(), err)
		}
	})
	return objects, problems
}

// NamespaceLabels is empty unless the file holds that namespace.
func (f *File) NamespaceLabels(name string) map[string]string {
	if u := f.objects[key{kind: spec.Fold(namespaceKind), name: name}]; u != nil {
		return u.GetLabels()
	}
	return nil
}

// Object is the referenced object, or nil if the file does not hold it.
func (f *File) Object(namespace string, ref v1alpha1.TargetReference) *unstructured.Unstructured {
	return f.objects[key{spec.Fold(spec.Kind(ref)), namespace, ref.Name}]
}

// Deployments lists them in no order.
func (f *File) Deployments() []*unstructured.Unstructured {
	return f.All(spec.Kind(spec.Deployment("")))
}

// All lists the objects of one kind, in no order.
func (f *File) All(kind schema.GroupKind) (all []*unstructured.Unstructured) {
	for k, u := range f.objects {
		if k.kind == spec.Fold(kind) {
			all = append(all, u)
		}
	}
	return all
}

// Replicas reports whether the file holds a target's object, and its spec.replicas if that is set.
func (f *File) Replicas(namespace string, ref v1alpha1.TargetReference) (replicas *int64, found bool) {
	u := f.Object(namespace, ref)
	if u == nil {
		return nil, false
	}
	if n, set, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); set {
		return new(int64(convert.Int32(n))), true
	}
	return nil, true
}
