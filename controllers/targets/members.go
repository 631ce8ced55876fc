package targets

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/watch"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// memberKind says what a target's replicas are read from.
type memberKind int

const (
	noMembers memberKind = iota
	pods
	gameServers
)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

func (t *Target) readMembers(ctx context.Context, kind memberKind) ([]workload.Member, error) {
	switch kind {
	case pods:
		return watch.Read(ctx, t.reader.Session, t.reader.Client, watch.Source[workload.Member]{
			Query:  watch.Query{Resource: podResource, Namespace: t.namespace, Labels: t.Object.Selector},
			Trim:   trimPod,
			Urgent: func(_, _ workload.Member) bool { return false },
		}, t.namespace, "")
	case gameServers:
		return watch.Read(ctx, t.reader.Session, t.reader.Client, watch.Source[workload.Member]{
			Query: watch.Query{Resource: agones.GameServers, Namespace: t.namespace, Labels: agones.FleetLabel},
			Trim:  trimGameServer,
			Urgent: func(old, updated workload.Member) bool {
				return old.Occupied != updated.Occupied || old.Gone != updated.Gone
			},
		}, t.namespace, t.name)
	default:
		return nil, nil
	}
}

func trimPod(u *unstructured.Unstructured) (workload.Member, string) {
	phase := corev1.PodPhase(text(u, "status", "phase"))
	return workload.Member{
		Name:  u.GetName(),
		Gone:  u.GetDeletionTimestamp() != nil || phase == corev1.PodSucceeded || phase == corev1.PodFailed,
		Ready: text(condition(u, "Ready"), "status") == "True",
	}, ""
}

func trimGameServer(u *unstructured.Unstructured) (workload.Member, string) {
	state, labels := agones.State(u), u.GetLabels()
	occupied := state == agones.Allocated || state == agones.Reserved
	return workload.Member{
		Name:      u.GetName(),
		Gone:      u.GetDeletionTimestamp() != nil || state == agones.Shutdown || state == agones.Unhealthy,
		Scheduled: text(u, "status", "nodeName") != "",
		Ready:     occupied || state == agones.Ready,
		Occupied:  occupied,
		Set:       labels[agones.SetLabel],
		Created:   u.GetCreationTimestamp().Unix(),
		Claim:     types.UID(labels[v1alpha1.ClaimLabel]),
	}, labels[agones.FleetLabel]
}

func count(members []workload.Member) (existing, ready int64) {
	for _, m := range members {
		if !m.Gone {
			existing++
			if m.Ready {
				ready++
			}
		}
	}
	return existing, ready
}
