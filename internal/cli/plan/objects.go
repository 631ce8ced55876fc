package plan

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// object is a target with /scale, as it would be with the file applied. A pass can write only its size.
type object struct{ state target.State }

func (o *object) State() target.State                             { return o.state }
func (*object) SizeFor(o balancer.Order, _ balancer.Sizing) int64 { return o.Next }
func (*object) Remove(context.Context, int64) ([]string, error)   { return nil, nil }
func (*object) Explain(context.Context) v1alpha1.Cause            { return v1alpha1.Cause{} }

func (o *object) Apply(_ context.Context, step target.Step) error {
	if !step.DryRun {
		o.state.Size = step.Size
	}
	return nil
}

// addObject finds the i-th target in the cluster, or else in the file. With no cluster it is empty.
func (w *World) addObject(ctx context.Context, l *Live, file *manifest.File, i int, listed v1alpha1.Target) (err error) {
	b, ref, found := w.in.Balancer, listed.ScaleTargetRef, &target.Scalable{}
	key, applied := spec.Key(b), file.Object(b.Namespace, ref)
	if l != nil {
		reader := l.Reader
		reader.Key = key
		found, err = reader.Read(ctx, b.Namespace, ref, 0)
	}
	replicas, _ := file.Replicas(b.Namespace, ref)
	switch missing := errors.Is(err, target.ErrMissing); {
	case l == nil && key.Name != "" && applied == nil:
		return field.Invalid(field.NewPath("spec", "targets").Index(i).Child("scaleTargetRef"), ref.Name,
			"with --current the file must hold this Fleet, since its template has the capacity of the "+key.String())
	case missing && applied == nil:
		w.note("%s does not exist.", listed.Name)
		return nil
	case missing && spec.IsBalancer(ref):
		found = &target.Scalable{}
		w.note("%s is a Balancer that the file creates.", listed.Name)
	case missing:
		n := ptr.Deref(replicas, 1)
		found = &target.Scalable{Reading: balancer.Reading{Requested: n, Free: n}}
		w.note("%s is created by the file, with %d requested.", listed.Name, n)
	case err != nil:
		return fmt.Errorf("target %s: %w", listed.Name, err)
	case l != nil && replicas != nil && *replicas != found.Reading.Requested:
		w.note("The file also sets %s to %d replicas, at once and outside this plan. Leave that field out.", found, *replicas)
	}
	if applied != nil && key.Name != "" {
		found.Object.Template = target.Template(applied, key)
	}
	s := target.State{
		UID: found.Object.UID, Size: found.Reading.Requested, Reading: found.Reading,
		Capacity: found.Capacity(convert.Sizing(b)), Unfit: target.Unfit(ref.Name, found.Object.Template, key),
	}
	if s.Unfit.Reason != "" {
		w.note("%s would not be scaled: %s.", listed.Name, s.Unfit.Message)
	} else if was := convert.Remembered(b, listed); was.Memory.UID == s.UID && frozen(was) {
		s.Unfit = v1alpha1.Cause{Reason: was.Reason, Message: was.Message}
	}
	w.objects[spec.Identity(ref)] = &object{s}
	return nil
}
