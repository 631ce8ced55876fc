package copies

import (
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Recipe is what a copy is made of.
type Recipe struct {
	Workload *unstructured.Unstructured
	Target   string
	Overlay  *v1alpha1.Overlay
	// Path is where the overlay stands in the Balancer, and Selector is the Balancer's own, if any.
	Path     *field.Path
	Selector *metav1.LabelSelector
	Paused   bool

	// template replaces the workload's.
	template string
}

// UseVersion has the copy made of the workload's pod template as it was at a version. It reports whether the workload or the given copy has that.
func (r *Recipe) UseVersion(version string, holder *unstructured.Unstructured) bool {
	for _, r.template = range []string{template(r.Workload), holder.GetAnnotations()[templateAnnotation]} {
		if r.template != "" && digest(r.template) == version {
			return true
		}
	}
	r.template = ""
	return false
}

// UseOverlay has the copy made with the overlay of that digest. It reports whether the recipe or the given copy has that.
func (r *Recipe) UseOverlay(wanted string, holder *unstructured.Unstructured) bool {
	if Digest(r.Overlay) == wanted {
		return true
	}
	recorded := holder.GetAnnotations()[overlayAnnotation]
	r.Overlay = &v1alpha1.Overlay{}
	return digest(recorded) == wanted && json.Unmarshal([]byte(recorded), r.Overlay) == nil
}

// Build makes the copy. Over an existing one it keeps the size, the selector and others' annotations; with nil it has no replicas.
func (r Recipe) Build(existing *unstructured.Unstructured) (*unstructured.Unstructured, *field.Error) {
	if r.template == "" {
		r.template = template(r.Workload)
	}
	u := existing.DeepCopy()
	if u == nil {
		var err *field.Error
		if u, err = r.blank(); err != nil {
			return nil, err
		}
	}
	old, spec := specWithout(u), specWithout(r.Workload, "paused")
	pod, err := r.pod(old["selector"])
	if err != nil {
		return nil, err
	}
	if spec["replicas"], spec["selector"], spec["template"] = old["replicas"], old["selector"], pod; r.Paused {
		spec["paused"] = true
	}
	u.Object["spec"] = spec

	own := untracked(r.Workload.GetLabels())
	own[TargetLabel] = r.Target
	u.SetLabels(own)
	notes := map[string]string{}
	maps.Copy(notes, u.GetAnnotations())
	notes[templateAnnotation], notes[overlayAnnotation] = r.template, Encode(r.Overlay)
	notes[settingsAnnotation], notes[sealAnnotation] = digest(encode(settings(r.Workload))), seal(u)
	u.SetAnnotations(notes)
	if metav1.GetControllerOf(u) == nil {
		u.SetOwnerReferences([]metav1.OwnerReference{{
			APIVersion: "apps/v1", Kind: "Deployment", Name: r.Workload.GetName(), UID: r.Workload.GetUID(), Controller: new(true),
		}})
	}
	return u, nil
}

func (r Recipe) blank() (*unstructured.Unstructured, *field.Error) {
	path := field.NewPath("spec", "workloadRef")
	selector, _, _ := unstructured.NestedMap(r.Workload.Object, "spec", "selector")
	if _, taken, _ := unstructured.NestedString(selector, "matchLabels", TargetLabel); taken || selector == nil {
		return nil, field.Invalid(path, r.Workload.GetName(), "its selector must be set, and must not use the label "+TargetLabel+", as a copy's does")
	}
	if err := unstructured.SetNestedField(selector, r.Target, "matchLabels", TargetLabel); err != nil {
		return nil, field.Invalid(path, r.Workload.GetName(), err.Error())
	}
	return &unstructured.Unstructured{Object: fields{
		"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": fields{"namespace": r.Workload.GetNamespace(), "name": Name(r.Workload.GetName(), r.Target)},
		"spec":     fields{"replicas": int64(0), "selector": selector},
	}}, nil
}

// pod is the copy's pod template. The overlay must leave it within the copy's selector, and within the Balancer's.
func (r Recipe) pod(selector any) (fields, *field.Error) {
	var own metav1.LabelSelector
	selectorFields, _ := selector.(fields)
	plain, err := unpatched(r.template, r.Target, &v1alpha1.Overlay{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(selectorFields, &own)
	}
	if err != nil {
		return nil, field.Invalid(field.NewPath("spec", "workloadRef"), r.Workload.GetName(), err.Error())
	}
	escapes := func(pod fields, part string) *field.Error {
		for _, s := range []*metav1.LabelSelector{&own, r.Selector} {
			if s, err := metav1.LabelSelectorAsSelector(s); err == nil && s.Matches(podLabels(plain)) && !s.Matches(podLabels(pod)) {
				return field.Forbidden(r.Path.Child(part), fmt.Sprintf("would take the pods out of the selector %s", s))
			}
		}
		return nil
	}

	pod, err := unpatched(r.template, r.Target, r.Overlay)
	if err != nil {
		return nil, field.Invalid(r.Path, field.OmitValueType{}, err.Error())
	}
	if err := escapes(pod, "labels"); err != nil {
		return nil, err
	}
	if pod, err = patchTemplate(pod, r.Overlay.Patch); err != nil {
		return nil, badPatch(r.Path, err)
	}
	return pod, escapes(pod, "patch")
}

func podLabels(pod fields) labels.Set {
	set, _, _ := unstructured.NestedStringMap(pod, "metadata", "labels")
	return set
}
