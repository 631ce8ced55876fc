// Package watch keeps trimmed copies of the objects that reconciles read. A
// watch runs only while some reconciler's latest pass has read from it, so
// memory follows the Balancers and a kind may come and go with its CRD.
package watch

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// Query is the set of objects that one watch follows.
type Query struct {
	// Purpose keeps apart the watches that trim the same objects in different ways.
	Purpose  string
	Resource schema.GroupVersionResource
	// Namespace is empty for every namespace in scope.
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
	// place is its index among the topic's subscribers, so that it can leave with no search. Every Balancer reads some topics.
	place int
}

// Begin starts a session. One owner's sessions must not overlap.
func (s *Set) Begin(owner string, wake func(urgent bool)) *Session {
	return &Session{set: s, owner: owner, wake: wake}
}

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

// follow subscribes the session to a topic, and starts its watch if need be.
func follow[T comparable](ctx context.Context, s *Session, src Source[T], topic string) *informer {
	set := s.set
	set.mu.Lock()
	defer set.mu.Unlock()
	w := set.watches[src.Query]
	if w == nil {
		w = start(context.WithoutCancel(ctx), set, src)
		set.watches[src.Query] = w
	}
	if !slices.ContainsFunc(s.interests, func(in *interest) bool { return in.watch == w && in.topic == topic }) {
		s.interests = append(s.interests, w.subscribe(topic, s))
	}
	return w
}

// notify wakes the sessions that read a topic.
func (s *Set) notify(w *informer, topic string, urgent bool) {
	s.mu.Lock()
	subscribers := slices.Clone(w.subscribers[topic])
	s.mu.Unlock()
	for _, in := range subscribers {
		in.session.wake(urgent)
	}
}

// notifyAll wakes every session that read from a watch.
func (s *Set) notifyAll(w *informer) {
	s.mu.Lock()
	topics := maps.Clone(w.subscribers)
	s.mu.Unlock()
	for topic := range topics {
		s.notify(w, topic, false)
	}
}
