package e2e

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func patched(b *v1alpha1.Balancer, patch string) *v1alpha1.Balancer {
	b = b.DeepCopy()
	b.Spec.Targets[1].Overlay.Patch = &runtime.RawExtension{Raw: []byte(patch)}
	return b
}

func TestWebhookRefusesBadOverlays(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		b, _ := s.twoToOne()
		s.awaitWarning(b, "spec.workloadRef", "does not exist yet")
		s.ownDeployment(0)
		s.awaitAdmission(b)
		s.awaitAdmission(patched(b, `{"spec": {"containers": [{"name": "app", "env": [{"name": "GONE", "$patch": "delete"}]}]}}`))

		for patch, cause := range map[string]string{
			`{"metadata": {"labels": {"app": "other"}}}`:                      "out of the selector",
			`{"metadata": {"labels": {"$patch": "replace", "app": "web"}}}`:   "out of the selector",
			`{"spec": {"template": {"spec": {}}}}`:                            `unknown field "spec.template"`,
			`{"spec": {"containers": [{"image": "other"}]}}`:                  "merge key: name",
			`{"spec": {"containers": [{"name": "typo", "workingDir": "/"}]}}`: "image: Required value",
			`{"spec": {"overhead": {"cpu": "1e-100000000"}}}`:                 "exponent",
			`{"spec": {"nodeSelector": {"$ptach": "replace"}}}`:               "$ptach",
			`{"spec": {"nodeName": "chosen"}}`:                                "nodeName",
			`{"spec": {"restartPolicy": "Never"}}`:                            "restartPolicy",
		} {
			s.awaitRefusal(patched(b, patch), nil, "spec.targets[1].overlay", cause)
		}
	})
}

func TestWebhookKeepsOverlaysFromWhoMayNotUpdateTheWorkload(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		s.ownDeployment(0)
		s.deployment("other", 0)
		b, _ := s.twoToOne()
		b.Spec.Replicas = new(int32(0))
		grant := func(role string, flags ...string) {
			s.kubectl(append([]string{"create", "role", role}, flags...)...)
			s.kubectl("create", "rolebinding", role, "--role", role, "--user=developer")
		}
		developer := []string{"--as", "developer"}
		grant("balancers", "--verb=*", "--resource=balancers")
		grant("scale", "--verb=patch", "--resource=deployments/scale")
		grant("create", "--verb=get,create", "--resource=deployments")
		s.awaitRefusal(b, developer, "spec.workloadRef", "may not update Deployment")
		// An overlay is not even parsed.
		s.awaitRefusal(patched(b, `{"spec": {"typo": 1}}`), developer, "may not update Deployment")

		s.create(b.DeepCopy())
		changed := func(change func(*v1alpha1.BalancerSpec)) *v1alpha1.Balancer {
			b := b.DeepCopy()
			change(&b.Spec)
			return b
		}
		s.awaitAdmission(changed(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].MaxReplicas = new(int64(3)) }), developer...)
		evil := patched(b, `{"spec": {"containers": [{"name": "app", "image": "chosen"}]}}`)
		for _, attempt := range []*v1alpha1.Balancer{
			evil,
			changed(func(spec *v1alpha1.BalancerSpec) { spec.WorkloadRef.Name = "other" }),
			changed(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].Overlay.Labels = map[string]string{"admin": "true"} }),
			changed(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].Overlay = spec.Targets[1].Overlay }),
			changed(func(spec *v1alpha1.BalancerSpec) {
				spec.Targets = append(spec.Targets, v1alpha1.Target{Name: "more", Overlay: &v1alpha1.Overlay{}})
			}),
		} {
			s.awaitRefusal(attempt, developer, "may not update Deployment")
		}

		grant("update", "--verb=update", "--resource=deployments", "--resource-name=web")
		s.awaitAdmission(evil, developer...)
	})
}
