package plugin

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copier"
	"github.com/evenkeel/evenkeel/internal/stored"
	"github.com/evenkeel/evenkeel/internal/targets"
)

// connect returns a client for Balancers, PoolDrains and namespaces, and the namespace to use.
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
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	c, err = client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	return c, namespace, err
}

// balancers lists those of a namespace, or of all. One that cannot be decoded does not hide the others.
func (a *app) balancers(ctx context.Context, namespace string, selector labels.Selector) ([]v1alpha1.Balancer, error) {
	config, err := a.flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c, err := stored.NewClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return c.List(ctx, namespace, selector)
}

func (a *app) dynamicClient() (dynamic.Interface, error) {
	config, err := a.flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return dynamic.NewForConfig(config)
}

func (a *app) deployment(ctx context.Context, namespace, name string) (*unstructured.Unstructured, error) {
	c, err := a.dynamicClient()
	if err != nil {
		return nil, err
	}
	return getDeployment(ctx, c, namespace, name)
}

// getDeployment returns nil for one that does not exist, or is being deleted.
func getDeployment(ctx context.Context, c dynamic.Interface, namespace, name string) (*unstructured.Unstructured, error) {
	u, err := copier.Deployments(c, namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && u.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return u, err
}

func (a *app) targetReader() (reader targets.Reader, err error) {
	config, err := a.flags.ToRESTConfig()
	if err != nil {
		return reader, err
	}
	mapper, err := a.flags.ToRESTMapper()
	if err != nil {
		return reader, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return reader, err
	}
	return targets.NewReader(config, httpClient, mapper)
}
