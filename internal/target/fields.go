package target

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube"
)

// These functions read a field, and take one that is absent or of another type as empty.

func number(u *unstructured.Unstructured, path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(u.Object, path...)
	return max(0, min(n, balancer.Unlimited))
}

func has(u *unstructured.Unstructured, path ...string) bool {
	_, found, _ := unstructured.NestedInt64(u.Object, path...)
	return found
}

func text(u *unstructured.Unstructured, path ...string) string {
	s, _, _ := unstructured.NestedString(u.Object, path...)
	return kube.Start(s)
}

func unixTime(u *unstructured.Unstructured, path ...string) int64 {
	at, _ := time.Parse(time.RFC3339, text(u, path...))
	return max(at.Unix(), 0)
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
