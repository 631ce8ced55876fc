package plan

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/drain"
)

// addDrains finds the PoolDrains of the file and of the cluster that are in force. They last for the whole plan.
func (w *World) addDrains(ctx context.Context, l *Live, file *manifest.File) error {
	b, drains := w.in.Balancer, map[string]drain.Drain{}
	stored, namespace, err := l.drains(ctx, b.Namespace)
	if w.in.DrainsUnsure = apierrors.IsForbidden(err); !w.in.DrainsUnsure && client.IgnoreNotFound(err) != nil {
		return err
	}
	for i := range stored {
		drains[stored[i].Name] = drain.Of(&stored[i])
	}
	for _, d := range file.Drains {
		created := *d
		created.CreationTimestamp = metav1.NewTime(w.in.Now)
		drains[d.Name] = drain.Of(&created)
	}
	namespace = labels.Merge(namespace, file.NamespaceLabels(b.Namespace))
	namespace[corev1.LabelMetadataName] = b.Namespace

	w.in.Drains, err = drain.InForce(slices.Collect(maps.Values(drains)), b, func(selector, _ string) (bool, error) { return drain.Matches(selector, namespace) }, w.in.Now)
	for name, d := range w.in.Drains {
		d.Expires = time.Time{}
		w.in.Drains[name] = d
	}
	return err
}

// drains also has the labels of a namespace, if one of them selects by those. It is empty with no cluster.
func (l *Live) drains(ctx context.Context, namespace string) ([]v1alpha1.PoolDrain, labels.Set, error) {
	if l == nil {
		return nil, nil, nil
	}
	all, err := once(l, "drains", func() ([]v1alpha1.PoolDrain, error) {
		var list v1alpha1.PoolDrainList
		err := l.Client.List(ctx, &list)
		return list.Items, err
	})
	var n corev1.Namespace
	if slices.ContainsFunc(all, func(d v1alpha1.PoolDrain) bool { return d.Spec.NamespaceSelector != nil }) {
		err = l.Client.Get(ctx, client.ObjectKey{Name: namespace}, &n)
	}
	if apierrors.IsForbidden(err) {
		return nil, nil, err
	}
	return all, n.Labels, err
}
