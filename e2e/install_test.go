package e2e

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func testKustomize(s *scenario) {
	install := func() { s.admin("apply", "-k", cluster.Path("config", "install")) }
	install()
	r := s.launch(cluster.ControllerNamespace, "evenkeel", 2)
	r.expectCertificateToSurvive(install)
	r.expectCertificateToSurvive(func() { s.admin("apply", "--server-side", "-k", cluster.Path("config", "install")) })
	s.admin("apply", "--dry-run=server", "-k", cluster.Path("config", "single-namespace"))

	r.routeWebhook()
	r.expectToServe()

	s.kubectl("create", "rolebinding", "reader", "--clusterrole=view", "--user=reader")
	s.kubectl("create", "rolebinding", "writer", "--clusterrole=edit", "--user=writer")
	for _, c := range []struct{ user, request, want string }{
		{"reader", "list balancers", "yes"},
		{"reader", "list replicaclaims", "yes"},
		{"reader", "create balancers", "no"},
		{"writer", "create balancers", "yes"},
		{"writer", "create replicaclaims", "yes"},
		{"writer", "patch balancers --subresource=scale", "yes"},
		{"writer", "update balancers --subresource=status", "no"},
		{cluster.ControllerUser, "update deployments --subresource=scale", "yes"},
		{cluster.ControllerUser, "update deployments", "no"},
		{cluster.ControllerUser, "create deployments", "no"},
		{cluster.ControllerUser, "delete deployments", "no"},
		{cluster.ControllerUser, "update statefulsets", "no"},
		{cluster.ControllerUser, "delete pods", "yes"},
		{cluster.ControllerUser, "create pods --subresource=exec", "no"},
		{cluster.ControllerUser, "watch nodes", "yes"},
		{cluster.ControllerUser, "patch nodes", "no"},
		{cluster.ControllerUser, "list secrets", "no"},
		{cluster.ControllerUser, "update validatingwebhookconfigurations/another", "no"},
		{cluster.ControllerUser, "update mutatingwebhookconfigurations/another", "no"},
	} {
		s.expectAccess(c.user, c.request, c.want)
	}

	// With no replica up, only a change of targets, workloadRef, policy, selector or evacuation is held back.
	for _, process := range r.processes {
		s.must(process.Kill())
	}
	s.kubectl("scale", "balancer/web", "--replicas=5")
	s.kubectl("patch", "balancer/web", "--type=merge", "-p", `{"spec": {"paused": true, "sizing": {"spare": 1}}}`)
	for _, spec := range []string{
		`{"targets": [{"name": "spot", "scaleTargetRef": {"kind": "X", "name": "a"}}, {"name": "on-demand", "scaleTargetRef": {"kind": "X", "name": "b"}}]}`,
		`{"policy": {"priorities": {"targetOrder": ["on-demand"]}}}`,
		`{"selector": {"matchLabels": {"app": "other"}}}`,
		`{"evacuation": null}`,
		`{"workloadRef": {"name": "web"}}`,
	} {
		out, err := s.tryKubectl("", "patch", "balancer/web", "--type=merge", "-p", `{"spec": `+spec+`}`)
		if err == nil || !strings.Contains(out, "failed calling webhook") {
			s.Errorf("patch %s: want it to need the webhook, have %s", spec, out)
		}
	}
	s.kubectl("delete", "balancer/web")
}

func testHelmForOneNamespace(t *testing.T) {
	s := newScenario(t, emptyCluster(t, "helm"))
	const namespace, name = "team-system", "team"
	s.must(s.cluster.EnsureNamespace(s.ctx, namespace))
	s.admin("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	install := func(values string) {
		s.helm("upgrade", "--install", name, chartPath, "--namespace", namespace, "--set", "watchNamespace="+s.ns, "--set", values)
	}
	install("image=evenkeel:old")
	r := s.launch(namespace, name, 1)
	r.expectCertificateToSurvive(func() { install("image=evenkeel:new") })
	r.routeWebhook()

	elsewhere := newScenario(t, s.cluster)
	elsewhere.kubectl("apply", "-f", samplePath("priority.yaml"))
	r.lacks = "nodes"
	r.expectToServe()
	if conditions := elsewhere.kubectl("get", "balancer/web", "-o", "jsonpath={.status.conditions}"); conditions != "" {
		t.Errorf("a Balancer in another namespace was served: %s", conditions)
	}
	for _, request := range []string{"list pods", "list balancers", "create pods", "update deployments --subresource=scale"} {
		elsewhere.expectAccess("system:serviceaccount:team-system:team-controller", request, "no")
	}

	// The sample asks for evacuation, and has been served without it. The grant needs no restart.
	s.awaitCondition(v1alpha1.ConditionEvacuating, false, "NodesForbidden", "readNodes=true")
	s.awaitEvent("NodesForbidden")
	s.pluginSays("balancer status web", true, "NodesForbidden")
	deschedule := func(outcome string) (pod string) {
		pod = s.kubectl("get", "pods", "-o", "jsonpath={.items[0].metadata.name}")
		s.expectHeld(pod, "until a replacement")
		s.awaitEvent(outcome, pod)
		return pod
	}
	deschedule("Evicted")
	install("image=evenkeel:new,readNodes=true,writeDeployments=false")
	s.awaitCondition(v1alpha1.ConditionEvacuating, false, "NoNodeLeaving")
	s.settle(sizes{"web-on-demand": 10})
	// With no grant to evict, it is left to whoever asked.
	s.must(s.evict(deschedule("EvictionFailed"), metav1.DeleteOptions{}))
	s.settle(sizes{"web-on-demand": 10})
	s.admin("taint", "node", "--selector=pool.evenkeel.test/any", scaleDown)
	s.awaitCondition(v1alpha1.ConditionEvacuating, true, "on-demand has 10 evacuating", "ToBeDeleted")

	s.admin("taint", "node", "--selector=pool.evenkeel.test/any", scaleDown+"-")

	// With no grant to write pods, a workload keeps them where they are. This grant needs no restart either.
	s.expectAccess("system:serviceaccount:team-system:team-controller", "create pods", "no")
	s.ownDeployment(1)
	b, _ := s.overlaid(fixture.Priority(s.ns, 0, "spot"))
	b.Name = "shop"
	s.create(b)
	s.eventually(func() error {
		return checkCondition(s.balancerNamed("shop"), v1alpha1.ConditionReady, false, "PodWriteFailed", "writePods=true")
	})
	install("image=evenkeel:new")
	s.awaitPools(sizes{"spot": 1})
	expectStarts := s.countStarts()
	s.kubectl("scale", "deployment/web", "--replicas=3")
	s.awaitPools(sizes{"spot": 3})
	expectStarts(2, 2)

	s.expectOutsideCertificate(r, install)

	s.kubectl("patch", "balancer/shop", "--type=json", "-p", `[{"op": "add", "path": "/spec/targets/0/overlay/nodeSelector/absent", "value": "x"}]`)
	s.awaitPools(sizes{"spot": 3, "waiting standby spot": 1})
	r.uninstall()
	s.awaitPools(sizes{"spot": 3})
	s.kubectl("get", "balancer/web")
}

// uninstall runs Helm, and plays the Job that it then waits for with that Job's own account and flags.
func (r *installation) uninstall() {
	for _, process := range r.processes {
		r.must(process.Kill())
	}
	done := make(chan error, 1)
	go func() {
		_, err := r.tryHelm("uninstall", r.name, "--namespace", r.namespace)
		done <- err
	}()
	var job batchv1.Job
	r.eventually(func() error {
		err := r.cluster.Client.Get(r.ctx, client.ObjectKey{Namespace: r.namespace, Name: r.name + "-uninstall"}, &job)
		if err == nil && job.Status.Active == 0 {
			return errors.New("the Job's pod has not been admitted")
		}
		return err
	})
	pod := job.Spec.Template.Spec
	kubeconfig, err := r.cluster.KubeconfigFor(r.ctx, r.namespace, pod.ServiceAccountName)
	r.must(err)
	program := exec.CommandContext(r.ctx, cluster.Path(".build", "bin", "balancer-controller"), append(pod.Containers[0].Args, "--kubeconfig", kubeconfig)...)
	if out, err := program.CombinedOutput(); err != nil {
		r.Fatalf("%v: %s", err, out)
	}
	name := r.admin("-n", r.namespace, "get", "pods", "--selector=job-name="+job.Name, "-o", "name")
	r.admin("-n", r.namespace, "patch", strings.TrimSpace(name), "--subresource=status", "-p", `{"status": {"phase": "Succeeded"}}`)
	r.must(<-done)
}

var chartPath = cluster.Path("config", "chart")

// emptyCluster starts a local cluster that ends with the test. It has one node, and nothing installed.
func emptyCluster(t *testing.T, name string) *cluster.Cluster {
	t.Helper()
	s := &scenario{T: t}
	c, err := cluster.Start(t.Context(), cluster.Options{Name: name})
	s.must(err)
	t.Cleanup(func() { s.must(c.Stop()) })
	s.must(fixture.Pool{Client: c.Client, Name: "any"}.Add(t.Context(), fixture.Unlimited))
	return c
}

// admin runs kubectl outside the scenario's namespace.
func (s *scenario) admin(args ...string) string {
	s.Helper()
	out, err := s.cluster.Kubectl(s.ctx, args...)
	s.must(err)
	return out
}

func (s *scenario) helm(args ...string) string {
	s.Helper()
	out, err := s.tryHelm(args...)
	s.must(err)
	return out
}

// tryHelm takes a warning for a failure too.
func (s *scenario) tryHelm(args ...string) (string, error) {
	home := s.TempDir()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.ctx, cluster.Path(".build", "bin", "helm"), args...)
	cmd.Env = append(s.cluster.Env(), "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "warning:") {
		return "", errors.Join(err, fmt.Errorf("helm %s: %s", strings.Join(args, " "), &stderr))
	}
	return string(out), nil
}

// manifests reads YAML documents, by "Kind/name".
func (s *scenario) manifests(text string) map[string]*unstructured.Unstructured {
	s.Helper()
	objects := map[string]*unstructured.Unstructured{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		s.must(err)
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = object
		}
	}
}

func (s *scenario) expectAccess(user, request, want string) {
	s.Helper()
	s.eventually(func() error { // Roles are aggregated in the background.
		out, _ := s.tryKubectl("", append([]string{"auth", "can-i", "--as", user}, strings.Fields(request)...)...)
		if !strings.HasSuffix(strings.TrimSpace(out), want) {
			return fmt.Errorf("may %s %s? want %s, have %s", user, request, want, out)
		}
		return nil
	})
}

// installation is an install whose pods, which simulated nodes do not run, are played by local processes.
type installation struct {
	*scenario
	namespace, name string
	processes       []*cluster.Controller
	ports           map[string]int // of the first process, by the container's port names
	lacks           string         // the resource, if any, that it is meant not to be granted
}

// launch checks that an install's pods are admitted under the restricted profile,
// then runs replicas with the Deployment's own account, flags and probes.
func (s *scenario) launch(namespace, name string, replicas int) *installation {
	s.Helper()
	s.admin("wait", "--for=condition=Established", "crd", "--all")
	s.admin("-n", namespace, "rollout", "status", "deployment/"+name+"-controller", "--timeout="+patience.String())
	s.admin("-n", namespace, "wait", "pdb/"+name+"-controller", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout="+patience.String())
	if out, _ := s.cluster.Kubectl(s.ctx, "-n", namespace, "run", "plain", "--image=plain", "--dry-run=server"); !strings.Contains(out, `violates PodSecurity "restricted`) {
		s.Fatalf("want the restricted profile enforced in %s, have %s", namespace, out)
	}
	var deployment appsv1.Deployment
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: name + "-controller"}, &deployment))
	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]
	kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, namespace, pod.ServiceAccountName)
	s.must(err)

	r := &installation{scenario: s, namespace: namespace, name: name}
	var probes []string
	for i := range replicas {
		args, ports := strings.Join(container.Args, " "), map[string]int{}
		for _, port := range container.Ports {
			ports[port.Name], err = cluster.FreePort()
			s.must(err)
			args = strings.Replace(args, fmt.Sprintf("=:%d", port.ContainerPort), fmt.Sprintf("=127.0.0.1:%d", ports[port.Name]), 1)
		}
		if strings.Contains(args, "=:") {
			s.Fatalf("a listener has no container port: %s", args)
		}
		process, err := s.cluster.StartController(s.ctx, cluster.ControllerOptions{Name: fmt.Sprint("replica-", i), Kubeconfig: kubeconfig, Args: strings.Fields(args)})
		s.must(err)
		s.Cleanup(func() { s.must(process.Kill()) })
		r.processes = append(r.processes, process)
		if i == 0 {
			r.ports = ports
		}
		for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
			probes = append(probes, fmt.Sprintf("http://127.0.0.1:%d%s", ports[probe.HTTPGet.Port.StrVal], probe.HTTPGet.Path))
		}
	}
	for _, url := range probes {
		s.eventually(func() error {
			_, err := s.fetch(url, "", http.StatusOK)
			return err
		})
	}
	return r
}

// fetch returns the body of a response with the wanted status.
func (s *scenario) fetch(url, token string, want int) (_ string, err error) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	selfSigned := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := selfSigned.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != want {
		return "", fmt.Errorf("GET %s: want status %d, have %d: %.200s", url, want, response.StatusCode, body)
	}
	return string(body), err
}

// expectCertificateToSurvive installs again. Had that wiped the Secret, the CA
// would be new; had it wiped the caBundle, the webhook's generation would be.
func (r *installation) expectCertificateToSurvive(install func()) {
	r.Helper()
	read := func() (ca []byte, webhook admissionv1.ValidatingWebhookConfiguration) {
		var secret corev1.Secret
		r.must(r.cluster.Client.Get(r.ctx, client.ObjectKey{Namespace: r.namespace, Name: r.name + "-webhook"}, &secret))
		r.must(r.cluster.Client.Get(r.ctx, client.ObjectKey{Name: r.name + "-webhook"}, &webhook))
		return secret.Data["ca.crt"], webhook
	}
	r.eventually(func() error {
		if ca, webhook := read(); len(ca) == 0 || !bytes.Equal(ca, webhook.Webhooks[0].ClientConfig.CABundle) {
			return errors.New("want the same CA in the Secret and the caBundle")
		}
		return nil
	})
	oldCA, old := read()
	install()
	if ca, webhook := read(); !bytes.Equal(ca, oldCA) || webhook.Generation != old.Generation {
		r.Fatalf("installing again changed the CA or the webhook (generation %d, then %d)", old.Generation, webhook.Generation)
	}
}

// routeWebhook points the webhook's Service at the first process.
func (r *installation) routeWebhook() {
	r.Helper()
	r.must(r.cluster.RouteWebhook(r.ctx, r.namespace, r.name+"-webhook", "127.0.0.1", r.ports["webhook"]))
}

// expectToServe takes the priority sample through the webhook and a move.
func (r *installation) expectToServe() {
	r.Helper()
	r.eventually(func() error {
		_, err := r.tryKubectl("", "apply", "-f", samplePath("priority.yaml"))
		return err
	})
	r.settle(sizes{"web-spot": 10, "web-on-demand": 0})
	r.mark()
	r.kubectl("patch", "balancer/web", "--type=merge", "-p", `{"spec": {"policy": {"priorities": {"targetOrder": ["on-demand", "spot"]}}}}`)
	r.settle(sizes{"web-spot": 0, "web-on-demand": 10})
	r.expectBounds(10, 13)

	rival := strings.ReplaceAll(r.kubectl("get", "balancer/web", "-o", "json"), `"name": "web",`, `"name": "rival",`)
	if out, _ := r.tryKubectl(rival, "create", "-f", "-"); !strings.Contains(out, "already a target of Balancer web") {
		r.Fatalf("want the webhook to refuse a second Balancer of the same targets, have %s", out)
	}
	for _, process := range r.processes {
		log, err := os.ReadFile(process.LogFile)
		r.must(err)
		for _, denial := range forbidden.FindAllStringSubmatch(string(log), -1) {
			if r.lacks == "" || denial[1] != r.lacks {
				r.Errorf("the controller lacks a permission: %s; see %s", denial[0], process.LogFile)
			}
		}
	}
}

var forbidden = regexp.MustCompile(`(\S*) is forbidden`)
