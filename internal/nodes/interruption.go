package nodes

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Karpenter marks an interrupted node by deleting its NodeClaim. If it is draining the node already, as for drift, only an event tells.

// interruptions has the time of each such event in Unix seconds, under its node's name. Events about nodes are in the default namespace.
var interruptions = watch.Source[int64]{
	Query: watch.Query{
		Purpose: "interruptions", Resource: corev1.SchemeGroupVersion.WithResource("events"), Namespace: metav1.NamespaceDefault,
		Fields: "involvedObject.kind=Node,type=" + corev1.EventTypeWarning,
	},
	Trim: func(u *unstructured.Unstructured) (int64, string) {
		if reason, _, _ := unstructured.NestedString(u.Object, "reason"); reason != "SpotInterrupted" && reason != "CapacityReservationInstanceInterrupted" {
			return 0, ""
		}
		node, _, _ := unstructured.NestedString(u.Object, "involvedObject", "name")
		return u.GetCreationTimestamp().Unix(), node
	},
}

// withInterruption looks for the event, if the NodeClaim alone would not show one. Where events cannot be read, one may have come at once.
func (c nodeClaim) withInterruption(ctx context.Context, session *watch.Session, node string) nodeClaim {
	if c.deleted == 0 || !c.reclaimable() || c.chosen() == "" {
		return c
	}
	times, err := watch.Watched(ctx, session, interruptions, metav1.NamespaceDefault, node)
	// A later node can have the name of an earlier one.
	times = slices.DeleteFunc(times, func(at int64) bool { return at < c.deleted-int64(time.Minute.Seconds()) })
	if c.unheard = err != nil && !errors.Is(err, watch.ErrNotSynced); len(times) > 0 {
		c.interrupted = slices.Min(times)
	}
	return c
}
