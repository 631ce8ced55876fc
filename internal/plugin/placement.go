package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/manifest"
	"github.com/evenkeel/evenkeel/internal/plugin/preview"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// addDrains marks the targets of a plan that the file's PoolDrains empty, and unless it is offline those of the cluster.
func (a *app) addDrains(ctx context.Context, w *preview.World, b *v1alpha1.Balancer, file *manifest.File, offline bool) error {
	now := time.Now()
	drains, namespace := map[string]drain.Drain{}, labels.Set{}
	var unseen bool
	if !offline {
		var err error
		if drains, namespace, err = a.liveDrains(ctx, b.Namespace); apierrors.IsForbidden(err) {
			unseen = true
		} else if err != nil {
			return err
		}
	}
	for _, d := range file.Drains {
		d.CreationTimestamp = metav1.NewTime(now)
		drains[d.Name] = drain.Of(d)
	}
	maps.Copy(namespace, file.NamespaceLabels(b.Namespace))
	namespace[corev1.LabelMetadataName] = b.Namespace

	found, err := drain.InForce(slices.Collect(maps.Values(drains)), b, func(selector, _ string) (bool, error) { return drain.Matches(selector, namespace) }, now)
	for i := range w.Targets {
		t := &w.Targets[i]
		by := found[t.Name].Name
		if by == "" && unseen {
			by = spec.Previous(b, t.Name).DrainedBy
		}
		if t.Drained = by != ""; t.Drained {
			w.Notes = append(w.Notes, fmt.Sprintf("PoolDrain %s empties %s.", by, t.Name))
		}
	}
	return err
}

// liveDrains reads the cluster's drains and, if one selects by them, the labels of a namespace. Its maps are never nil.
func (a *app) liveDrains(ctx context.Context, namespace string) (drains map[string]drain.Drain, set labels.Set, err error) {
	drains, set = map[string]drain.Drain{}, labels.Set{}
	c, _, err := a.connect()
	if err != nil {
		return drains, set, err
	}
	var list v1alpha1.PoolDrainList
	if err := c.List(ctx, &list); err != nil && !apierrors.IsNotFound(err) {
		return drains, set, err
	}
	if slices.ContainsFunc(list.Items, func(d v1alpha1.PoolDrain) bool { return d.Spec.NamespaceSelector != nil }) {
		var n corev1.Namespace
		if err := c.Get(ctx, client.ObjectKey{Name: namespace}, &n); client.IgnoreNotFound(err) != nil {
			return drains, set, err
		}
		maps.Copy(set, n.Labels)
	}
	for i := range list.Items {
		drains[list.Items[i].Name] = drain.Of(&list.Items[i])
	}
	return drains, set, nil
}
