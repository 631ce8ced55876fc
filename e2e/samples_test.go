package e2e

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

func testSamples(s *scenario) {
	s.must(s.cluster.Install(s.ctx))
	s.admin("delete", "validatingwebhookconfiguration", cluster.WebhookName, "--ignore-not-found")
	_, err := s.cluster.StartController(s.ctx, cluster.ControllerOptions{})
	s.must(err)
	s.standInFor("keda.sh/v1alpha1", "ScaledObject")
	s.standInFor("argoproj.io/v1alpha1", "Application", "Rollout")
	s.standInFor("kustomize.toolkit.fluxcd.io/v1", "Kustomization")
	s.must(s.cluster.EnsureNamespace(s.ctx, "argocd"))
	s.must(s.cluster.EnsureNamespace(s.ctx, "flux-system"))

	s.admin("label", "nodes", "--all", "karpenter.sh/capacity-type=spot")

	// A sample that names no namespace goes to the scenario's.
	s.admin("config", "set-context", "--current", "--namespace", s.ns)
	files, err := filepath.Glob(samplePath("*.yaml"))
	s.must(err)
	for _, file := range files {
		s.admin("apply", "--validate=strict", "--warnings-as-errors", "-f", file)
	}

	// The HPA has no metrics here, so it takes web from 10 to its minimum.
	s.settle(sizes{"web-spot": 12, "web-on-demand": 0, "api-a": 6, "api-b": 3, "api-c": 3, "worker": 10, "shop": 12})
	s.kubectl("wait", "balancers", "--all", "--for=condition=Ready", "--timeout="+patience.String())
	s.kubectl("wait", "balancer/worker", "--for=condition=HeldAtMinimum", "--timeout="+patience.String())
	s.expectAccess(cluster.ControllerUser, "watch rollouts.argoproj.io", "yes")
	s.expectAccess(cluster.ControllerUser, "update rollouts.argoproj.io --subresource=scale", "yes")

	// What the other tools' samples refer to exists.
	for object, references := range map[string]string{
		"scaledobject/worker":              "{.spec.scaleTargetRef.kind}/{.spec.scaleTargetRef.name}",
		"application/web -n argocd":        "{range .spec.ignoreDifferences[*]}{.kind}.{.group}/{.name} {end}",
		"kustomization/web -n flux-system": "{range .spec.healthChecks[*]}{.kind}/{.name} {end}",
	} {
		names := s.admin(append([]string{"get", "-o", "jsonpath=" + references}, strings.Fields(object)...)...)
		s.kubectl(append([]string{"get"}, strings.Fields(names)...)...)
	}
}

func samplePath(name string) string { return cluster.Path("config", "samples", name) }

// standInFor installs CRDs that accept any content, for other projects' kinds.
func (s *scenario) standInFor(apiVersion string, kinds ...string) {
	s.Helper()
	group, version, _ := strings.Cut(apiVersion, "/")
	for _, kind := range kinds {
		s.apply(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]ss, kind: %[3]s}
  versions:
  - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
			strings.ToLower(kind), group, kind, version))
	}
	s.admin("wait", "--for=condition=Established", "crd", "--all")
}
