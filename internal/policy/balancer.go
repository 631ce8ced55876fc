package policy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// PauseAnnotation is on a Balancer that its policy has paused, and its owner has not.
	PauseAnnotation = "balancer.x-k8s.io/paused-by-policy"
	// labelsAnnotation lists the labels that came from the template, so that those of others can stay.
	labelsAnnotation = "balancer.x-k8s.io/policy-labels"
)

// wanted is the Balancer that a member should have now, or nil. If it is to have none even after the trial, the cause says why.
func (f *fleet) wanted(m *Member, trial *v1alpha1.Trial, proven *v1alpha1.TemplateSpec) (*v1alpha1.Balancer, v1alpha1.Cause) {
	switch b := m.Balancer; {
	case m.Skip.Reason != "":
		return nil, m.Skip
	case trial == nil && m.Unfit.Reason == "":
		return f.balancer(m, f.Spec.Template.Spec), v1alpha1.Cause{}
	case trial == nil:
	case (tries(trial, m) || proven == nil) && m.Unfit.Reason == "" && m.unmoved(f.Spec.Template.Spec) && forgiving(f.Spec.Template.Spec):
		// No standby can try a pool for it, so its own next pod does.
		return f.balancer(m, f.Spec.Template.Spec), v1alpha1.Cause{}
	case tries(trial, m):
		return f.balancer(m, closed(f.Spec.Template.Spec, trial.UntriedPools)), v1alpha1.Cause{}
	case proven != nil && m.UnfitProven.Reason == "":
		return f.balancer(m, *proven), v1alpha1.Cause{}
	case b != nil && m.Unfit.Reason == "":
		// It has tried an earlier template, or comes from another policy.
		return f.balancer(m, v1alpha1.TemplateSpec{Targets: b.Spec.Targets, Policy: b.Spec.Policy, Evacuation: b.Spec.Evacuation}), v1alpha1.Cause{}
	}
	if m.Unfit.Reason == "" && m.refusal.Message != "" {
		return nil, cause(skipRefused, m.refusal.Message)
	}
	return nil, m.Unfit
}

// balancer keeps of the one that exists what is not the policy's to say: its owner's pause, and the metadata of others.
func (f *fleet) balancer(m *Member, template v1alpha1.TemplateSpec) *v1alpha1.Balancer {
	b := spec.FromTemplate(m.Namespace, m.Name, template)
	if m.Balancer != nil {
		bare := released(m.Balancer)
		b.ObjectMeta, b.Status = bare.ObjectMeta, bare.Status
		for key := range strings.SplitSeq(m.Balancer.Annotations[labelsAnnotation], ",") {
			delete(b.Labels, key)
		}
	}
	own := f.Spec.Template.Metadata.Labels
	if b.Labels = labels.Merge(b.Labels, labels.Merge(own, labels.Set{v1alpha1.PolicyLabel: f.Name})); len(own) > 0 {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, labelsAnnotation, strings.Join(slices.Sorted(maps.Keys(own)), ","))
	}
	if b.Spec.Paused = m.paused() || f.paused(); b.Spec.Paused && !m.paused() {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, PauseAnnotation, "true")
	}
	// Argo CD takes no object that has an owner for one of its own, and so does not prune it.
	owner := metav1.NewControllerRef(f, v1alpha1.GroupVersion.WithKind("BalancerPolicy"))
	owner.BlockOwnerDeletion = nil
	b.OwnerReferences = append(slices.DeleteFunc(b.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Controller != nil && *o.Controller }), *owner)
	b.Status.BalancerPolicy = f.Name
	return b
}

func (f *fleet) paused() bool { return f.Spec.Template.Spec.Paused }

// paused reports whether its owner has paused it.
func (m *Member) paused() bool {
	return m.Balancer != nil && m.Balancer.Spec.Paused && m.Balancer.Annotations[PauseAnnotation] == ""
}

// released is a Balancer without the marks of a policy. It shares the spec and the status.
func released(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	free := &v1alpha1.Balancer{ObjectMeta: *b.ObjectMeta.DeepCopy(), Spec: b.Spec, Status: b.Status}
	delete(free.Labels, v1alpha1.PolicyLabel)
	delete(free.Annotations, labelsAnnotation)
	delete(free.Annotations, PauseAnnotation)
	if owner := spec.Owner(b); owner != nil {
		free.OwnerReferences = slices.DeleteFunc(free.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == owner.UID })
	}
	free.Status.BalancerPolicy, free.ManagedFields = "", nil
	return free
}

// Edits reports whether a write changes more than the Balancer's status.
func (w Write) Edits() bool {
	return !sameMetadata(w.Before, w.After) || spec.Encode(w.Before.Spec) != spec.Encode(w.After.Spec)
}

func sameMetadata(a, b *v1alpha1.Balancer) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) && equality.Semantic.DeepEqual(a.OwnerReferences, b.OwnerReferences)
}

func sameMarks(a, b *v1alpha1.Balancer) bool {
	return sameMetadata(a, b) && a.Status.BalancerPolicy == b.Status.BalancerPolicy
}

// applied reports whether someone has applied a manifest of their own to a Balancer. One that was exported from it has its owner, and is only an edit.
func applied(b *v1alpha1.Balancer) bool {
	if text, set := b.Annotations[corev1.LastAppliedConfigAnnotation]; set {
		var manifest v1alpha1.Balancer
		if json.Unmarshal([]byte(text), &manifest) == nil && len(manifest.Spec.Targets) > 0 && spec.Owner(&manifest) == nil {
			return true
		}
	}
	return slices.ContainsFunc(b.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		sets := func(name string) bool {
			return e.FieldsV1 != nil && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:`+name+`"`))
		}
		return e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == "" && sets("targets") && !sets("ownerReferences")
	})
}

// Appliers is what a cache must keep of an object's managed fields.
func Appliers(o metav1.Object) []metav1.ManagedFieldsEntry {
	if b, ok := o.(*v1alpha1.Balancer); !ok || spec.PolicyOf(b) == "" {
		return nil
	}
	return slices.DeleteFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Operation != metav1.ManagedFieldsOperationApply })
}
