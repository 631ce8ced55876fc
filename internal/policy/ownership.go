package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// applied reports whether someone has applied a manifest of their own to a Balancer, and whether that has a policy's label.
// One that was exported with its owner is only an edit.
func applied(b *v1alpha1.Balancer) (own, labelled bool) {
	if text, set := b.Annotations[corev1.LastAppliedConfigAnnotation]; set {
		var manifest v1alpha1.Balancer
		if json.Unmarshal([]byte(text), &manifest) == nil && len(manifest.Spec.Targets) > 0 && spec.Owner(&manifest) == nil {
			return true, manifest.Labels[v1alpha1.PolicyLabel] != ""
		}
	}
	for _, e := range b.ManagedFields {
		sets := func(name string) bool {
			return e.FieldsV1 != nil && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:`+name+`"`))
		}
		if e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == "" && sets("targets") && !sets("ownerReferences") {
			return true, sets(v1alpha1.PolicyLabel)
		}
	}
	return false, false
}

func takenOver(b *v1alpha1.Balancer) bool {
	own, _ := applied(b)
	return own
}

// Appliers is what a cache must keep of an object's managed fields.
func Appliers(o metav1.Object) []metav1.ManagedFieldsEntry {
	if b, ok := o.(*v1alpha1.Balancer); !ok || spec.PolicyOf(b) == "" {
		return nil
	}
	return slices.DeleteFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Operation != metav1.ManagedFieldsOperationApply })
}

// marked reports whether a policy created a Balancer. Only statuses can say so: a tenant may write its labels and owners.
func (r *roll) marked(b *v1alpha1.Balancer) bool {
	owner, maker := spec.Owner(b), r.making[keyOf(b)]
	return b.Status.BalancerPolicy != "" || owner != nil && maker != nil && owner.UID == maker.UID
}

// made reports whether it is a policy's now. One that someone has applied a manifest over is theirs.
func (r *roll) made(b *v1alpha1.Balancer) bool {
	return r.restored[keyOf(b)] || r.marked(b) && !takenOver(b)
}

// restores reports whether a Balancer is a policy's own, back from a backup that has no statuses and no UIDs. Anyone
// can write such a one, and gains nothing by it: the policy would have written the same, and it proves no template.
func (r *roll) restores(p *v1alpha1.BalancerPolicy, w *Workload, b *v1alpha1.Balancer) bool {
	if b.Labels[v1alpha1.PolicyLabel] != p.Name || r.frozen[p.Name] || metav1.GetControllerOfNoCopy(b) != nil && spec.Owner(b) == nil {
		return false
	}
	if _, labelled := applied(b); r.marked(b) && !labelled {
		return false
	}
	// It may have been on trial.
	var shut []string
	for _, t := range b.Spec.Targets {
		if spec.Emptied(&t) {
			shut = append(shut, t.Name)
		}
	}
	template := w.Own.over(p.Spec.Template.Spec)
	written := []v1alpha1.TemplateSpec{template, closed(template, shut)}
	if passed := p.Status.Memory.Proven; passed != nil {
		written = append(written, w.OwnProven.over(*passed))
	}
	return slices.ContainsFunc(written, func(t v1alpha1.TemplateSpec) bool { return sameButPause(b.Spec, w.specOf(t)) })
}

// PutsBack says what a policy would undo of an edit of its Balancer, and what to do instead. It is nil if the edit would last.
func PutsBack(p *v1alpha1.BalancerPolicy, old, edited *v1alpha1.Balancer) error {
	given := labels.Merge(p.Spec.Template.Metadata.Labels, labels.Set{v1alpha1.PolicyLabel: p.Name})
	for key, value := range given {
		if old.Labels[key] != value {
			delete(given, key)
		}
	}
	switch {
	case takenOver(edited), frozen(p):
		return nil
	case !sameButPause(old.Spec, edited.Spec):
		return SpecPutBack(p.Name, old.Name)
	case old.Spec.Paused && !edited.Spec.Paused && p.Spec.Template.Spec.Paused:
		return PausePutBack(p.Name)
	case !given.AsSelector().Matches(labels.Set(edited.Labels)), spec.Owner(old) != nil && spec.Owner(edited) == nil:
		return fmt.Errorf("BalancerPolicy %s would put its labels and its owner back. To leave it, label Deployment %s with %s=true", p.Name, old.Name, v1alpha1.IgnoreLabel)
	}
	return nil
}

// PausePutBack is the answer to resuming one Balancer of a paused policy.
func PausePutBack(policy string) error {
	return fmt.Errorf("it is paused with its whole policy; resume policy/%s", policy)
}

// SpecPutBack is the answer to an edit of the spec of a policy's Balancer.
func SpecPutBack(policy, name string) error {
	return fmt.Errorf("BalancerPolicy %s would put that back. To change evacuation, policy.fallback or policy.easing, give Deployment %s the annotation %s. "+
		"For its size, scale the Deployment. For anything else, kubectl apply a Balancer of your own", policy, name, v1alpha1.OverridesAnnotation)
}
