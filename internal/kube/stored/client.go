package stored

import (
	"context"
	"maps"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Client talks to the API server, with no cache.
type Client struct{ rest rest.Interface }

type codecs struct {
	runtime.NegotiatedSerializer
	scheme *runtime.Scheme
}

func (c codecs) DecoderToVersion(d runtime.Decoder, to runtime.GroupVersioner) runtime.Decoder {
	return lenient{c.NegotiatedSerializer.DecoderToVersion(d, to), c.scheme}
}

// NewClient returns a Client that shares the connections of httpClient.
func NewClient(config *rest.Config, httpClient *http.Client) (Client, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return Client{}, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &v1alpha1.GroupVersion, runtime.ContentTypeJSON
	config.NegotiatedSerializer = codecs{serializer.NewCodecFactory(scheme).WithoutConversion(), scheme}
	client, err := rest.RESTClientForConfigAndClient(config, httpClient)
	return Client{client}, err
}

// Get reads one Balancer.
func (c Client) Get(ctx context.Context, namespace, name string) (*v1alpha1.Balancer, error) {
	b := &v1alpha1.Balancer{}
	return b, c.rest.Get().Namespace(namespace).Resource("balancers").Name(name).Do(ctx).Into(b)
}

// List reads a namespace's Balancers, or all if it is empty.
func (c Client) List(ctx context.Context, namespace string, selector labels.Selector) ([]v1alpha1.Balancer, error) {
	var list v1alpha1.BalancerList
	err := c.rest.Get().NamespaceIfScoped(namespace, namespace != "").Resource("balancers").
		VersionedParams(&metav1.ListOptions{LabelSelector: selector.String()}, metav1.ParameterCodec).Do(ctx).Into(&list)
	return list.Items, err
}

// UpdateStatus writes a Balancer's status, on condition of its version. The API server keeps the spec that it has.
func (c Client) UpdateStatus(ctx context.Context, b *v1alpha1.Balancer, fieldManager string) (*v1alpha1.Balancer, error) {
	sent, stored := *b, &v1alpha1.Balancer{}
	sent.Annotations = maps.Clone(b.Annotations)
	delete(sent.Annotations, mark)
	return stored, c.rest.Put().Namespace(b.Namespace).Resource("balancers").Name(b.Name).SubResource("status").
		VersionedParams(&metav1.UpdateOptions{FieldManager: fieldManager}, metav1.ParameterCodec).Body(&sent).Do(ctx).Into(stored)
}

// Informers is for a cache's NewInformer option. The namespace is empty for all.
func (c Client) Informers(namespace string) func(cache.ListerWatcher, runtime.Object, time.Duration, cache.Indexers) cache.SharedIndexInformer {
	return func(source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		switch example.(type) {
		case *v1alpha1.Balancer:
			source = cache.NewListWatchFromClient(c.rest, "balancers", namespace, fields.Everything())
		case *v1alpha1.ReplicaClaim:
			source = cache.NewListWatchFromClient(c.rest, "replicaclaims", namespace, fields.Everything())
		}
		return cache.NewSharedIndexInformer(source, example, resync, indexers)
	}
}
