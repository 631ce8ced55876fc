// Package watch keeps trimmed copies of the objects that reconciles read. A
// watch runs only while some reconciler's latest pass has read from it, so
// memory follows the Balancers and a kind may come and go with its CRD.
package watch

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// mostNarrow is how many namespaces get a watch each for one purpose. Any others share a watch on the whole cluster. So
// a few Balancers pay nothing for the objects of other namespaces, and many open no more watches than a few.
const mostNarrow = 8

// Query is the set of objects that one watch follows.
type Query struct {
	// Purpose keeps apart the watches that trim the same objects in different ways.
	Purpose  string
	Resource schema.GroupVersionResource
	// Namespace is empty for every namespace in scope. If it is set, the query may be answered from a watch on all of them.
	Namespace string
	// Global is set for a resource that has no namespaces.
	Global         bool
	Labels, Fields string
}

// Source says how to file a query's objects. One Query always has the same Source.
type Source[T comparable] struct {
	Query
	// Trim keeps what matters of an object, and names the topic under which it is read.
	Trim func(*unstructured.Unstructured) (value T, topic string)
	// Also, if set, names further topics for a value. They are in no namespace.
	Also func(T) []string
	// Selectable keeps each object's labels, for Selected.
	Selectable bool
	// Urgent, if set, says which changes cannot wait to be batched. Otherwise none can.
	Urgent func(old, updated T) bool
}

// Set holds the running watches.
type Set struct {
	client dynamic.Interface
	scope  string

	mu       sync.Mutex
	watches  map[Query]*informer
	sessions map[string]*Session
}

// NewSet returns a Set for one namespace, or for all if scope is empty.
func NewSet(client dynamic.Interface, scope string) *Set {
	return &Set{client: client, scope: scope, watches: map[Query]*informer{}, sessions: map[string]*Session{}}
}

// Session is one pass of one reconciler. Until its owner's next session ends,
// it is woken by changes to whatever it read.
type Session struct {
	set   *Set
	owner string
	wake  func(urgent bool)

	// Guarded by set.mu.
	interests []*interest
	blind     bool
}

type interest struct {
	watch   *informer
	topic   string
	session *Session
	// selector, if set, narrows the topic.
	selector labels.Selector
	// place is its index among the topic's subscribers, so that it can leave with no search. Every Balancer reads some topics.
	place int
}

// Begin starts a session. One owner's sessions must not overlap.
func (s *Set) Begin(owner string, wake func(urgent bool)) *Session {
	return &Session{set: s, owner: owner, wake: wake}
}

// Set is the one that the session reads from.
func (s *Session) Set() *Set { return s.set }

// End drops the interests of the owner's previous session, and the watches
// that nobody needs now. It reports whether the session read something that
// is not being watched, and so has to be polled.
func (s *Session) End() (blind bool) {
	set := s.set
	set.mu.Lock()
	defer set.mu.Unlock()
	if previous := set.sessions[s.owner]; previous != nil {
		for _, in := range previous.interests {
			if w := in.watch; set.watches[w.query] == w && w.unsubscribe(in) {
				w.stop()
				delete(set.watches, w.query)
			}
		}
	}
	set.sessions[s.owner] = s
	if len(s.interests) == 0 {
		delete(set.sessions, s.owner)
	}
	return s.blind
}

// follow subscribes the session to a topic, and starts its watch if need be. The selector may be nil.
func follow[T comparable](ctx context.Context, s *Session, src Source[T], topic string, selector labels.Selector) *informer {
	set := s.set
	set.mu.Lock()
	defer set.mu.Unlock()
	src.Query = set.answering(src.Query)
	w := set.watches[src.Query]
	if w == nil {
		w = start(context.WithoutCancel(ctx), set, src)
		set.watches[src.Query] = w
	}
	if !slices.ContainsFunc(s.interests, func(in *interest) bool { return in.watch == w && in.topic == topic && in.selector == nil }) {
		s.interests = append(s.interests, w.subscribe(&interest{topic: topic, session: s, selector: selector}))
	}
	return w
}

// answering is the query of the watch that serves another. A namespace stays with the watch that it has, since two may lag differently.
func (s *Set) answering(q Query) Query {
	wide, narrow := q, 0
	switch wide.Namespace = ""; {
	case s.watches[q] != nil:
		return q
	case s.watches[wide] != nil:
		return wide
	}
	for other := range s.watches {
		if other.Namespace = ""; other == wide {
			narrow++
		}
	}
	if narrow >= mostNarrow {
		return wide
	}
	return q
}

// notify wakes the sessions that read a topic, and would select an object with these labels.
func (s *Set) notify(w *informer, topic string, changed kube.Labels, urgent bool) {
	s.mu.Lock()
	subscribers := slices.Clone(w.subscribers[topic])
	s.mu.Unlock()
	for _, in := range subscribers {
		if in.selector == nil || in.selector.Matches(changed) {
			in.session.wake(urgent)
		}
	}
}

// notifyAll wakes every session that read from a watch.
func (s *Set) notifyAll(w *informer) {
	s.mu.Lock()
	var subscribers []*interest
	for _, some := range w.subscribers {
		subscribers = append(subscribers, some...)
	}
	s.mu.Unlock()
	for _, in := range subscribers {
		in.session.wake(false)
	}
}
