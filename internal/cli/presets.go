package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// preset is how one provider marks its spot and on-demand nodes.
type preset struct {
	Name string
	// Sign is a label that tells the provider's nodes from others.
	Sign string
	// OnDemand has no key if such nodes have no label of their own.
	Spot, OnDemand label
	// Tainted is set if spot nodes may have their label as a NoSchedule taint too.
	Tainted bool
	// Reserved is a further value of the on-demand label.
	Reserved string
	// Diverse is set if the provider finds spot nodes of another type when one is reclaimed, and says at once if there are none.
	Diverse bool
	// Zones is the cluster's, if each is to have a spot pool.
	Zones []string
}

type label struct{ Key, Value string }

// Karpenter is first, since it runs beside a cloud's own node pools.
var presets = []preset{
	{
		Name: "karpenter", Sign: "karpenter.sh/capacity-type", Reserved: "reserved", Diverse: true,
		Spot: label{"karpenter.sh/capacity-type", "spot"}, OnDemand: label{"karpenter.sh/capacity-type", "on-demand"},
	},
	{
		Name: "eks", Sign: "eks.amazonaws.com/capacityType",
		Spot: label{"eks.amazonaws.com/capacityType", "SPOT"}, OnDemand: label{"eks.amazonaws.com/capacityType", "ON_DEMAND"},
	},
	{
		Name: "gke", Sign: "cloud.google.com/gke-nodepool", Tainted: true,
		Spot: label{"cloud.google.com/gke-spot", "true"}, OnDemand: label{"cloud.google.com/gke-provisioning", "standard"},
	},
	{
		Name: "aks", Sign: "kubernetes.azure.com/cluster", Tainted: true,
		Spot: label{"kubernetes.azure.com/scalesetpriority", "spot"},
	},
}

func presetNames() (names []string) {
	for _, p := range presets {
		names = append(names, p.Name)
	}
	return names
}

// detectPreset is the index of the first preset whose sign a node has. It is -1 if none has, or if nodes cannot be listed.
func (a *app) detectPreset(ctx context.Context) int {
	c, err := a.dynamicClient()
	if err != nil {
		return -1
	}
	return slices.IndexFunc(presets, func(p preset) bool {
		nodes, err := c.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{LabelSelector: p.Sign, Limit: 1})
		return err == nil && len(nodes.Items) > 0
	})
}

// zones lists those that have a node.
func (a *app) zones(ctx context.Context) ([]string, error) {
	found := sets.New[string]()
	c, err := a.dynamicClient()
	if err == nil {
		err = kube.Each(ctx, c.Resource(corev1.SchemeGroupVersion.WithResource("nodes")), metav1.ListOptions{LabelSelector: corev1.LabelTopologyZone}, func(node *unstructured.Unstructured) {
			found.Insert(node.GetLabels()[corev1.LabelTopologyZone])
		})
	}
	if found.Delete(""); err == nil && found.Len() == 0 {
		err = errors.New("no node has the label " + corev1.LabelTopologyZone)
	}
	if err != nil {
		return nil, fmt.Errorf("--zones: %w", err)
	}
	return sets.List(found), nil
}
