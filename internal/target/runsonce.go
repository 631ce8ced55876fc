package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// volumeClaims is true for a PersistentVolumeClaim that pods on several nodes can use at once.
var volumeClaims = watch.Source[bool]{
	Query: watch.Query{Purpose: "volumes", Resource: corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")},
	Trim: func(u *unstructured.Unstructured) (shared bool, name string) {
		modes, _, _ := unstructured.NestedStringSlice(u.Object, "spec", "accessModes")
		return slices.Contains(modes, string(corev1.ReadWriteMany)) || slices.Contains(modes, string(corev1.ReadOnlyMany)), u.GetName()
	},
}

// RunsOnce says why a Deployment's pods must not run beside their replacements, or returns "".
// It takes a volume claim that does not exist for one that cannot be shared.
func (r Reader) RunsOnce(ctx context.Context, namespace string, facts Facts) (why string, err error) {
	if facts.Recreate {
		return "its strategy is Recreate", nil
	}
	for name := range strings.FieldsSeq(facts.VolumeClaims) {
		shared, err := watch.Read(ctx, r.Session, r.Client, volumeClaims, namespace, name)
		if err != nil {
			return "", fmt.Errorf("its PersistentVolumeClaim %s: %w", name, err)
		} else if !slices.Contains(shared, true) {
			return fmt.Sprintf("its PersistentVolumeClaim %s is not ReadWriteMany or ReadOnlyMany", name), nil
		}
	}
	return "", nil
}
