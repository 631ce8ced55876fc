package target

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// attempts bounds the writes for one step.
const attempts = 4

// Scale writes a step to the target's /scale, on condition that it is still as it was
// read. A target whose pods are starting changes version many times a second,
// so a version that differs only by good news is taken as the same.
func (r Reader) Scale(ctx context.Context, t *Scalable, step Step) error {
	if step.DryRun {
		return r.update(ctx, t, step.Size, []string{metav1.DryRunAll})
	}
	current, replicas := *t, step.Size
	for attempt := 1; ; attempt++ {
		err := r.update(ctx, &current, replicas, nil)
		if !apierrors.IsConflict(err) || attempt == attempts ||
			r.get(ctx, &current) != nil || current.interpret(r.Watched(ctx, &current)) != nil || !t.stillHolds(&current, replicas) {
			return err
		}
	}
}

func (r Reader) update(ctx context.Context, t *Scalable, replicas int64, dryRun []string) error {
	scale := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": map[string]any{"replicas": replicas},
	}}
	scale.SetNamespace(t.namespace)
	scale.SetName(t.name)
	scale.SetResourceVersion(t.Object.ResourceVersion)
	_, err := r.client(t).Update(ctx, scale, metav1.UpdateOptions{FieldManager: kube.FieldManager, DryRun: dryRun}, "scale")
	return err
}

func (t *Scalable) stillHolds(current *Scalable, replicas int64) bool {
	if current.Object.UID != t.Object.UID || current.Object.Generation != t.Object.Generation || current.Object.Spec != t.Object.Spec {
		return false
	}
	// A raise removes nothing. A shrink needs the same replicas to spare, and the same ones free.
	was, is := t.Reading, current.Reading
	return replicas > t.Object.Spec || is.Available-is.Leaving >= was.Available-was.Leaving &&
		is.Free >= was.Free && is.Overshoot <= was.Overshoot && is.Occupied == was.Occupied
}
