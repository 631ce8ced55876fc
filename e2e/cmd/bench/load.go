package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const (
	workers      = 16
	perNamespace = 50
	// From a demand of 2 to one of 3, a Balancer writes once, to its first target.
	usualDemand, raisedDemand = 2, 3
)

var (
	//go:embed pod.yaml
	unrelatedPod []byte
	//go:embed node.yaml
	unrelatedNode []byte
)

func namespaceOf(i int) string { return fmt.Sprint("load-", i/perNamespace) }

func firstTarget(i int) string { return fmt.Sprintf("b%d-a", i) }

// balancerOf uses only the fields that every Balancer controller knows.
func balancerOf(i int) *v1alpha1.Balancer {
	name := fmt.Sprint("b", i)
	b := fixture.Proportional(namespaceOf(i), usualDemand, map[string]int64{name + "-a": 1, name + "-b": 1})
	b.Name = name
	b.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: "target", Operator: metav1.LabelSelectorOpIn, Values: []string{name + "-a", name + "-b"}},
	}
	return b
}

func (b *bench) createNamespaces(ctx context.Context) error {
	for i := 0; i < *balancers; i += perNamespace {
		if err := b.EnsureNamespace(ctx, namespaceOf(i)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) createBalancers(ctx context.Context) error {
	if err := b.createNamespaces(ctx); err != nil {
		return err
	}
	return inParallel(ctx, *balancers, func(i int) error { return b.createBalancer(ctx, balancerOf(i), 1, 1) })
}

func (b *bench) createBalancer(ctx context.Context, balancer *v1alpha1.Balancer, sizes ...int32) error {
	for i, t := range balancer.Spec.Targets {
		if err := b.Client.Create(ctx, fixture.Target{Namespace: balancer.Namespace, Name: t.Name, Replicas: sizes[i]}.Deployment()); err != nil {
			return err
		}
	}
	return b.Client.Create(ctx, balancer)
}

func (b *bench) createUnrelated(ctx context.Context, from, to int) error {
	var template corev1.Pod
	if err := errors.Join(yaml.UnmarshalStrict(unrelatedPod, &template), b.EnsureNamespace(ctx, "unrelated")); err != nil {
		return err
	}
	return inParallel(ctx, to-from, func(i int) error {
		pod := template.DeepCopy()
		pod.Name = fmt.Sprint("shop-", from+i)
		return b.Client.Create(ctx, pod)
	})
}

func (b *bench) createNodes(ctx context.Context) error {
	var template corev1.Node
	if err := yaml.UnmarshalStrict(unrelatedNode, &template); err != nil {
		return err
	}
	for i := range 50 {
		name := fmt.Sprint("registry.example.com/shop/service-", i)
		template.Status.Images = append(template.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064d", name, i), name + ":v1"}, SizeBytes: 1e8})
	}
	return inParallel(ctx, *nodes, func(i int) error {
		node := template.DeepCopy()
		node.Name = fmt.Sprintf("node-%05d.region-1.compute.example.com", i)
		if err := b.Client.Create(ctx, node); err != nil {
			return err
		}
		// The API server taints a new node as not ready.
		node.Spec.Taints = slices.Clone(template.Spec.Taints)
		return b.Client.Update(ctx, node)
	})
}

// setDemand returns the Balancer as it was stored.
func (b *bench) setDemand(ctx context.Context, i, demand int) (*v1alpha1.Balancer, error) {
	balancer := balancerOf(i)
	return balancer, b.Client.Patch(ctx, balancer, replicasPatch(demand))
}

func replicasPatch(n int) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, n))
}

func (b *bench) setDemands(ctx context.Context, n, demand int) error {
	return inParallel(ctx, n, func(i int) error {
		_, err := b.setDemand(ctx, i, demand)
		return err
	})
}

// restore gives every Balancer its usual demand, and waits for the result.
func (b *bench) restore(ctx context.Context) error {
	if err := b.setDemands(ctx, *balancers, usualDemand); err != nil {
		return err
	}
	return b.settle(ctx)
}

// settle waits until every target of the load has its one pod, and the controller is quiet.
func (b *bench) settle(ctx context.Context) error {
	size := int32(1)
	if b.pools {
		size = usualDemand
	}
	for i := 0; i < *balancers; i += perNamespace {
		err := b.await(ctx, 500*time.Millisecond, func() (bool, error) {
			var list appsv1.DeploymentList
			err := b.Client.List(ctx, &list, client.InNamespace(namespaceOf(i)))
			return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool {
				return *d.Spec.Replicas != size || d.Status.Replicas != size || d.Status.AvailableReplicas != size
			}), err
		})
		if err != nil {
			return fmt.Errorf("wait for the Deployments in %s: %w", namespaceOf(i), err)
		}
	}
	return b.awaitQuiet(ctx)
}

func inParallel(ctx context.Context, n int, do func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
