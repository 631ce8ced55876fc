package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// Some Balancers follow a Deployment, and spread it over pools. Every second Deployment has a pool on spot, and
// is scaled and rolled out. The others are steady: only Evenkeel replaces their pods, so it answers for every loss.
// Those have a budget and a hard spread, and their pods are protected while they are young.

const (
	poolsNamespace = "pools"
	steadySize     = 4
	steadySurge    = 2
	protectedFor   = 6 * time.Second
	poolLabel      = "balancer.x-k8s.io/target"
	standbyLabel   = "balancer.x-k8s.io/standby"
	anyPool        = "balancer.x-k8s.io/any-pool"
	doNotDisrupt   = "karpenter.sh/do-not-disrupt"
)

func workloads() int            { return (*balancers + 2) / 3 }
func workloadName(i int) string { return fmt.Sprint("w", i) }
func isSteady(i int) bool       { return i%2 == 1 }

func (s *soak) poolBalancer(random *rand.Rand, i int) *v1alpha1.Balancer {
	b := fixture.Priority(poolsNamespace, 0)
	b.Name, b.Spec = workloadName(i), v1alpha1.BalancerSpec{
		WorkloadRef: &v1alpha1.WorkloadReference{Name: workloadName(i)}, Policy: randomRule(random, []string{"left", "right"}),
		Targets: []v1alpha1.Target{
			{Name: "left", Overlay: &v1alpha1.Overlay{NodeSelector: fixture.NodeSelector("soak"), Labels: map[string]string{"side": "left"}}},
			{Name: "right", Overlay: &v1alpha1.Overlay{NodeSelector: fixture.NodeSelector("soak")}},
		},
	}
	if b.Spec.Policy.Easing = fixture.Easing(fmt.Sprint(steadySurge), "0"); !isSteady(i) {
		b.Spec.Targets[0].Overlay, b.Spec.Evacuation = s.spot.Overlay(), &v1alpha1.Evacuation{ReplaceIn: v1alpha1.ReplaceInOtherTargets}
		b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 6, UnschedulableTimeoutSeconds: new(int32(1))}
	}
	return b
}

func (s *soak) createWorkloads() {
	s.must(s.cluster.EnsureNamespace(s.ctx, poolsNamespace))
	for i := range workloads() {
		s.observer.workloads[workloadName(i)] = newWorkloadLedger(isSteady(i))
		d := fixture.Target{Namespace: poolsNamespace, Name: workloadName(i), Replicas: steadySize}.Deployment()
		if isSteady(i) {
			s.guard(d)
		}
		s.create(d)
	}
	for i := range policed {
		s.observer.workloads[policedName(i)] = newWorkloadLedger(true)
		s.create(fixture.Service(policyName, poolsNamespace, policedName(i), steadySize))
	}
}

func (s *soak) guard(d *appsv1.Deployment) {
	metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, doNotDisrupt, protectedFor.String())
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: d.Spec.Selector, NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor),
	}}
	s.create(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: d.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1))},
	})
}

// changeWorkload may also delete its Balancer in the middle of a move, and make another.
func (s *soak) changeWorkload(random *rand.Rand) {
	i := random.IntN(workloads())
	b, d := s.poolBalancer(random, i), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: poolsNamespace, Name: workloadName(i)}}
	patch := func(p client.Patch) {
		s.eventually("change "+d.Name, func() error { return s.cluster.Client.Patch(s.ctx, d, p) })
	}
	switch which := random.IntN(8); {
	case which == 0:
		s.delete(b.DeepCopy())
		s.create(b)
	case which <= 2 && !isSteady(i):
		patch(merge(`{"spec": {"replicas": %d}}`, randomDemand(random)))
	case which == 3 && !isSteady(i):
		patch(merge(`{"spec": {"template": {"metadata": {"annotations": {"release": "%d"}}}}}`, random.Int()))
	default:
		s.edit(client.ObjectKeyFromObject(b), func(spec *v1alpha1.BalancerSpec) { spec.Policy = b.Spec.Policy })
	}
}

// spread returns an error unless a workload has just its own pods, all available and split as its policy says.
func (s *soak) spread(b *v1alpha1.Balancer) error {
	d := &appsv1.Deployment{}
	if err := s.cluster.Client.Get(s.ctx, client.ObjectKeyFromObject(b), d); err != nil {
		return err
	}
	if slices.ContainsFunc(d.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "evenkeel" }) || b.Spec.Replicas != nil {
		return fmt.Errorf("a spec was written: %v", d.ManagedFields)
	}
	sized, want := b.DeepCopy(), map[podState]int{}
	sized.Spec.Replicas = d.Spec.Replicas
	for i, goal := range limits(sized).Goals {
		if goal > 0 {
			want[podState{pool: b.Spec.Targets[i].Name, available: true}] = int(goal)
		}
	}
	s.observer.mu.Lock()
	defer s.observer.mu.Unlock()
	have := map[podState]int{}
	for _, state := range s.observer.workloads[b.Name].pods {
		have[state]++
	}
	if !maps.Equal(have, want) || meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionFallbackActive) {
		return fmt.Errorf("want the pods %+v, have %+v", want, have)
	}
	return nil
}
