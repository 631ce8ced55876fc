package policy

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/target"
)

// policies also files each under the Deployments that have one of its turns.
var policies = watch.Source[*v1alpha1.BalancerPolicy]{
	Query: watch.Query{Purpose: "policies", Resource: v1alpha1.GroupVersion.WithResource("balancerpolicies"), Global: true},
	Trim: func(u *unstructured.Unstructured) (*v1alpha1.BalancerPolicy, string) {
		p := &v1alpha1.BalancerPolicy{}
		// The schema admits no spec that does not fit. A status that does not is written anew.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, p)
		p.ManagedFields = nil
		return p, ""
	},
	Also: func(p *v1alpha1.BalancerPolicy) (keys []string) {
		for _, turn := range p.Status.Turns {
			keys = append(keys, turn.Deployment)
		}
		return keys
	},
}

// Namespace is a trimmed one.
type Namespace struct {
	Name   string
	Labels kube.Labels
	Ending bool
}

var namespaces = watch.Source[Namespace]{
	Query: watch.Query{Purpose: "policies", Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), Global: true},
	Trim: func(u *unstructured.Unstructured) (Namespace, string) {
		return Namespace{u.GetName(), kube.Bounded(u.GetLabels()), u.GetDeletionTimestamp() != nil}, ""
	},
}

// Reader reads from watches if it has a session. What it returns then belongs to those, and must not be changed.
type Reader struct {
	target.Reader
	// Own is the controller's namespace.
	Own string
	// Only, if set, stands for all the cluster's Deployments.
	Only *unstructured.Unstructured
}

func read[T comparable](ctx context.Context, r Reader, source watch.Source[T], topic string) ([]T, error) {
	if r.Session == nil {
		return watch.Read(ctx, nil, r.Client, source, "", topic)
	}
	return watch.Watched(ctx, r.Session, source, "", topic)
}

// Policies lists them all. There are none while their CRD is not installed.
func (r Reader) Policies(ctx context.Context) ([]*v1alpha1.BalancerPolicy, error) {
	all, err := read(ctx, r, policies, "")
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return all, err
}

// Watched lists the policies that some pass is watching.
func Watched(watches *watch.Set) []*v1alpha1.BalancerPolicy {
	all, _ := watch.Peek(watches, policies, "", "")
	return all
}

// TurnOf is the turn that a Balancer has, or nil. The session is woken when that changes.
func TurnOf(ctx context.Context, session *watch.Session, b *v1alpha1.Balancer) *v1alpha1.Turn {
	key := keyOf(b)
	givers, _ := watch.Cached(ctx, session, policies, "", key)
	for _, p := range givers {
		if p.DeletionTimestamp == nil {
			return turnOf(p.Status.Turns, key)
		}
	}
	return nil
}

func turnOf(turns []v1alpha1.Turn, key string) *v1alpha1.Turn {
	if i := slices.IndexFunc(turns, func(t v1alpha1.Turn) bool { return t.Deployment == key }); i >= 0 {
		return &turns[i]
	}
	return nil
}

// Namespaces lists them all.
func (r Reader) Namespaces(ctx context.Context) ([]Namespace, error) {
	return read(ctx, r, namespaces, "")
}

// Workloads lists the Deployments, in any namespace, that a policy's workloadSelector matches. A frozen policy has none.
func (r Reader) Workloads(ctx context.Context, p *v1alpha1.BalancerPolicy) ([]Workload, error) {
	if r.Only != nil {
		return Matching(p, r.Only), nil
	}
	selector, former, picks := sieveOf(p)
	if !picks {
		return nil, nil
	}
	const all = "all"
	// Each Deployment is tried on as it arrives, so that no pod template is kept. New templates take a new watch.
	purpose := "fit " + digest(p.Spec.Template.Spec)
	if former != nil {
		purpose += digest(*former)
	}
	return read(ctx, r, watch.Source[Workload]{
		Query: watch.Query{Purpose: purpose, Resource: target.Deployments, Labels: selector.String()},
		Trim: func(u *unstructured.Unstructured) (Workload, string) {
			return trim(p.Spec.Template.Spec, former, u), all
		},
		Also: func(Workload) []string { return []string{all} },
	}, all)
}

// Matching is Workloads for Deployments that are at hand.
func Matching(p *v1alpha1.BalancerPolicy, deployments ...*unstructured.Unstructured) (workloads []Workload) {
	selector, former, picks := sieveOf(p)
	for _, u := range deployments {
		if picks && selector.Matches(labels.Set(u.GetLabels())) {
			workloads = append(workloads, trim(p.Spec.Template.Spec, former, u))
		}
	}
	return workloads
}

// sieveOf has what Deployments are picked by and tried on. former is the proven template, while another is on trial.
func sieveOf(p *v1alpha1.BalancerPolicy) (selector labels.Selector, former *v1alpha1.TemplateSpec, picks bool) {
	selector, _ = metav1.LabelSelectorAsSelector(&p.Spec.WorkloadSelector) // an invalid one freezes the policy
	if !proven(p) {
		former = p.Status.Memory.Proven
	}
	return selector, former, !frozen(p)
}

// Pick keeps those of a policy's workloads that are in the namespaces which it selects, and looks at their volumes and at the nodes.
func (r Reader) Pick(ctx context.Context, p *v1alpha1.BalancerPolicy, workloads []Workload, all []Namespace) (picks Picks, err error) {
	picks.Policy = p
	selected := map[string]Namespace{}
	selector, invalid := metav1.LabelSelectorAsSelector(p.Spec.NamespaceSelector)
	for _, n := range all {
		spared := (n.Name == metav1.NamespaceSystem || n.Name == r.Own) && !names(p.Spec.NamespaceSelector, n.Name)
		if !n.Ending && !spared && (p.Spec.NamespaceSelector == nil || invalid == nil && selector.Matches(n.Labels)) {
			selected[n.Name] = n
		}
	}
	for _, w := range workloads {
		n, picked := selected[w.Namespace]
		if !picked || w.Deleting {
			continue
		}
		if n.Labels.Get(v1alpha1.IgnoreLabel) == "true" {
			w.Ignored = "its namespace"
		}
		if w.Once, err = r.RunsOnce(ctx, w.Namespace, target.Facts{Recreate: w.Recreate, VolumeClaims: w.VolumeClaims}); err != nil {
			return picks, err
		}
		picks.Workloads = append(picks.Workloads, w)
	}
	if r.Session != nil && !proven(p) {
		// Without the right to read them, the trial makes do with other evidence.
		if picks.Nodes, err = nodes.Watched(ctx, r.Session); errors.Is(err, watch.ErrNotSynced) {
			return picks, err
		}
		picks.SeesNodes = err == nil
	}
	return picks, nil
}

// names reports whether a selector asks for a namespace by its name.
func names(selector *metav1.LabelSelector, namespace string) bool {
	return selector != nil && (selector.MatchLabels[corev1.LabelMetadataName] == namespace ||
		slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
			return e.Key == corev1.LabelMetadataName && e.Operator == metav1.LabelSelectorOpIn && slices.Contains(e.Values, namespace)
		}))
}

// Picks reads the policies, and all that they pick.
func (r Reader) Picks(ctx context.Context) (picks []Picks, err error) {
	all, err := r.Policies(ctx)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	spaces, err := r.Namespaces(ctx)
	for _, p := range all {
		// Every watch is asked for even after one has failed, so that they fill side by side.
		workloads, unread := r.Workloads(ctx, p)
		picked, unsure := r.Pick(ctx, p, workloads, spaces)
		picks, err = append(picks, picked), errors.Join(err, unread, unsure)
	}
	return picks, err
}
