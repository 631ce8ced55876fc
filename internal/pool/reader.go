package pool

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// pageSize bounds how many whole pods are held at once.
const pageSize = 100

// Client is the API server as a Store, for one pass over one workload.
type Client struct {
	reader target.Reader
	// scalable is the Deployment as it was last read.
	scalable *target.Scalable
	// answers has what was asked once for the whole pass.
	answers sync.Map
}

// NewClient reads from watches if the reader has a session.
func NewClient(reader target.Reader) *Client { return &Client{reader: reader} }

// Read reads a workload, from a Deployment of at least the given generation.
// With a session it fails with watch.ErrNotSynced until the watches are filled: at a start, every Balancer would list the same pods.
func (c *Client) Read(ctx context.Context, namespace, name string, generation int64) (*Workload, error) {
	w := &Workload{Namespace: namespace, Name: name, Live: c.reader.Session == nil}
	err := c.readDeployment(ctx, w, generation)
	if err == nil {
		w.Copies, err = c.reader.Copies(ctx, c.scalable)
	}
	if err == nil {
		w.Sets, err = read(ctx, c, sets, w)
	}
	if err == nil {
		w.Pods, err = read(ctx, c, pods, w)
	}
	if err != nil {
		return nil, err
	}
	w.Autoscaler = c.reader.Rival(ctx, namespace, spec.Deployment(name))
	w.Once, err = c.reader.RunsOnce(ctx, namespace, w.Facts)
	return w, err
}

// Refresh leaves the ReplicaSets as the watch has them. One that is behind does not match its pods, and so holds every move.
func (c *Client) Refresh(ctx context.Context, cached *Workload) (w *Workload, err error) {
	w = new(*cached)
	if w.Pods, err = list(ctx, c, pods, w); err != nil {
		return nil, err
	}
	w.Live = true
	return w, c.readDeployment(ctx, w, target.Uncached)
}

func (c *Client) readDeployment(ctx context.Context, w *Workload, generation int64) error {
	found, err := c.reader.Read(ctx, w.Namespace, spec.Deployment(w.Name), generation)
	if err == nil {
		c.scalable, w.Object, w.Facts, w.Deployment = found, found.Object, found.Facts, target.Unexamined(c.reader, found)
	}
	return err
}

func read[T comparable](ctx context.Context, c *Client, source watch.Source[T], w *Workload) ([]T, error) {
	if c.reader.Session == nil {
		return list(ctx, c, source, w)
	}
	return watch.Watched(ctx, c.reader.Session, source, w.Namespace, w.Name)
}

func list[T comparable](ctx context.Context, c *Client, source watch.Source[T], w *Workload) (found []T, err error) {
	options := metav1.ListOptions{LabelSelector: w.Selector, Limit: pageSize}
	err = kube.Each(ctx, c.reader.Client.Resource(source.Resource).Namespace(w.Namespace), options, func(u *unstructured.Unstructured) {
		if value, deployment := source.Trim(u); deployment == w.Name {
			found = append(found, value)
		}
	})
	return found, err
}

// Node looks one up.
func (c *Client) Node(ctx context.Context, name string) (nodes.Node, error) {
	if c.reader.Session == nil {
		return ask(c, "node/"+name, func() (nodes.Node, error) { return nodes.Get(ctx, c.reader.Client, name) })
	}
	return nodes.Lookup(ctx, c.reader.Session, name)
}

// Words lists those of the workload's namespace.
func (c *Client) Words(ctx context.Context, _ *Workload) ([]target.Word, error) {
	return c.reader.Words(ctx, c.scalable)
}

// Supply starts the watches that it needs.
func (c *Client) Supply(ctx context.Context) nodes.Supply { return c.reader.Supply(ctx) }

// Explain asks the API server.
func (c *Client) Explain(ctx context.Context, _ *Workload, pod string) v1alpha1.Cause {
	return c.reader.ExplainPod(ctx, c.scalable, pod)
}

// ask fetches an answer once, however many want it.
func ask[T *unstructured.Unstructured | nodes.Node](c *Client, question string, fetch func() (T, error)) (T, error) {
	once, _ := c.answers.LoadOrStore(question, sync.OnceValues(fetch))
	return once.(func() (T, error))()
}
