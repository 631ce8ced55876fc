package target

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// Members is one kind of object that a target is made of.
type Members struct {
	resource schema.GroupVersionResource
	trim     func(*unstructured.Unstructured) Member
	// urgent, if set, picks out the changes that cannot wait to be batched.
	urgent func(old, updated Member) bool
	// label, if set, is on every such object and holds its target's name. Otherwise the target's selector finds them.
	label string
	// selector, if set, finds them in place of the target's.
	selector string
}

// Lister lists one target's members of one kind.
type Lister func(*Members) ([]Member, error)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// The members that a target's selector finds.
var (
	Pods        = &Members{resource: podResource, trim: TrimPod}
	ReplicaSets = &Members{resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), trim: trimReplicaSet}
)

// TrimPod keeps what every kind needs of a pod.
func TrimPod(u *unstructured.Unstructured) Member {
	phase, ready := corev1.PodPhase(text(u, "status", "phase")), condition(u, "Ready")
	deleted, ended := u.GetDeletionTimestamp() != nil, phase == corev1.PodSucceeded || phase == corev1.PodFailed
	pod := Member{
		Name: u.GetName(), UID: u.GetUID(), Owner: ControllerOf(u), Created: unixTime(u, "metadata", "creationTimestamp"),
		Gone: deleted || ended, Terminating: deleted && !ended,
		Ready: text(ready, "status") == "True", ReadySince: unixTime(ready, "lastTransitionTime"),
		Node: text(u, "spec", "nodeName"), Tolerates: tolerated(u, "spec", "tolerations"), Unschedulable: unschedulableSince(u),
	}
	if pod.Grace = graceOf(u); pod.Unschedulable > 0 {
		pod.Selects, pod.WantsGPU = kube.Within(overlay.NodesOf(u).String(), kube.LongestList), wantsGPU(u)
	}
	// A kubelet sets the condition to False as it takes the pod on. Any later change means that it was True in between.
	pod.WasReady = pod.Ready || pod.ReadySince > max(unixTime(u, "status", "startTime"), pod.Created)+1
	pod.Running = phase == corev1.PodRunning && !slices.ContainsFunc(items(u, "status", "containerStatuses"), func(c *unstructured.Unstructured) bool {
		return unixTime(c, "state", "running", "startedAt") == 0
	})
	trimCrashes(u, &pod)
	return pod
}

// tolerated joins the keys of the NoSchedule taints that a list of tolerations covers.
func tolerated(u *unstructured.Unstructured, path ...string) string {
	var keys []string
	for _, t := range items(u, path...) {
		if effect := corev1.TaintEffect(text(t, "effect")); effect == "" || effect == corev1.TaintEffectNoSchedule {
			keys = append(keys, cmp.Or(text(t, "key"), nodes.AnyTaint))
		}
	}
	return kube.Shortest(keys, " ", kube.LongestText)
}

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
