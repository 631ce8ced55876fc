// Package budget reads PodDisruptionBudgets, and reckons as the disruption controller does.
package budget

import (
	"context"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// Budget is a trimmed one.
type Budget struct {
	Name, Selector string
	// Amount is its minAvailable, or with Unavailable its maxUnavailable.
	Amount      intstr.IntOrString
	Unavailable bool
	// needs has its matchLabels. They rule most pods out at a fraction of the cost of parsing the selector, and a namespace may have hundreds of budgets.
	needs kube.Labels
}

var source = watch.Source[Budget]{
	Query: watch.Query{Purpose: "budgets", Resource: policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")},
	Trim: func(u *unstructured.Unstructured) (Budget, string) {
		whole := typed[policyv1.PodDisruptionBudget](u)
		spec := whole.Spec
		selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
		// The API server still obeys one that is too large to keep.
		if err != nil || spec.Selector == nil || len(selector.String()) > kube.LongestList {
			return Budget{}, "selects no pod"
		}
		return Budget{whole.Name, selector.String(), ptr.Deref(spec.MaxUnavailable, ptr.Deref(spec.MinAvailable, intstr.IntOrString{})), spec.MaxUnavailable != nil, kube.Packed(spec.Selector.MatchLabels)}, ""
	},
}

// List reads a namespace's, from a watch if there is a session.
func List(ctx context.Context, session *watch.Session, client dynamic.Interface, namespace string) ([]Budget, error) {
	return watch.Read(ctx, session, client, source, namespace, "")
}

// With is a namespace's budgets once some manifests have been applied.
func With(stored []Budget, namespace string, applied []*unstructured.Unstructured) []Budget {
	all := slices.Clone(stored)
	for _, u := range applied {
		if u.GetNamespace() != namespace {
			continue
		}
		all = slices.DeleteFunc(all, func(b Budget) bool { return b.Name == u.GetName() })
		if b, topic := source.Trim(u); topic == "" {
			all = append(all, b)
		}
	}
	return all
}

// Covering picks those that select the pods with some labels, given as KEY=VALUE pairs joined by commas. They come in order of name.
func Covering(all []Budget, podLabels string) (covering []Budget) {
	if len(all) == 0 {
		return nil
	}
	pods, _ := labels.ConvertSelectorToLabelsMap(podLabels) // the pairs up to one that is malformed
	for _, b := range all {
		if !b.needs.Among(pods) {
			continue
		}
		if selector, err := labels.Parse(b.Selector); err == nil && selector.Matches(pods) {
			covering = append(covering, b)
		}
	}
	slices.SortFunc(covering, func(a, b Budget) int { return strings.Compare(a.Name, b.Name) })
	return covering
}

// CountsPending reports whether a replica that is requested and not ready spends it.
func (b Budget) CountsPending() bool { return b.Unavailable || b.Amount.Type == intstr.String }

// Slack is how many evictions it allows of a workload whose pods are all ready. It is negative if it wants more pods than that.
func (b Budget) Slack(size int64) int64 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&b.Amount, int(size), true) // the API server admits none that is malformed
	if b.Unavailable {
		return int64(n)
	}
	return size - int64(n)
}

// Tight finds one that allows no eviction at a size.
func Tight(covering []Budget, size int64) (Budget, bool) {
	if i := slices.IndexFunc(covering, func(b Budget) bool { return b.Slack(size) <= 0 }); i >= 0 && size > 0 {
		return covering[i], true
	}
	return Budget{}, false
}
