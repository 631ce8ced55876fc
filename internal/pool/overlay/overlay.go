// Package overlay turns a pod of a workload into a pod of one pool. It has no client. It
// works on JSON and not on the Go types, so that it keeps the fields of a later Kubernetes.
package overlay

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// The marks of a pod.
const (
	// TargetLabel names the pool.
	TargetLabel = "balancer.x-k8s.io/target"
	// DigestAnnotation identifies the overlay that the pod was given.
	DigestAnnotation = "balancer.x-k8s.io/overlay"
	// StandbyLabel is on a pod that Evenkeel has created and not handed in.
	StandbyLabel = "balancer.x-k8s.io/standby"
	// HashLabel tells the pods of a Deployment's ReplicaSets apart.
	HashLabel = appsv1.DefaultDeploymentUniqueLabelKey
)

// Pool is one overlay, with the marks that it leaves.
type Pool struct {
	v1alpha1.Overlay
	Label, Digest string

	path *field.Path
	// selector is the Balancer's own, if any.
	selector *metav1.LabelSelector
}

// New takes nil for the empty overlay.
func New(name string, o *v1alpha1.Overlay, path *field.Path, selector *metav1.LabelSelector) Pool {
	p := Pool{Label: name, path: path, selector: selector}
	if o != nil {
		p.Overlay = *o
	}
	if len(content.IsLabelValue(name)) > 0 {
		// A target that lists the workload itself may have any name.
		p.Label = Digest(name)
	}
	p.Digest = Digest(Encode(&p.Overlay))
	return p
}

// PodLabels is the labels that the pool adds.
func (p Pool) PodLabels() map[string]string {
	all := map[string]string{TargetLabel: p.Label}
	maps.Copy(all, p.Labels)
	return all
}

// Apply returns a pod, or a pod template, with the overlay. The pod must stay within the workload's selector and the Balancer's.
func (p Pool) Apply(plain *unstructured.Unstructured, selector labels.Selector) (*unstructured.Unstructured, *field.Error) {
	own, err := metav1.LabelSelectorAsSelector(p.selector)
	if err != nil {
		own = labels.Nothing()
	}
	pod := plain.DeepCopy()
	if err := p.merge(pod); err != nil {
		return nil, field.Invalid(p.path, field.OmitValueType{}, err.Error())
	}
	if why := trespass(plain, pod, selector, own); why != "" {
		return nil, field.Forbidden(p.path.Child("labels"), why)
	}
	if pod.Object, err = patched(pod.Object, p.Patch); err != nil {
		return nil, badPatch(p.path, err)
	}
	if why := trespass(plain, pod, selector, own); why != "" {
		return nil, field.Forbidden(p.path.Child("patch"), why)
	}
	forgetComputed(plain, pod)
	pod.SetLabels(labels.Merge(pod.GetLabels(), labels.Set{TargetLabel: p.Label}))
	Annotate(pod, DigestAnnotation, p.Digest)
	return pod, nil
}

// merge adds all of the overlay but its patch.
func (p Pool) merge(pod *unstructured.Unstructured) error {
	tolerations, _, _ := unstructured.NestedSlice(pod.Object, "spec", "tolerations")
	for _, t := range p.Tolerations {
		added, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&t)
		if err != nil {
			return err
		}
		tolerations = append(tolerations, added)
	}
	if len(tolerations) > 0 {
		if err := unstructured.SetNestedSlice(pod.Object, tolerations, "spec", "tolerations"); err != nil {
			return err
		}
	}
	for key, value := range p.NodeSelector {
		if err := unstructured.SetNestedField(pod.Object, value, "spec", "nodeSelector", key); err != nil {
			return err
		}
	}
	pod.SetLabels(labels.Merge(pod.GetLabels(), p.Labels))
	return Require(pod, p.NodeRequirements)
}

// trespass says what an overlay has changed that ties a pod to its Deployment, or returns "".
func trespass(plain, pod *unstructured.Unstructured, selectors ...labels.Selector) string {
	was, is := labels.Set(plain.GetLabels()), labels.Set(pod.GetLabels())
	for _, s := range selectors {
		if s.Matches(was) && !s.Matches(is) {
			return fmt.Sprintf("would take the pods out of the selector %s", s)
		}
	}
	for _, key := range []string{HashLabel, StandbyLabel} {
		if was[key] != is[key] {
			return "may not change the label " + key
		}
	}
	// A Deployment's template may not let its pods end either.
	for _, path := range []string{
		"metadata.ownerReferences", "metadata.name", "metadata.generateName", "metadata.namespace", "spec.nodeName", "spec.restartPolicy", "spec.activeDeadlineSeconds",
	} {
		if differs(plain, pod, strings.Split(path, ".")...) {
			return "may not change " + path
		}
	}
	return ""
}

// computed has the fields that admission works out from another, before a webhook sees the pod.
// It runs again afterwards, and refuses a pod in which the two no longer agree.
var computed = map[string][]string{
	"priorityClassName":  {"priority", "preemptionPolicy"},
	"runtimeClassName":   {"overhead"},
	"serviceAccountName": {"serviceAccount"},
}

func forgetComputed(plain, pod *unstructured.Unstructured) {
	for source, names := range computed {
		for _, name := range names {
			if differs(plain, pod, "spec", source) && !differs(plain, pod, "spec", name) {
				unstructured.RemoveNestedField(pod.Object, "spec", name)
			}
		}
	}
}

func differs(a, b *unstructured.Unstructured, path ...string) bool {
	x, _, _ := unstructured.NestedFieldNoCopy(a.Object, path...)
	y, _, _ := unstructured.NestedFieldNoCopy(b.Object, path...)
	return !equality.Semantic.DeepEqual(x, y)
}

// Annotate sets one annotation of a pod.
func Annotate(pod *unstructured.Unstructured, key, value string) {
	pod.SetAnnotations(labels.Merge(pod.GetAnnotations(), labels.Set{key: value}))
}

// TemplateOf is a pod as the template of a Deployment or a ReplicaSet describes it.
func TemplateOf(owner *unstructured.Unstructured) *unstructured.Unstructured {
	fields, _, _ := unstructured.NestedMap(owner.Object, "spec", "template")
	template, pod := &unstructured.Unstructured{Object: fields}, &unstructured.Unstructured{}
	pod.SetAPIVersion("v1")
	pod.SetKind("Pod")
	pod.SetNamespace(owner.GetNamespace())
	pod.SetGenerateName(owner.GetName() + "-")
	pod.SetLabels(template.GetLabels())
	pod.SetAnnotations(template.GetAnnotations())
	pod.SetFinalizers(template.GetFinalizers())
	pod.Object["spec"] = fields["spec"]
	return pod
}

// SelectorOf is a built-in workload's selector. If that is absent or malformed, it matches nothing.
func SelectorOf(owner *unstructured.Unstructured) labels.Selector {
	fields, found, _ := unstructured.NestedMap(owner.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector) != nil {
		return labels.Nothing()
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// Encode is an overlay as JSON.
func Encode(o *v1alpha1.Overlay) string {
	text, err := json.Marshal(o)
	utilruntime.Must(err) // its patch was decoded from JSON
	return string(text)
}

// Digest is short, and fits in a label.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
