package twins

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// serveWebhooks plays the other webhooks of a cluster, on loopback.
func serveWebhooks(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.Handle("/pods", &admission.Webhook{Handler: admission.HandlerFunc(admitPod)})
	mux.Handle("/evictions", &admission.Webhook{Handler: admission.HandlerFunc(admitEviction)})
	server := httptest.NewUnstartedServer(mux)
	server.EnableHTTP2 = true
	server.StartTLS()
	route := func(path string) registration.WebhookClientConfig {
		return registration.WebhookClientConfig{URL: new(server.URL + path), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	}
	creating := func(resource string) []registration.RuleWithOperations {
		return []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.Create},
			Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
		}}
	}
	name, none, versions := metav1.ObjectMeta{Name: "twins"}, new(registration.SideEffectClassNone), []string{"v1"}
	return errors.Join(
		shared.Client.Create(ctx, &registration.MutatingWebhookConfiguration{ObjectMeta: name, Webhooks: []registration.MutatingWebhook{{
			Name: "pods.twins.evenkeel.test", ClientConfig: route("/pods"), Rules: creating("pods"), ObjectSelector: appSelector(), SideEffects: none, AdmissionReviewVersions: versions,
		}}}),
		shared.Client.Create(ctx, &registration.ValidatingWebhookConfiguration{ObjectMeta: name, Webhooks: []registration.ValidatingWebhook{{
			Name: "evictions.twins.evenkeel.test", ClientConfig: route("/evictions"), Rules: creating("pods/eviction"), SideEffects: none, AdmissionReviewVersions: versions,
		}}}),
	)
}

// admitPod injects the sidecar. It also seats a copy's first pods, so that both copies start alike.
func admitPod(_ context.Context, request admission.Request) admission.Response {
	var object corev1.Pod
	s := sides.find(request.Namespace)
	if err := json.Unmarshal(request.Object.Raw, &object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	} else if s == nil {
		return admission.Allowed("")
	}
	var patches []jsonpatch.Operation
	if seat, found := s.takeSeat(); found {
		patches = append(patches, jsonpatch.NewOperation("add", "/spec/nodeName", s.nodeName(seat)))
		if s.start != "" {
			patches = append(patches, jsonpatch.NewOperation("replace", "/metadata/annotations/e2e.evenkeel.test~1start", "1s"))
		}
	}
	sidecar := corev1.Container{Name: "sidecar", Image: fixture.Image}
	if s.sidecar && !slices.ContainsFunc(object.Spec.Containers, func(c corev1.Container) bool { return c.Name == sidecar.Name }) {
		patches = append(patches, jsonpatch.NewOperation("add", "/spec/containers/-", sidecar))
	}
	return admission.Patched("", patches...)
}

func admitEviction(_ context.Context, request admission.Request) admission.Response {
	s := sides.find(request.Namespace)
	if s == nil || s.guard != secondWebhook || s.now().count(func(p pod) bool { return p.name == request.Name && p.guarded }) == 0 {
		return admission.Allowed("")
	}
	return admission.Errored(http.StatusTooManyRequests, errors.New("this pod has work that it cannot hand over"))
}
