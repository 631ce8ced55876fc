package nodes

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// A node or a NodeClaim is filed under its name, and under these. No name has a space.
const (
	arriving   = "arriving "
	everything = "all "
	karpenters = "karpenter "
)

var all = watch.Source[Node]{
	Query: watch.Query{Purpose: "nodes", Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Global: true},
	Trim: func(u *unstructured.Unstructured) (Node, string) {
		var node corev1.Node
		// Nothing here needs these. The first is large, and the others hold quantities, which can be slow to parse.
		for _, name := range []string{"images", "capacity", "allocatable"} {
			unstructured.RemoveNestedField(u.Object, "status", name)
		}
		// What the API server stores fits the type.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &node)
		return Trim(&node), node.Name
	},
	Also: func(n Node) []string {
		topics := []string{everything}
		// A new node has the taint not-ready, which is a notice only for one that has been ready.
		if n.young && !n.cordoned && (!n.Doomed() || n.notice.taint == corev1.TaintNodeNotReady) {
			topics = append(topics, arriving)
		}
		if n.Karpenters() {
			topics = append(topics, karpenters)
		}
		return topics
	},
}

// View is the nodes as one pass sees them. It is woken when one that it has looked up changes.
type View struct{ session *watch.Session }

// NewView fails if the nodes cannot be watched. They are never listed in place of that.
func NewView(ctx context.Context, session *watch.Session) (View, error) {
	// No node has the empty name, so this only tells whether the watch works.
	_, err := watch.Watched(ctx, session, all, "", "")
	return View{session}, err
}

// Node looks one up, with its NodeClaim.
func (v View) Node(ctx context.Context, name string) (Node, error) {
	node, err := Lookup(ctx, v.session, name)
	if err != nil || !node.Karpenters() {
		return node, err
	}
	found, err := watch.Watched(ctx, v.session, nodeClaims, "", name)
	if len(found) > 0 {
		node.nodeClaim = new(found[0].withInterruption(ctx, v.session, name))
	} else if errors.Is(err, watch.ErrNotSynced) && node.notice.Karpenter {
		// To guess now might block a pool for a consolidation.
		return node, err
	}
	return node, nil
}

// Karpenter reports whether that runs any of the cluster's nodes.
func (v View) Karpenter(ctx context.Context) bool {
	return watch.Any(ctx, v.session, all, karpenters)
}

// Watched lists them all, and wakes the session when any changes.
func Watched(ctx context.Context, session *watch.Session) ([]Node, error) {
	return watch.Watched(ctx, session, all, "", everything)
}

// Lookup finds a node in the watch, which it starts if need be.
func Lookup(ctx context.Context, session *watch.Session, name string) (Node, error) {
	found, err := watch.Watched(ctx, session, all, "", name)
	if len(found) == 0 {
		return Deleted(name), err
	}
	return found[0], nil
}

// Deleted is a node that no longer exists.
func Deleted(name string) Node {
	return Node{Name: name, notice: Notice{Reason: "deleted", Reclaim: true}, Gone: true}
}

// All lists the nodes if a lookup has started their watch. No change in them wakes the session.
func All(session *watch.Session) []Node {
	found, _ := watch.Peek(session.Set(), all, "", everything)
	return found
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
