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
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/cert"
)

// SteerThrough gives one namespace the shipped mutating webhooks, served by n processes that take turns call by call.
// It returns the flags for each process, and a function that undoes it.
func (c *Cluster) SteerThrough(ctx context.Context, namespace string, n int) (flags [][]string, undo func() error, err error) {
	config, err := shippedMutators()
	if err != nil {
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
	config.ObjectMeta = metav1.ObjectMeta{Name: namespace}
	for i, hook := range config.Webhooks {
		config.Webhooks[i].NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
		config.Webhooks[i].ClientConfig = admissionv1.WebhookClientConfig{
			URL: new(front.URL + *hook.ClientConfig.Service.Path), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}),
		}
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ControllerNamespace, Name: namespace}, Data: map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}}
	return flags, func() error {
		defer front.Close()
		return errors.Join(c.Client.Delete(context.WithoutCancel(ctx), config), c.Client.Delete(context.WithoutCancel(ctx), secret))
	}, errors.Join(c.Client.Create(ctx, secret), c.Client.Create(ctx, config))
}

func shippedMutators() (*admissionv1.MutatingWebhookConfiguration, error) {
	file, err := os.Open(Path("config", "install", "webhook.yaml"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for documents := yaml.NewYAMLToJSONDecoder(file); ; {
		config := &admissionv1.MutatingWebhookConfiguration{}
		if err := documents.Decode(config); err != nil || config.Kind == "MutatingWebhookConfiguration" {
			return config, err
		}
	}
}
