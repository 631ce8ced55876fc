package webhooks

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// warnings lists what is allowed but is probably a mistake, and tells how many replicas the target requests. A check that cannot be made says nothing.
func (v *validator) warnings(ctx context.Context, b *v1alpha1.Balancer, t v1alpha1.Target) (warnings []string, requested int64) {
	ref := t.ScaleTargetRef
	if leftOut(b, t.Name) && !spec.Implied(b, t.Name) {
		warnings = append(warnings, "the policy leaves it out, so it gets only its minReplicas")
	}
	if t.StartupTimeoutSeconds != nil && (b.Spec.Policy == nil || b.Spec.Policy.Fallback == nil) {
		warnings = append(warnings, "its startupTimeoutSeconds has no effect without spec.policy.fallback")
	}
	if spec.IsPool(b, t) && !spec.IsRest(b, t) {
		return warnings, 0
	}
	if autoscaler := v.reader.Autoscaler(ctx, b.Namespace, ref); autoscaler != "" && !spec.MayFollow(b) {
		warnings = append(warnings, autoscaler)
	}

	var object *unstructured.Unstructured
	mapping, err := v.reader.Mapper.RESTMapping(spec.Kind(ref))
	if err == nil {
		object, err = v.reader.Client.Resource(mapping.Resource).Namespace(b.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if err == nil {
		requested, _, _ = unstructured.NestedInt64(object.Object, "spec", "replicas")
	}
	switch key := spec.Key(b); {
	case meta.IsNoMatchError(err):
		warnings = append(warnings, fmt.Sprintf("the kind %+q does not exist yet; check apiVersion and kind", spec.Kind(ref)))
	case apierrors.IsNotFound(err):
		warnings = append(warnings, fmt.Sprintf("%s %+q does not exist yet", mapping.GroupVersionKind.Kind, ref.Name))
	case err == nil:
		if unfit := target.Unfit(ref.Name, target.Template(object, key), key); unfit.Reason != "" {
			warnings = append(warnings, unfit.Message)
		}
		pods, known := target.PodLabels(object)
		if !known {
			break
		}
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); b.Spec.Selector != nil && err == nil && !selector.Matches(pods) {
			warnings = append(warnings, fmt.Sprintf("spec.selector (%s) does not match its pods, so an HPA will not see them", selector))
		}
	}
	return warnings, int64(convert.Int32(requested))
}

// cutsTotal warns of maximums, or a policy, that leave too little room for what runs. Only moves are eased, and this is none.
func cutsTotal(old, b *v1alpha1.Balancer, requested int64) []string {
	before := int64(old.Status.DesiredReplicas)
	if spec.MayFollow(b) {
		return nil
	}
	if len(old.Status.Targets) == 0 {
		// With no spec.replicas, the demand will be what runs.
		before, b = requested, b.DeepCopy()
		b.Status.Demand, b.Status.DesiredReplicas = convert.Int32(convert.Snapshot(b).Sizing.Adopt(before)), convert.Int32(before)
	}
	if d := convert.Sized(b); d.Total < min(before, d.Sized) {
		return []string{fmt.Sprintf("spec.targets: the targets in the policy have room for only %d replicas, so the total falls from %d to that at once; "+
			"raise another target's maximum first", d.Total, before)}
	}
	return nil
}

// leftOut is false for a weight written as 0, which is a choice and not an oversight.
func leftOut(b *v1alpha1.Balancer, target string) bool {
	rules := spec.Rules(b)
	return len(rules) > 0 && !rules[0].Names(cmp.Or(spec.GroupOf(b, target), target))
}

// roundedDown warns of percents that cannot place every total: of 11, 50% and 50% hold 10.
func roundedDown(b *v1alpha1.Balancer) []string {
	var percents int32
	for _, t := range b.Spec.Targets {
		switch {
		case b.Spec.Policy != nil && spec.Preference(b, t.Name) == 0:
		case t.MaxPercent == nil || *t.MaxPercent == 100:
			return nil
		default:
			percents += *t.MaxPercent
		}
	}
	if percents == 0 {
		return nil
	}
	return []string{"spec.targets: every target in the policy has a maxPercent, and each is rounded down, so the total can fall short of the demand; leave it out for one target"}
}
