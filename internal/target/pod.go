package target

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// TrimPod reads the state of a pod, for every kind of target and for pools.
func TrimPod(u *unstructured.Unstructured) Member {
	phase, ready := corev1.PodPhase(text(u, "status", "phase")), condition(u, string(corev1.PodReady))
	priority, exitBy := number(u, "spec", "priority"), unixTime(u, "metadata", "deletionTimestamp")
	deleted, over := u.GetDeletionTimestamp() != nil, phase == corev1.PodSucceeded || phase == corev1.PodFailed
	pod := Member{
		Name: u.GetName(), UID: u.GetUID(), Owner: ControllerOf(u), Outranks: priority > 0, Grace: graceOf(u),
		Node: text(u, "spec", "nodeName"), Tolerates: tolerated(u, "spec", "tolerations"), Nominated: text(u, "status", "nominatedNodeName") != "",
		Created: unixTime(u, "metadata", "creationTimestamp"), StartTime: unixTime(u, "status", "startTime"), ExitBy: exitBy,
		Ready: text(ready, "status") == "True", ReadySince: unixTime(ready, "lastTransitionTime"),
		Pending: phase == corev1.PodPending, Gone: deleted || over, Terminating: deleted && !over, Ended: over && !deleted,
	}
	if c := condition(u, string(corev1.PodScheduled)); text(c, "reason") == corev1.PodReasonUnschedulable && pod.Node == "" && !pod.Nominated {
		pod.Unschedulable = cmp.Or(unixTime(c, "lastTransitionTime"), pod.Created)
		pod.Selects, pod.WantsGPU = kube.Within(overlay.NodesOf(u).String(), kube.LongestList), wantsGPU(u)
	}
	// A kubelet sets the condition to False as it takes the pod on. Any later change means that it was True in between.
	pod.WasReady = pod.Ready || pod.ReadySince > max(pod.StartTime, pod.Created)+1
	pod.Running = phase == corev1.PodRunning && !slices.ContainsFunc(items(u, "status", "containerStatuses"), func(c *unstructured.Unstructured) bool {
		return unixTime(c, "state", "running", "startedAt") == 0
	})
	trimCrashes(u, &pod)
	containers := containerStatuses(u)
	created := slices.ContainsFunc(containers, func(c *unstructured.Unstructured) bool { return text(c, "containerID") != "" })
	pod.Rejected, pod.Failing = pod.Ended && phase == corev1.PodFailed && !created, pod.Crashes > 0 || slices.ContainsFunc(containers, cannotStart)
	return pod
}

// Nodeless reports whether the scheduler has found no node for a pod.
func (m Member) Nodeless() bool { return !m.Gone && m.Unschedulable > 0 }

// matures is when a ready pod will have waited out minReadySeconds. It is zero if it has.
func (m Member) matures(minReadySeconds int64, now time.Time) time.Time {
	return waitEnd(m.ReadySince, minReadySeconds, now)
}

// waitEnd is when a wait, in seconds from a Unix time, will be over. It is zero if it already is.
func waitEnd(since, wait int64, now time.Time) time.Time {
	if wait <= 0 {
		return time.Time{}
	}
	return pace.Ahead(time.Unix(since+wait, 0), now)
}

func containerStatuses(pod *unstructured.Unstructured) []*unstructured.Unstructured {
	return append(items(pod, "status", "initContainerStatuses"), items(pod, "status", "containerStatuses")...)
}

// cannotStart reports whether a container waits because of an error.
func cannotStart(status *unstructured.Unstructured) bool {
	reason := text(status, "state", "waiting", "reason")
	return reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
}

// fault is what a pod says is wrong with it.
func fault(pod *unstructured.Unstructured) (v1alpha1.Cause, bool) {
	if c := condition(pod, string(corev1.PodScheduled)); text(c, "status") == "False" {
		return v1alpha1.Cause{Reason: cmp.Or(text(c, "reason"), corev1.PodReasonUnschedulable), Message: text(c, "message")}, true
	}
	for _, c := range containerStatuses(pod) {
		container := fmt.Sprintf("container %s (image %s)", text(c, "name"), text(c, "image"))
		if reason := text(c, "state", "waiting", "reason"); cannotStart(c) {
			return v1alpha1.Cause{Reason: reason, Message: container + ": " + cmp.Or(text(c, "state", "waiting", "message"), reason)}, true
		}
		if code, _, _ := unstructured.NestedInt64(c.Object, "state", "terminated", "exitCode"); code != 0 {
			return v1alpha1.Cause{Reason: cmp.Or(text(c, "state", "terminated", "reason"), "Error"), Message: fmt.Sprintf("%s exited with code %d", container, code)}, true
		}
	}
	return v1alpha1.Cause{}, false
}

// trimCrashes describes the container of a pod that has ended most often.
func trimCrashes(u *unstructured.Unstructured, m *Member) {
	for i, c := range items(u, "status", "containerStatuses") {
		crashes, started, last := number(c, "restartCount"), unixTime(c, "state", "running", "startedAt"), "lastState"
		if unixTime(c, "state", "terminated", "finishedAt") > 0 {
			last = "state"
		}
		ended := unixTime(c, last, "terminated", "finishedAt")
		if started == 0 && ended > 0 {
			crashes++
		}
		if i == 0 || crashes > m.Crashes {
			m.Crashes, m.Started, m.LastRun = crashes, started, forgiven
			if began := unixTime(c, last, "terminated", "startedAt"); began > 0 {
				m.LastRun = max(ended-began, 0)
			}
		}
	}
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

// wantsGPU goes by a container's limits, which an extended resource must be in.
func wantsGPU(pod *unstructured.Unstructured) bool {
	return slices.ContainsFunc(items(pod, "spec", "containers"), func(container *unstructured.Unstructured) bool {
		limits, _, _ := unstructured.NestedStringMap(container.Object, "resources", "limits")
		return slices.ContainsFunc(slices.Collect(maps.Keys(limits)), func(name string) bool { return strings.HasSuffix(name, "/gpu") })
	})
}
