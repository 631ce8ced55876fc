package pool

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// Route is where one new pod is to start, whether a ReplicaSet creates it or Evenkeel does.
type Route struct {
	// Overlay is nil for a pod that is to be in no pool. A Span that is not empty takes its place.
	Overlay *overlay.Pool
	Span    overlay.Span
	// Avoids names the nodes that it must not land on.
	Avoids []string
	// Cost is 0 if it is to have none of Evenkeel's.
	Cost int32
}

// Apply returns the pod as it is to be created. It may change the one that it is given.
func (r Route) Apply(plain *unstructured.Unstructured, selector labels.Selector) (pod *unstructured.Unstructured, err error) {
	if pod, err = r.place(plain, selector); err != nil {
		return nil, err
	}
	// Any cost that a new pod has is the user's, whatever other marks its template has copied.
	costs := costsIn(map[string]string{corev1.PodDeletionCost: pod.GetAnnotations()[corev1.PodDeletionCost]})
	costs = costs.with(cmp.Or(costs.Users, r.Cost))
	for key, value := range costs.annotations() {
		if value != nil {
			overlay.Annotate(pod, key, *value)
		}
	}
	if len(r.Avoids) > 0 {
		overlay.Annotate(pod, avoidsAnnotation, strings.Join(r.Avoids, " "))
	}
	return pod, overlay.Avoid(pod, r.Avoids)
}

func (r Route) place(plain *unstructured.Unstructured, selector labels.Selector) (*unstructured.Unstructured, error) {
	if r.narrows() {
		if err := spread.CountAllNodes(plain); err != nil {
			return nil, err
		}
	}
	switch {
	case !r.Span.Empty():
		return r.Span.Apply(plain, selector)
	case r.Overlay == nil:
		return plain, nil
	}
	pod, invalid := r.Overlay.Apply(plain, selector)
	if invalid != nil {
		return nil, invalid
	}
	return pod, nil
}

// narrows reports whether the pod will select fewer nodes than its template does.
func (r Route) narrows() bool {
	if !r.Span.Empty() {
		return !r.Span.Beyond
	}
	return r.Overlay != nil && r.Overlay.Selects()
}
