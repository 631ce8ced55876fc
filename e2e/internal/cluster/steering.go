package cluster

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SteerThrough gives one namespace the shipped webhooks on pods and Deployments, served by n processes that take turns call by call.
// It returns the flags for each process, and a function that undoes it.
func (c *Cluster) SteerThrough(ctx context.Context, namespace string, n int) (flags [][]string, undo func() error, err error) {
	mutators, validators := &admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}
	if err := errors.Join(shipped("MutatingWebhookConfiguration", mutators), shipped("ValidatingWebhookConfiguration", validators)); err != nil {
		return nil, nil, err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		return nil, nil, err
	}
	var backends []*url.URL
	for range n {
		port, err := FreePort()
		if err != nil {
			return nil, nil, err
		}
		address := fmt.Sprint("127.0.0.1:", port)
		backends, flags = append(backends, &url.URL{Scheme: "https", Host: address}), append(flags, []string{"--webhook-secret", namespace, "--webhook-bind-address", address})
	}
	var calls atomic.Int64
	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(backends[calls.Add(1)%int64(n)]) },
		// A connection that stayed open would count among a process's goroutines.
		Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, ErrorLog: log.New(io.Discard, "", 0),
	})
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	route := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{
			URL: new(front.URL + *config.Service.Path), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}),
		}
	}
	mutators.ObjectMeta, validators.ObjectMeta = metav1.ObjectMeta{Name: namespace}, metav1.ObjectMeta{Name: namespace}
	for i := range mutators.Webhooks {
		mutators.Webhooks[i].NamespaceSelector = selector
		route(&mutators.Webhooks[i].ClientConfig)
	}
	// The others are on Balancers and policies.
	validators.Webhooks = validators.Webhooks[1:2]
	validators.Webhooks[0].NamespaceSelector = selector
	route(&validators.Webhooks[0].ClientConfig)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ControllerNamespace, Name: namespace}, Data: map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}}
	objects := []client.Object{secret, mutators, validators}
	for _, object := range objects {
		err = errors.Join(err, c.Client.Create(ctx, object))
	}
	return flags, func() (err error) {
		defer front.Close()
		for _, object := range objects {
			err = errors.Join(err, c.Client.Delete(context.WithoutCancel(ctx), object))
		}
		return err
	}, err
}

func shipped(kind string, into client.Object) error {
	file, err := os.Open(Path("config", "install", "webhook.yaml"))
	if err != nil {
		return err
	}
	defer file.Close()
	for documents := yaml.NewYAMLToJSONDecoder(file); ; {
		var u unstructured.Unstructured
		if err := documents.Decode(&u.Object); err != nil {
			return err
		} else if u.GetKind() == kind {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, into)
		}
	}
}
