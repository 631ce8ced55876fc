package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// Misfit is a pool in which no node could run a workload's pods, however empty that node were.
type Misfit struct {
	Pool string `json:"pool"`
	Why  string `json:"why"`
	// NodePool, if set, names one that may be able to launch a node with the device that they lack. Only its cloud knows.
	NodePool string `json:"nodePool,omitempty"`
}

func (m Misfit) note(pods string) string {
	if m.NodePool != "" {
		return fmt.Sprintf("No node could run %s in the pool %s: %s. The plan takes it that NodePool %s can launch one that does. Check its instance types.", pods, m.Pool, m.Why, m.NodePool)
	}
	return fmt.Sprintf("No node or NodePool could run %s in the pool %s: %s. The plan takes it to stay so. It cannot see a node group that is empty now.", pods, m.Pool, m.Why)
}

// supply is the nodes that a cluster has, and those that Karpenter could launch.
type supply struct {
	nodes []corev1.Node
	pools []nodePool
	site  *sim.Site
}

// readSupply fails as forbidden if the user may not read all of it.
func readSupply(ctx context.Context, c dynamic.Interface) (*supply, error) {
	s := &supply{}
	err := kube.Each(ctx, c.Resource(corev1.SchemeGroupVersion.WithResource("nodes")), metav1.ListOptions{Limit: 500}, func(u *unstructured.Unstructured) {
		var n corev1.Node
		unstructured.RemoveNestedField(u.Object, "status", "images")
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &n) // what the API server stores fits the type
		n.ManagedFields = nil
		s.nodes = append(s.nodes, n)
	})
	if err == nil {
		err = kube.Each(ctx, c.Resource(schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}), metav1.ListOptions{}, func(u *unstructured.Unstructured) {
			var p nodePool
			text, _ := u.MarshalJSON()
			_ = json.Unmarshal(text, &p) // so it does here
			s.pools = append(s.pools, p)
		})
	}
	// The API server refuses before it looks whether there is such a kind.
	karpenter := slices.ContainsFunc(s.nodes, func(n corev1.Node) bool { return nodes.Trim(&n).Karpenters() })
	if err != nil && !apierrors.IsNotFound(err) && (!apierrors.IsForbidden(err) || len(s.nodes) == 0 || karpenter) {
		return nil, err
	}
	s.site = sim.NewSite(s.nodes)
	return s, nil
}

// misfit says why nothing could run a pod in a pool. The cause is that of the node which comes closest, and is "" if one could.
func (s *supply) misfit(pool string, u *unstructured.Unstructured) Misfit {
	var pod corev1.Pod
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &pod) != nil {
		// The API server will say what is wrong with it.
		return Misfit{}
	}
	affinity, requests := nodeaffinity.GetRequiredNodeAffinity(&pod), requestsOf(&pod)
	resources := slices.Sorted(maps.Keys(requests))
	lacks := func(i int) string {
		return fmt.Sprintf("none has the %s of %s that each requests", new(requests[resources[i]]), resources[i])
	}
	var tooSmall, repelled string
	tolerates := func(taints []corev1.Taint) bool {
		taint, found := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), taints, pod.Spec.Tolerations, nodes.Repels, true)
		if found {
			repelled = "they do not tolerate the taint " + taint.ToString()
		}
		return !found
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		if matches, _ := affinity.Match(n); !matches || !tolerates(n.Spec.Taints) {
			continue
		}
		lacking := slices.IndexFunc(resources, func(name corev1.ResourceName) bool { return new(requests[name]).Cmp(n.Status.Allocatable[name]) > 0 })
		if lacking < 0 {
			return Misfit{}
		}
		tooSmall = lacks(lacking)
	}
	device := slices.IndexFunc(resources, func(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") })
	for _, p := range s.pools {
		switch {
		case !slices.ContainsFunc(overlay.Alternatives(u), p.offers) || !tolerates(p.Spec.Template.Spec.Taints):
		case device < 0:
			return Misfit{}
		default:
			return Misfit{pool, lacks(device), p.Metadata.Name}
		}
	}
	return Misfit{Pool: pool, Why: cmp.Or(tooSmall, repelled, "none has the labels "+overlay.NodesOf(u).String())}
}

// requestsOf counts as the scheduler does. A template has yet to get the requests that a pod takes from its limits.
func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			all := corev1.ResourceList{}
			maps.Copy(all, list[i].Resources.Limits)
			maps.Copy(all, list[i].Resources.Requests)
			list[i].Resources.Requests = all
		}
	}
	return resource.PodRequests(pod, resource.PodResourcesOptions{})
}
