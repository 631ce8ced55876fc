package spread

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

const constraints = "topologySpreadConstraints"

// The scheduler's default spreading has these skews.
const usualNodeSkew, usualZoneSkew = 3, 5

// constraint is one of a pod's, as JSON, so that it keeps the fields of a later Kubernetes.
type constraint = map[string]any

// editHard has a function change each hard constraint of a pod, and drops those for which it reports false.
func editHard(pod *unstructured.Unstructured, edit func(constraint) (keep bool)) error {
	all, found, err := unstructured.NestedSlice(pod.Object, "spec", constraints)
	if !found {
		return err
	}
	all = slices.DeleteFunc(all, func(item any) bool {
		c, _ := item.(constraint)
		return c["whenUnsatisfiable"] == string(corev1.DoNotSchedule) && !edit(c)
	})
	return unstructured.SetNestedSlice(pod.Object, all, "spec", constraints)
}

// CountAllNodes keeps an overlay from narrowing what a pod's hard spreads count.
func CountAllNodes(pod *unstructured.Unstructured) error {
	return editHard(pod, func(c constraint) bool {
		c["nodeAffinityPolicy"] = string(corev1.NodeInclusionPolicyIgnore)
		return true
	})
}

// CountNoStandby keeps a pod's hard spreads from counting both a standby and the pod that this will replace.
func CountNoStandby(pod *unstructured.Unstructured) error {
	return editHard(pod, func(c constraint) bool {
		if selector, set := c["labelSelector"].(map[string]any); set {
			expressions, _ := selector["matchExpressions"].([]any)
			selector["matchExpressions"] = append(expressions, map[string]any{"key": overlay.StandbyLabel, "operator": string(metav1.LabelSelectorOpDoesNotExist)})
		}
		return true
	})
}

// Confine gives a standby limits in place of the spreads that they stand for.
func Confine(pod *unstructured.Unstructured, limits []Limit) error {
	var requirements []v1alpha1.NodeRequirement
	err := editHard(pod, func(c constraint) bool {
		i := slices.IndexFunc(limits, func(l Limit) bool { return c["topologyKey"] == l.Key })
		if i < 0 {
			return true
		}
		l := limits[i]
		if l.Most > 0 {
			// With too few domains, the scheduler takes the emptiest to have no pod. Karpenter always does that for nodes.
			c["maxSkew"], c["minDomains"] = int64(l.Most), int64(math.MaxInt32)
			return true
		}
		r := v1alpha1.NodeRequirement{Key: l.Key, Operator: string(corev1.NodeSelectorOpIn), Values: l.Domains}
		if l.Except {
			r.Operator, requirements = string(corev1.NodeSelectorOpNotIn), append(requirements, v1alpha1.NodeRequirement{Key: l.Key, Operator: string(corev1.NodeSelectorOpExists)})
		}
		if len(l.Domains) > 0 {
			requirements = append(requirements, r)
		}
		return false
	})
	if err != nil {
		return err
	}
	return overlay.Require(pod, requirements)
}

// Scatter is the spreading that the scheduler gives a ReplicaSet's pods by default, and does not give a standby.
type Scatter struct {
	// Zones is set if the nodes have them. A constraint would rank a node that lacks its key last.
	Zones bool
	// LeastSkew is for Karpenter, which would launch further nodes to keep within a smaller one. The scheduler only ranks nodes by it.
	LeastSkew int64
}

// Apply leaves a pod that has constraints of its own as it is.
func (s Scatter) Apply(pod, set *unstructured.Unstructured) error {
	if own, _, _ := unstructured.NestedSlice(pod.Object, "spec", constraints); len(own) > 0 {
		return nil
	}
	selector, _, err := unstructured.NestedMap(set.Object, "spec", "selector")
	if err != nil {
		return err
	}
	over := func(key string, skew int64) constraint {
		return constraint{"topologyKey": key, "maxSkew": max(skew, s.LeastSkew), "whenUnsatisfiable": string(corev1.ScheduleAnyway), "labelSelector": selector}
	}
	all := []any{over(corev1.LabelHostname, usualNodeSkew)}
	if s.Zones {
		all = append(all, over(corev1.LabelTopologyZone, usualZoneSkew))
	}
	return unstructured.SetNestedSlice(pod.Object, all, "spec", constraints)
}
