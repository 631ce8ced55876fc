package pool

import (
	"math"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	// The value of a standby's label says whether safeToEvict was added too, and so has to go at the hand-in.
	plainStandby, evictableStandby = "true", "evictable"

	ticketAnnotation = "balancer.x-k8s.io/admission"
	avoidsAnnotation = "balancer.x-k8s.io/avoids"
	promptAnnotation = "balancer.x-k8s.io/prompt"
	roleAnnotation   = "balancer.x-k8s.io/role"
	nudgeAnnotation  = "balancer.x-k8s.io/nudge"
	// shieldAnnotation repeats the value of doNotDisrupt, if that is Evenkeel's own.
	shieldAnnotation = "balancer.x-k8s.io/shield"

	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	scaleUpDelay = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
	doNotDisrupt = "karpenter.sh/do-not-disrupt"

	forever = math.MaxInt64
)

// Each source is one watch for all Balancers. Anyone can copy a name or a label, so a pod is filed under its controller's UID.
// A ReplicaSet is filed under its Deployment's name, and under its own UID.
var (
	pods = watch.Source[Pod]{
		Query: watch.Query{Purpose: "pools", Resource: corev1.SchemeGroupVersion.WithResource("pods"), Labels: overlay.HashLabel},
		Trim:  trimPod, Urgent: urgent,
	}
	sets = watch.Source[Set]{
		Query: watch.Query{Purpose: "pools", Resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), Labels: overlay.HashLabel},
		Trim:  trimSet, Also: Set.topics, Urgent: func(_, _ Set) bool { return false },
	}
)

// starvedIn begins the topic of a namespace's ReplicaSets that lack quota. No UID has a space.
const starvedIn = "starved "

func (s Set) topics() []string {
	if s.StarvedIn != "" {
		return []string{string(s.UID), starvedIn + s.StarvedIn}
	}
	return []string{string(s.UID)}
}

// urgent picks out what a pass is waiting for, and a cost that the next scale-in would otherwise rank below Evenkeel's.
func urgent(old, updated Pod) bool {
	return updated.Prompt && (old.Node != updated.Node || old.Ready != updated.Ready || old.Unschedulable != updated.Unschedulable) || old.Cost != old.Users && updated.Cost == updated.Users && updated.Users != 0
}

// NamedAfter is the Deployment that the name of a pod's owner suggests, or "". It is no proof, and only saves asking.
func NamedAfter(pod metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil:
	case owner.Kind == "Deployment":
		return owner.Name
	case owner.Kind == "ReplicaSet":
		if name, named := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[overlay.HashLabel]); named {
			return name
		}
	}
	return ""
}

func trimPod(u *unstructured.Unstructured) (Pod, string) {
	labels, notes := u.GetLabels(), u.GetAnnotations()
	state := target.TrimPod(u)
	word := func(key string) string { return kube.Start(notes[key]) }
	p := Pod{
		Member: state, Version: u.GetResourceVersion(), Hash: labels[overlay.HashLabel], Costs: costsIn(notes),
		Label: labels[overlay.TargetLabel], Digest: word(overlay.DigestAnnotation), Span: word(overlay.SpanAnnotation),
		Ticket: word(ticketAnnotation), Avoids: kube.Within(notes[avoidsAnnotation], kube.LongestList),
		PinnedUntil: pinnedUntil(notes, state.StartTime), Shielded: notes[doNotDisrupt] != "", Disowned: notes[configSource] == ownSource,
		Delayed: notes[scaleUpDelay] != "",
	}
	if isDeployment(metav1.GetControllerOfNoCopy(u)) {
		p.Standby, p.Role, p.Prompt = labels[overlay.StandbyLabel], Role(word(roleAnnotation)), notes[promptAnnotation] != ""
	}
	return p, string(p.Owner)
}

// pinnedUntil reads a duration as Karpenter does: it counts from the pod's start, and one that is malformed says nothing.
func pinnedUntil(notes map[string]string, started int64) int64 {
	value := notes[doNotDisrupt]
	switch lasts, err := time.ParseDuration(value); {
	case value == "true", notes[safeToEvict] == "false":
		return forever
	case err != nil, lasts <= 0, value == notes[shieldAnnotation]:
		return 0
	case started == 0:
		return forever
	default:
		return time.Unix(started, 0).Add(lasts + time.Second - 1).Unix()
	}
}

func isDeployment(owner *metav1.OwnerReference) bool {
	return owner != nil && owner.Kind == "Deployment" && owner.APIVersion == appsv1.SchemeGroupVersion.String()
}

func trimSet(u *unstructured.Unstructured) (s Set, deployment string) {
	s = Set{Name: u.GetName(), UID: u.GetUID(), Hash: u.GetLabels()[overlay.HashLabel]}
	revision, _, _ := unstructured.NestedString(u.Object, "metadata", "annotations", target.RevisionAnnotation)
	s.Revision = kube.Start(revision)
	if s.Size, _, _ = unstructured.NestedInt64(u.Object, "spec", "replicas"); s.Size > 0 {
		s.Rules = spread.Pack(u)
	}
	if _, outOfQuota, since := target.ReplicaFailure(u); outOfQuota {
		s.StarvedIn, s.StarvedSince = u.GetNamespace(), since
	}
	if owner := metav1.GetControllerOfNoCopy(u); isDeployment(owner) {
		s.Owner, s.Deployment = target.ControllerOf(u), kube.Start(owner.Name)
	}
	return s, s.Deployment
}
