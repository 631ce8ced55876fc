package pool

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// bloated has all that a tenant can make large, as a pending pod and as its ReplicaSet.
func bloated(t testing.TB) (pod, set *unstructured.Unstructured) {
	long, many := strings.Repeat("x", 60_000), map[string]string{}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Image: long}}}
	var term corev1.NodeSelectorTerm
	for i := range 3000 {
		key := fmt.Sprintf("%0250d/key", i)
		many[key], term.MatchExpressions = "v", append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpExists})
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key})
		spec.Volumes = append(spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: key}}})
	}
	spec.Tolerations, spec.NodeSelector = append(spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists}), many
	spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}}
	spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{}}}
	meta := metav1.ObjectMeta{Labels: maps.Clone(many), Annotations: map[string]string{}, OwnerReferences: controlledBy("Deployment", long, types.UID(long))}
	for _, key := range []string{overlay.DigestAnnotation, overlay.SpanAnnotation, ticketAnnotation, avoidsAnnotation, roleAnnotation, target.RevisionAnnotation} {
		meta.Annotations[key] = long
	}
	convert := func(o runtime.Object) *unstructured.Unstructured {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
		if err != nil {
			t.Fatal(err)
		}
		return &unstructured.Unstructured{Object: fields}
	}
	waiting := corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.Unix(1, 0)}}}
	return convert(&corev1.Pod{ObjectMeta: meta, Spec: spec, Status: waiting}),
		convert(&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(1)), Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: spec}}})
}

func TestLittleIsKeptOfALargeObject(t *testing.T) {
	pod, set := bloated(t)
	p, _ := trimPod(pod)
	s, _ := trimSet(set)
	facts := target.ReadFacts(set)
	for name, kept := range map[string]string{"pod": fmt.Sprint(p), "ReplicaSet": fmt.Sprint(s), "template": fmt.Sprint(facts), "set of labels": string(kube.Bounded(pod.GetLabels()))} {
		if len(kept) > kube.LongestList+2 {
			t.Errorf("%d bytes are kept of a %s", len(kept), name)
		}
	}
	if !strings.Contains(p.Tolerates, nodes.AnyTaint) || !strings.Contains(facts.Excess, "spec.template.spec.volumes") {
		t.Errorf("it tolerates %.20s, and its excess is %q", p.Tolerates, facts.Excess)
	}
}

func BenchmarkTrimALargeObject(b *testing.B) {
	pod, set := bloated(b)
	for b.Loop() {
		trimPod(pod)
		trimSet(set)
		target.ReadFacts(set)
	}
}
