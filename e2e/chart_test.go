package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/jsonpath"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const productionValues = "testdata/values-production.yaml"

func forCharts(t *testing.T) *scenario {
	t.Parallel()
	return &scenario{T: t, ctx: t.Context(), cluster: shared, ns: "default"}
}

func TestInstallsAgree(t *testing.T) {
	s := forCharts(t)
	for folder, values := range map[string]string{"install": "watchNamespace=", "single-namespace": "watchNamespace=default"} {
		kustomized := s.manifests(s.kubectl("kustomize", cluster.Path("config", folder)))
		charted := s.manifests(s.helm("template", "evenkeel", chartPath, "--no-hooks", "--namespace", cluster.ControllerNamespace, "--set", values))
		delete(kustomized, "Namespace/"+cluster.ControllerNamespace) // Helm makes its own.
		for _, object := range charted {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
		}
		if diff := cmp.Diff(kustomized, charted); diff != "" || len(charted) == 0 {
			t.Errorf("config/%s (-) and the chart (+) differ:\n%s", folder, diff)
		}
		for _, name := range []string{"CustomResourceDefinition/balancerpolicies.balancer.x-k8s.io", "ClusterRoleBinding/evenkeel-policies"} {
			if _, has := charted[name]; has != (folder == "install") {
				t.Errorf("config/%s has %s: %t", folder, name, has)
			}
		}
	}
}

// Only the webhook checks who sets an overlay.
func TestChartGrantsWritingPodsOnlyWithTheWebhook(t *testing.T) {
	s := forCharts(t)
	for values, want := range map[string]bool{
		"webhook=true": true, "webhook=false": false, "webhook.enabled=false": false, "writeDeployments=false": false,
		"webhook=false,writeDeployments=true": true, "writePods=false": false, "webhook=false,writePods=true": true,
	} {
		if _, have := s.manifests(s.helm("template", "evenkeel", chartPath, "--set", values))["ClusterRoleBinding/evenkeel-pods"]; have != want {
			t.Errorf("%s: want the grant %t, have %t", values, want, have)
		}
	}
}

// expectFields takes "Kind/name JSONPATH" for each wanted value.
func (s *scenario) expectFields(rendered string, want map[string]string) {
	s.Helper()
	objects := s.manifests(rendered)
	for where, value := range want {
		name, path, _ := strings.Cut(where, " ")
		query := jsonpath.New("").AllowMissingKeys(true)
		s.must(query.Parse(path))
		var have strings.Builder
		if object := objects[name]; object != nil {
			s.must(query.Execute(&have, object.Object))
		}
		if have.String() != value {
			s.Errorf("%s: want %q, have %q", where, value, &have)
		}
	}
}

func TestChartTakesProductionValues(t *testing.T) {
	s := forCharts(t)
	const pod = "Deployment/keel-controller {.spec.template"
	s.expectFields(s.helm("template", "platform", chartPath, "-n", "elsewhere", "-f", productionValues), map[string]string{
		pod + ".spec.containers[0]['image','imagePullPolicy']}":                              "registry.example.com/evenkeel:v1@sha256:" + strings.Repeat("ab", 32) + " Always",
		pod + ".metadata.labels}":                                                            `{"app.kubernetes.io/instance":"platform","app.kubernetes.io/name":"evenkeel","team":"platform","tier":"control"}`,
		pod + ".metadata.annotations.*}":                                                     "true",
		pod + ".spec['serviceAccountName','hostNetwork','dnsPolicy']}":                       "keeper true ClusterFirstWithHostNet",
		pod + ".spec.affinity..values[0]}":                                                   "spot",
		pod + ".spec.topologySpreadConstraints[*].labelSelector.matchLabels}":                `{"app.kubernetes.io/instance":"platform","app.kubernetes.io/name":"evenkeel"}`,
		pod + ".spec.containers[0].ports[*].containerPort}":                                  "10262 10261 10260",
		pod + ".spec.containers[0].args[2:8]}":                                               "--health-probe-bind-address=:10262 --metrics-bind-address=:10261 --webhook-bind-address=:10260 --webhook-namespace=default --webhook-name=keel-webhook --webhook-secret=keel-webhook-tls",
		pod + ".spec.containers[0].env[0].value}":                                            "400MiB",
		pod + ".spec.containers[0].securityContext.readOnlyRootFilesystem}":                  "false",
		pod + ".spec.securityContext['fsGroup','runAsNonRoot']}":                             "65532 true",
		"Deployment/keel-controller {.spec.revisionHistoryLimit} {..maxUnavailable}":         "0 1",
		"ServiceAccount/keeper {.metadata.namespace} {.metadata.annotations}":                `default {"example.com/owner":"platform: on call","example.com/role":"keel"}`,
		"ClusterRoleBinding/keel-controller {.subjects[0]['name','namespace']}":              "keeper default",
		"PodDisruptionBudget/keel-controller {.spec['minAvailable','maxUnavailable']}":       "50%",
		"Certificate/keel-webhook {.spec.secretName} {.spec.dnsNames[0]} {..issuerRef.name}": "keel-webhook-tls keel-webhook.default.svc keel-ca",
		"ValidatingWebhookConfiguration/keel-webhook {.metadata.annotations}":                `{"admissions.enforcer/disabled":"true","cert-manager.io/inject-ca-from":"default/keel-webhook","example.com/owner":"platform: on call"}`,
		"ResourceQuota/keel-critical-pods {.metadata.namespace} {..scopeName} {..values[0]}": "default PriorityClass system-cluster-critical",
		"Secret/keel-webhook {.kind}":                                                        "",
		"ClusterRole/keel-webhook-ca {.kind}":                                                "",
		"ServiceMonitor/keel {.metadata.labels.release} {..interval} {..credentials.name}":   "prometheus 1m keel-scraper",
		"PrometheusRule/keel {..rules[0].alert}":                                             "BalancerShort",
		"ConfigMap/keel-dashboard {.metadata.namespace} {..grafana_dashboard}":               "kube-public 1",
		"ConfigMap/proxy {.data.NOTE}":                                                       "{{ stays }}",
	})
}

func TestChartImages(t *testing.T) {
	s := forCharts(t)
	digest := "sha256:" + strings.Repeat("0", 64)
	for values, want := range map[string]string{"image=a/b:c": "a/b:c", "image.repository=a": "a:dev", "image.tag=20260101": "evenkeel:20260101", "image.digest=" + digest: "evenkeel@" + digest} {
		s.expectFields(s.helm("template", "a", chartPath, "--set", values, "-s", "templates/controller.yaml"), map[string]string{"Deployment/a-controller {..image}": want})
	}
}

func TestChartNamesABadValue(t *testing.T) {
	s := forCharts(t)
	for values, want := range map[string]string{
		"webhook.prot=1":              "prot",
		"webhook.port=70000":          "/webhook/port",
		"serviceAccount.create=false": "serviceAccount.name is required",
		"podDisruptionBudget.minAvailable=1,podDisruptionBudget.maxUnavailable=1": "not both",
		"prometheusRule.enabled=true,prometheusRule.disabled={Typo}":              "there is no alert Typo",
	} {
		if _, err := s.tryHelm("template", "a", chartPath, "--set", values); err == nil || !strings.Contains(strings.SplitN(err.Error(), "Error", 2)[1], want) {
			t.Errorf("%s: want a refusal with %q, have %v", values, want, err)
		}
	}
}

// An upgrade with --reuse-values renders the chart with the earlier chart's defaults in place of its own.
func TestChartTakesTheValuesOfItsFirstVersion(t *testing.T) {
	s := forCharts(t)
	const earlier = "testdata/values-0.1.0.yaml"
	reused := t.TempDir()
	text, err := os.ReadFile(earlier)
	s.must(err)
	s.must(os.CopyFS(reused, os.DirFS(chartPath)))
	s.must(os.WriteFile(filepath.Join(reused, "values.yaml"), text, 0o600))
	want := s.manifests(s.helm("template", "a", chartPath))
	for _, args := range [][]string{{reused}, {chartPath, "-f", earlier}} {
		if diff := cmp.Diff(want, s.manifests(s.helm(append([]string{"template", "a"}, args...)...))); diff != "" {
			t.Errorf("%v:\n%s", args, diff)
		}
	}
}

func TestChartAsASubchart(t *testing.T) {
	s := forCharts(t)
	parent := t.TempDir()
	s.must(os.CopyFS(filepath.Join(parent, "charts", "evenkeel"), os.DirFS(chartPath)))
	for name, text := range map[string]string{
		"Chart.yaml":  "{apiVersion: v2, name: platform, version: 1.0.0, dependencies: [{name: evenkeel, version: '*', condition: evenkeel.enabled}]}",
		"values.yaml": "{global: {cluster: one}, evenkeel: {enabled: true, fullnameOverride: keel, image: {tag: v2}, dashboard: {enabled: true}}}",
	} {
		s.must(os.WriteFile(filepath.Join(parent, name), []byte(text), 0o600))
	}
	s.expectFields(s.helm("template", "platform", parent), map[string]string{
		"Deployment/keel-controller {..image}":                         "evenkeel:v2",
		"CustomResourceDefinition/balancers.balancer.x-k8s.io {.kind}": "CustomResourceDefinition",
		"ConfigMap/keel-dashboard {.kind}":                             "ConfigMap",
	})
	if objects := s.manifests(s.helm("template", "platform", parent, "--set", "evenkeel.enabled=false")); len(objects) > 0 {
		t.Errorf("want nothing when it is not enabled, have %d objects", len(objects))
	}
}

// expectOutsideCertificate upgrades a release to cert-manager, and plays that: it issues a certificate, and then another.
func (s *scenario) expectOutsideCertificate(old *installation, install func(values string)) {
	s.standInFor("cert-manager.io/v1", "Issuer", "Certificate")
	s.standInFor("monitoring.coreos.com/v1", "ServiceMonitor", "PrometheusRule")
	_, err := s.cluster.KubectlWithInput(s.ctx, s.helm("template", "a", chartPath, "-f", productionValues, "--set", "installCRDs=false"), "apply", "--dry-run=server", "--validate=strict", "-f", "-")
	s.must(err)

	s.must(old.processes[0].Kill())
	s.admin("-n", old.namespace, "delete", "lease/evenkeel", "service/"+old.name+"-webhook", "validatingwebhookconfiguration/"+old.name+"-webhook")
	install("certManager.enabled=true,webhook.port=10260,serviceAccount.name=keeper")
	host := s.admin("-n", old.namespace, "get", "certificate/"+old.name+"-webhook", "-o", "jsonpath={.spec.dnsNames[0]}")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: old.namespace, Name: old.name + "-webhook-tls"}}
	s.must(s.cluster.Client.Create(s.ctx, secret))
	issue := func() (chain []byte) {
		chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		s.must(err)
		secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}
		s.must(s.cluster.Client.Update(s.ctx, secret))
		s.admin("patch", "validatingwebhookconfiguration", old.name+"-webhook", "--type=json", "-p",
			fmt.Sprintf(`[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`, base64.StdEncoding.EncodeToString(chain)))
		return chain
	}
	issue()
	r := s.launch(old.namespace, old.name, 1)
	r.routeWebhook()
	rival := fixture.Priority(s.ns, 1, "web-spot")
	rival.Name = "rival"
	s.awaitRefusal(rival, nil, "already a target")
	renewed := issue()
	s.eventually(func() error {
		_, served, err := cert.GetServingCertificates(fmt.Sprint("127.0.0.1:", r.ports["webhook"]), host)
		if err == nil && !bytes.HasPrefix(renewed, served[0]) {
			return errors.New("the webhook still serves the first certificate")
		}
		return err
	})
	s.awaitRefusal(rival, nil, "already a target")
}
