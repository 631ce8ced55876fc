package cli

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/target"
)

// connect returns a client for Evenkeel's kinds and namespaces, and the namespace to use.
func (a *app) connect() (c client.WithWatch, namespace string, err error) {
	if namespace, _, err = a.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, "", err
	}
	config, err := a.flags.ToRESTConfig()
	if err != nil {
		return nil, "", err
	}
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	if err := errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, "", err
	}
	// Known kinds need no discovery.
	mapper.Add(v1alpha1.GroupVersion.WithKind("Balancer"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("PoolDrain"), meta.RESTScopeRoot)
	mapper.Add(v1alpha1.GroupVersion.WithKind("BalancerPolicy"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	c, err = client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	return c, namespace, err
}

func (a *app) transport() (*rest.Config, *http.Client, error) {
	config, err := a.flags.ToRESTConfig()
	if err != nil {
		return nil, nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	return config, httpClient, err
}

// balancers lists those of a namespace, or of all. One that cannot be decoded does not hide the others.
func (a *app) balancers(ctx context.Context, namespace string, selector labels.Selector) ([]v1alpha1.Balancer, error) {
	config, httpClient, err := a.transport()
	if err != nil {
		return nil, err
	}
	c, err := stored.NewClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return c.List(ctx, namespace, selector)
}

// targetReader reads any other kind. It makes no request until it is asked to.
func (a *app) targetReader() (reader target.Reader, err error) {
	config, httpClient, err := a.transport()
	if err != nil {
		return reader, err
	}
	mapper, err := a.flags.ToRESTMapper()
	if err != nil {
		return reader, err
	}
	return target.NewReader(config, httpClient, mapper)
}

func (a *app) deployment(ctx context.Context, namespace, name string) (*unstructured.Unstructured, error) {
	reader, err := a.targetReader()
	if err != nil {
		return nil, err
	}
	return target.GetDeployment(ctx, reader.Client, namespace, name)
}
