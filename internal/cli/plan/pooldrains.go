package plan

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
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
)

// knownDrains is what could be read of a cluster's PoolDrains. It is empty for a plan with no cluster.
type knownDrains struct {
	drains []v1alpha1.PoolDrain
	// namespace has the labels of the Balancer's, if a drain selects by them.
	namespace labels.Set
	forbidden bool
}

// addDrains marks the targets of a plan that the PoolDrains of the file and of the cluster empty.
func addDrains(w *World, b *v1alpha1.Balancer, file *manifest.File, known knownDrains) error {
	now := time.Now()
	drains := map[string]drain.Drain{}
	for i := range known.drains {
		drains[known.drains[i].Name] = drain.Of(&known.drains[i])
	}
	for _, d := range file.Drains {
		created := *d
		created.CreationTimestamp = metav1.NewTime(now)
		drains[d.Name] = drain.Of(&created)
	}
	namespace := labels.Merge(known.namespace, file.NamespaceLabels(b.Namespace))
	namespace[corev1.LabelMetadataName] = b.Namespace

	found, err := drain.InForce(slices.Collect(maps.Values(drains)), b, func(selector, _ string) (bool, error) { return drain.Matches(selector, namespace) }, now)
	for i := range w.Targets {
		t := &w.Targets[i]
		by := found[t.Name].Name
		if by == "" && known.forbidden {
			by = convert.Previous(b, t.Name).DrainedBy
		}
		if t.Drained = by != ""; t.Drained {
			w.Notes = append(w.Notes, fmt.Sprintf("PoolDrain %s empties %s.", by, t.Name))
		}
	}
	return err
}

func liveDrains(ctx context.Context, c client.Client, namespace string) (knownDrains, error) {
	var list v1alpha1.PoolDrainList
	var n corev1.Namespace
	err := c.List(ctx, &list)
	if slices.ContainsFunc(list.Items, func(d v1alpha1.PoolDrain) bool { return d.Spec.NamespaceSelector != nil }) {
		err = c.Get(ctx, client.ObjectKey{Name: namespace}, &n)
	}
	if apierrors.IsForbidden(err) {
		return knownDrains{forbidden: true}, nil
	}
	return knownDrains{drains: list.Items, namespace: n.Labels}, client.IgnoreNotFound(err)
}
