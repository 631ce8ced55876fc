package cli

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// mostRefusals lets an API server that has just started load its RBAC rules and CRDs.
const mostRefusals = 5

// follower visits each version of one object, across dropped watches.
// An informer would hide both a lost server and a missing permission.
type follower[T client.Object] struct {
	client client.WithWatch
	key    client.ObjectKey
	// kind is in lower case, and list is an empty one of that kind.
	kind  string
	list  client.ObjectList
	visit func(T) (done bool, err error)
	// lost is told of the first failure after each success.
	lost func(error)

	uid     types.UID
	failing bool
}

func (f *follower[T]) run(ctx context.Context) error {
	for refusals := 0; ; {
		done, err := f.listAndWatch(ctx)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) {
			refusals++
		} else {
			refusals = 0
		}
		switch {
		case done:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case f.uid == "", refusals == mostRefusals:
			return err
		case err != nil && !f.failing:
			f.failing = true
			f.lost(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (f *follower[T]) listAndWatch(ctx context.Context) (done bool, err error) {
	only := &client.ListOptions{Namespace: f.key.Namespace, FieldSelector: fields.OneTermEqualSelector("metadata.name", f.key.Name)}
	list := f.list.DeepCopyObject().(client.ObjectList)
	if err := f.client.List(ctx, list, only); err != nil {
		return false, err
	}
	items, err := meta.ExtractList(list)
	switch {
	case err != nil:
		return true, err
	case len(items) == 0 && f.uid == "":
		resource, _ := meta.UnsafeGuessKindToResource(v1alpha1.GroupVersion.WithKind(f.kind))
		return true, apierrors.NewNotFound(resource.GroupResource(), f.key.Name)
	case len(items) == 0:
		return true, f.deleted()
	}
	if done, err := f.see(items[0].(T)); done {
		return true, err
	}

	only.Raw = &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}
	watcher, err := f.client.Watch(ctx, list, only)
	if err != nil {
		return apierrors.IsForbidden(err), err
	}
	defer watcher.Stop()
	f.failing = false
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(T)
		if !ok {
			break // the watch has expired
		}
		if event.Type == watch.Deleted {
			return true, f.deleted()
		}
		if done, err := f.see(object); done {
			return true, err
		}
	}
	return false, nil
}

func (f *follower[T]) see(object T) (done bool, err error) {
	if object.GetDeletionTimestamp() != nil || f.uid != "" && f.uid != object.GetUID() {
		return true, f.deleted()
	}
	f.uid = object.GetUID()
	return f.visit(object)
}

func (f *follower[T]) deleted() error { return fmt.Errorf("%s %q was deleted", f.kind, f.key.Name) }
