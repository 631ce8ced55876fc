package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func testMigration(t *testing.T) {
	s := newScenario(t, emptyCluster(t, "migration"))
	s.admin("apply", "-f", cluster.Path("e2e", "testdata", "upstream-crd.yaml"))
	s.admin("wait", "--for=condition=Established", "crd", "--all")

	// Each Balancer has two targets, NAME-a and NAME-b, sized as upstream left them.
	stored := []struct {
		name, boundsOfA, policy string
		a, b                    int32
		fault                   string // what Balancing=False must name
	}{
		{name: "priority", boundsOfA: "minReplicas: 1, maxReplicas: 7", a: 7, b: 3,
			policy: "policyName: priority, priorities: {targetOrder: [a, b]}, fallback: {startupTimeoutSeconds: 180}"},
		{name: "proportional", a: 7, b: 3, policy: "policyName: proportional, proportions: {targetProportions: {a: 2, b: 1}}"},
		{name: "inverted", boundsOfA: "minReplicas: 3, maxReplicas: 1", a: 1, b: 2, fault: "minReplicas",
			policy: "policyName: priority, priorities: {targetOrder: [a, b]}"},
		{name: "misnamed", a: 1, b: 2, fault: "policyName", policy: "policyName: fastest"},
	}
	want := sizes{}
	for _, b := range stored {
		for name, replicas := range map[string]int32{b.name + "-a": b.a, b.name + "-b": b.b} {
			s.create(fixture.Target{Name: name, Replicas: replicas}.Deployment())
			want[name] = int(replicas)
		}
		s.apply(fmt.Sprintf(`
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: %[1]s}
spec:
  replicas: 10
  selector: {matchExpressions: [{key: target, operator: In, values: [%[1]s-a, %[1]s-b]}]}
  targets:
  - {name: a, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s-a}, %[2]s}
  - {name: b, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s-b}}
  policy: {%[3]s}`, b.name, b.boundsOfA, b.policy))
		s.kubectl("patch", "balancer", b.name, "--subresource=status", "--type=merge", "-p", `{"status": {"replicas": 10, "selector": "app=web", "conditions": [
			{"type": "Balancing", "status": "True", "reason": "Completed", "message": "", "lastTransitionTime": "2024-01-01T00:00:00Z"}]}}`)
	}
	s.settle(want)
	replicas := func() string {
		return s.kubectl("get", "deployments,pods", "-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.generation} {.metadata.deletionTimestamp}{"\n"}{end}`)
	}
	before := replicas()

	s.admin("apply", "--server-side", "--force-conflicts", "-k", cluster.Path("config", "install"))
	r := s.launch(cluster.ControllerNamespace, "evenkeel", 1)
	r.routeWebhook()
	for _, b := range stored {
		if b.fault == "" {
			s.kubectl("wait", "balancer", b.name, "--for=condition=Ready", "--timeout="+patience.String())
			continue
		}
		s.kubectl("wait", "balancer", b.name, "--for=condition=Balancing=False", "--timeout="+patience.String())
		if row := s.kubectl("get", "balancer", b.name, "-o", "wide"); !strings.Contains(row, b.fault) {
			t.Errorf("want the message to name %s, have\n%s", b.fault, row)
		}
		// Nonsense that is already stored does not lock its object.
		s.kubectl("scale", "balancer", b.name, "--replicas=4")
		s.kubectl("label", "balancer", b.name, "migrated=true")
	}
	if after := replicas(); after != before {
		t.Fatalf("the migration touched targets or pods. Before:\n%s\nAfter:\n%s", before, after)
	}

	// Stored objects can be repaired, and their moves are now eased.
	s.mark()
	s.kubectl("patch", "balancer/priority", "--type=merge", "-p", `{"spec": {"policy": {"priorities": {"targetOrder": ["b", "a"]}}}}`)
	s.settle(sizes{"priority-a": 1, "priority-b": 9})
	s.expectBounds(26, 29)
	s.kubectl("patch", "balancer/inverted", "--type=json", "-p", `[{"op": "replace", "path": "/spec/targets/0/maxReplicas", "value": 3}]`)
	s.settle(sizes{"inverted-a": 3, "inverted-b": 1})

	// The way back keeps the Balancers, and they can be edited with no controller.
	s.must(r.processes[0].Kill())
	s.admin("delete", "validatingwebhookconfiguration", cluster.WebhookName)
	s.admin("replace", "-f", cluster.Path("e2e", "testdata", "upstream-crd.yaml"))
	s.kubectl("patch", "balancer/priority", "--type=merge", "-p", `{"spec": {"policy": {"priorities": {"targetOrder": ["a", "b"]}}}}`)
	if have := strings.Fields(s.kubectl("get", "balancers", "-o", "name")); len(have) != len(stored) {
		t.Errorf("want %d Balancers, have %v", len(stored), have)
	}
}
