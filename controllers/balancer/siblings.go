package balancer

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// targetIndex files the cached Balancers under the identity of each target.
const targetIndex = "target"

func listedTargets(o client.Object) (identities []string) {
	for _, t := range spec.Targets(o.(*v1alpha1.Balancer), nil) {
		identities = append(identities, spec.Identity(t.ScaleTargetRef))
	}
	return identities
}

// othersListing returns Balancers that belong to the cache, and must not be changed.
func (c *controller) othersListing(ctx context.Context, self client.Object, identity string) (others []*v1alpha1.Balancer, err error) {
	var list v1alpha1.BalancerList
	err = c.Client.List(ctx, &list, client.InNamespace(self.GetNamespace()), client.MatchingFields{targetIndex: identity}, client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		if b := &list.Items[i]; b.Name != self.GetName() && b.DeletionTimestamp == nil {
			others = append(others, b)
		}
	}
	return others, err
}

// siblings reads only the cache, which takes no time, so it goes on when the time for reads is over.
func (c *controller) siblings(ctx context.Context, b *v1alpha1.Balancer, copies []string) (observe.Siblings, error) {
	ctx = context.WithoutCancel(ctx)
	s, identities := observe.Siblings{Listing: map[string][]*v1alpha1.Balancer{}, Nested: map[string]*v1alpha1.Balancer{}}, listedTargets(b)
	for _, name := range copies {
		identities = append(identities, spec.Identity(spec.Deployment(name)))
	}
	for _, identity := range identities {
		others, err := c.othersListing(ctx, b, identity)
		if err != nil {
			return s, err
		} else if len(others) > 0 {
			s.Listing[identity] = others
		}
	}
	for open := []*v1alpha1.Balancer{b}; len(open) > 0; open = open[1:] {
		for _, t := range open[0].Spec.Targets {
			name := t.ScaleTargetRef.Name
			if !spec.IsBalancer(t.ScaleTargetRef) || s.Nested[name] != nil {
				continue
			}
			if inner := (&v1alpha1.Balancer{}); c.Client.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: name}, inner, client.UnsafeDisableDeepCopy) == nil {
				s.Nested[name], open = inner, append(open, inner)
			}
		}
	}
	return s, nil
}

// rivals are the other Balancers that share a target with one that has changed.
func (c *controller) rivals(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	for _, identity := range listedTargets(changed) {
		others, _ := c.othersListing(ctx, changed, identity) // a started cache does not fail
		for _, b := range others {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(b)})
		}
	}
	return requests
}
