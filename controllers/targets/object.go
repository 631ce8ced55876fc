package targets

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

// adapter is what is particular to one kind of target.
type adapter struct {
	// trim copies the kind's own fields.
	trim func(*unstructured.Unstructured, *workload.Object)
	// members says where to look when the object's status does not say enough.
	members func(workload.Object) memberKind
	// read says what is available, and what a shrink would cost.
	read func(workload.Object, []workload.Member) balancer.Reading
}

func adapterFor(kind schema.GroupKind) (a adapter, known bool) {
	switch kind {
	case schema.GroupKind{Group: "apps", Kind: "Deployment"}:
		return deployment, true
	case schema.GroupKind{Group: "apps", Kind: "StatefulSet"}:
		return statefulSet, true
	case fleetKind:
		return fleet, true
	}
	return scalable, false
}

// Interpret is the adapter's reading of an object of the given kind, with its pods or game servers.
func Interpret(kind schema.GroupKind, o workload.Object, members []workload.Member) balancer.Reading {
	a, _ := adapterFor(kind)
	r := a.read(o, members)
	if kind != fleetKind {
		r.Warming = max(o.Ready-o.Available, 0)
	}
	r.Leaving = min(r.Leaving, r.Available-r.Occupied)
	if r.Available == r.Occupied {
		r.Free = r.Requested - r.Occupied
	}
	return r
}

func (a adapter) object(u *unstructured.Unstructured) (workload.Object, string) {
	observed, reported, _ := unstructured.NestedInt64(u.Object, "status", "observedGeneration")
	o := workload.Object{
		UID:             u.GetUID(),
		ResourceVersion: u.GetResourceVersion(),
		Generation:      u.GetGeneration(),
		Deleting:        u.GetDeletionTimestamp() != nil,
		Manager:         replicasManager(u),
		Spec:            number(u, "spec", "replicas"),
		Stale:           reported && observed < u.GetGeneration(),
		Existing:        number(u, "status", "replicas"),
		Ready:           number(u, "status", "readyReplicas"),
		Available:       number(u, "status", "availableReplicas"),
	}
	a.trim(u, &o)
	return o, u.GetName()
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
		if text(e, "manager") == FieldManager {
			return FieldManager
		}
		if at := text(e, "time"); at >= latest {
			manager, latest = text(e, "manager"), at
		}
	}
	return manager
}

// podSelector is a built-in workload's selector in string form.
func podSelector(u *unstructured.Unstructured) string {
	fields, _, _ := unstructured.NestedMap(u.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector) != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// rolloutSurge is a workload's own maxSurge, which both Deployments and Fleets default to 25%.
func rolloutSurge(u *unstructured.Unstructured) intstr.IntOrString {
	if text(u, "spec", "strategy", "type") == "Recreate" {
		return intstr.FromInt32(0)
	}
	path := []string{"spec", "strategy", "rollingUpdate", "maxSurge"}
	if n, ok, _ := unstructured.NestedInt64(u.Object, path...); ok {
		return intstr.FromInt(int(n))
	}
	return intstr.FromString(cmp.Or(text(u, path...), "25%"))
}

// rolloutSize is how many replicas a rollout may run at once.
func rolloutSize(o workload.Object) int64 {
	if o.Spec == 0 {
		return 0
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&o.Surge, int(o.Spec), true) // 0 if malformed
	return o.Spec + int64(surge)
}

// number, text and items read a field, and take one that is absent or of another type as empty.
func number(u *unstructured.Unstructured, path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(u.Object, path...)
	return max(0, min(n, balancer.Unlimited))
}

func text(u *unstructured.Unstructured, path ...string) string {
	s, _, _ := unstructured.NestedString(u.Object, path...)
	return s
}

func items(u *unstructured.Unstructured, path ...string) (found []*unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, path...)
	list, _ := field.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, &unstructured.Unstructured{Object: fields})
		}
	}
	return found
}

// condition returns the object's condition of a type, which is empty if there is none.
func condition(u *unstructured.Unstructured, conditionType string) *unstructured.Unstructured {
	for _, c := range items(u, "status", "conditions") {
		if text(c, "type") == conditionType {
			return c
		}
	}
	return &unstructured.Unstructured{}
}
