package twins

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const (
	labelPrefix = "twins.evenkeel.test/"
	// copyLabel names the copy that a node or a namespace belongs to.
	copyLabel = labelPrefix + "copy"
	// apartLabel is on the namespaces and Balancers that the shared controller must not serve.
	apartLabel = labelPrefix + "own-controller"
	// guardedLabel is on the pods that something protects.
	guardedLabel = labelPrefix + "guarded"
)

var zones = []string{"a", "b", "c"}

// preset is how a provider marks its nodes, under the name that init knows it by.
type preset struct {
	name           string
	spot, onDemand [2]string // a label's key and value
	tainted        bool      // spot nodes have their label as a taint too
}

var (
	karpenter = preset{name: "karpenter", spot: [2]string{"karpenter.sh/capacity-type", "spot"}, onDemand: [2]string{"karpenter.sh/capacity-type", "on-demand"}}
	gke       = preset{name: "gke", spot: [2]string{"cloud.google.com/gke-spot", "true"}, onDemand: [2]string{"cloud.google.com/gke-provisioning", "standard"}, tainted: true}
	aks       = preset{name: "aks", spot: [2]string{"kubernetes.azure.com/scalesetpriority", "spot"}, onDemand: [2]string{"kubernetes.azure.com/mode", "user"}, tainted: true}
)

// selection picks nodes.
type selection struct {
	name  string
	picks func(node) bool
}

var (
	anyNode  = selection{"all nodes", func(node) bool { return true }}
	spot     = selection{"spot", func(n node) bool { return n.spot }}
	onDemand = selection{"on-demand", func(n node) bool { return !n.spot }}
)

func zone(name string) selection {
	return selection{"zone " + name, func(n node) bool { return n.zone == name }}
}

func named(names ...string) selection {
	return selection{fmt.Sprint(names), func(n node) bool { return slices.Contains(names, n.name) }}
}

// fleet describes the nodes of one copy. Every zone has on-demand nodes.
type fleet struct {
	preset    preset
	spotZones int
	perZone   int // nodes of each pool
	room      int // pods on each node
	// startOn has the nodes that the first pods take in turn. By default those are the on-demand ones.
	startOn selection
}

func (f fleet) String() string {
	return fmt.Sprintf("%s, spot in %d zones, %d nodes for each pool and zone, room for %d on each, starting on %s",
		f.preset.name, f.spotZones, f.perZone, f.room, cmp.Or(f.startOn.name, onDemand.name))
}

// node has the same name in both copies. The cluster knows it with the copy's name in front.
type node struct {
	name, zone              string
	spot, cordoned, rejects bool
}

// nodes lists them so that neighbours are in different zones.
func (f fleet) nodes() (all []node) {
	for i := range f.perZone {
		for _, z := range zones {
			all = append(all, node{name: fmt.Sprint("od-", z, i), zone: z})
		}
		for _, z := range zones[:f.spotZones] {
			all = append(all, node{name: fmt.Sprint("spot-", z, i), zone: z, spot: true})
		}
	}
	return all
}

var rejectingNode = node{name: "spot-a" + fixture.Rejects, zone: "a", spot: true, rejects: true}

// poollessNode has no provider's mark.
var poollessNode = node{name: "plain-a0", zone: "a"}

// seats names a node for each of the first pods.
func (f fleet) seats(pods int) (names []string) {
	chosen := f.startOn
	if chosen.picks == nil {
		chosen = onDemand
	}
	nodes := filter(f.nodes(), chosen.picks)
	for i := range pods {
		names = append(names, nodes[i%len(nodes)].name)
	}
	return names
}

func (f fleet) object(copyName string, n node) *corev1.Node {
	name, mark := copyName+"-"+n.name, f.preset.onDemand
	if n.spot {
		mark = f.preset.spot
	}
	room := corev1.ResourceList{corev1.ResourceCPU: cores(f.room), corev1.ResourceMemory: resource.MustParse("1Ti"), corev1.ResourcePods: resource.MustParse("110")}
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: n.zone, mark[0]: mark[1], copyLabel: copyName, labelPrefix + copyName: n.zone,
		}},
		Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
	if n == poollessNode {
		delete(object.Labels, mark[0])
	}
	if n.spot && f.preset.tainted {
		object.Spec.Taints = []corev1.Taint{{Key: mark[0], Value: mark[1], Effect: corev1.TaintEffectNoSchedule}}
	}
	return object
}

func cores(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func filter[T node | pod](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}
