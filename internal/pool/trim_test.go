package pool

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Only a pod that has never served may be deleted, and no field of a pod says so.
func TestNeverReady(t *testing.T) {
	at := func(seconds int64) metav1.Time { return metav1.NewTime(time.Unix(1_800_000_000+seconds, 0)) }
	ready := func(status corev1.ConditionStatus, since int64) []corev1.PodCondition {
		return []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: at(since)}}
	}
	for name, test := range map[string]struct {
		status corev1.PodStatus
		want   bool
	}{
		"no node":                    {corev1.PodStatus{}, true},
		"starting":                   {corev1.PodStatus{StartTime: new(at(0)), Conditions: ready("False", 0)}, true},
		"starting on a late node":    {corev1.PodStatus{StartTime: new(at(90)), Conditions: ready("False", 91)}, true},
		"ready":                      {corev1.PodStatus{StartTime: new(at(0)), Conditions: ready("True", 1)}, false},
		"ready once":                 {corev1.PodStatus{StartTime: new(at(0)), Conditions: ready("False", 5)}, false},
		"on a node that went silent": {corev1.PodStatus{StartTime: new(at(0)), Conditions: ready("Unknown", 600)}, false},
	} {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at(0)}, Status: test.status})
		if err != nil {
			t.Fatal(err)
		}
		if pod, _ := trimPod(&unstructured.Unstructured{Object: object}); pod.NeverReady != test.want {
			t.Errorf("%s: want NeverReady %t", name, test.want)
		}
	}
}
