// Package origin finds out which policy and which Balancer have placed a Deployment or a pod, and why.
package origin

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Origin is the answer. Scripts read its JSON, so fields may only be added.
type Origin struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// BalancerPolicy names the one that picks its Deployment, and Skipped is set if that gives it no Balancer.
	BalancerPolicy string          `json:"balancerPolicy,omitempty"`
	Skipped        *v1alpha1.Cause `json:"skipped,omitempty"`
	// Target is the pool or the target that a pod is in.
	Target string `json:"target,omitempty"`

	// These are sentences. Runs and Because are a pod's.
	Runs      string `json:"runs,omitempty"`
	Because   string `json:"because,omitempty"`
	Placed    string `json:"placed"`
	Overrides string `json:"overrides,omitempty"`

	// Balancer is nil if it has none.
	Balancer *v1alpha1.Balancer `json:"-"`
}

// Finder reads a cluster. What its user may not read is left out of the answer.
type Finder struct {
	Client client.Client
	policy.Reader
}

// Deployment explains one.
func (f Finder) Deployment(ctx context.Context, key client.ObjectKey) (*Origin, error) {
	o := &Origin{Kind: "Deployment", Namespace: key.Namespace, Name: key.Name}
	return o, f.follow(ctx, o, spec.Deployment(key.Name))
}

// follow finds the Balancer of a workload, and the policy of one that is a Deployment.
func (f Finder) follow(ctx context.Context, o *Origin, workload v1alpha1.TargetReference) error {
	var all v1alpha1.BalancerList
	if err := f.Client.List(ctx, &all, client.InNamespace(o.Namespace)); err != nil {
		return err
	}
	// Of several, the oldest is in charge.
	slices.SortStableFunc(all.Items, func(a, b v1alpha1.Balancer) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	o.Placed = "by no Balancer."
	if i := slices.IndexFunc(all.Items, func(b v1alpha1.Balancer) bool {
		return spec.Lists(&b, workload) || spec.IsDeployment(workload) && slices.Contains(spec.Retired(&b), workload.Name)
	}); i >= 0 {
		o.Balancer = &all.Items[i]
		if o.BalancerPolicy, o.Placed = o.Balancer.Status.BalancerPolicy, "by Balancer "+o.Balancer.Name+"."; o.BalancerPolicy != "" {
			o.Placed = "by BalancerPolicy " + o.BalancerPolicy + "."
		}
	}
	if !spec.IsDeployment(workload) {
		return nil
	}
	u, err := f.Reader.Client.Resource(target.Deployments).Namespace(o.Namespace).Get(ctx, workload.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if text := u.GetAnnotations()[v1alpha1.OverridesAnnotation]; text != "" {
		if o.Overrides = policy.Compact(text); o.BalancerPolicy == "" {
			o.Overrides += " (they count only in a policy's Balancer)"
		}
	}
	f.Only = u
	picks, err := f.Picks(ctx)
	if apierrors.IsForbidden(err) {
		o.Placed += " To see which policies pick it and why, you need the right to list BalancerPolicies and namespaces."
		if o.Balancer == nil {
			o.Placed += " If one has skipped it in the past hour, kubectl describe deployment has an event that says why."
		}
		return nil
	}
	plan := policy.Make(policy.Input{Now: time.Now(), Policies: picks, Balancers: all.Items})
	o.explain(slices.DeleteFunc(plan.Policies, func(o policy.Outcome) bool { return len(o.Members) == 0 }))
	return err
}

// explain takes the outcomes of the policies that pick its Deployment, the winner first.
func (o *Origin) explain(outcomes []policy.Outcome) {
	if len(outcomes) == 0 {
		if o.BalancerPolicy == "" {
			o.Placed += " No BalancerPolicy picks it."
		}
		return
	}
	p, m := outcomes[0].Policy, outcomes[0].Members[0]
	subject := "BalancerPolicy " + p.Name
	if o.BalancerPolicy == p.Name {
		subject = "That"
	}
	o.Placed += fmt.Sprintf(" %s picks %s in %s.", subject, picked("Deployment", &p.Spec.WorkloadSelector), picked("namespace", p.Spec.NamespaceSelector))
	for _, other := range outcomes[1:] {
		o.Placed += fmt.Sprintf(" It wins over %s, with priority %d against %d.", other.Policy.Name, p.Spec.Priority, other.Policy.Spec.Priority)
	}
	// Only the controller knows of a write that was refused.
	if i := slices.IndexFunc(p.Status.Skipped, func(s v1alpha1.Skip) bool { return s.Deployment == m.Key() }); i >= 0 && m.Skip.Reason == "" {
		m.Skip = p.Status.Skipped[i].Cause
	}
	switch o.BalancerPolicy = p.Name; {
	case m.Skip.Reason != "":
		o.Skipped = &m.Skip
		o.Placed += fmt.Sprintf(" It skips this one as %s: %s.", m.Skip.Reason, m.Skip.Message)
	case p.Status.Trial != nil && slices.Contains(p.Status.Trial.Deployments, m.Key()):
		o.Placed += " This one is trying the policy's new template."
	case p.Status.Trial != nil:
		o.Placed += " This one gets the policy's new template once that has passed its trial."
	}
}

func picked(kind string, s *metav1.LabelSelector) string {
	selector, _ := metav1.LabelSelectorAsSelector(s) // only a valid policy picks anything
	if s == nil || selector.Empty() {
		return "every " + kind
	}
	return fmt.Sprintf("the %ss with %s", kind, selector)
}
