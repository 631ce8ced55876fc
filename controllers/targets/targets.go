// Package targets reads and scales a Balancer's targets for other programs.
// It is a fixed front for the controller's own package, which is free to change.
package targets

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/targets"
	"github.com/evenkeel/evenkeel/internal/watch"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// FieldManager is the name under which the controller writes.
const FieldManager = targets.FieldManager

// ErrMissing means that a target, or its kind, does not exist.
var ErrMissing = targets.ErrMissing

// Reader reads targets.
type Reader struct {
	Client dynamic.Interface
	Mapper meta.RESTMapper
	// Session, if set, serves reads from watches. Without it each goes to the API server.
	Session *watch.Session
}

func (r Reader) inner() targets.Reader {
	return targets.Reader{Client: r.Client, Mapper: r.Mapper, Session: r.Session}
}

// Read reads a target, from a copy of at least the given generation.
func (r Reader) Read(ctx context.Context, namespace string, ref v1alpha1.TargetReference, generation int64) (*Target, error) {
	t, err := r.inner().Read(ctx, namespace, ref, generation)
	if t == nil {
		return nil, err
	}
	return &Target{Object: t.Object, Members: t.Members, Reading: t.Reading, read: *t}, err
}

// Autoscaler names an autoscaler that scales the referenced object, and says what to do about it. It returns "" if there is none.
func (r Reader) Autoscaler(ctx context.Context, namespace string, ref v1alpha1.TargetReference) string {
	return r.inner().Autoscaler(ctx, namespace, ref)
}

// Target is one target as it was read.
type Target struct {
	Object  workload.Object
	Members []workload.Member
	Reading balancer.Reading

	read targets.Target
}

func (t *Target) inner() *targets.Target {
	inner := t.read
	inner.Object, inner.Members, inner.Reading = t.Object, t.Members, t.Reading
	return &inner
}

// SpecFor is the value to write for a decision's outcome. It differs from the request only for a Fleet.
func (t *Target) SpecFor(o balancer.Outcome, minimum int64) int64 {
	o.Min = minimum
	return targets.FleetSpec(t.inner(), o, balancer.Sizing{})
}

// Scale sets the target's replicas, on condition that it is still as it was read.
func (t *Target) Scale(ctx context.Context, replicas int64) error {
	return t.inner().Scale(ctx, replicas)
}

// Explain says why the target is short, in the cluster's own words.
func (t *Target) Explain(ctx context.Context) v1alpha1.Cause { return t.inner().Explain(ctx) }

// String is the target's kind and name.
func (t *Target) String() string { return t.read.String() }

// Interpret is the reading of an object of the given kind, with its pods or game servers.
func Interpret(kind schema.GroupKind, o workload.Object, members []workload.Member) balancer.Reading {
	return targets.Interpret(kind, o, members)
}
