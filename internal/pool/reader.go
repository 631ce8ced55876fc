package pool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/budget"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// pageSize bounds how many whole pods are held at once.
const pageSize = 100

// Client is the API server as a Store, for one pass over one workload.
type Client struct {
	// Listing, if set, is called before Refresh lists the pods, and what it returns after that.
	Listing func() (done func())
	reader  target.Reader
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
		err = c.readPods(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	starved, _ := watch.Cached(ctx, c.reader.Session, sets, "", starvedIn+namespace)
	for _, set := range starved {
		if since := time.Unix(set.StarvedSince, 0); set.Owner != w.UID && since.After(w.Starved) {
			w.Starved = since
		}
	}
	w.Autoscaler = c.reader.Rival(ctx, namespace, spec.Deployment(name))
	w.Once, err = c.reader.RunsOnce(ctx, namespace, w.Facts)
	return w, err
}

// Refresh leaves the ReplicaSets as the watch has them. One that is behind does not match its pods, and so holds every move.
func (c *Client) Refresh(ctx context.Context, cached *Workload) (w *Workload, err error) {
	done := func() {}
	if w = new(*cached); c.Listing != nil {
		done = c.Listing()
	}
	w.Pods, err = c.listPods(ctx, w)
	if done(); err != nil {
		return nil, err
	}
	w.Live = true
	return w, c.readDeployment(ctx, w, target.Uncached)
}

func (c *Client) readDeployment(ctx context.Context, w *Workload, generation int64) error {
	found, err := c.reader.Read(ctx, w.Namespace, spec.Deployment(w.Name), generation)
	if err == nil && found.Facts.Excess != "" {
		return errors.New(found.Facts.Excess)
	}
	if err == nil {
		c.scalable, w.Object, w.Facts, w.Deployment = found, found.Object, found.Facts, target.Unexamined(c.reader, found)
	}
	return err
}

// readPods finds the Deployment's ReplicaSets, and by way of those its pods.
func (c *Client) readPods(ctx context.Context, w *Workload) (err error) {
	session := c.reader.Session
	if session != nil {
		w.Sets, err = watch.Watched(ctx, session, sets, w.Namespace, w.Name)
	} else {
		err = c.each(ctx, sets.Resource, w.Namespace, w.Selector, func(u *unstructured.Unstructured) {
			set, _ := trimSet(u)
			w.Sets = append(w.Sets, set)
		})
	}
	if w.Sets = slices.DeleteFunc(w.Sets, func(s Set) bool { return s.Owner != w.UID }); session == nil {
		var unlisted error
		w.Pods, unlisted = c.listPods(ctx, w)
		return errors.Join(err, unlisted)
	}
	// The watch on pods is read even if the other fails, which would otherwise stop it.
	for _, owner := range owners(w.UID, w.Sets) {
		some, unwatched := watch.Watched(ctx, session, pods, w.Namespace, string(owner))
		w.Pods, err = append(w.Pods, some...), cmp.Or(err, unwatched)
	}
	return err
}

// owners is all that control a Deployment's pods.
func owners(deployment types.UID, sets []Set) []types.UID {
	all := []types.UID{deployment}
	for _, set := range sets {
		if set.Owner == deployment {
			all = append(all, set.UID)
		}
	}
	return all
}

func (c *Client) listPods(ctx context.Context, w *Workload) (found []Pod, err error) {
	own := owners(w.UID, w.Sets)
	err = c.each(ctx, pods.Resource, w.Namespace, w.Selector, func(u *unstructured.Unstructured) {
		if pod, _ := trimPod(u); slices.Contains(own, pod.Owner) {
			pod.Labels = kube.Bounded(u.GetLabels())
			found = append(found, pod)
		}
	})
	return found, err
}

func (c *Client) each(ctx context.Context, resource schema.GroupVersionResource, namespace, selector string, visit func(*unstructured.Unstructured)) error {
	return kube.Each(ctx, c.reader.Client.Resource(resource).Namespace(namespace), metav1.ListOptions{LabelSelector: selector, Limit: pageSize}, visit)
}

// getSet reads the ReplicaSet that an owner reference names. It is empty if that has gone.
func getSet(ctx context.Context, c dynamic.Interface, namespace string, owner metav1.OwnerReference) (Set, error) {
	u, err := c.Resource(sets.Resource).Namespace(namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if err != nil || u.GetUID() != owner.UID {
		return Set{}, client.IgnoreNotFound(err)
	}
	set, _ := trimSet(u)
	return set, nil
}

// Neighbours asks the API server.
func (c *Client) Neighbours(ctx context.Context, w *Workload, selector string) (names []string, err error) {
	own := owners(w.UID, w.Sets)
	err = c.each(ctx, pods.Resource, w.Namespace, selector, func(u *unstructured.Unstructured) {
		if pod := target.TrimPod(u); !pod.Gone && pod.Node != "" && !slices.Contains(own, pod.Owner) {
			names = append(names, pod.Node)
		}
	})
	return names, err
}

// Nodes is empty without a session.
func (c *Client) Nodes() []nodes.Node {
	if c.reader.Session == nil {
		return nil
	}
	return nodes.All(c.reader.Session)
}

// Node looks one up.
func (c *Client) Node(ctx context.Context, name string) (nodes.Node, error) {
	if c.reader.Session == nil {
		if name == "" {
			return nodes.Node{}, nil
		}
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
func ask[T *unstructured.Unstructured | nodes.Node | []budget.Budget | *atomic.Int64 | string](c *Client, question string, fetch func() (T, error)) (T, error) {
	once, _ := c.answers.LoadOrStore(question, sync.OnceValues(fetch))
	return once.(func() (T, error))()
}
