package target

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/printable"
)

// Autoscaler is a node autoscaler.
type Autoscaler int

// The autoscalers. Nobody stands for a workload's own controller.
const (
	Nobody Autoscaler = iota
	ClusterAutoscaler
	Karpenter
)

var autoscalers = []Autoscaler{ClusterAutoscaler, Karpenter}

// Word is an event in which a node autoscaler promises or refuses a pod a node, or a workload fails to create one.
type Word struct {
	About types.UID
	By    Autoscaler
	// At is in Unix seconds. Version orders the words of one second.
	At      int64
	Version string
	// Refusal is empty for a promise. Foreign is set if it only says that none of Karpenter's NodePools is for such a pod.
	Refusal v1alpha1.Cause
	Foreign bool
	// BackedOff is set if it says that the cluster autoscaler leaves some node group alone after a failure.
	BackedOff bool
	// OutOfQuota is set if a quota has kept a workload from creating a pod.
	OutOfQuota bool
}

var eventResource = corev1.SchemeGroupVersion.WithResource("events")

// unlessRoutine has the API server leave out what every pod's start and end bring, which is nearly all of a cluster's events.
// A field selector cannot list the reasons that are wanted.
const unlessRoutine = "source!=kubelet,source!=default-scheduler,source!=deployment-controller,source!=" + kube.FieldManager +
	",reason!=SuccessfulCreate,reason!=SuccessfulDelete"

// karpenters are the names under which Karpenter reports. The scheduler uses one of the same reasons.
var karpenters = []string{"karpenter", "eks-auto-mode/compute"}

// Karpenter has one reason for all that keeps a pod from a node, so only its text tells these apart. No text is read beyond trimWord.
var (
	// awaitsNode is what any disruption, in any NodePool, has it write on the pods whose node is coming.
	awaitsNode = "would schedule against uninitialized"
	mismatches = []string{"incompatible requirements", "did not tolerate"}
	shortages  = []string{"limits", "instance type"}
)

// inBackOff is among the reasons that the cluster autoscaler lists for a refusal. They have no codes.
const inBackOff = "in backoff after failed scale-up"

func trimWord(u *unstructured.Unstructured) (w Word, topic string) {
	reason := text(u, "reason")
	// An autoscaler lists a cause for each node group, so the one that matters may come late.
	message, _, _ := unstructured.NestedString(u.Object, "message")
	says := func(phrase string) bool { return strings.Contains(message, phrase) }
	switch {
	case reason == "TriggeredScaleUp", reason == "NotTriggerScaleUp":
		w.By, w.BackedOff = ClusterAutoscaler, says(inBackOff)
	case reason == "Nominated", reason == "FailedScheduling" && slices.Contains(karpenters, cmp.Or(text(u, "source", "component"), text(u, "reportingComponent"))):
		w.By, w.Foreign = Karpenter, slices.ContainsFunc(mismatches, says) && !slices.ContainsFunc(shortages, says)
	case reason == "FailedCreate":
		w.OutOfQuota = namesQuota(message)
	default:
		return w, "other"
	}
	if reason != "TriggeredScaleUp" && reason != "Nominated" && !says(awaitsNode) {
		w.Refusal = v1alpha1.Cause{Reason: reason, Message: printable.Clip(message, 300)}
	}
	w.About, w.Version = types.UID(text(u, "involvedObject", "uid")), u.GetResourceVersion()
	w.At = cmp.Or(max(unixTime(u, "lastTimestamp"), unixTime(u, "eventTime"), unixTime(u, "series", "lastObservedTime")), u.GetCreationTimestamp().Unix())
	return w, ""
}

// Words lists those of the target's namespace, from a watch where there is one.
func (r Reader) Words(ctx context.Context, t *Scalable) ([]Word, error) {
	return watch.Read(ctx, r.Session, r.Client, watch.Source[Word]{
		Query: watch.Query{Purpose: "words", Resource: eventResource, Namespace: t.namespace, Fields: unlessRoutine},
		Trim:  trimWord, Urgent: func(_, _ Word) bool { return false },
	}, t.namespace, "")
}
