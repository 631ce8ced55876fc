package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/incident"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/target"
)

// catchUp is how long a controller is given to see that a Deployment has been labelled, or that a Balancer has to move.
const catchUp = 10 * time.Second

// policyName reads an operand such as policy/NAME.
func policyName(operand string) (name string, is bool) {
	kind, name, qualified := strings.Cut(operand, "/")
	kind = strings.TrimSuffix(strings.ToLower(kind), "."+v1alpha1.GroupVersion.Group)
	return name, qualified && slices.Contains([]string{"policy", "policies", "balancerpolicy", "balancerpolicies", "balpol"}, kind)
}

// isPolicy reports whether a name for which no Balancer was found is a policy's.
func isPolicy(ctx context.Context, c client.Client, name string, lookup error) bool {
	return apierrors.IsNotFound(lookup) && c.Get(ctx, client.ObjectKey{Name: name}, &v1alpha1.BalancerPolicy{}) == nil
}

// policySummary is a policy and its Balancers. Scripts read its JSON, so fields may only be added.
type policySummary struct {
	Name   string                        `json:"name"`
	Status v1alpha1.BalancerPolicyStatus `json:"status"`
	health.List
}

func (a *app) showPolicy(ctx context.Context, c client.WithWatch, name string, o statusOptions) error {
	key := client.ObjectKey{Name: name}
	if o.wait || o.watch {
		f := follower[*v1alpha1.BalancerPolicy]{
			app: a, client: c, key: key, kind: "balancerpolicy", list: &v1alpha1.BalancerPolicyList{},
			conditions: func(p *v1alpha1.BalancerPolicy) (int64, []metav1.Condition) {
				return p.Status.ObservedGeneration, p.Status.Conditions
			},
			fresh: func(ctx context.Context, p *v1alpha1.BalancerPolicy) (bool, error) { return a.freshPolicy(ctx, c, p) },
			line:  render.Terminal.PolicySummary, whole: render.Terminal.Policy,
		}
		return f.run(ctx, o)
	}
	var p v1alpha1.BalancerPolicy
	if err := c.Get(ctx, key, &p); err != nil {
		return err
	}
	balancers, err := a.balancers(ctx, "", labels.SelectorFromSet(labels.Set{v1alpha1.PolicyLabel: name}))
	if err != nil {
		return err
	}
	list := health.ListOf(slices.DeleteFunc(balancers, func(b v1alpha1.Balancer) bool { return b.Status.BalancerPolicy != name }), false)
	if p.Status.Memory, p.Status.Incidents = (v1alpha1.PolicyMemory{}), incident.Now(p.Status.Incidents); o.output != "" {
		return writeJSON(a.Out, policySummary{name, p.Status, list})
	}
	return render.Print(a.Out, func(t render.Terminal) []render.Line {
		if len(list.Items) == 0 {
			return t.Policy(&p)
		}
		return slices.Concat(t.Policy(&p), []render.Line{nil}, t.List(list, true))
	})
}

// freshPolicy reports whether a status has seen the Deployments and the Balancers as they are now. Its own generation does not tell.
// The controller has the last word, since only it knows its namespace, and the writes that were refused.
func (a *app) freshPolicy(ctx context.Context, c client.Client, p *v1alpha1.BalancerPolicy) (bool, error) {
	due, err := a.dueStatus(ctx, p)
	if err != nil {
		a.complain("Warning", "the status may be from before a change to a Deployment: "+err.Error())
		return ctx.Err() == nil, context.Cause(ctx)
	}
	behind := due.MatchedDeployments != p.Status.MatchedDeployments ||
		meta.IsStatusConditionTrue(p.Status.Conditions, v1alpha1.ConditionReady) && !meta.IsStatusConditionTrue(due.Conditions, v1alpha1.ConditionReady)
	for end := time.Now().Add(catchUp); behind && time.Now().Before(end); time.Sleep(catchUp / 40) {
		var now v1alpha1.BalancerPolicy
		if err := c.Get(ctx, client.ObjectKeyFromObject(p), &now); err != nil || now.ResourceVersion != p.ResourceVersion {
			return false, cmp.Or(context.Cause(ctx), err)
		}
	}
	return true, nil
}

// dueStatus is what the controller's next pass would make of a policy. That takes every Balancer, since any may hold one of its Deployments.
func (a *app) dueStatus(ctx context.Context, p *v1alpha1.BalancerPolicy) (due v1alpha1.BalancerPolicyStatus, err error) {
	reader, err := a.policyReader(ctx)
	if err != nil {
		return due, err
	}
	picks, err := reader.Picks(ctx)
	if err != nil {
		return due, err
	}
	balancers, err := a.balancers(ctx, "", labels.Everything())
	for _, o := range policy.Make(policy.Input{Now: time.Now(), Policies: picks, Balancers: balancers}).Policies {
		if o.Policy.Name == p.Name {
			due = o.Status
		}
	}
	return due, err
}

func (a *app) policyReader(ctx context.Context) (policy.Reader, error) {
	reader, err := a.targetReader()
	return policy.Reader{Reader: reader, Own: a.controllerNamespace(ctx)}, err
}

// controllerNamespace is where the controller is seen to run, or else where it is installed by default.
func (a *app) controllerNamespace(ctx context.Context) string {
	if reader, err := a.targetReader(); err == nil {
		found, err := reader.Client.Resource(target.Deployments).List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=evenkeel", Limit: 1})
		if err == nil && len(found.Items) > 0 {
			return found.Items[0].GetNamespace()
		}
	}
	return "evenkeel-system"
}
