package pool

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/internal/pool/overlay"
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
		if pod, _ := trimPod(&unstructured.Unstructured{Object: object}); pod.WasReady == test.want {
			t.Errorf("%s: want NeverReady %t", name, test.want)
		}
	}
}

func TestWhoseCostItIs(t *testing.T) {
	for name, test := range map[string]struct {
		cost, note, digest string
		want               Costs
	}{
		"none":                                  {"", "", "", Costs{}},
		"a user's":                              {"250", "", "", Costs{250, 250}},
		"a user's that looks like Evenkeel's":   {"15000", "", "", Costs{15000, 15000}},
		"the same on a pod that has joined":     {"15000", "0 0", "x", Costs{15000, 15000}},
		"Evenkeel's":                            {"19999", "19999 0", "x", Costs{19999, 0}},
		"a user's that has overwritten that":    {"250", "19999 0", "x", Costs{250, 250}},
		"a victim's, in place of a user's":      {"-2147483648", "-2147483648 250", "x", Costs{victimCost, 250}},
		"one that eb25cfb gave":                 {"20000", "", "x", Costs{20000, 0}},
		"a victim's that eb25cfb gave":          {"-1", "", "x", Costs{-1, 0}},
		"a user's on a pod that eb25cfb marked": {"250", "", "x", Costs{250, 250}},
	} {
		have := costsIn(map[string]string{corev1.PodDeletionCost: test.cost, costAnnotation: test.note, overlay.DigestAnnotation: test.digest})
		if have != test.want {
			t.Errorf("%s: want %+v, have %+v", name, test.want, have)
		}
	}
}

func TestPinnedUntil(t *testing.T) {
	const started = 1000
	for name, test := range map[string]struct {
		value, shield string
		started       int64
		want          int64
	}{
		"true":               {"true", "", started, forever},
		"a duration":         {"4h", "", started, 1000 + 4*3600},
		"before it starts":   {"4h", "", 0, forever},
		"false":              {"false", "", started, 0},
		"a negative one":     {"-4h", "", started, 0},
		"Evenkeel's shield":  {"5m0s", "5m0s", started, 0},
		"a user's over that": {"1h", "5m0s", started, 1000 + 3600},
	} {
		if have := pinnedUntil(map[string]string{doNotDisrupt: test.value, shieldAnnotation: test.shield}, test.started); have != test.want {
			t.Errorf("%s: want %d, have %d", name, test.want, have)
		}
	}
}
