package target

import (
	"cmp"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// trimmed is what a watch keeps of a target.
type trimmed struct {
	object Object
	facts  Facts
	origin origin
}

func (t *Scalable) source() watch.Source[trimmed] {
	return watch.Source[trimmed]{
		Query: watch.Query{Purpose: "targets", Resource: t.resource}, Trim: t.adapter.keep, Also: originTopics, Urgent: urgent,
	}
}

func (a *adapter) keep(u *unstructured.Unstructured) (kept trimmed, name string) {
	if kept.object, name = a.object(u); a.facts != nil {
		kept.facts, kept.origin = a.facts(u), originOf(u)
	}
	return kept, name
}

// urgent picks out the arrival that completes a step, the first loss, which
// starts the fallback's clock, and a new template. The changes in between can be batched.
func urgent(old, updated trimmed) bool {
	size := updated.object.Spec
	return (old.object.Available >= size) != (updated.object.Available >= size) || old.facts != updated.facts || old.origin != updated.origin
}

// object trims an object to the fields that most kinds have, and then to its kind's own.
func (a *adapter) object(u *unstructured.Unstructured) (Object, string) {
	observed, reported := observedGeneration(u)
	o := Object{
		UID:             u.GetUID(),
		ResourceVersion: u.GetResourceVersion(),
		Generation:      u.GetGeneration(),
		Deleting:        u.GetDeletionTimestamp() != nil,
		Manager:         replicasManager(u),
		Spec:            number(u, "spec", "replicas"),
		MinReadySeconds: number(u, "spec", "minReadySeconds"),
		Stale:           (reported || a.acknowledges) && observed < u.GetGeneration(),
		Silent:          !reported && !a.acknowledges,
		Existing:        number(u, "status", "replicas"),
		Updated:         number(u, "status", "updatedReplicas"),
		Ready:           number(u, "status", "readyReplicas"),
		Available:       number(u, "status", "availableReplicas"),
	}
	o.Failure, o.OutOfQuota, _ = ReplicaFailure(u)
	pods, _ := PodLabels(u)
	o.Labels = kube.Within(pods.String(), kube.LongestList)
	a.trim(u, &o)
	return o, u.GetName()
}

// ReplicaFailure is why a workload says that it cannot create replicas, whether that is a quota, and since when in Unix seconds.
func ReplicaFailure(u *unstructured.Unstructured) (message string, outOfQuota bool, since int64) {
	c := condition(u, "ReplicaFailure")
	message = text(c, "message")
	return message, namesQuota(message), unixTime(c, "lastTransitionTime")
}

// observedGeneration also reads the string that an Argo Rollout makes of it.
func observedGeneration(u *unstructured.Unstructured) (generation int64, reported bool) {
	if n, found, _ := unstructured.NestedInt64(u.Object, "status", "observedGeneration"); found {
		return n, true
	}
	n, err := strconv.ParseInt(text(u, "status", "observedGeneration"), 10, 64)
	return n, err == nil
}

// replicasManager names the field manager that last set the object's replicas.
func replicasManager(u *unstructured.Unstructured) (manager string) {
	var latest string
	for _, e := range items(u, "metadata", "managedFields") {
		_, owns, _ := unstructured.NestedFieldNoCopy(e.Object, "fieldsV1", "f:spec", "f:replicas")
		if !owns && text(e, "subresource") != "scale" {
			continue
		}
		// Another manager can share the field with ours only by applying the value that we set.
		if text(e, "manager") == kube.FieldManager {
			return kube.FieldManager
		}
		if at := text(e, "time"); at >= latest {
			manager, latest = text(e, "manager"), at
		}
	}
	return manager
}

// PodLabels finds the labels in a workload's pod template. A Fleet's template is of game servers, with the pod's inside it.
func PodLabels(u *unstructured.Unstructured) (labels.Set, bool) {
	path := []string{"spec", "template", "metadata", "labels"}
	if _, nested, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "template", "spec", "template"); nested {
		path = append([]string{"spec", "template"}, path...)
	}
	set, found, err := unstructured.NestedStringMap(u.Object, path...)
	return set, found && err == nil
}

// podSelector is a built-in workload's selector in string form.
func podSelector(u *unstructured.Unstructured) string {
	return kube.Within(overlay.SelectorOf(u).String(), kube.LongestList)
}

// amount reads a count or a percent.
func amount(u *unstructured.Unstructured, absent string, path ...string) intstr.IntOrString {
	if has(u, path...) {
		return intstr.FromInt32(int32(number(u, path...)))
	}
	return intstr.Parse(cmp.Or(text(u, path...), absent))
}
