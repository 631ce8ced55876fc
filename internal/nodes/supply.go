package nodes

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Supply is what the cluster's nodes say about the pods that wait for one. What cannot be watched says nothing.
type Supply struct {
	Arrivals []Arrival
	// Karpenter is set if the cluster has NodeClaims, and ClusterAutoscaler if that is seen to run.
	Karpenter, ClusterAutoscaler bool
}

// Arrival is a node that is on its way, or has only just come.
type Arrival struct {
	Labels labels.Labels
	// Ready is zero while it is on its way.
	Ready     time.Time
	Karpenter bool
}

// Supplies starts the watches that it needs.
func Supplies(ctx context.Context, session *watch.Session) (s Supply) {
	arrive := func(l kube.Labels, ready int64) {
		a := Arrival{Labels: l, Karpenter: l.Has(nodePoolLabel)}
		if ready > 0 {
			a.Ready = time.Unix(ready, 0)
		}
		s.Arrivals = append(s.Arrivals, a)
	}
	young, _ := watch.Cached(ctx, session, all, "", arriving)
	for _, n := range young {
		arrive(n.labels, n.readySince)
	}
	launched, _ := watch.Cached(ctx, session, nodeClaims, "", arriving)
	for _, c := range launched {
		arrive(c.labels, c.initialized)
	}
	s.Karpenter, s.ClusterAutoscaler = watch.Any(ctx, session, nodeClaims, everything), clusterAutoscaler(ctx, session)
	return s
}
