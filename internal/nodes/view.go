package nodes

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// A node or a claim is filed under its name, and under these. No name has a space.
const (
	marked      = "marked "
	arriving    = "arriving "
	everything  = "all "
	karpenters  = "karpenter "
	taintedWith = "taint "
)

var all = watch.Source[Node]{
	Query: watch.Query{Purpose: "nodes", Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Global: true},
	Trim: func(u *unstructured.Unstructured) (Node, string) {
		var node corev1.Node
		// What the API server stores fits the type.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &node)
		return Trim(&node), node.Name
	},
	Also: func(n Node) (topics []string) {
		for key := range strings.FieldsSeq(n.taints) {
			topics = append(topics, taintedWith+key)
		}
		if n.notice.Reason != "" || n.cordoned {
			topics = append(topics, marked)
		}
		// A new node has the taint not-ready, which is a notice only for one that has been ready.
		if n.young && !n.cordoned && (n.notice.Reason == "" || n.notice.Reason == "taint "+corev1.TaintNodeNotReady) {
			topics = append(topics, arriving)
		}
		if n.labels.Has(nodePoolLabel) {
			topics = append(topics, karpenters)
		}
		return topics
	},
}

// View is the nodes as one pass over one Balancer sees them. It is woken when an answer changes.
type View struct {
	scout   *Scout
	session *watch.Session
	asker   *asker
	// ownTaint is set if some node has one of the Balancer's own taints.
	ownTaint bool
}

// View begins a pass's look at the nodes. It fails if they cannot be watched; they are never listed in place of that.
func (s *Scout) View(ctx context.Context, session *watch.Session, b *v1alpha1.Balancer, wake func(urgent bool)) (*View, error) {
	v := &View{scout: s, session: session, asker: s.enrol(b, wake)}
	// The Scout does not follow a Balancer's own taints, or one that named the taint of a large pool would burden all.
	// No taint has the empty key, which only tells whether the watch works.
	for _, key := range append([]string{""}, b.Spec.Evacuation.Taints...) {
		tainted, err := watch.Watched(ctx, session, all, "", taintedWith+key)
		if err != nil {
			return nil, err
		}
		v.ownTaint = v.ownTaint || len(tainted) > 0
	}
	return v, nil
}

// Threatens reports whether a pod that the selector matches may be on a leaving node.
func (v *View) Threatens(selector string) bool { return v.ownTaint || v.scout.ask(v.asker, selector) }

// Node looks one up, with its NodeClaim.
func (v *View) Node(ctx context.Context, name string) (Node, error) {
	node, err := Lookup(ctx, v.session, name)
	if err != nil || !node.labels.Has(nodePoolLabel) {
		return node, err
	}
	found, err := watch.Watched(ctx, v.session, claims, "", name)
	if len(found) > 0 {
		node.claim = &found[0]
	} else if errors.Is(err, watch.ErrNotSynced) && node.notice.Karpenter {
		// To guess now might block a pool for a consolidation.
		return node, err
	}
	return node, nil
}

// Karpenter reports whether that runs any of the cluster's nodes.
func (v *View) Karpenter(ctx context.Context) bool {
	return watch.Any(ctx, v.session, all, karpenters)
}

// Lookup finds a node in the watch, which it starts if need be.
func Lookup(ctx context.Context, session *watch.Session, name string) (Node, error) {
	found, err := watch.Watched(ctx, session, all, "", name)
	if len(found) == 0 {
		return Node{Name: name, notice: Notice{Reason: "deleted", Reclaim: true}, Gone: true}, err
	}
	return found[0], nil
}

// Get asks the API server for a node.
func Get(ctx context.Context, client dynamic.Interface, name string) (Node, error) {
	u, err := client.Resource(all.Resource).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return Node{Name: name}, err
	}
	node, _ := all.Trim(u)
	return node, nil
}
