package cli

import (
	"context"
	"errors"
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
	"github.com/evenkeel/evenkeel/internal/cli/render"
)

// mostRefusals lets an API server that has just started load its RBAC rules and CRDs.
const mostRefusals = 5

// follower draws each version of one object, across dropped watches.
// An informer would hide both a lost server and a missing permission.
type follower[T client.Object] struct {
	*app
	client client.WithWatch
	key    client.ObjectKey
	// kind is in lower case, and list is an empty one of that kind.
	kind string
	list client.ObjectList
	// conditions also returns the generation that they describe.
	conditions func(T) (int64, []metav1.Condition)
	// fresh reports whether the status has seen the changes of other objects too.
	fresh       func(context.Context, T) (bool, error)
	line, whole func(render.Terminal, T) []render.Line

	screen         render.Screen
	uid            types.UID
	waits, failing bool
}

// run ends, with --wait, once a status that is up to date gets a verdict.
func (f *follower[T]) run(ctx context.Context, o statusOptions) error {
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("%s %q was not Ready within %s", f.kind, f.key.Name, o.timeout))
		defer cancel()
	}
	f.screen, f.waits = render.Screen{Out: f.Out}, o.wait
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
			f.complain("Warning", "lost the API server, and trying again: "+err.Error())
			f.failing, f.screen = true, render.Screen{Out: f.Out}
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
	if done, err := f.see(ctx, items[0].(T)); done {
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
		if done, err := f.see(ctx, object); done {
			return true, err
		}
	}
	return false, nil
}

func (f *follower[T]) see(ctx context.Context, object T) (done bool, err error) {
	if object.GetDeletionTimestamp() != nil || f.uid != "" && f.uid != object.GetUID() {
		return true, f.deleted()
	}
	f.uid = object.GetUID()
	if done, err = f.verdict(object); done {
		if fresh, err := f.fresh(ctx, object); !fresh {
			return err != nil, err
		}
	}
	drawErr := f.screen.Draw(func(t render.Terminal) []render.Line {
		if f.waits && !done && t.Height == 0 {
			return f.line(t, object) // a pipeline's log gets a line for each change
		}
		return f.whole(t, object)
	})
	return done || drawErr != nil, errors.Join(err, drawErr)
}

// verdict reports whether a status would end the wait, and with what error.
func (f *follower[T]) verdict(object T) (done bool, err error) {
	switch observed, conditions := f.conditions(object); {
	case !f.waits, observed < object.GetGeneration():
		return false, nil
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled):
		return true, fmt.Errorf("%s %q is stalled: %s", f.kind, f.key.Name, meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled).Message)
	default:
		return meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady), nil
	}
}

func (f *follower[T]) deleted() error { return fmt.Errorf("%s %q was deleted", f.kind, f.key.Name) }
