package target

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// Members is one kind of object that a target is made of.
type Members struct {
	resource schema.GroupVersionResource
	trim     func(*unstructured.Unstructured) Member
}

// Lister lists one target's members of one kind.
type Lister func(*Members) ([]Member, error)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// The members that a target's selector finds.
var (
	Pods        = &Members{resource: podResource, trim: TrimPod}
	ReplicaSets = &Members{resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), trim: trimReplicaSet}
)

func trimReplicaSet(u *unstructured.Unstructured) Member {
	observed, _ := observedGeneration(u)
	return Member{
		Name: u.GetName(), UID: u.GetUID(), Owner: ControllerOf(u),
		Size: number(u, "spec", "replicas"), ReadyReplicas: number(u, "status", "readyReplicas"), Stale: observed < u.GetGeneration(),
	}
}

// ControllerOf is the UID that an object gives for its controller, or "". The API server does not check that.
func ControllerOf(u *unstructured.Unstructured) types.UID {
	if owner := metav1.GetControllerOfNoCopy(u); owner != nil {
		return types.UID(kube.Start(string(owner.UID)))
	}
	return ""
}

// ownedBy drops the members of other workloads, which a selector may also match.
func ownedBy(owner types.UID, members []Member) (owned []Member) {
	for _, m := range members {
		if m.Owner == owner {
			owned = append(owned, m)
		}
	}
	return owned
}

func count(members []Member) (existing, ready int64) {
	return countFunc(members, func(m Member) bool { return !m.Gone }), countFunc(members, func(m Member) bool { return !m.Gone && m.Ready })
}

func countFunc[T any](all []T, counts func(T) bool) (n int64) {
	for _, one := range all {
		if counts(one) {
			n++
		}
	}
	return n
}

func allPods(_ Object, list Lister) ([]Member, error) { return list(Pods) }
