package e2e

import (
	"fmt"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
)

func claimMetadata(a *arena) {
	const roster = `{"players": ["Zoë", "$(id)"]}` + "\n"
	a.fromZero()
	a.claim("match", func(spec *v1alpha1.ReplicaClaimSpec) {
		spec.Metadata = &v1alpha1.ServerMetadata{
			Labels:      map[string]v1alpha1.LabelValue{"example.com/mode": "duel", "agones.dev/sdk-open": ""},
			Annotations: map[string]string{"roster": roster},
		}
	})
	name := a.awaitServerOf("match")
	server := a.History().Server(name)
	if _, open := server.Labels["agones.dev/sdk-open"]; !open || server.Labels["example.com/mode"] != "duel" || server.Annotations["roster"] != roster {
		a.Errorf("the server has the labels %v and the annotations %v", server.Labels, server.Annotations)
	}

	for _, bad := range []struct{ metadata, field, cause string }{
		{`labels: {"game mode": duel}`, "spec.metadata.labels", "each key must be"},
		{`labels: {` + strings.Repeat("a", 64) + `: duel}`, "spec.metadata.labels", "at most 63"},
		{`labels: {mode: "one on one"}`, "spec.metadata.labels.mode", "should match"},
		{`labels: {` + agones.FleetLabel + `: other}`, "spec.metadata.labels", "belong to the controllers"},
		{`labels: {` + v1alpha1.ClaimLabel + `: other}`, "spec.metadata.labels", "belong to the controllers"},
		{`annotations: {agones.dev/ready-container-id: x}`, "spec.metadata.annotations", "belong to the controllers"},
		{`annotations: {roster: ` + strings.Repeat("a", 60001) + `}`, "spec.metadata.annotations", "at most 60000"},
	} {
		out, err := a.tryKubectl(fmt.Sprintf(`{apiVersion: balancer.x-k8s.io/v1alpha1, kind: ReplicaClaim, metadata: {name: bad},
  spec: {balancerName: arena, metadata: {%s}}}`, bad.metadata), "create", "-f", "-")
		if err == nil || !mentions(out, bad.field, bad.cause) {
			a.Errorf("%.80s: want a refusal that names %s and says %q, have %.500s", bad.metadata, bad.field, bad.cause, out)
		}
	}
}
