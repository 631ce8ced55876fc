package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func testMakeCluster(t *testing.T) {
	const name = "playground"
	s := &scenario{T: t, ctx: t.Context(), ns: "default"}
	t.Cleanup(func() { s.must(cluster.Delete(name)) })
	out, err := exec.CommandContext(s.ctx, "go", "run", "./cmd/cluster", "-name", name, "up").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "The cluster is up") || strings.Contains(string(out), `{"`) {
		t.Fatalf("want success in plain words, have %v:\n%s", err, out)
	}
	s.cluster, err = cluster.Attach(name, cluster.Path(".build", "clusters", name, "kubeconfig"))
	s.must(err)

	s.followTasks()

	// The last page has left the Balancer web.
	rival := fixture.Priority(s.ns, 1, "web-spot")
	rival.Name = "rival"
	s.awaitRefusal(rival, nil, "already a target of Balancer web")

	// Any other address would have come from a route, which a machine need not have.
	if api := s.admin("get", "--raw", "/api"); !strings.Contains(api, `"serverAddress":"127.0.0.1:`) {
		t.Errorf("want the API server to advertise loopback, have %s", api)
	}
}
