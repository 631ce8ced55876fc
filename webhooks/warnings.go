package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// warnings lists what is allowed but is probably a mistake. A check that cannot be made says nothing.
func (v *validator) warnings(ctx context.Context, b *v1alpha1.Balancer, t v1alpha1.Target) (warnings []string) {
	ref := t.ScaleTargetRef
	if warnings = unused(b, t); spec.IsPool(b, t) && !spec.IsRest(b, t) {
		return warnings
	}
	if rival := v.reader.Rival(ctx, b.Namespace, ref).OfWorkload(b); rival != "" && !spec.MayFollow(b) {
		warnings = append(warnings, rival)
	}

	var object *unstructured.Unstructured
	mapping, err := v.reader.Mapper.RESTMapping(spec.Kind(ref))
	if err == nil {
		object, err = v.reader.Client.Resource(mapping.Resource).Namespace(b.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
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
	return warnings
}

// unused lists what of a target has no effect.
func unused(b *v1alpha1.Balancer, t v1alpha1.Target) (warnings []string) {
	if leftOut(b, t.Name) && !spec.Implied(b, t.Name) {
		warnings = append(warnings, "the policy leaves it out, so it gets only its minReplicas")
	}
	if t.StartupTimeoutSeconds != nil && spec.Fallback(b) == nil {
		warnings = append(warnings, "its startupTimeoutSeconds has no effect without spec.policy.fallback")
	}
	if t.Price == "" && !spec.Implied(b, t.Name) && slices.ContainsFunc(b.Spec.Targets, func(other v1alpha1.Target) bool { return other.Price != "" }) {
		warnings = append(warnings, "it has no price, so the status gives no cost")
	}
	return warnings
}

// leavesNoRoom tells of replicas that an edit leaves with nowhere to go. The status says the same, but only later.
func leavesNoRoom(old, b *v1alpha1.Balancer) []string {
	b = b.DeepCopy()
	b.Status = old.Status
	if d := convert.Sized(b); d.Kept > 0 {
		return []string{fmt.Sprintf("spec.targets: the targets in the policy have room for only %d of %d replicas, so the other %d stay where they run", d.Total-d.Kept, d.Total, d.Kept)}
	}
	return nil
}

// capped tells of a holdSeconds that the administrator's limit cuts short. path leads to its evacuation.
func capped(b *v1alpha1.Balancer, path string, longest time.Duration) []string {
	if spec.HoldFor(b) <= longest {
		return nil
	}
	return []string{fmt.Sprintf("%sevacuation.holdSeconds: no eviction waits longer than %.0f s, which is the controller's --max-hold-seconds", path, longest.Seconds())}
}

// leftOut is false for a weight written as 0, which is a choice and not an oversight.
func leftOut(b *v1alpha1.Balancer, target string) bool {
	rules := spec.Rules(b)
	return len(rules) > 0 && !spec.Cheapest(b) && !rules[0].Names(cmp.Or(spec.GroupOf(b, target), target))
}
