package pool

import (
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	// The value of a standby's label says whether safeToEvict was added too, and so has to go at the hand-in.
	plainStandby, evictableStandby = "true", "evictable"

	ticketAnnotation = "balancer.x-k8s.io/admission"
	hashLabel        = appsv1.DefaultDeploymentUniqueLabelKey
	safeToEvict      = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	doNotDisrupt     = "karpenter.sh/do-not-disrupt"
)

// Each source is one watch for all Balancers, and files its objects under their Deployment's name.
var (
	pods = watch.Source[Pod]{
		Query: watch.Query{Purpose: "pools", Resource: corev1.SchemeGroupVersion.WithResource("pods"), Labels: hashLabel},
		Trim:  trimPod, Urgent: func(_, _ Pod) bool { return false },
	}
	sets = watch.Source[Set]{
		Query: watch.Query{Purpose: "pools", Resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), Labels: hashLabel},
		Trim:  trimSet, Urgent: func(_, _ Set) bool { return false },
	}
)

// DeploymentOf names the Deployment that a pod belongs to, or returns "".
func DeploymentOf(pod metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil:
	case owner.Kind == "Deployment":
		return owner.Name
	case owner.Kind == "ReplicaSet":
		if name, named := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[hashLabel]); named {
			return name
		}
	}
	return ""
}

func trimPod(u *unstructured.Unstructured) (Pod, string) {
	labels, notes := u.GetLabels(), u.GetAnnotations()
	cost, _ := strconv.ParseInt(notes[corev1.PodDeletionCost], 10, 32) // 0 if absent
	phase, _, _ := unstructured.NestedString(u.Object, "status", "phase")
	startTime, _, _ := unstructured.NestedString(u.Object, "status", "startTime")
	started, _ := time.Parse(time.RFC3339, startTime)
	p := Pod{
		Member: target.TrimPod(u), Version: u.GetResourceVersion(), Hash: labels[hashLabel], Standby: labels[overlay.StandbyLabel], Cost: int32(cost),
		Label: labels[overlay.TargetLabel], Digest: notes[overlay.DigestAnnotation], Ticket: notes[ticketAnnotation],
		Pinned: notes[doNotDisrupt] == "true" || notes[safeToEvict] == "false", Pending: phase == string(corev1.PodPending),
	}
	p.Created, p.Ended = u.GetCreationTimestamp().Unix(), p.Gone && u.GetDeletionTimestamp() == nil
	p.Shielded, p.StartTime = notes[doNotDisrupt] != "", started.Unix()
	// A kubelet sets the condition to False as it takes the pod on. Any later change means that it was True in between.
	p.NeverReady = !p.Ready && p.ReadySince <= max(started.Unix(), p.Created)+1
	return p, DeploymentOf(u)
}

func trimSet(u *unstructured.Unstructured) (s Set, deployment string) {
	s = Set{Name: u.GetName(), UID: u.GetUID(), Hash: u.GetLabels()[hashLabel]}
	s.Revision, _, _ = unstructured.NestedString(u.Object, "metadata", "annotations", target.RevisionAnnotation)
	s.Size, _, _ = unstructured.NestedInt64(u.Object, "spec", "replicas")
	if owner := metav1.GetControllerOfNoCopy(u); owner != nil {
		s.Owner, deployment = owner.UID, owner.Name
	}
	return s, deployment
}
