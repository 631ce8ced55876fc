package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// SavedBoundsAnnotation holds, as JSON, the bounds that each target had before kubectl balancer drain emptied it.
const SavedBoundsAnnotation = "balancer.x-k8s.io/drained"

// Bounds are a target's minReplicas and maxReplicas.
type Bounds struct {
	Min *int64 `json:"minReplicas,omitempty"`
	Max *int64 `json:"maxReplicas,omitempty"`
}

func (b Bounds) String() string {
	text := "no maximum"
	if b.Max != nil {
		text = fmt.Sprintf("maxReplicas %d", *b.Max)
	}
	if b.Min != nil {
		text = fmt.Sprintf("minReplicas %d and %s", *b.Min, text)
	}
	return text
}

// Emptied reports whether a target's own maximum keeps it empty.
func Emptied(t *v1alpha1.Target) bool { return t.MaxReplicas != nil && *t.MaxReplicas == 0 }

// SavedBounds reads the annotation, by the targets' names. The map is not nil.
func SavedBounds(b *v1alpha1.Balancer) (map[string]Bounds, error) {
	var saved map[string]Bounds
	if text, ok := b.Annotations[SavedBoundsAnnotation]; ok {
		if err := json.Unmarshal([]byte(text), &saved); err != nil {
			return nil, fmt.Errorf("the annotation %s cannot be read, so mend or remove it: %w", SavedBoundsAnnotation, err)
		}
	}
	if saved == nil {
		saved = map[string]Bounds{}
	}
	return saved, nil
}

// DropStale removes the bounds of targets that are gone or no longer emptied, and reports whether there were any.
func DropStale(b *v1alpha1.Balancer, saved map[string]Bounds) bool {
	before := len(saved)
	maps.DeleteFunc(saved, func(name string, _ Bounds) bool {
		return !slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Name == name && Emptied(&t) })
	})
	return len(saved) < before
}

// SaveBounds writes the annotation, or removes it if there is nothing to save.
func SaveBounds(b *v1alpha1.Balancer, saved map[string]Bounds) error {
	if len(saved) == 0 {
		delete(b.Annotations, SavedBoundsAnnotation)
		return nil
	}
	text, err := json.Marshal(saved)
	metav1.SetMetaDataAnnotation(&b.ObjectMeta, SavedBoundsAnnotation, string(text))
	return err
}
