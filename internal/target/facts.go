package target

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// RevisionAnnotation counts a Deployment's templates. Its newest ReplicaSet has the same value.
const RevisionAnnotation = "deployment.kubernetes.io/revision"

// Facts is the little that is kept of a Deployment's pod template, and of how it is rolled out.
type Facts struct {
	// Template is a digest of the pod template.
	Template, Image, Revision string
	// VolumeClaims names the template's PersistentVolumeClaims, joined by spaces.
	VolumeClaims string
	// Recreate is set if that is its strategy.
	Recreate bool
	// Unavailable is how many pods its rollout may take away.
	Unavailable intstr.IntOrString
	// DeadlineSeconds is how long its rollout may stand still, and Overdue is set once it says that it has.
	DeadlineSeconds int64
	Overdue         bool
	// AppliesReplicas is set if its manifest is seen to set spec.replicas.
	AppliesReplicas bool
	// Excess, if set, says which of its fields is too large to keep. Its pods then cannot be spread over pools.
	Excess string
}

// ReadFacts finds the facts of a Deployment.
func ReadFacts(u *unstructured.Unstructured) Facts {
	template, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "template")
	encoded, err := json.Marshal(template)
	utilruntime.Must(err) // it was decoded from JSON
	f := Facts{
		Template: overlay.Digest(string(encoded)), Revision: text(u, "metadata", "annotations", RevisionAnnotation),
		Recreate:        text(u, "spec", "strategy", "type") == "Recreate",
		DeadlineSeconds: number(u, "spec", "progressDeadlineSeconds"), Overdue: text(condition(u, "Progressing"), "reason") == "ProgressDeadlineExceeded",
		AppliesReplicas: appliesReplicas(u),
	}
	if f.Unavailable = amount(u, "25%", "spec", "strategy", "rollingUpdate", "maxUnavailable"); f.Recreate {
		f.Unavailable = intstr.FromString("100%")
	}
	if containers := items(u, "spec", "template", "spec", "containers"); len(containers) > 0 {
		f.Image = text(containers[0], "image")
	}
	var volumeClaims []string
	for _, volume := range items(u, "spec", "template", "spec", "volumes") {
		if name := text(volume, "persistentVolumeClaim", "claimName"); name != "" {
			volumeClaims = append(volumeClaims, name)
		}
	}
	excess := overlay.Excess(u)
	if f.VolumeClaims = kube.Within(strings.Join(volumeClaims, " "), kube.LongestList); f.VolumeClaims == "" && len(volumeClaims) > 0 {
		excess = "spec.template.spec.volumes"
	}
	if excess != "" {
		f.Excess = fmt.Sprintf("its %s is larger than the %d KiB that Evenkeel keeps", excess, kube.LongestList>>10)
	}
	return f
}

func appliesReplicas(u *unstructured.Unstructured) bool {
	var applied struct{ Spec struct{ Replicas *int64 } }
	manifest, _, _ := unstructured.NestedString(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	_ = json.Unmarshal([]byte(manifest), &applied) // absent unless kubectl applied it
	return applied.Spec.Replicas != nil || slices.ContainsFunc(items(u, "metadata", "managedFields"), func(e *unstructured.Unstructured) bool {
		_, owns, _ := unstructured.NestedFieldNoCopy(e.Object, "fieldsV1", "f:spec", "f:replicas")
		return owns && text(e, "operation") == string(metav1.ManagedFieldsOperationApply)
	})
}
