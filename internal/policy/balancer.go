package policy

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	var own v1alpha1.BalancerSpec
	switch b, fits := m.Balancer, m.fits(); {
	case m.Skip.Reason != "":
		return nil, m.Skip
	case trial == nil && fits:
		own = m.specOf(m.template)
	case trial == nil:
		return nil, m.Unfit
	case (tries(trial, m) || proven == nil) && fits && m.unmoved() && forgiving(m.template):
		// No standby can try a pool for it, so its own next pod does.
		own = m.specOf(m.template)
	case tries(trial, m):
		own = m.specOf(closed(m.template, trial.UntriedPools))
	case fits && len(trial.UntriedPools) == 0 && m.follows(m.template) && m.obstacle(nil) == "":
		// Its move is only taking longer than a round.
		own = m.specOf(m.template)
	case proven != nil && m.UnfitProven.Reason == "":
		own = m.specOf(m.OwnProven.over(*proven))
	case fits && b != nil && m.keeps(trial):
		own = b.Spec
	case fits && m.refused:
		return nil, cause(skipRefused, m.failure.Message)
	default:
		return nil, m.Unfit
	}
	return f.balancer(m, own), v1alpha1.Cause{}
}

// keeps reports whether a Balancer stays as it is during a trial that has no template to give it. It may have tried an earlier
// one, or come from another policy or a backup. No part of its spec goes into another, since the controller's writes are
// not authorized, and whoever wrote that part may have had a right to another Deployment only.
func (m *Member) keeps(trial *v1alpha1.Trial) bool {
	ref := m.Balancer.Spec.WorkloadRef
	// Otherwise a template that is wrong would reach a few more Deployments in each round.
	gaveWay := slices.Contains(trial.PassedOver, m.Key()) || len(trial.UntriedPools) > 0 && m.follows(closed(m.template, trial.UntriedPools))
	return ref != nil && ref.Name == m.Name && !gaveWay
}

func (w *Workload) specOf(t v1alpha1.TemplateSpec) v1alpha1.BalancerSpec {
	return spec.FromTemplate(w.Namespace, w.Name, t).Spec
}

// follows reports whether its Balancer has a template, paused or not.
func (m *Member) follows(t v1alpha1.TemplateSpec) bool {
	return m.Balancer != nil && sameButPause(m.Balancer.Spec, m.specOf(t))
}

func sameButPause(a, b v1alpha1.BalancerSpec) bool {
	a.Paused = b.Paused
	return spec.Encode(a) == spec.Encode(b)
}

// balancer keeps of the one that exists what is not the policy's to say: its owner's pause, and the metadata of others.
func (f *fleet) balancer(m *Member, own v1alpha1.BalancerSpec) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name}, Spec: own}
	if m.Balancer != nil {
		bare := released(m.Balancer)
		b.ObjectMeta, b.Status = bare.ObjectMeta, bare.Status
		for key := range strings.SplitSeq(m.Balancer.Annotations[labelsAnnotation], ",") {
			delete(b.Labels, key)
		}
	}
	if m.restored {
		// The restore may have been an apply, which would otherwise make it someone's own. One empty entry clears the managed fields.
		delete(b.Annotations, corev1.LastAppliedConfigAnnotation)
		b.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	if m.BadOverrides != "" {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, v1alpha1.IgnoredAnnotation, m.BadOverrides)
	}
	given := f.Spec.Template.Metadata.Labels
	if b.Labels = labels.Merge(b.Labels, labels.Merge(given, labels.Set{v1alpha1.PolicyLabel: f.Name})); len(given) > 0 {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, labelsAnnotation, strings.Join(slices.Sorted(maps.Keys(given)), ","))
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
	delete(free.Annotations, v1alpha1.IgnoredAnnotation)
	if owner := spec.Owner(b); owner != nil {
		free.OwnerReferences = slices.DeleteFunc(free.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == owner.UID })
	}
	free.Status.BalancerPolicy, free.ManagedFields = "", nil
	return free
}
