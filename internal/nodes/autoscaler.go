package nodes

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// heartbeat is how finely the time of the cluster autoscaler's last loop is kept, so that not every loop brings a pass.
const heartbeat = 5 * time.Minute

// autoscalerHomes are its usual namespaces. In any other, a tenant could have written its status.
var autoscalerHomes = []string{metav1.NamespaceSystem, "cluster-autoscaler", "autoscaler"}

// autoscalerLoops has the time of that loop in Unix seconds, from the status that it writes in its own namespace.
var autoscalerLoops = watch.Source[int64]{
	Query: watch.Query{Purpose: "nodes", Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Global: true, Fields: "metadata.name=cluster-autoscaler-status"},
	Trim: func(u *unstructured.Unstructured) (int64, string) {
		at, err := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", u.GetAnnotations()["cluster-autoscaler.kubernetes.io/last-updated"])
		if err != nil || !slices.Contains(autoscalerHomes, u.GetNamespace()) {
			return 0, ""
		}
		return at.Truncate(heartbeat).Unix(), ""
	},
	Also: func(int64) []string { return []string{everything} },
}

// clusterAutoscaler reports whether one is seen to run.
func clusterAutoscaler(ctx context.Context, session *watch.Session) bool {
	loops, _ := watch.Cached(ctx, session, autoscalerLoops, "", everything)
	return slices.ContainsFunc(loops, func(at int64) bool { return time.Since(time.Unix(at, 0)) < 2*heartbeat })
}
