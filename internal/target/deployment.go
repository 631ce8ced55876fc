package target

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/balancer"
)

// Deployments is their resource.
var Deployments = appsv1.SchemeGroupVersion.WithResource("deployments")

// GetDeployment reads one whole. It returns nil for one that does not exist, or is being deleted.
func GetDeployment(ctx context.Context, c dynamic.Interface, namespace, name string) (*unstructured.Unstructured, error) {
	u, err := c.Resource(Deployments).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && u.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return u, err
}

var deployment = adapter{
	direct: true, acknowledges: true, owns: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		o.Selector, o.Surge = podSelector(u), rolloutSurge(u)
		o.Planned = o.Available + number(u, "status", "unavailableReplicas")
		o.Paused, _, _ = unstructured.NestedBool(u.Object, "spec", "paused")
	},
	members: func(o Object) *Members {
		// With a template that a pause holds back, the status calls every pod outdated, even if one ReplicaSet has them all.
		if o.Paused && o.Updated == 0 && o.Existing > 0 {
			return ReplicaSets
		}
		return nil
	},
	facts:    ReadFacts,
	read:     readDeployment,
	look:     lookAtDeployment,
	replicas: podsOfDeployment,
}

// podsOfDeployment goes by way of its ReplicaSets, since its selector may match another's pods too.
func podsOfDeployment(o Object, list Lister) (owned []Member, err error) {
	sets, err := list(ReplicaSets)
	if err != nil {
		return nil, err
	}
	pods, err := list(Pods)
	for _, set := range ownedBy(o.UID, sets) {
		owned = append(owned, ownedBy(set.UID, pods)...)
	}
	return owned, err
}

func readDeployment(o Object, sets []Member) balancer.Reading {
	r := reported(o)
	live := slices.DeleteFunc(ownedBy(o.UID, sets), func(set Member) bool { return set.Size == 0 })
	if r.Outdated == 0 || len(sets) > 0 && len(live) <= 1 {
		// One ReplicaSet removes unready pods first, but does not tell ready from available.
		r.Outdated, r.Free, r.Leaving = 0, max(o.Spec-o.Ready, 0), max(o.Ready-o.Spec, 0)
		return r
	}
	// Several ReplicaSets shrink in proportion, whatever their health, so nothing is free.
	size := max(o.Existing, o.Planned)
	r.Leaving, r.Divided = max(size-RolloutSize(o), 0), true
	// A percent surge steps down with the size and takes one more pod along. Rounding
	// puts both losses on the healthy ReplicaSet when that is nearly all of the Deployment.
	if o.Surge.Type == intstr.String && o.Spec > 0 && size > o.Spec &&
		float64(o.Available)/float64(o.Spec)+float64(o.Available)/float64(size) >= 1.5 {
		r.Overshoot = 1
	}
	// For the same reason, any pod that is ready but not yet available may stay in place of an available one.
	r.Overshoot += max(min(r.Warming, size-o.Spec), 0)
	// Available pods above the request do not count, so losing them costs nothing.
	r.Overshoot = max(r.Overshoot-max(o.Available-r.Leaving-o.Spec, 0), 0)
	return r
}

// A Deployment stamps observedGeneration on sums of its ReplicaSets' statuses, which may be stale themselves.
func lookAtDeployment(o Object, list Lister, now time.Time) (serving int64, err error) {
	sets, pods, err := setsAndPods(list, o.UID)
	for _, set := range sets {
		serving += kept(set, pods, o, now)
	}
	return serving, err
}
