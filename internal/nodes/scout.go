package nodes

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

const (
	// mostNodes is how many leaving nodes get a watch each. Beyond that, as when a zone is
	// lost, nearly every target is hit, and all are told to look at their own pods.
	mostNodes = 200
	// batch is how long news of pods is gathered. News of a node is acted on at once.
	batch = 250 * time.Millisecond
)

// Scout watches the pods on leaving nodes for all Balancers together, so that a
// notice wakes only those that it concerns. It watches nothing until one asks.
type Scout struct {
	watches  *watch.Set
	news     chan struct{}
	batching atomic.Bool

	mu     sync.Mutex
	askers map[types.NamespacedName]*asker
	// pods holds the labels of the pods on leaving nodes, by namespace, unless there are too many nodes.
	pods    map[string][]labels.Set
	tooMany bool
}

// asker is a Balancer, with the answer that its last pass got for each selector.
type asker struct {
	namespace string
	wake      func(urgent bool)
	answers   map[string]bool
}

// NewScout returns a Scout that does nothing until it is started.
func NewScout(watches *watch.Set) *Scout {
	return &Scout{watches: watches, news: make(chan struct{}, 1), askers: map[types.NamespacedName]*asker{}}
}

// Start runs until the context ends.
func (s *Scout) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.news:
			s.survey(ctx)
		}
	}
}

func (s *Scout) wake(urgent bool) {
	if urgent {
		select {
		case s.news <- struct{}{}:
		default:
		}
	} else if !s.batching.Swap(true) {
		time.AfterFunc(batch, func() {
			s.batching.Store(false)
			s.wake(true)
		})
	}
}

func (s *Scout) enrol(b *v1alpha1.Balancer, wake func(urgent bool)) *asker {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.askers) == 0 {
		s.wake(true)
	}
	a := &asker{namespace: b.Namespace, wake: wake, answers: map[string]bool{}}
	s.askers[types.NamespacedName{Namespace: b.Namespace, Name: b.Name}] = a
	return a
}

// Forget drops a Balancer that no longer asks.
func (s *Scout) Forget(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.askers) == 1 && s.askers[key] != nil {
		s.wake(true)
	}
	delete(s.askers, key)
}

func (s *Scout) ask(a *asker, selector string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	a.answers[selector] = s.threatens(a.namespace, selector)
	return a.answers[selector]
}

func (s *Scout) threatens(namespace, selector string) bool {
	if s.tooMany || len(s.pods[namespace]) == 0 {
		return s.tooMany
	}
	parsed, err := labels.Parse(selector)
	return err == nil && slices.ContainsFunc(s.pods[namespace], func(pod labels.Set) bool { return parsed.Matches(pod) })
}

// survey brings the watches into line with the leaving nodes, and wakes each Balancer whose answer has changed.
func (s *Scout) survey(ctx context.Context) {
	session := s.watches.Begin("scout", s.wake)
	defer session.End()
	s.mu.Lock()
	asked := len(s.askers) > 0
	s.mu.Unlock()
	var leaving []Node
	if asked {
		// A watch that does not work wakes its readers once it does.
		leaving, _ = watch.Cached(ctx, session, all, "", marked)
	}
	tooMany := len(leaving) > mostNodes
	if tooMany {
		leaving = nil
	}
	found := make([][]*pod, len(leaving))
	var reads sync.WaitGroup
	for i, node := range leaving {
		reads.Go(func() { found[i], _ = watch.Cached(ctx, session, podsOn(node.Name), "", "") })
	}
	reads.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.pods, s.tooMany = map[string][]labels.Set{}, tooMany
	for _, p := range slices.Concat(found...) {
		s.pods[p.namespace] = append(s.pods[p.namespace], p.labels)
	}
	for _, a := range s.askers {
		for selector, was := range a.answers {
			if a.answers[selector] = s.threatens(a.namespace, selector); a.answers[selector] != was {
				a.wake(!was)
			}
		}
	}
}

type pod struct {
	namespace string
	labels    labels.Set
}

// podsOn files a node's pods under one topic, whatever their namespace.
func podsOn(node string) watch.Source[*pod] {
	return watch.Source[*pod]{
		Query: watch.Query{
			Purpose: "leaving", Resource: corev1.SchemeGroupVersion.WithResource("pods"),
			Fields: fields.OneTermEqualSelector("spec.nodeName", node).String(),
		},
		Trim:   func(u *unstructured.Unstructured) (*pod, string) { return &pod{u.GetNamespace(), u.GetLabels()}, "" },
		Also:   func(*pod) []string { return []string{""} },
		Urgent: func(_, _ *pod) bool { return false },
	}
}
