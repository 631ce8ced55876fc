package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// The policy also picks the Deployments of a tenant, who comes first by name and whose quota is used up, so that none of its moves ever ends.
// The policy's other Deployments must get each template all the same, and reach their goals.
const (
	tenantNamespace = "aaa"
	tenantServices  = 3
	// tenantsPatch must reach no Deployment through the controller's own writes.
	tenantsPatch = "tenants-patch"
)

func tenantService(i int) *appsv1.Deployment {
	return fixture.Service(policyName, tenantNamespace, fmt.Sprint("t", i), 1)
}

func (s *soak) moveTenantIn() {
	s.must(s.cluster.EnsureNamespace(s.ctx, tenantNamespace))
	s.create(&corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenantNamespace, Name: "pods"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(tenantServices, resource.DecimalSI)}},
	})
	for i := range tenantServices {
		d := tenantService(i)
		for n := range 300 * i {
			d.Spec.Template.Spec.Tolerations = append(d.Spec.Template.Spec.Tolerations, corev1.Toleration{Key: fmt.Sprint(strings.Repeat("x", 50), n), Operator: corev1.TolerationOpExists})
		}
		s.create(d)
	}
}

// misbehave does one of the things that the tenant has a right to.
func (s *soak) misbehave(random *rand.Rand) {
	d := tenantService(random.IntN(tenantServices))
	patch := func(o client.Object, p client.Patch) {
		s.eventually("change "+o.GetName(), func() error { return client.IgnoreNotFound(s.cluster.Client.Patch(s.ctx, o, p)) })
	}
	switch random.IntN(4) {
	case 0:
		s.delete(&v1alpha1.Balancer{ObjectMeta: d.ObjectMeta})
	case 1:
		s.edit(client.ObjectKeyFromObject(d), func(spec *v1alpha1.BalancerSpec) {
			spec.WorkloadRef.Name, spec.Targets[0].Overlay.Patch = "own", &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "yes"}}}`, tenantsPatch)}
		})
	case 2:
		patch(d, merge(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.OverridesAnnotation, pick(random,
			"evacuation: {holdSeconds: 86400}", "policy: {easing: {progressDeadlineSeconds: 999999}}", "policy: {fallback: {startupTimeoutSeconds: 999999}}", "targets: []", "{")))
	default:
		// It gives its pods the marks of a pool that may be on trial.
		var pods corev1.PodList
		s.eventually("list the tenant's pods", func() error { return s.cluster.Client.List(s.ctx, &pods, client.InNamespace(tenantNamespace)) })
		t := s.randomPolicy(random).Spec.Template.Spec.Targets[0]
		for i := range pods.Items {
			patch(&pods.Items[i], merge(`{"metadata": {"labels": {%q: %q}, "annotations": {%q: %q}}}`, poolLabel, t.Name, overlay.DigestAnnotation, overlay.Digest(overlay.Encode(t.Overlay))))
		}
	}
}

// tenantContained returns an error if one of the tenant's Deployments is under its patch.
func tenantContained(b *v1alpha1.Balancer) error {
	if strings.Contains(overlay.Encode(b.Spec.Targets[0].Overlay), tenantsPatch) {
		return fmt.Errorf("the patch for another Deployment is in the Balancer of %s", b.Spec.WorkloadRef.Name)
	}
	return nil
}
