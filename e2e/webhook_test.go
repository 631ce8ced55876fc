package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// useWebhook puts the namespace under the webhook, and waits until that answers.
func (s *scenario) useWebhook() {
	s.Helper()
	s.kubectl("label", "namespace", s.ns, "webhook=on", "--overwrite")
	b := fixture.Priority(s.ns, 1, "nowhere")
	b.Name = "trial"
	s.eventually(func() error {
		if out, err := s.admit(b); err != nil || !strings.Contains(out, "Warning") {
			return fmt.Errorf("the webhook does not answer: %s", out)
		}
		return nil
	})
}

// admit sends a Balancer through admission without storing it.
func (s *scenario) admit(b *v1alpha1.Balancer, flags ...string) (string, error) {
	s.Helper()
	return s.tryKubectl(s.yamlOf(b), append([]string{"apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-"}, flags...)...)
}

// The webhook may read from a cache, so these three wait for the answer.

func (s *scenario) awaitRefusal(b *v1alpha1.Balancer, flags []string, words ...string) {
	s.Helper()
	s.eventually(func() error {
		out, err := s.admit(b, flags...)
		if err == nil || !mentions(out, words...) {
			return fmt.Errorf("want a refusal with %q, have: %s", words, out)
		}
		s.Log(strings.TrimSpace(out))
		return nil
	})
}

func (s *scenario) awaitWarning(b *v1alpha1.Balancer, words ...string) {
	s.Helper()
	s.eventually(func() error {
		out, err := s.admit(b)
		if warning, _, _ := strings.Cut(out, "\n"); err != nil || strings.Count(out, "Warning") != 1 || !mentions(warning, words...) {
			return fmt.Errorf("want it admitted with one warning with %q, have: %s", words, out)
		}
		s.Log(strings.TrimSpace(out))
		return nil
	})
}

func (s *scenario) awaitAdmission(b *v1alpha1.Balancer, flags ...string) {
	s.Helper()
	s.eventually(func() error {
		if out, err := s.admit(b, flags...); err != nil || strings.Contains(out, "Warning") {
			return fmt.Errorf("want it admitted with no warning, have: %s", out)
		}
		return nil
	})
}

func TestWebhookRefusesHeldTarget(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		holder := s.spotFirst(0)
		holder.Name = "holder"
		s.create(holder)
		s.deployment("reserve", 0)
		s.awaitRefusal(fixture.Priority(s.ns, 1, "reserve", "spot"), nil, "spec.targets[1]", "spot", "holder")

		s.kubectl("delete", "balancer", "holder")
		s.awaitAdmission(fixture.Priority(s.ns, 1, "reserve", "spot"))
	})
}

func TestWebhookRefusesCycle(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		over := func(name, target string) *v1alpha1.Balancer {
			b := fixture.Priority(s.ns, 0, target)
			b.Name = name
			b.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: b.APIVersion, Kind: b.Kind, Name: target}
			return b
		}
		s.awaitRefusal(over("itself", "itself"), nil, "spec.targets[0]", "cycle")
		s.create(over("first", "second"), over("second", "third"))
		s.awaitRefusal(over("third", "first"), nil, "spec.targets[0]", "cycle", "first", "second", "third")
	})
}

func TestWebhookRefusesTargetTheUserMayNotScale(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		both := s.spotFirst(0)
		developer := []string{"--as", "developer"}
		s.kubectl("create", "role", "balancers", "--verb=get,create,patch", "--resource=balancers")
		s.kubectl("create", "role", "spot", "--verb=update,patch", "--resource=deployments/scale", "--resource-name=spot")
		for _, role := range []string{"balancers", "spot"} {
			s.kubectl("create", "rolebinding", role, "--role", role, "--user=developer")
		}
		s.awaitAdmission(fixture.Priority(s.ns, 0, "spot"), developer...)
		s.awaitRefusal(both, developer, "spec.targets[1]", "developer", "ondemand")

		// Only targets that are being added are checked.
		s.create(both.DeepCopy())
		both.Spec.Policy.Priorities.TargetOrder = []string{"ondemand", "spot"}
		s.awaitAdmission(both, developer...)

		// Pointing a listed target at another object adds that object.
		s.deployment("reserve", 0)
		both.Spec.Targets[0].ScaleTargetRef.Name = "reserve"
		s.awaitRefusal(both, developer, "spec.targets[0]", "developer", "reserve")
	})
}

func TestWebhookWarns(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		sound := s.spotFirst(4)
		s.awaitAdmission(sound)

		s.awaitWarning(fixture.Priority(s.ns, 4, "spot", "later"), "later", "exist")

		narrow := sound.DeepCopy()
		narrow.Spec.Selector.MatchLabels["target"] = "spot"
		s.awaitWarning(narrow, "selector", "ondemand")

		partial := sound.DeepCopy()
		partial.Spec.Policy.Priorities.TargetOrder = []string{"spot"}
		s.awaitWarning(partial, "policy", "ondemand")

		idle := sound.DeepCopy()
		idle.Spec.Targets[0].StartupTimeoutSeconds = new(int32(900))
		s.awaitWarning(idle, "spot", "startupTimeoutSeconds has no effect")

		s.create(pinSpot("leftover"))
		s.awaitWarning(sound, "spot", "leftover")
	})
}

// The user may scale anything in the core group, and so may name a kind there that does not exist.
func TestWebhookAuthorizesAnEditInTwoSteps(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		s.deployment("web-db", 1)
		s.ownDeployment(0)
		s.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: developer}
rules:
- {apiGroups: [balancer.x-k8s.io], resources: [balancers], verbs: ["*"]}
- {apiGroups: ["", example.com], resources: ["*"], verbs: [patch]}
- {apiGroups: [apps], resources: [deployments], resourceNames: [web, later], verbs: [update]}`)
		s.kubectl("create", "rolebinding", "developer", "--role=developer", "--user=developer")
		const head, aim = "{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {name: web}, spec: {replicas: 0, selector: {}, ", "{apiVersion: apps/v1, kind: Deployment, name: web-db}"
		for _, c := range []struct{ rest, first string }{
			{"", "scaleTargetRef: {apiVersion: v1, kind: Deployment.apps, name: web-db}"},
			{"", "scaleTargetRef: {apiVersion: v1, kind: Deployment, name: web-db}"},
			{"", "scaleTargetRef: {apiVersion: example.com/v1, kind: Deployment, name: web-db}"},
			{"", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: later}"},
			{"workloadRef: {name: web}, ", "overlay: {}"},
		} {
			apply := func(target string) (string, error) {
				return s.tryKubectl(head+c.rest+"targets: [{name: db, "+target+"}]}}", "apply", "--as=developer", "-f", "-")
			}
			// The role takes a moment to count.
			s.eventually(func() error { _, err := apply(c.first); return err })
			second := "scaleTargetRef: " + aim
			if out, err := apply(second); err == nil || !mentions(out, "spec.targets[0].scaleTargetRef", "may not scale") {
				s.Errorf("after %s: want a refusal, have: %s", c.first, out)
			}
			s.kubectl("delete", "balancer", "web")
		}
		s.settle(sizes{"web-db": 1})
	})
}

func TestWebhookDownLeavesScaleWorking(t *testing.T) {
	runAlone(t, func(s *scenario) {
		s.useWebhook()
		s.start(s.spotFirst(0), sizes{"spot": 0})

		func() {
			s.must(s.controller.Kill())
			defer func() { s.must(s.controller.Start()) }()
			s.awaitRefusal(fixture.Priority(s.ns, 0, "ondemand", "spot"), nil, "failed calling webhook")
			s.kubectl("scale", "balancer", "web", "--replicas=3")
			s.kubectl("patch", "balancer", "web", "--subresource=status", "--type=merge", "-p", `{"status": {"replicas": 1}}`)
		}()
		s.settle(sizes{"spot": 3})
		s.useWebhook()
	})
}
