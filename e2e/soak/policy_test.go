package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// A BalancerPolicy makes the Balancers of a few more steady Deployments.
const (
	policyName = "soak"
	policed    = 3
)

func policedName(i int) string { return fmt.Sprint("p", i) }

func (s *soak) randomPolicy(random *rand.Rand) *v1alpha1.BalancerPolicy {
	steady := s.poolBalancer(random, 1).Spec
	// A new overlay has to pass a trial.
	steady.Targets[0].Overlay.Labels["side"] = fmt.Sprint("left", random.IntN(2))
	p := fixture.SpotFirst(policyName, 2, nil, nil, v1alpha1.Fallback{})
	p.Spec.Template.Spec = v1alpha1.TemplateSpec{Targets: steady.Targets, Policy: steady.Policy}
	return p
}

// changePolicy gives it a new template, or edits or deletes one of its Balancers.
func (s *soak) changePolicy(random *rand.Rand) {
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: poolsNamespace, Name: policedName(random.IntN(policed))}}
	switch random.IntN(4) {
	case 0:
		s.delete(b)
	case 1:
		s.edit(client.ObjectKeyFromObject(b), func(spec *v1alpha1.BalancerSpec) { spec.Replicas = new(int32(0)) })
	default:
		template := s.randomPolicy(random).Spec.Template
		s.eventually("change the policy", func() error {
			p := &v1alpha1.BalancerPolicy{}
			if err := s.cluster.Client.Get(s.ctx, client.ObjectKey{Name: policyName}, p); err != nil {
				return err
			}
			p.Spec.Template = template
			return s.cluster.Client.Update(s.ctx, p)
		})
	}
}

// policyAtGoal returns an error unless every Balancer but the tenant's has the latest template.
func (s *soak) policyAtGoal() error {
	p := &v1alpha1.BalancerPolicy{}
	if err := s.cluster.Client.Get(s.ctx, client.ObjectKey{Name: policyName}, p); err != nil {
		return err
	}
	if p.Status.ObservedGeneration != p.Generation || p.Status.Trial != nil || p.Status.ReadyDeployments < policed ||
		slices.ContainsFunc(p.Status.Turns, func(t v1alpha1.Turn) bool { return strings.HasPrefix(t.Deployment, poolsNamespace) }) {
		return fmt.Errorf("the policy has %+v", p.Status)
	}
	return nil
}
