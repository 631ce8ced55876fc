package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/provider"
)

// preset is a provider as init writes it. It is empty for no pools.
type preset struct {
	provider.Provider
	// Zones is the cluster's, if each is to have a spot pool.
	Zones []string
}

// NodeGroups reports whether the cluster autoscaler launches its nodes.
func (p preset) NodeGroups() bool { return p.Name != provider.Karpenter.Name }

func presetNames() (names []string) {
	for _, p := range provider.All {
		names = append(names, p.Name)
	}
	return names
}

// sampleSize is how many nodes are enough to tell what kind of cluster they are in.
const sampleSize = 20

// someNodes names a few of those that a selector picks.
func (a *app) someNodes(ctx context.Context, selector string) (names []string, err error) {
	reader, err := a.targetReader()
	if err != nil {
		return nil, err
	}
	nodes, err := reader.Client.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: sampleSize})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		names = append(names, node.GetName())
	}
	return names, nil
}

// detectProvider finds the first whose sign a node has.
func (a *app) detectProvider(ctx context.Context) (provider.Provider, error) {
	for _, p := range provider.All {
		switch names, err := a.someNodes(ctx, p.Sign); {
		case err != nil:
			return provider.Provider{}, fmt.Errorf("the nodes cannot be listed, so name the kind of cluster with --preset (%s): %w", strings.Join(presetNames(), ", "), err)
		case len(names) == 0:
		case p.Name == provider.GKE.Name && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "gk3-") }):
			return provider.Autopilot, nil
		default:
			return p, nil
		}
	}
	return provider.Provider{}, fmt.Errorf("no node shows what kind of cluster this is, so name it with --preset (%s), or use --no-pools", strings.Join(presetNames(), ", "))
}

// withCurrentLabel has AKS's spot pool select the newer label, if the nodes show that all have it.
func (a *app) withCurrentLabel(ctx context.Context, p provider.Provider) provider.Provider {
	if p.Name != provider.AKS.Name {
		return p
	}
	newer, _ := a.someNodes(ctx, provider.AKSPriority.Key) // the older label is still set on every spot node
	if older, err := a.someNodes(ctx, p.Sign+",!"+provider.AKSPriority.Key); err == nil && len(newer) > 0 && len(older) == 0 {
		p.Spot = provider.AKSPriority
	}
	return p
}

// GKE's words for compute classes. Its own four may be used with spot nodes.
const computeClass, defaultComputeClass = "cloud.google.com/compute-class", "cloud.google.com/default-compute-class"

var predefinedClasses = []string{"Balanced", "Scale-Out", "Performance", "Accelerator"}

// checkComputeClass fails for a Deployment whose pods GKE would refuse with a spot pool's selector.
func (a *app) checkComputeClass(ctx context.Context, workload *unstructured.Unstructured, p preset) error {
	if p.Spot != provider.GKE.Spot {
		return nil
	}
	var classes []string
	selects, _ := overlay.NodesOf(overlay.TemplateOf(workload)).Requirements()
	for _, r := range selects {
		if r.Key() == computeClass && r.Operator() != selection.NotIn {
			classes = append(classes, r.ValuesUnsorted()...)
		}
	}
	if reader, err := a.targetReader(); err == nil && len(classes) == 0 {
		// If the namespace cannot be read, the controller's dry run still finds the refusal.
		if namespace, err := reader.Client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, workload.GetNamespace(), metav1.GetOptions{}); err == nil {
			classes = []string{namespace.GetLabels()[defaultComputeClass], namespace.GetLabels()[defaultComputeClass+"-non-daemonset"]}
		}
	}
	for _, class := range classes {
		if class != "" && !slices.Contains(predefinedClasses, class) {
			return fmt.Errorf("the Deployment's pods get the compute class %q, and GKE refuses a pod that also selects %s. Let a compute class choose spot nodes, and use --no-pools", class, p.Spot.Key)
		}
	}
	return nil
}

// zones lists those that have a node.
func (a *app) zones(ctx context.Context) ([]string, error) {
	found := sets.New[string]()
	reader, err := a.targetReader()
	if err == nil {
		err = kube.Each(ctx, reader.Client.Resource(corev1.SchemeGroupVersion.WithResource("nodes")), metav1.ListOptions{LabelSelector: corev1.LabelTopologyZone}, func(node *unstructured.Unstructured) {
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
