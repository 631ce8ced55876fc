package target

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// No watch is for one target, or anyone who may create a Balancer could have hundreds opened. Each holds a kind for all of them.

// Watched lists members from a watch where there is one.
func (r Reader) Watched(ctx context.Context, t *Scalable) Lister {
	return func(m *Members) ([]Member, error) {
		switch {
		case m == GameServers:
			servers, err := r.Servers(ctx, t.namespace, t.name)
			for i := range servers {
				servers[i].Tally = servers[i].tallies.of(r.Key)
			}
			return servers, err
		case m == serverPods:
			return watch.Read(ctx, r.Session, r.Client, m.source(t.namespace, agones.ServerPods), t.namespace, "")
		case r.Session != nil:
			if found, err := r.cached(ctx, t, m); err == nil {
				return found, nil
			}
		}
		return watch.Read(ctx, nil, r.Client, m.source(t.namespace, t.Object.Selector), t.namespace, "")
	}
}

// Live lists members from the API server.
func (r Reader) Live(ctx context.Context, t *Scalable) Lister {
	r.Session = nil
	return r.Watched(ctx, t)
}

// Filling reports whether the watch on a target's pods has only just begun. The session is woken once it is filled.
func (r Reader) Filling(ctx context.Context, t *Scalable) bool {
	if r.Session == nil || t.Removable() {
		return false
	}
	_, err := r.cached(ctx, t, Pods)
	return errors.Is(err, watch.ErrNotSynced)
}

// source files all that a selector picks under no topic. Their news can wait to be batched.
func (m *Members) source(namespace, selector string) watch.Source[Member] {
	return watch.Source[Member]{
		Query:  watch.Query{Purpose: "members", Resource: m.resource, Namespace: namespace, Labels: selector},
		Trim:   func(u *unstructured.Unstructured) (Member, string) { return m.trim(u), "" },
		Urgent: func(_, _ Member) bool { return false },
	}
}

// cached finds a target's pods or ReplicaSets by their owners where it can, which takes no search and no labels.
func (r Reader) cached(ctx context.Context, t *Scalable, m *Members) (found []Member, err error) {
	source := m.source(t.namespace, "")
	if !t.adapter.owns {
		selector, err := labels.Parse(t.Object.Selector)
		if source.Selectable = true; err != nil {
			return nil, err
		}
		return watch.Selected(ctx, r.Session, source, t.namespace, "", selector)
	}
	source.Purpose, source.Trim = "owned", func(u *unstructured.Unstructured) (Member, string) { return m.trim(u), string(ControllerOf(u)) }
	add := func(owner types.UID) {
		owned, failure := watch.Watched(ctx, r.Session, source, t.namespace, string(owner))
		found, err = append(found, owned...), cmp.Or(err, failure)
	}
	if add(t.Object.UID); m == Pods && t.resource.GroupResource() == Deployments.GroupResource() {
		sets, failure := r.cached(ctx, t, ReplicaSets)
		for _, set := range sets {
			add(set.UID)
		}
		err = cmp.Or(err, failure)
	}
	return found, err
}
