package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const (
	namespace = "soak"
	podsLabel = "target"
)

var widgetKind = schema.GroupVersionKind{Group: "soak.evenkeel.test", Version: "v1", Kind: "Widget"}

// targetsOf gives each Balancer two Deployments, and every third one a Widget too.
func targetsOf(i int) []string {
	names := []string{fmt.Sprintf("b%d-a", i), fmt.Sprintf("b%d-b", i)}
	if i%3 == 0 {
		names = append(names, fmt.Sprintf("b%d-w", i))
	}
	return names
}

func isWidget(name string) bool { return strings.HasSuffix(name, "-w") }

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomBalancer(random *rand.Rand, i int) *v1alpha1.Balancer {
	names := targetsOf(i)
	b := fixture.Priority(namespace, randomDemand(random), names...)
	b.Name, b.Spec.Policy = fmt.Sprintf("b%d", i), randomPolicy(random, names)
	for i, name := range names {
		if isWidget(name) {
			b.Spec.Targets[i].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: widgetKind.GroupVersion().String(), Kind: widgetKind.Kind, Name: name}
		}
	}
	return b
}

func randomDemand(random *rand.Rand) int32 { return random.Int32N(9) }

func randomPolicy(random *rand.Rand, names []string) *v1alpha1.Policy {
	order := slices.Clone(names)
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	weights := map[string]int64{}
	for _, name := range order {
		weights[name] = random.Int64N(3)
	}
	weights[order[0]]++
	policy := pick(random, fixture.Priority(namespace, 0, order...), fixture.Proportional(namespace, 0, weights)).Spec.Policy
	policy.Easing = pick(random, fixture.Easing("25%", "0"), fixture.Easing("3", "0"), fixture.Easing("0", "25%"), fixture.Easing("50%", "1"))
	return policy
}

// change gives a Balancer a new demand, a new policy or both.
func (s *soak) change(random *rand.Rand) {
	i := random.IntN(*balancers)
	fresh, which := randomBalancer(random, i), random.IntN(3)
	s.eventually("change "+fresh.Name, func() error {
		b := &v1alpha1.Balancer{}
		if err := s.cluster.Client.Get(s.ctx, client.ObjectKeyFromObject(fresh), b); err != nil {
			return err
		}
		before := b.DeepCopy()
		if which != 0 {
			b.Spec.Replicas = fresh.Spec.Replicas
		}
		if which != 1 {
			b.Spec.Policy = fresh.Spec.Policy
		}
		return s.cluster.Client.Patch(s.ctx, b, client.MergeFrom(before))
	})
}

// createTarget labels the target's pods apart from those of any earlier target of its name.
func (s *soak) createTarget(name string, replicas int32) {
	s.lives[name]++
	workload := fixture.Target{Namespace: namespace, Name: s.podsOf(name), Replicas: replicas}
	var object client.Object = workload.Deployment()
	if isWidget(name) {
		// The pods come second, so that the observer knows whose they are.
		defer s.create(workload.ReplicaSet())
		object = widget(map[string]any{"spec": map[string]any{"replicas": int64(replicas)}})
	}
	object.SetName(name)
	object.SetLabels(map[string]string{podsLabel: workload.Name})
	s.create(object)
}

func (s *soak) deleteTarget(name string) {
	workload := fixture.Target{Namespace: namespace, Name: name}
	if !isWidget(name) {
		s.delete(workload.Deployment())
		return
	}
	object := widget(nil)
	object.SetName(name)
	s.delete(object)
	workload.Name = s.podsOf(name)
	s.delete(workload.ReplicaSet())
}

func (s *soak) podsOf(name string) string { return fmt.Sprintf("%s%d", name, s.lives[name]) }

func widget(content map[string]any) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(widgetKind)
	u.SetNamespace(namespace)
	return u
}

// operateWidgets passes each Widget's size down to its ReplicaSet, and the status up. The next call mends any failure.
func (s *soak) operateWidgets(ctx context.Context) {
	c, list := s.cluster.Client, &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(widgetKind)
	_ = c.List(ctx, list, client.InNamespace(namespace))
	for _, w := range list.Items {
		set := &appsv1.ReplicaSet{}
		if c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: w.GetLabels()[podsLabel]}, set) != nil {
			continue
		}
		if n := number(&w, "spec", "replicas"); n != int(*set.Spec.Replicas) {
			_ = c.Patch(ctx, set, merge(`{"spec": {"replicas": %d}}`, n))
		}
		_, reported := w.Object["status"]
		if !reported || number(&w, "status", "replicas") != int(set.Status.Replicas) || number(&w, "status", "readyReplicas") != int(set.Status.ReadyReplicas) {
			_ = c.Status().Patch(ctx, &w, merge(`{"metadata": {"resourceVersion": %q}, "status": {"selector": %q, "replicas": %d, "readyReplicas": %d}}`,
				w.GetResourceVersion(), podsLabel+"="+set.Name, set.Status.Replicas, set.Status.ReadyReplicas))
		}
	}
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (s *soak) create(object client.Object) {
	s.eventually("create "+object.GetName(), func() error { return client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx, object)) })
}

func (s *soak) delete(object client.Object) {
	s.eventually("delete "+object.GetName(), func() error { return client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx, object)) })
}

func (s *soak) kubectl(args ...string) {
	s.eventually("run kubectl", func() error {
		_, err := s.cluster.Kubectl(s.ctx, args...)
		return err
	})
}
