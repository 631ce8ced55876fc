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

// Scale sets the target's replicas, on condition that it is still as it was
// read. A target whose pods are starting changes version many times a second,
// so a version that differs only by good news is taken as the same.
func (t *Target) Scale(ctx context.Context, replicas int64) error {
	current := *t
	for attempt := 1; ; attempt++ {
		err := current.update(ctx, replicas, nil)
		if !apierrors.IsConflict(err) || attempt == attempts ||
			current.get(ctx) != nil || current.interpret(current.Watched(ctx)) != nil || !t.stillHolds(&current, replicas) {
			return err
		}
	}
}

// Rehearse asks the API server whether it would take a write, and changes nothing.
func (t *Target) Rehearse(ctx context.Context, replicas int64) error {
	return t.update(ctx, replicas, []string{metav1.DryRunAll})
}

func (t *Target) update(ctx context.Context, replicas int64, dryRun []string) error {
	scale := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": map[string]any{"replicas": replicas},
	}}
	scale.SetNamespace(t.namespace)
	scale.SetName(t.name)
	scale.SetResourceVersion(t.Object.ResourceVersion)
	_, err := t.client().Update(ctx, scale, metav1.UpdateOptions{FieldManager: kube.FieldManager, DryRun: dryRun}, "scale")
	return err
}

func (t *Target) stillHolds(current *Target, replicas int64) bool {
	if current.Object.UID != t.Object.UID || current.Object.Generation != t.Object.Generation || current.Object.Spec != t.Object.Spec {
		return false
	}
	// A raise removes nothing. A shrink needs the same replicas to spare, and the same ones free.
	was, is := t.Reading, current.Reading
	return replicas > t.Object.Spec || is.Available-is.Leaving >= was.Available-was.Leaving &&
		is.Free >= was.Free && is.Overshoot <= was.Overshoot && is.Occupied == was.Occupied
}
