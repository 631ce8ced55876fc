package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// A Balancer's number says what it has. Every third has a Widget, and every second has fallback and evacuation, with its first target on spot.
func hasWidget(i int) bool { return i%3 == 0 }
func isOnSpot(i int) bool  { return i%2 == 0 }
func hasGroups(i int) bool { return i%4 >= 2 }

// near is the group that has the first two targets.
const near = "near"

func nameOf(i int) string { return fmt.Sprint("b", i) }

func targetsOf(i int) []string {
	names := []string{nameOf(i) + "-a", nameOf(i) + "-b"}
	if hasGroups(i) {
		names = append(names, nameOf(i)+"-c")
	}
	if hasWidget(i) {
		names = append(names, nameOf(i)+"-w")
	}
	return names
}

func isWidget(name string) bool { return strings.HasSuffix(name, "-w") }

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomBalancer(random *rand.Rand, i int) *v1alpha1.Balancer {
	names := targetsOf(i)
	b := fixture.Priority(namespace, randomDemand(random), names...)
	b.Name, b.Spec.Policy = nameOf(i), randomRule(random, names)
	if hasGroups(i) {
		inner := randomRule(random, names[:2])
		b.Spec.Policy = randomRule(random, append([]string{near}, names[2:]...))
		b.Spec.Policy.Groups = []v1alpha1.Group{{Name: near, PolicyName: inner.PolicyName, Priorities: inner.Priorities, Proportions: inner.Proportions}}
	}
	b.Spec.Policy.Easing = pick(random, fixture.Easing("25%", "0"), fixture.Easing("3", "0"), fixture.Easing("0", "25%"), fixture.Easing("50%", "1"))
	if isOnSpot(i) {
		b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 6, UnschedulableTimeoutSeconds: new(int32(1))}
		b.Spec.Evacuation = &v1alpha1.Evacuation{ReplaceIn: []v1alpha1.ReplaceIn{v1alpha1.ReplaceInSameTarget, v1alpha1.ReplaceInOtherTargets}[i/4%2]}
		// A change keeps the targets, and so their prices.
		for n := range b.Spec.Targets {
			b.Spec.Targets[n].Price = fmt.Sprint(1 << (3 * n))
		}
		if random.IntN(3) == 0 {
			b.Spec.Policy.PolicyName, b.Spec.Policy.Priorities, b.Spec.Policy.Proportions, b.Spec.Policy.Groups = v1alpha1.PolicyCheapest, nil, nil, nil
		}
	}
	for i, name := range names {
		if isWidget(name) {
			b.Spec.Targets[i].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: widgetKind.GroupVersion().String(), Kind: widgetKind.Kind, Name: name}
		}
	}
	return b
}

func randomRule(random *rand.Rand, names []string) *v1alpha1.Policy {
	order := slices.Clone(names)
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	weights := map[string]int64{}
	for _, name := range order {
		weights[name] = random.Int64N(3)
	}
	weights[order[0]]++
	return pick(random, fixture.Priority(namespace, 0, order...), fixture.Proportional(namespace, 0, weights)).Spec.Policy
}

// populate creates the Balancers, over targets that are at rest.
func (s *soak) populate(number uint64) {
	random := rand.New(rand.NewPCG(*seed, number))
	for i := range *balancers {
		s.create(randomBalancer(random, i))
	}
	for i := range workloads() {
		s.create(s.poolBalancer(random, i))
	}
	s.create(arenaBalancer(random))
	s.create(s.randomPolicy(random))
	s.converge()
}

func (s *soak) depopulate() {
	s.endMatches()
	s.delete(&v1alpha1.BalancerPolicy{ObjectMeta: metav1.ObjectMeta{Name: policyName}})
	s.eventually("delete the Balancers", func() error {
		return errors.Join(s.cluster.Client.DeleteAllOf(s.ctx, &v1alpha1.Balancer{}, client.InNamespace(namespace)),
			s.cluster.Client.DeleteAllOf(s.ctx, &v1alpha1.Balancer{}, client.InNamespace(poolsNamespace)))
	})
}

// change gives a Balancer a new demand, a new policy or both.
func (s *soak) change(random *rand.Rand) {
	fresh, which := randomBalancer(random, random.IntN(*balancers)), random.IntN(3)
	s.edit(client.ObjectKeyFromObject(fresh), func(spec *v1alpha1.BalancerSpec) {
		if which != 0 {
			spec.Replicas = fresh.Spec.Replicas
		}
		if which != 1 {
			spec.Policy = fresh.Spec.Policy
		}
	})
}

// edit passes over a Balancer that a fault has deleted.
func (s *soak) edit(key client.ObjectKey, change func(*v1alpha1.BalancerSpec)) {
	s.eventually("change "+key.Name, func() error {
		b := &v1alpha1.Balancer{}
		if err := s.cluster.Client.Get(s.ctx, key, b); err != nil {
			return client.IgnoreNotFound(err)
		}
		before := b.DeepCopy()
		change(&b.Spec)
		return s.cluster.Client.Patch(s.ctx, b, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

func randomDemand(random *rand.Rand) int32 { return random.Int32N(9) }

// createTarget labels the target's pods apart from those of any earlier target of its name.
func (s *soak) createTarget(name string, replicas int32) {
	s.lives[name]++
	pods := fixture.Target{Namespace: namespace, Name: s.podsOf(name), Replicas: replicas}
	var i int
	if n, _ := fmt.Sscanf(name, "b%d", &i); n == 1 && isOnSpot(i) && name == targetsOf(i)[0] {
		pods.Pool = s.spot.Name
	}
	var object client.Object = pods.Deployment()
	if isWidget(name) {
		// The pods come second, so that the observer knows whose they are.
		defer s.create(pods.ReplicaSet())
		object = widget(map[string]any{"spec": map[string]any{"replicas": int64(replicas)}})
	}
	object.SetName(name)
	object.SetLabels(map[string]string{podsLabel: pods.Name})
	s.create(object)
}

func (s *soak) deleteTarget(name string) {
	pods := fixture.Target{Namespace: namespace, Name: name}
	if !isWidget(name) {
		s.delete(pods.Deployment())
		return
	}
	object := widget(nil)
	object.SetName(name)
	s.delete(object)
	pods.Name = s.podsOf(name)
	s.delete(pods.ReplicaSet())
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
