package target

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// ErrMissing means that a target, or its kind, does not exist.
var ErrMissing = errors.New("does not exist")

// Scalable is an object with /scale, as it was read.
type Scalable struct {
	Object  Object
	Members []Member
	Reading balancer.Reading
	// Facts is empty for any kind but a Deployment.
	Facts Facts
	// HasPods is set once the selector of a kind that need not have pods has found one.
	HasPods bool

	adapter         *adapter
	kind            schema.GroupKind
	resource        schema.GroupVersionResource
	namespace, name string
	// polled is set if the controller lacks a right to the kind.
	polled *v1alpha1.Cause
	// refusal says why a replica will not start.
	refusal v1alpha1.Cause
	// evacuees and leaving are those of its survey, if it has had one.
	evacuees []evict.Evacuee
	leaving  map[string]bool
}

// New interprets an object that has been read elsewhere.
func New(ref v1alpha1.TargetReference, o Object, list Lister) (*Scalable, error) {
	t := &Scalable{Object: o, adapter: adapterFor(ref), kind: spec.Kind(ref), name: ref.Name}
	return t, t.interpret(list)
}

func (t *Scalable) interpret(list Lister) (err error) {
	if t.Object.Deleting {
		return fmt.Errorf("%s is being deleted, and counts as if it %w", t, ErrMissing)
	}
	t.Members = nil
	if t.adapter.members != nil {
		if members := t.adapter.members(t.Object); members != nil {
			t.Members, err = t.noting(list)(members)
		}
	}
	t.Reading = t.adapter.interpret(t.Object, t.Members)
	return err
}

// noting is a list that sets HasPods.
func (t *Scalable) noting(list Lister) Lister {
	return func(of *Members) ([]Member, error) {
		members, err := list(of)
		t.HasPods = t.HasPods || of == Pods && len(members) > 0 && !t.adapter.direct
		return members, err
	}
}

// String is the target's kind and name.
func (t *Scalable) String() string { return t.kind.Kind + " " + t.name }

// hasReplicas reports whether the target's replicas can be looked at, one by one.
func (t *Scalable) hasReplicas() bool {
	return t.adapter.replicas != nil && (t.Object.Selector != "" || t.adapter.removable)
}
